/**
 * What is stored for an environment. Field names are part of the stored format, and must not change.
 * Absent values are `null`, not `undefined`, so that a snapshot compares equal after it is stored and loaded.
 */
import * as z from 'zod/mini';
import type { Contents } from '../guard.js';
import { markerSchema, updateSchema } from './environment.js';
import { declarationSchema, declaredListSchema, editSchema, unknownDeclaration, variableSchema } from './variables.js';

/** A trusted read: the variables as they were at `marker`, when no update was under way. */
const readSchema = z.object({
  environmentId: z.string(),
  environmentName: z.string(),
  platform: z.string(),
  variables: z.array(variableSchema),
  /** A hash of the options that are no variables. The first release stored none. */
  otherOptions: z.optional(z.string()),
  marker: markerSchema,
  /** Roughly when the read was made: up to a week too early. Used only to tell if events may have expired since. */
  madeAfter: z.number(),
  /** The updates since the previous read. After a replacement: the old environment's, then all of the new one's. */
  updates: z.array(updateSchema),
  /** False if events have expired or could not be listed, so that `updates` may miss some. */
  complete: z.boolean(),
  /** The environment updates under the Immutable policy. */
  immutable: z.optional(z.boolean()),
  /** An application deployment had begun after `marker`, and its presets may show already. */
  deploying: z.optional(z.boolean()),
});
export type Read = z.infer<typeof readSchema>;

const operationRefSchema = z.object({ id: z.string(), start: z.number() });

/** A period in which CloudFormation was updating the environment. */
const updateStepSchema = z.object({
  start: z.number(),
  end: z.number(),
  physicalId: z.string(),
  /** CloudFormation started no update: it found the environment busy, or failed at once. */
  refused: z.boolean(),
  /** It did not complete, so it need not have started an update at all. */
  failed: z.optional(z.boolean()),
  /** The ledger already holds this step's Beanstalk update, so a later one close to it is someone else's. */
  matched: z.optional(z.boolean()),
});
export type UpdateStep = z.infer<typeof updateStepSchema>;

/** A stack operation that updated the environment. */
const stackUpdateSchema = z.object({
  ref: operationRefSchema,
  outcome: z.enum(['succeeded', 'rolled-back', 'unsettled']),
  steps: z.array(updateStepSchema),
  /** What the template declared before the operation. */
  before: declaredListSchema,
  /** What each attempt that failed or was rolled back declared. */
  failed: z.array(declaredListSchema),
  /** What the template declared once the operation had ended. */
  after: declaredListSchema,
});
export type StackUpdate = z.infer<typeof stackUpdateSchema>;

/** Why a repair would be a guess, and is left to an operator. `doubts` in findings.ts spells out each value. */
const doubtSchema = z.enum([
  'both',
  'stale',
  'author',
  'hidden',
  'history',
  'environment',
  'platform',
  'unexplained',
  'declaration',
  'incomparable',
  'preset',
  'unread',
  'deployment',
  'deployed-value',
]);
export type Doubt = z.infer<typeof doubtSchema>;

/** A variable that changed, and not, as far as is known, because the user changed it. */
const discrepancySchema = z.object({
  name: z.string(),
  /** The value to restore. `null` if the variable should not exist. */
  earlier: z.nullable(variableSchema),
  /** Whether `earlier` was set outside the template. */
  manual: z.boolean(),
  /** Whether a read found the name missing. */
  vanished: z.boolean(),
  /** Why the change cannot be attributed to CloudFormation with certainty. */
  doubt: z.nullable(doubtSchema),
  /** A doubt that arose after the change. Kept apart from `doubt`, which is part of the finding's key. */
  laterDoubt: z.nullable(doubtSchema),
  /** The operations across which it changed, oldest first. */
  operations: z.array(operationRefSchema),
  /** The time of the read at which it last changed. */
  since: z.number(),
});
export type Discrepancy = z.infer<typeof discrepancySchema>;

const ledgerSchema = z.object({
  /** The last read that was applied. */
  read: z.nullable(readSchema),
  /** The open discrepancies. */
  debts: z.array(discrepancySchema),
  /** The names whose values were seen to be set outside CloudFormation. */
  setByHand: z.array(z.string()),
  /**
   * The value that each of those had before it was first set by hand. If it reappears, a wipe has uncovered a preset.
   */
  covered: z.optional(z.array(variableSchema)),
  /** The names whose values were seen to come with an application deployment, or may have. */
  deployed: z.optional(z.array(z.string())),
  /** The names that a template may have declared and then dropped, where a template could not be read. */
  unsure: z.array(z.string()),
  /** The names that a successful operation took out of the template, and that nobody has set since. */
  retired: z.array(z.object({ name: z.string(), time: z.number(), operation: operationRefSchema })),
});
export type Ledger = z.infer<typeof ledgerSchema>;

const writeSchema = z.object({ receipt: z.string(), edits: z.array(editSchema) });

export const snapshotSchema = z.object({
  ledger: ledgerSchema,
  /** What the template declared after the last settled operation. */
  declaration: declarationSchema,
  /** Reads captured while the stack was busy, which are not in the ledger yet, oldest first. */
  queue: z.array(readSchema),
  /** The stack operations that a discrepancy or a future read may still refer to. */
  operations: z.array(stackUpdateSchema),
  /** Stackmend's own updates that no read has shown yet. `receipt` is the request id of the call. */
  writes: z.array(writeSchema),
});
export type Snapshot = z.infer<typeof snapshotSchema>;

export const emptySnapshot: Snapshot = {
  ledger: { read: null, debts: [], setByHand: [], unsure: [], retired: [] },
  declaration: unknownDeclaration,
  queue: [],
  operations: [],
  writes: [],
};

export function newestRead(snapshot: Snapshot): Read | null {
  return snapshot.queue.at(-1) ?? snapshot.ledger.read;
}

export function contentsOf(snapshot: Snapshot): Contents {
  const { debts, setByHand } = snapshot.ledger;
  const variables = newestRead(snapshot)?.variables.map(({ name }) => name) ?? [];
  return {
    variables,
    setByHand: setByHand.filter((name) => variables.includes(name)),
    earlierValuesOf: debts.flatMap(({ name, earlier }) => (earlier ? name : [])),
  };
}

export function secretsIn({ ledger, declaration, queue, operations, writes }: Snapshot): string[] {
  const variables = [
    ...[ledger.read, ...queue].flatMap((read) => read?.variables),
    ...(ledger.covered ?? []),
    ...ledger.debts.map(({ earlier }) => earlier),
    ...writes.flatMap(({ edits }) => edits.flatMap(({ from, to }) => [from, to])),
    ...[declaration.inline, declaration.template].flat(),
    ...operations.flatMap(({ before, failed, after }) => [before, ...failed, after].flat()),
  ];
  return [...new Set(variables.flatMap((variable) => variable?.value || []))];
}

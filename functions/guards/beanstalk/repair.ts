/**
 * The repair of one environment's variables: one `UpdateEnvironment` call with only the changed names, followed to its
 * end and read back. Messages give names, never values.
 */

import { isDeepStrictEqual } from 'node:util';
import { ElasticBeanstalkClient, UpdateEnvironmentCommand } from '@aws-sdk/client-elastic-beanstalk';
import * as z from 'zod/mini';
import { commandLine } from '../../aws/command-line.js';
import { isNamed, Refusal, RetryLater } from '../../aws/errors.js';
import type { Context, Interference, Repair, RepairResult, SentWrite } from '../guard.js';
import { type Problem, problemSchema } from './decision.js';
import {
  isAboutUpdate,
  markerSchema,
  readEvents,
  requireEnvironment,
  type Settings,
  updatesIn,
} from './environment.js';
import { notReady } from './rules.js';
import type { Discrepancy, Read, Snapshot } from './snapshot.js';
import { trustedRead } from './trusted-read.js';
import {
  type Edit,
  editSchema,
  excessiveSize,
  isSame,
  named,
  namespaceOf,
  sizeLimit,
  type Variable,
} from './variables.js';

/** What a repair will write. It is stored until the repair has been read back, and then for `undo`. */
const changeSchema = z.object({
  environmentId: z.string(),
  environmentName: z.string(),
  /** The newest Beanstalk event when the change was planned. Any update after it makes the plan out of date. */
  marker: markerSchema,
  edits: z.array(editSchema),
  /** The problem that this change repairs (`harm` is its stored name). `null` if that is in doubt, and for an undo. */
  harm: z.nullable(problemSchema),
  /** The environment updates under the Immutable policy. */
  immutable: z.optional(z.boolean()),
});
export type Change = z.infer<typeof changeSchema>;

export function changeOf(read: Read, edits: Edit[], problem: Problem | null): Change {
  const { environmentId, environmentName, marker, immutable } = read;
  return { environmentId, environmentName, marker, edits, harm: problem, ...(immutable && { immutable }) };
}

/** What any change of variables does to an environment. */
export function disruption({ immutable }: Pick<Change, 'immutable'>): string {
  return immutable ? 'replaces every instance and can take half an hour' : 'restarts the application';
}

function listNames(items: readonly { readonly name: string }[]): string {
  return items.map(({ name }) => name).join(', ');
}

export function theVariables(items: readonly { readonly name: string }[]): string {
  return `the variable${items.length > 1 ? 's' : ''} ${listNames(items)}`;
}

/** For a title: two names at most, such as "A and B" or "A and 3 more variables". */
export function fewNames(items: readonly { readonly name: string }[]): string {
  if (items.length > 2) return `${items[0]?.name} and ${items.length - 1} more variables`;
  return items.map(({ name }) => name).join(' and ');
}

/** Such as "restore A, B and remove C in environment web", or "restored …". */
function phrase({ edits, environmentName }: Change, tense: 'present' | 'past'): string {
  const ending = tense === 'past' ? 'd' : '';
  const parts = [
    { verb: 'restore', edits: edits.filter(({ to }) => to) },
    { verb: 'remove', edits: edits.filter(({ to }) => !to) },
  ].flatMap((part) => (part.edits.length > 0 ? `${part.verb}${ending} ${listNames(part.edits)}` : []));
  return `${parts.join(' and ')} in environment ${environmentName}`;
}

function sentence(words: string): string {
  return `${words.charAt(0).toUpperCase()}${words.slice(1)}.`;
}

export function tooLarge(size: number): string {
  return `the variables would take ${size.toLocaleString('en-US')} bytes, and Beanstalk allows ${sizeLimit.toLocaleString('en-US')}`;
}

export const declareThem = 'Declare the variables in the template, so that stack updates keep them.';

/** How far a function's clock may be from AWS's. */
const clockError = 5 * 60_000;
/** How long an environment may still be `Updating` after the event that ends its update. */
const readyLag = 10_000;
const longestUpdate = 60 * 60_000;

/** Beanstalk runs one update of an environment at a time, so it refuses a deployment that starts during a repair. */
const interference: Interference<Change> = {
  temporary: true,
  subject: ({ environmentId }) => environmentId,

  async caused(step, { time, receipt, subject }, { aws, resource }) {
    if (step.physicalId !== resource.physicalId || !notReady.test(step.reason)) return false;
    if (step.end < time - clockError || step.start > time + longestUpdate) return false;
    const { events } = await readEvents(aws, subject, time - clockError);
    const newest = updatesIn(events.filter((event) => event.time <= step.end)).at(-1);
    // Without permission, Beanstalk returns no events. Assume a collision: a needless delay costs less than a second
    // failed deployment.
    if (!newest) return events.length === 0 || step.start < time + clockError;
    const isOwnUpdate = receipt ? newest.requestId === receipt : Math.abs(newest.start - time) < clockError;
    const ended = updatesIn(events.filter((event) => event.time < step.start - readyLag)).some(
      ({ start, outcome }) => start === newest.start && outcome !== 'open',
    );
    return isOwnUpdate && !ended;
  },

  cause: 'Beanstalk takes no other update while it applies one',
  nextSteps: ({ region, root }) => [
    'Deploy again: nothing was wrong with the deployment. Stackmend now gives way to it.',
    'So that it does not happen again, have the pipeline run this after each deployment:',
    commandLine(region, 'stackmend', 'wait', root.name),
  ],
};

export const repair: Repair<Snapshot, Change> = {
  change: changeSchema,
  interference,
  target: ({ environmentName }) => environmentName,
  describe: (change) => sentence(`${phrase(change, 'present')}, which ${disruption(change)}`),
  contents: ({ edits }) => ({
    variablesSet: edits.flatMap(({ name, to }) => (to ? name : [])),
    variablesRemoved: edits.flatMap(({ name, to }) => (to ? [] : name)),
  }),

  async ready(changes, context) {
    const change = merged(changes);
    const { environmentId, environmentName, edits } = change;
    const read = await readSince(change, context);
    if (read.updates.length > 0 || !changes.every(({ marker }) => isDeepStrictEqual(marker, change.marker))) {
      throw new RetryLater(`Environment ${environmentName} has been updated since the repair was planned`);
    }
    requireValues(read, edits);
    const size = excessiveSize(read.variables, edits);
    if (size) throw new Refusal(`In environment ${environmentName}, ${tooLarge(size)}`);

    if (context.quietMilliseconds === 0) return;
    const from = context.now - context.quietMilliseconds;
    const { events } = await readEvents(context.aws, environmentId, from);
    const left = (events.findLast(isAboutUpdate)?.time ?? from) - from;
    if (left > 0) throw new RetryLater(`Environment ${environmentName} was updated a moment ago`, left);
  },

  async write(changes, { aws }) {
    const { environmentId, environmentName, edits } = merged(changes);
    const set = edits.flatMap(({ to }) => to ?? []);
    // A name that moves between the namespaces leaves the old one in the same call.
    const removed = edits.flatMap(({ from, to }) => (from && from.secret !== to?.secret ? from : []));
    const command = new UpdateEnvironmentCommand({
      EnvironmentId: environmentId,
      ...(set.length > 0 && {
        OptionSettings: set.map((item) => ({ Namespace: namespaceOf(item), OptionName: item.name, Value: item.value })),
      }),
      ...(removed.length > 0 && {
        OptionsToRemove: removed.map((item) => ({ Namespace: namespaceOf(item), OptionName: item.name })),
      }),
    });
    try {
      return (await aws.writer(ElasticBeanstalkClient).send(command)).$metadata.requestId ?? '';
    } catch (error) {
      if (isNamed(error, 'InvalidParameterValue', 'InvalidParameterValueException') && notReady.test(error.message)) {
        throw new RetryLater(`Environment ${environmentName} is not Ready`);
      }
      throw error;
    }
  },

  remember(snapshot, changes, receipt) {
    return receipt
      ? { ...snapshot, writes: [...snapshot.writes, { receipt, edits: merged(changes).edits }] }
      : snapshot;
  },

  // The ledger may not see the repair: it had no receipt, or did not last. What is still wrong then is a new finding.
  rememberReadBack(snapshot, changes, since) {
    const { edits } = merged(changes);
    const debts = snapshot.ledger.debts.map(
      (one): Discrepancy => (named(edits, one.name) ? { ...one, since, laterDoubt: 'hidden' } : one),
    );
    return { ...snapshot, ledger: { ...snapshot.ledger, debts } };
  },

  async verify(changes, attempt, context) {
    try {
      const read = await readSince(merged(changes), context);
      return changes.map((change) => resultOf(change, read, attempt, context.region));
    } catch (error) {
      if (!(error instanceof Refusal || (error instanceof RetryLater && attempt.overdue))) throw error;
      return changes.map((change) => failedResult(change, error.message, context.region));
    }
  },

  othersMayBringResult: true,

  async invert(change, context) {
    const read = await readSince(change, context);
    const edits = change.edits.map(({ name, from, to }) => ({ name, from: to, to: from }));
    requireValues(read, edits);
    return changeOf(read, edits, null);
  },
};

function merged(changes: readonly Change[]): Change {
  const [first] = changes;
  if (!first || changes.some(({ environmentId }) => environmentId !== first.environmentId)) {
    throw new Refusal('A repair must be of exactly one environment');
  }
  return { ...first, edits: changes.flatMap(({ edits }) => edits) };
}

async function readSince({ environmentId, environmentName, marker, edits }: Change, context: Context): Promise<Read> {
  const environment = await requireEnvironment(context.aws, { id: environmentId });
  const isUnchanged = ({ variables }: Settings): boolean => staleEdits(variables, edits).length === 0;
  const since = { environmentId, environmentName, marker, madeAfter: marker.time, isUnchanged };
  return trustedRead(environment, since, context);
}

/** The edits whose variable is no longer what they start from. */
function staleEdits(variables: readonly Variable[], edits: readonly Edit[]): Edit[] {
  return edits.filter(({ name, from }) => !isSame(named(variables, name), from));
}

function requireValues(read: Read, edits: readonly Edit[]): void {
  const stale = staleEdits(read.variables, edits);
  if (stale.length > 0) throw new Refusal(`Environment ${read.environmentName} has changed since: ${listNames(stale)}`);
}

const causes: Record<Problem, (them: string) => string> = {
  lost: (them) => `A stack update had wiped ${them}.`,
  dropped: (them) => `The failed update had wiped ${them}.`,
  'failed-value': (them) => `The failed update had overwritten ${them}.`,
  leftover: (them) => `The failed update had added ${them}.`,
  preset: (them) => `A stack update had put ${them} back to the preset value.`,
};

/**
 * How a repair ended: an environment that is Ready again may have reverted it. `read` holds the updates since the
 * change was planned. Throws `RetryLater` until ours has ended.
 */
function resultOf(change: Change, read: Read, { receipt, overdue }: SentWrite, region: string): RepairResult {
  const ownUpdate = read.updates.find(({ requestId }) => requestId === receipt);
  // Removing a variable uncovers its value in `.ebextensions`, if it has one.
  const isUncovered = ({ name, from, to }: Edit): boolean =>
    !to && ownUpdate?.outcome === 'succeeded' && !isSame(named(read.variables, name), from);
  const wrong = change.edits.filter((edit) => !isSame(named(read.variables, edit.name), edit.to) && !isUncovered(edit));
  if (ownUpdate?.outcome === 'failed') {
    return {
      ...failedResult(change, "Beanstalk's update failed", region),
      ...(ownUpdate.error && { quote: ownUpdate.error }),
    };
  }

  const ended = receipt ? ownUpdate?.outcome === 'succeeded' : read.updates.length > 0;
  if (!ended && !overdue)
    throw new RetryLater(`Beanstalk has not finished updating environment ${change.environmentName}`);
  // If a later update changed the same names, the repair still succeeded. The ledger evaluates that update.
  const overtaken = ownUpdate?.outcome === 'succeeded' && read.updates.at(-1) !== ownUpdate;
  if (wrong.length > 0 && !overtaken) {
    const right = change.edits.filter((edit) => !wrong.includes(edit));
    const rest = right.length > 0 ? `, only that to ${listNames(right)}` : '';
    return failedResult({ ...change, edits: wrong }, `Reading back does not show this change${rest}`, region);
  }
  const { harm: problem, edits } = change;
  const cause = problem ? ` ${causes[problem](edits.length > 1 ? 'them' : 'it')}` : '';
  const replaced = (ownUpdate ? ownUpdate.immutable : change.immutable)
    ? ' Under the Immutable policy, every instance was replaced.'
    : '';
  return {
    done: true,
    severity: 'info',
    title: edits.some(({ to }) => to)
      ? `has ${fewNames(edits.filter(({ to }) => to))} back`
      : `is rid of ${fewNames(edits)}`,
    summary: sentence(phrase(change, 'past')) + cause + replaced,
    nextSteps: problem === 'lost' || problem === 'preset' ? [declareThem] : [],
  };
}

function failedResult(change: Change, reason: string, region: string): RepairResult {
  const events = ['aws', 'elasticbeanstalk', 'describe-events', '--environment-id', change.environmentId];
  return {
    done: false,
    severity: 'critical',
    title: `could not have ${fewNames(change.edits)} put right`,
    summary: `Could not ${phrase(change, 'present')}. ${reason}. It will not be tried again.`,
    nextSteps: [
      "Find the cause in the environment's events, and check its variables:",
      commandLine(region, ...events, '--max-items', '20'),
    ],
  };
}

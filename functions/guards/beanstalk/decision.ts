/** Runs the queued reads through the ledger, and decides what to do about each discrepancy that is left. */
import * as z from 'zod/mini';
import type { OperationRef } from '../guard.js';
import { intervalOf } from './interval.js';
import { applyRead, mayHaveWritten } from './ledger.js';
import type { Discrepancy, Doubt, Ledger, Read, Snapshot, StackUpdate, UpdateStep } from './snapshot.js';
import { type Declared, type DeclaredList, holds, isSame, named, type Variable, variablesOf } from './variables.js';

interface VariableState {
  readonly live: Variable | null;
  /** What the template declares. While an operation is unsettled, what it declared before that operation. */
  readonly declared: DeclaredList;
  /** False while the stack is in a `…_FAILED` state. */
  readonly settled: boolean;
  /** A successful update removed the name from the template. */
  readonly retired: boolean;
  readonly setByHand: boolean;
  /** The operations across which the name changed. */
  readonly operations: readonly StackUpdate[];
}

/**
 * What is wrong with a variable. These values are stored, and are part of findings' keys.
 * - `lost`: it is missing, and the template does not declare it.
 * - `dropped`: it is missing, although the template declares it.
 * - `failed-value`: it still has the value from a failed update.
 * - `leftover`: a failed update added it.
 * - `preset`: it has fallen back to the value from the platform or `.ebextensions`.
 */
export const problemSchema = z.enum(['lost', 'dropped', 'failed-value', 'leftover', 'preset']);
export type Problem = z.infer<typeof problemSchema>;

interface RepairDecision {
  readonly kind: 'repair';
  readonly problem: Problem;
  readonly doubt: Doubt | null;
  /** The operation is unsettled, and a retry or a continued rollback may still fix this. */
  readonly awaitsOperation: boolean;
}

/**
 * - `repair`: the earlier state should be put back. If there is a `doubt`, that is left to an operator.
 * - `closed`: nothing is wrong, and the discrepancy is forgotten.
 * - `replaced`: the template now declares a variable that was set by hand. Reported once, then forgotten.
 * - `undecided`: kept, without a finding, until the stack operation settles.
 */
type Decision = RepairDecision | { readonly kind: 'closed' | 'replaced' | 'undecided' };

function decide(discrepancy: Discrepancy, state: VariableState): Decision {
  const { live, declared, settled } = state;
  if (isSame(live, discrepancy.earlier)) return { kind: 'closed' };
  const declaration = declared && named(declared, discrepancy.name);
  if (declaration) return decideDeclared(discrepancy, declaration, state);
  if (state.retired) return { kind: 'closed' };

  const known = declared && state.operations.every(({ before, after }) => before && after);
  const doubt = discrepancy.doubt ?? (known ? null : 'declaration');
  if (!live) return { kind: 'repair', problem: 'lost', doubt, awaitsOperation: false };
  const failed = holdsFailedValue(live, state.operations);
  if (failed !== false) return revert(discrepancy, doubt ?? (failed ? null : 'incomparable'), settled);
  // A preset has appeared. Where the variable was missing meanwhile, a deployment may have brought it on purpose.
  if (!discrepancy.earlier) return { kind: 'closed' };
  const presetDoubt = doubt ?? (discrepancy.vanished ? 'deployed-value' : state.setByHand ? null : 'preset');
  return { kind: 'repair', problem: 'preset', doubt: presetDoubt, awaitsOperation: !settled };
}

function decideDeclared(discrepancy: Discrepancy, declared: Declared, state: VariableState): Decision {
  const { live, settled, operations } = state;
  // The earlier value is only known to be right after a single failed operation: a successful one may have changed it.
  // So may one of several tries, where it applied the declared value over one that was set by hand.
  const tries = discrepancy.manual ? operations.flatMap(({ failed }) => failed) : [];
  const undone = operations.length === 1 && operations[0]?.outcome !== 'succeeded' && tries.length <= 1;
  // With no earlier value, going back would remove a name that the template declares.
  const doubt = discrepancy.doubt ?? (undone && discrepancy.earlier ? null : 'declaration');
  if (!live && declared.value !== '') return { kind: 'repair', problem: 'dropped', doubt, awaitsOperation: !settled };
  if (!settled) return { kind: 'undecided' };

  const templated = live ? holds(live, declared) : true;
  const failed = live ? holdsFailedValue(live, operations) : false;
  if (templated === false && failed !== false)
    return revert(discrepancy, doubt ?? (failed ? null : 'incomparable'), settled);
  // The values cannot be compared, so a change that survived a rollback may have come from the failed template.
  const changed = discrepancy.doubt !== 'unread' && !discrepancy.manual;
  const survivedRollback = failed === undefined && changed && operations.at(-1)?.outcome === 'rolled-back';
  if (templated === undefined && (failed || survivedRollback))
    return revert(discrepancy, doubt ?? 'incomparable', settled);
  const wasMissing = discrepancy.vanished && live !== null && operations.length > 1;
  return { kind: discrepancy.manual && !wasMissing ? 'replaced' : 'closed' };
}

function revert({ earlier }: Discrepancy, doubt: Doubt | null, settled: boolean): RepairDecision {
  return { kind: 'repair', problem: earlier ? 'failed-value' : 'leftover', doubt, awaitsOperation: !settled };
}

/** Whether the live value came from a failed template. `undefined` if that template's value cannot be compared. */
function holdsFailedValue(live: Variable, operations: readonly StackUpdate[]): boolean | undefined {
  const answers = operations
    .flatMap(({ failed }) => failed)
    .map((declared) => (declared ? holds(live, named(declared, live.name)) : undefined));
  if (answers.includes(true)) return true;
  return answers.includes(undefined) ? undefined : false;
}

/** A discrepancy that calls for a repair. */
export interface RepairCandidate extends RepairDecision {
  readonly discrepancy: Discrepancy;
  readonly declared: boolean;
}

/** An operation that may have wiped names which no read ever saw. */
export interface UnreadLoss {
  readonly operation: OperationRef;
  readonly since: number;
}

export interface Evaluation {
  readonly snapshot: Snapshot;
  readonly read: Read;
  readonly candidates: readonly RepairCandidate[];
  /** Values set by hand that the template replaced. Like `unreadLosses`, they appear in this evaluation only. */
  readonly replaced: readonly Discrepancy[];
  readonly unreadLosses: readonly UnreadLoss[];
}

interface EvaluationOptions extends Pick<VariableState, 'settled'> {
  /** The tag `stackmend:beanstalk=reset`: what an update wipes is not restored. */
  readonly reset: boolean;
}

export function evaluate(snapshot: Snapshot, read: Read, { settled, reset }: EvaluationOptions): Evaluation {
  const { operations, writes, queue } = snapshot;
  const reads = [...queue, read];
  const known = { operations, writes, updates: reads.flatMap(({ updates }) => updates) };
  const declared = variablesOf(snapshot.declaration);
  const replaced: Discrepancy[] = [];
  const unreadLosses: UnreadLoss[] = [];
  let { ledger } = snapshot;
  let candidates: RepairCandidate[] = [];

  for (const next of reads) {
    const interval = intervalOf(ledger.read, next, known);
    const operation = interval.operations.at(-1)?.ref;
    if (interval.mayHideLoss && operation) unreadLosses.push({ operation, since: next.marker.time });
    ledger = applyRead(ledger, interval);

    // Decide after each operation, not only at the end. Otherwise a value that one operation rightly replaced would be
    // restored after the next.
    const atRead = next === read ? { declared, settled } : declaredAt(next, operations);
    if (!atRead) continue;
    // While the stack is unsettled, it is not known whether it had the tag at an earlier read.
    const decided = decideAll(ledger, next, operations, { ...atRead, reset: reset && (settled || next === read) });
    ({ ledger, candidates } = decided);
    replaced.push(...decided.replaced);
  }

  const isLive = (name: string): boolean => named(read.variables, name) !== null;
  const setByHand = ledger.setByHand.filter((name) => isLive(name) || named(ledger.debts, name));
  // While an operation is unsettled, its findings may quote the values of its templates, which must be masked.
  const isNeeded = ({ ref, steps, outcome }: StackUpdate): boolean =>
    outcome === 'unsettled' ||
    steps.some(({ end }) => end >= read.marker.time) ||
    ledger.debts.some((discrepancy) => concerns(discrepancy, ref));
  const markMatched = (step: UpdateStep): UpdateStep =>
    known.updates.some(({ start }) => step.start <= start && start <= step.end) ? { ...step, matched: true } : step;
  return {
    snapshot: {
      declaration: snapshot.declaration,
      ledger: {
        ...ledger,
        setByHand,
        covered: ledger.covered?.filter(({ name }) => setByHand.includes(name)) ?? [],
        unsure: ledger.unsure.filter((name) => !named(declared ?? [], name)),
        retired: ledger.retired.filter(({ name }) => isLive(name) && !named(declared ?? [], name)),
      },
      queue: [],
      operations: operations.filter(isNeeded).map((one) => ({ ...one, steps: one.steps.map(markMatched) })),
      writes: writes.filter(({ receipt }) => !known.updates.some(({ requestId }) => requestId === receipt)),
    },
    read,
    candidates,
    replaced: reset ? [] : replaced,
    unreadLosses: reset ? [] : unreadLosses,
  };
}

/** What was declared when a read was made, unless an operation still had work to do on the environment. */
function declaredAt({ marker }: Read, operations: readonly StackUpdate[]) {
  const last = operations.findLast(({ steps }) => steps.some(({ start }) => start <= marker.time));
  const over = last && last.outcome !== 'unsettled' && last.steps.every(({ start }) => start <= marker.time);
  return over ? { declared: last.after, settled: true } : undefined;
}

function decideAll(
  ledger: Ledger,
  read: Read,
  operations: readonly StackUpdate[],
  { declared, settled, reset }: EvaluationOptions & { readonly declared: DeclaredList },
): { ledger: Ledger; candidates: RepairCandidate[]; replaced: Discrepancy[] } {
  const open: Discrepancy[] = [];
  const candidates: RepairCandidate[] = [];
  const replaced: Discrepancy[] = [];
  let { retired } = ledger;
  for (const discrepancy of ledger.debts) {
    const live = named(read.variables, discrepancy.name);
    const across = operations.filter(({ ref }) => concerns(discrepancy, ref));
    const decision = decide(discrepancy, {
      live,
      declared,
      settled,
      retired: named(retired, discrepancy.name) !== null,
      setByHand: ledger.setByHand.includes(discrepancy.name) && !ledger.deployed?.includes(discrepancy.name),
      operations: across,
    });
    // The template's value is gone and a preset shows in its place, so this is no leftover of the template.
    if (live && !discrepancy.doubt && !across.some((operation) => mayHaveWritten(operation, discrepancy.name, live))) {
      retired = retired.filter(({ name, operation }) => name !== discrepancy.name || !concerns(discrepancy, operation));
    }
    if (decision.kind === 'replaced') replaced.push(discrepancy);
    const isReset = reset && decision.kind === 'repair' && ['lost', 'preset'].includes(decision.problem);
    // Until the operation settles, the tags are those of an earlier read, and an update since may have removed `reset`.
    if (decision.kind === 'undecided' || (isReset && !settled)) open.push(discrepancy);
    if (decision.kind !== 'repair' || isReset) continue;
    open.push(discrepancy);
    candidates.push({ ...decision, discrepancy, declared: named(declared ?? [], discrepancy.name) !== null });
  }
  const setByHand = ledger.setByHand.filter((name) => !named(replaced, name));
  return { ledger: { ...ledger, debts: open, setByHand, retired }, candidates, replaced };
}

function concerns(discrepancy: Discrepancy, operation: OperationRef): boolean {
  return discrepancy.operations.some(({ id }) => id === operation.id);
}

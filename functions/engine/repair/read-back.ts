/** Finds out how each claimed write ended, whoever made it. No write is ever sent from here. */

import { commandLine } from '../../aws/command-line.js';
import { isTransient } from '../../aws/errors.js';
import { describeStack } from '../../cloudformation/stack.js';
import { isBeingDeleted } from '../../cloudformation/status.js';
import type { Repair, RepairResult } from '../../guards/guard.js';
import type { Finding } from '../../report.js';
import { parseStored, UnknownFormat } from '../../store/format.js';
import type { Claim } from '../../store/stack-record.js';
import { repairOf } from '../engine.js';
import { explained, logFailure } from '../findings/faults.js';
import { conclude, type ReportEntry, resolve, type WriteOutcome } from '../findings/lifecycle.js';
import { withQuote } from '../findings/mask.js';
import { contextsOf } from '../state/guard-context.js';
import { entriesOf, sourceOf } from '../state/record.js';
import type { StackSession } from '../state/session.js';

/** A write that AWS accepted is given longer than one that may never have been sent. */
const deadlines = { accepted: 60 * 60_000, unknown: 30 * 60_000 };

export interface Claimed extends ReportEntry {
  readonly claim: Claim;
}

export async function loadChange(
  session: StackSession,
  repair: Repair<unknown, unknown>,
  claim: Claim,
): Promise<unknown> {
  const stored = await session.engine.store.snapshots.load(session.stackId, claim.change);
  return parseStored('The stored change', repair.change, stored);
}

/** A repairer can read back only its own kind of write. The results are committed. */
export async function readBack(session: StackSession, kind?: string, source?: string): Promise<void> {
  const writes = new Map<string, Claimed[]>();
  for (const located of entriesOf(session.record, source)) {
    const { claim } = located.entry;
    if (claim && session.covers(claim.resource))
      writes.set(claim.id, [...(writes.get(claim.id) ?? []), { ...located, claim }]);
  }
  for (const claimed of writes.values()) {
    const parts = claimed.toSorted((one, other) => one.claim.position - other.claim.position);
    const claim = parts[0]?.claim;
    const repair = claim && repairOf(session.engine, claim.guard);
    if (!claim || !repair || (kind !== undefined && session.engine.guards.get(claim.guard)?.kind !== kind)) continue;
    const results = await verify(session, repair, claim, parts);
    if (!results) continue;
    // Deleting a stack takes the resource away under the repair. That failure needs nobody's attention.
    const isDeleted = !claim.command && results.some(({ done }) => !done) && (await isStackDeleted(session));
    for (const [index, part] of parts.entries()) {
      await recordResult(session, part, results[index] ?? unverified());
      if (isDeleted) resolve(part);
    }
    await session.commit();
  }
}

/** If the stack cannot be read, it is assumed to exist, so that the failed repair is still reported. */
function isStackDeleted({ engine, stackId }: StackSession): Promise<boolean> {
  return describeStack(engine.aws, stackId).then(
    (stack) => !stack || isBeingDeleted(stack.status),
    () => false,
  );
}

async function verify(
  session: StackSession,
  repair: Repair<unknown, unknown>,
  { guard, time, receipt, resource }: Claim,
  parts: readonly Claimed[],
): Promise<RepairResult[] | undefined> {
  const overdue = session.engine.now() > time + (receipt === undefined ? deadlines.unknown : deadlines.accepted);
  let changes: unknown[] = [];
  try {
    changes = await Promise.all(parts.map(({ claim }) => loadChange(session, repair, claim)));
    const results = await repair.verify(changes, { receipt, overdue }, contextsOf(session)(resource));
    const made = changes.filter((_, index) => results[index]?.done);
    const { rememberReadBack } = repair;
    if (rememberReadBack && made.length > 0)
      await session.changeSnapshot(sourceOf({ guard, resource }), (snapshot) =>
        rememberReadBack(snapshot, made, session.engine.now()),
      );
    return results;
  } catch (error) {
    // Even a denied read is tried again: a result is final.
    if (overdue || error instanceof UnknownFormat) {
      const described = changes.map((change) => repair.describe(change));
      const why = await explained(session, '', error);
      return parts.map((_, index) => unverified(described[index], why));
    }
    if (!isTransient(error)) await logFailure(session, 'read-back', error);
    session.postpone(error);
    return undefined;
  }
}

function unverified(change = 'a repair.', why?: Pick<RepairResult, 'summary' | 'quote'>): RepairResult {
  return {
    done: false,
    severity: 'critical',
    title: 'had a repair that could not be read back',
    summary: `This may have been done, but could not be read back, and is not sent again: ${change}${why?.summary ?? ''}`,
    quote: why?.quote,
    nextSteps: ['Look at the resource to see how it stands.'],
  };
}

/** Turns a claim into its finding's outcome. */
export async function recordResult(
  session: StackSession,
  { report, entry, claim }: Claimed,
  result: RepairResult,
  outcome: WriteOutcome = result.done ? 'done' : 'failed',
): Promise<void> {
  const { engine, record } = session;
  const { command, by } = claim;
  const undoing = command === 'undo';
  const repaired = result.done && !undoing;
  const action = command && by ? [{ command, by, time: new Date(claim.time).toISOString() }] : [];
  const actions = [...(entry.finding.actions ?? []), ...action];
  const summary = await withQuote(session, result);
  const finding: Finding = {
    ...entry.finding,
    outcome: result.done ? (undoing ? 'reported' : 'repaired') : 'failed',
    severity: result.severity,
    title: result.title,
    summary:
      result.done && undoing ? `The repair was undone by ${by}, and will not be made again. ${summary}` : summary,
    nextSteps: [...result.nextSteps, ...offer(result, claim, report.id, session)],
    actions: actions.length > 0 ? actions : undefined,
  };
  conclude(entry, finding, outcome);
  // The guard must examine what an undo or a recovery has done, whichever session reads it back.
  const changed = entry.mends?.source ?? (undoing ? entry.source : undefined);
  for (const watch of record.watches) if (sourceOf(watch) === changed) watch.due = true;

  const fields = { stack: session.stackName, rule: entry.finding.rule, resource: claim.resource.physicalId, command };
  engine.log.info(result.done ? 'Repair made' : 'Repair failed', fields);
  if (repaired) engine.measure('Repairs', 1);
  if (repaired && !command && record.rested) engine.measure('TimeToRepair', (engine.now() - record.rested.time) / 1000);
}

function offer(
  { done }: RepairResult,
  { command = 'apply' }: Claim,
  reportId: string,
  session: StackSession,
): string[] {
  const { region } = session.engine;
  const subject = command === 'recover' ? session.stackName : reportId;
  if (!done) return ['To try again, once the cause is removed:', commandLine(region, 'stackmend', command, subject)];
  return command === 'undo'
    ? []
    : ['Only if this repair was wrong:', commandLine(region, 'stackmend', 'undo', reportId)];
}

/** `apply` and `undo`: the repairers' own path, run by an operator. No lease is held while the operator decides. */
import { Refusal, RetryLater } from '../../aws/errors.js';
import type { Contents } from '../../guards/guard.js';
import type { Finding } from '../../report.js';
import type { StoredReport } from '../../store/stack-record.js';
import { type Engine, repairOf } from '../engine.js';
import { findReport, reopen } from '../findings/record-findings.js';
import { reconcile } from '../reconcile/reconcile.js';
import { contextsOf } from '../state/guard-context.js';
import { sourceOf } from '../state/record.js';
import type { StackSession } from '../state/session.js';
import { type SessionResult, withSession } from '../with-session.js';
import { examineAgain, planRepair } from './plan.js';
import { Paused } from './preconditions.js';
import { loadChange, readBack } from './read-back.js';
import { type PlannedChange, type RepairPlan, writeOnce } from './write.js';

export type Command = 'apply' | 'undo';

/** One change as the operator is shown it, with no secret. */
export interface Proposal {
  readonly source: string;
  readonly key: string;
  readonly description: string;
  readonly contents: Contents;
  readonly finding: Finding;
  /** The hold that it overrides, if it does. */
  readonly hold: string | undefined;
}

export const byOperator = { lastAttempt: false, skipQuietPeriod: true };

/** What the command would change, judged from live state. `report` is as the operator knows it. */
export async function propose(engine: Engine, command: Command, report: StoredReport): Promise<Proposal[]> {
  const wanted = report.entries.filter((entry) => (command === 'undo' ? entry.made : entry.state === 'open'));
  const { result } = await withSession(engine, report.stackId, byOperator, async (session) =>
    (await plansFor(session, command, report.id, wanted)).flatMap(proposalsOf),
  );
  return result;
}

/** Makes exactly the approved changes, or none. Where AWS is still at it, `postponed` says so and a later reconciliation reads it back. */
export function perform(
  engine: Engine,
  command: Command,
  report: StoredReport,
  approved: readonly Proposal[],
  by: string,
): Promise<SessionResult<void>> {
  const shown = (proposals: readonly Proposal[]): string =>
    JSON.stringify(proposals.map(({ source, key, description, hold }) => [source, key, description, !hold]).sort());
  return withSession(engine, report.stackId, byOperator, async (session) => {
    const plans = await plansFor(session, command, report.id, approved);
    if (shown(plans.flatMap(proposalsOf)) !== shown(approved)) {
      throw new Refusal('Live state has changed since these changes were shown. Nothing was changed.');
    }
    for (const plan of plans) {
      for (const part of plan.parts) reopen(session, part.report);
      await writeOnce(session, plan, { command, by });
      await readBack(session);
    }
    // The write is made and stored: if this examination fails, the next reconciliation makes it.
    for (const plan of plans) await examineAgain(session, sourceOf(plan)).catch((error) => session.postpone(error));
  });
}

function proposalsOf({ repair, parts }: RepairPlan): Proposal[] {
  return parts.map(({ entry: { source, key, finding }, change, doubt }) => ({
    source,
    key,
    finding,
    hold: finding.outcome === 'held' ? finding.summary : doubt,
    description: repair.describe(change),
    contents: repair.contents?.(change) ?? {},
  }));
}

/** Brings the record up to date for an operator's write. Throws unless the stack is watched, at rest and not paused. */
export async function reconcileBeforeWrite(session: StackSession): Promise<void> {
  const { engine, stackName } = session;
  const pause = await engine.store.pauses.covering(stackName);
  if (pause) throw new Paused(pause);
  const { state } = await reconcile(session);
  if (state === 'busy') throw new RetryLater(`Stack ${stackName} is ${session.stack?.status}`);
  if (state === 'unread') throw session.postponed ?? new Refusal(`Stack ${stackName} could not be read.`);
  if (state !== 'rested') throw new Refusal(`Stackmend does not watch ${stackName}. stackmend status says why.`);
  if (session.changed) await session.commit();
}

async function plansFor(
  session: StackSession,
  command: Command,
  reportId: string,
  wanted: readonly Pick<Proposal, 'source' | 'key'>[],
): Promise<RepairPlan[]> {
  await reconcileBeforeWrite(session);
  const report = await findReport(session, reportId);
  const plans: (RepairPlan | undefined)[] = [];
  for (const source of new Set(wanted.map((one) => one.source))) {
    const keys = new Set(wanted.filter((one) => one.source === source).map(({ key }) => key));
    if (command === 'undo') plans.push(report && (await inverseOf(session, report, source, keys)));
    else plans.push(await planRepair(session, source, (one) => one.report.id === reportId && keys.has(one.entry.key)));
  }
  const found = plans.filter((plan) => plan !== undefined);
  if (found.length === 0 && session.postponed) throw session.postponed;
  return command === 'undo' ? withoutSuperseded(found) : found;
}

/** Where the same repair was made twice, such as a `recover` that was overwritten, only the later one can be taken back. */
function withoutSuperseded(plans: readonly RepairPlan[]): RepairPlan[] {
  const all = plans.flatMap(({ repair, parts }) =>
    parts.map((part) => ({ part, what: repair.describe(part.change), time: part.entry.made?.time ?? 0 })),
  );
  const newest = all.filter(({ what, time }) => !all.some((other) => other.what === what && other.time > time));
  return plans
    .map((plan) => ({ ...plan, parts: plan.parts.filter((part) => newest.some((one) => one.part === part)) }))
    .filter(({ parts }) => parts.length > 0);
}

async function inverseOf(
  session: StackSession,
  report: StoredReport,
  source: string,
  keys: ReadonlySet<string>,
): Promise<RepairPlan | undefined> {
  const repairs = report.entries.flatMap((entry) =>
    entry.source === source && keys.has(entry.key) && entry.made && !entry.claim ? { entry, made: entry.made } : [],
  );
  const first = repairs[0]?.made;
  const repair = first && repairOf(session.engine, first.guard);
  if (!first || !repair) return undefined;
  const context = contextsOf(session)(first.resource);
  const parts: PlannedChange[] = [];
  for (const { entry, made } of repairs) {
    if (entry.state === 'cleared' && repair.othersMayBringResult) continue;
    // If the object is right after an upload that failed and that S3 never accepted, someone else has put it there.
    if (entry.mends && entry.state !== 'final' && made.receipt === undefined) continue;
    try {
      parts.push({ report, entry, change: await repair.invert(await loadChange(session, repair, made), context) });
    } catch (error) {
      // A repair that failed has mostly left nothing to undo, and must not stand in the way of the others.
      if (entry.state === 'final' || !(error instanceof Refusal)) throw error;
    }
  }
  return parts.length > 0 ? { guard: first.guard, repair, resource: first.resource, parts } : undefined;
}

/** Has the guards examine their resources, and records what they find. */

import { concurrently } from '../../aws/concurrently.js';
import { isTransient } from '../../aws/errors.js';
import type { Assessment, Context, Draft, Guard } from '../../guards/guard.js';
import type { Watch } from '../../store/stack-record.js';
import { explained, logFailure } from '../findings/faults.js';
import { unqueue } from '../findings/lifecycle.js';
import { type FindingSource, recordFinding, recordFindings, reportIdOf } from '../findings/record-findings.js';
import { contextsOf } from '../state/guard-context.js';
import { entriesOf, queuedSources, sourceOf } from '../state/record.js';
import type { StackSession } from '../state/session.js';

type Examined = { readonly assessment: Assessment<unknown, unknown> } | { readonly error: unknown };

/** The drafts that call for a change right now, by their keys. */
export type PlannedChanges = ReadonlyMap<string, Draft<unknown>>;

/** A watch that could not be examined has no entry in the result. */
export async function examine(session: StackSession, watches: readonly Watch[]): Promise<Map<Watch, PlannedChanges>> {
  const { engine, record } = session;
  const contextOf = contextsOf(session);
  // Until a write has been read back, what it did cannot be told from what someone else did.
  const claimed = new Set(entriesOf(record).flatMap(({ entry }) => (entry.claim ? entry.source : [])));
  const subjects = watches.flatMap((watch) => {
    const loaded = engine.guards.get(watch.guard);
    return loaded && session.covers(watch.resource) && !watch.behind && !claimed.has(sourceOf(watch))
      ? { watch, ...loaded }
      : [];
  });
  // Read beside the examinations, where a repair is likely to come of them.
  const queued = queuedSources(record);
  const mayRepair = subjects.some(({ watch, guard }) => guard.repair && (watch.due || queued.has(sourceOf(watch))));
  const rolledBack = mayRepair && record.status.includes('ROLLBACK') && subjects.some(({ watch }) => watch.due);
  const [pause, results] = await Promise.all([
    mayRepair ? engine.store.pauses.covering(session.stackName).then((found) => found ?? null) : undefined,
    concurrently(subjects, async (subject) => ({
      ...subject,
      examined: await examineResource(session, subject.watch, subject.guard, contextOf(subject.watch.resource)),
    })),
    rolledBack && record.lastOperation && session.preloadReport(reportIdOf(session, record.lastOperation)),
  ]);

  const changes = new Map<Watch, PlannedChanges>();
  for (const { watch, guard, kind, examined } of results) {
    const source: FindingSource = {
      id: sourceOf(watch),
      resource: watch.resource,
      repairKind: guard.repair && kind,
      pause,
      operation: watch.due && !session.isFirstRead ? record.lastOperation : undefined,
    };
    if ('error' in examined) {
      await recordFailure(session, watch, source, guard, examined.error);
      continue;
    }
    const { snapshot, drafts, watch: swept, interval, unknown } = examined.assessment;
    // Before the snapshot is replaced: the old one holds the secrets that these drafts may quote.
    await recordFindings(session, source, drafts);
    session.setSnapshot(watch, snapshot);
    Object.assign(watch, { due: false, swept, unknown: unknown || undefined });
    if (swept && interval) session.examineAfter(watch, interval);
    else watch.sweepAt = undefined;
    changes.set(watch, new Map(drafts.flatMap((draft) => (draft.change === undefined ? [] : [[draft.key, draft]]))));
    const standing = entriesOf(record, source.id).some(({ entry }) => entry.state === 'open');
    if (snapshot === undefined && !standing) record.watches = record.watches.filter((other) => other !== watch);
  }
  return changes;
}

async function examineResource(session: StackSession, watch: Watch, guard: Guard, context: Context): Promise<Examined> {
  try {
    const snapshot = await session.snapshotOf(watch, guard);
    if (snapshot === undefined) return { assessment: { snapshot, drafts: [], watch: false } };
    return { assessment: await guard.examine(snapshot, context) };
  } catch (error) {
    return { error };
  }
}

/** What stood before still stands: a failed read neither clears a finding nor tells it again. */
async function recordFailure(
  session: StackSession,
  watch: Watch,
  source: FindingSource,
  guard: Guard,
  error: unknown,
): Promise<void> {
  if (isTransient(error) && !session.options.lastAttempt) return session.postpone(error);
  const entries = entriesOf(session.record, source.id).map(({ entry }) => entry);
  for (const entry of entries) unqueue(entry);
  Object.assign(watch, { swept: true, sweepAt: undefined });
  const known = entries.some(({ finding }) => finding.rule === guard.rule && finding.outcome === 'reported');
  if (watch.due || !known)
    await recordFinding(session, source, await notChecked(session, guard.rule, watch.resource.logicalId, error));
  else await logFailure(session, 'examine', error);
}

export async function notChecked(session: StackSession, rule: string, subject: string, error: unknown): Promise<Draft> {
  return {
    key: 'not-checked',
    rule,
    severity: 'warning',
    outcome: 'not-checked',
    ...(await explained(session, `${subject} could not be checked.`, error)),
    nextSteps: ['Stackmend changes nothing here until it can check. It tries again at every sweep.'],
  };
}

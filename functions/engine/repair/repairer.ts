/** A repairer's work on one message: make the queued repairs of its kind on one stack. */

import { isTransient, Refusal, RetryLater } from '../../aws/errors.js';
import type { Engine } from '../engine.js';
import { explained } from '../findings/faults.js';
import { isUnderWay, leaveToOperator } from '../findings/lifecycle.js';
import { withQuote } from '../findings/mask.js';
import { isLastAttempt, type RepairMessage, requeue, withRequeue } from '../queue/messages.js';
import { entriesOf, queuedKinds, sourceOf } from '../state/record.js';
import { whyManual } from '../state/scope.js';
import type { StackSession } from '../state/session.js';
import { StackChanged } from '../state/unchanged.js';
import { withSession } from '../with-session.js';
import { examineAgain, planRepair } from './plan.js';
import { Paused } from './preconditions.js';
import { quietUntil } from './quiet-period.js';
import { readBack } from './read-back.js';
import { type RepairPlan, writeOnce } from './write.js';

export function handleRepairMessage(engine: Engine, message: RepairMessage): Promise<void> {
  const { stackId, repairKind, hop, resource } = message;
  return withRequeue(engine, message, async () => {
    const options = { lastAttempt: isLastAttempt(message), skipQuietPeriod: false, resource };
    const { result, record, postponed } = await withSession(engine, stackId, options, (session) =>
      repairStack(session, repairKind),
    );
    if (result === 'moved') {
      await requeue(engine, { kind: 'look', hop, stackId }, new RetryLater('The stack has changed since the plan'));
    } else if (postponed || queuedKinds(record, engine, resource).includes(repairKind)) {
      await requeue(engine, message, postponed ?? new RetryLater('There is more to repair'));
    }
  });
}

/** No further resource is begun after this, so that each write is seen through within the function's timeout. */
const timeBudgetMilliseconds = 60_000;

/** `moved`: the stack has changed, and must be reconciled before anything is repaired. */
export async function repairStack(session: StackSession, kind: string): Promise<'done' | 'moved'> {
  const { engine, record } = session;
  const underWay = new Set(entriesOf(record).flatMap(({ entry }) => (isUnderWay(entry) ? entry.source : [])));
  const watches = record.watches.filter(
    (watch) => engine.guards.get(watch.guard)?.kind === kind && session.covers(watch.resource),
  );
  await readBack(session, kind);
  for (const source of watches.map(sourceOf).filter((one) => underWay.has(one))) {
    try {
      if (engine.now() > session.started + timeBudgetMilliseconds) throw new RetryLater('There is more to repair', 0);
      await repairResource(session, source, kind);
    } catch (error) {
      if (error instanceof StackChanged) return 'moved';
      if (!isTransient(error)) throw error;
      session.postpone(error);
    }
  }
  return 'done';
}

async function repairResource(session: StackSession, source: string, kind: string): Promise<void> {
  const { engine, record } = session;
  const entries = entriesOf(record, source).map(({ entry }) => entry);
  if (entries.some(({ claim }) => claim)) return;
  const quietAt = quietUntil(engine, record, kind);
  // With no quiet period, a clock that is behind AWS's is no reason to wait.
  const waits = !session.options.skipQuietPeriod && quietAt > Math.max(engine.now(), record.rested?.time ?? 0);
  const tooSoon = new RetryLater('The stack has only just come to rest', quietAt - engine.now());
  if (waits && entries.some(isUnderWay)) throw tooSoon;
  // Planning examines the resource again, which unqueues whatever the settings, the tags or a pause now rule out.
  const plan = await planRepair(session, source, ({ entry }) => entry.queuedAt !== undefined);
  // After a read-back, the examination can find a further repair, which has to wait like any other.
  if (plan && waits) session.postpone(tooSoon);
  else if (plan && !whyManual(engine, session.stackId, record.tags, kind)) {
    try {
      await writeOnce(session, plan);
    } catch (error) {
      if (isTransient(error) || plan.parts.some(({ entry }) => entry.claim)) throw error;
      await holdPlan(session, plan, error);
    }
    await readBack(session, kind, source);
    await examineAgain(session, source);
  }
  // Committed now, because a failure on the next resource reverts the session.
  if (session.changed) await session.commit();
}

async function holdPlan(session: StackSession, { parts }: RepairPlan, error: unknown): Promise<void> {
  const reason =
    error instanceof Refusal
      ? error.message
      : await withQuote(session, await explained(session, 'a check before the write failed.', error));
  for (const { entry } of parts) {
    leaveToOperator(entry, reason.replace(/\.$/, ''));
    if (!(error instanceof Paused)) entry.finding.outcome = 'held';
  }
  await session.commit();
}

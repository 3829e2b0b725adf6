/** Lists the stacks once, to find what events missed, and queues their reconciliations at a slow pace. */

import { concurrently } from '../../aws/concurrently.js';
import { isSameVersion, type ListedStack, listStacks, mayBeStuck } from '../../cloudformation/stack.js';
import { hasFailedRollback, isAtRest } from '../../cloudformation/status.js';
import type { Settings } from '../../settings.js';
import { furthestSlotMilliseconds, sweepSlotMilliseconds } from '../../store/rate-limiter.js';
import type { StackSummary } from '../../store/stack-record.js';
import type { Engine } from '../engine.js';
import { isReminderDue } from '../findings/reminders.js';
import { isWatchedForFailureOnly, whyExcluded } from '../state/scope.js';
import { sendHeartbeat } from './heartbeat.js';
import { type ReconcileMessage, send } from './messages.js';

/** `quiet` asks CloudFormation nothing. `changed` and `first` do, and are rate-limited. */
type Need = 'quiet' | 'changed' | 'first';

const quietSpacingMilliseconds = 100;

/** Time for the last first read to end, and its report to arrive. */
const baselineSlackMilliseconds = 60_000;

interface SweepContext extends Pick<Settings, 'stuckAfterSeconds' | 'remindAfterSeconds'> {
  readonly now: number;
  readonly guards: readonly string[];
}

/** Without `listed`, the stack is gone or is no longer a root. */
export function needOf(
  listed: ListedStack | undefined,
  summary: StackSummary | undefined,
  excluded: boolean,
  { now, guards, stuckAfterSeconds, remindAfterSeconds }: SweepContext,
): Need | undefined {
  if (!listed && (summary?.status === 'DELETE_FAILED' || summary?.dormant === 'off')) return 'changed';
  if (!listed || excluded) return summary && (!summary.dormant || summary.swept) ? 'changed' : undefined;
  if (!isAtRest(listed.status)) {
    if (summary?.dormant !== 'off' && mayBeStuck(listed, stuckAfterSeconds, now)) return summary ? 'changed' : 'first';
    const unseen = !summary && listed.status.startsWith('UPDATE_');
    return unseen || summary?.swept ? 'changed' : undefined;
  }
  if (!summary || summary.dormant === 'excluded') return 'first';
  if (!isSameVersion(summary, listed)) return 'changed';
  // A guard that an upgrade added gets its baseline as if the stack were new.
  if (!summary.dormant && guards.some((id) => !summary.guards?.includes(id))) return 'first';
  const isDue = (summary.sweepAt ?? Infinity) <= now || isReminderDue(summary.criticalToldAt, remindAfterSeconds, now);
  return summary.swept || isDue ? 'quiet' : undefined;
}

export async function sweep(engine: Engine): Promise<void> {
  const { aws, settings, store } = engine;
  const [stacks, summaries, last] = await Promise.all([
    listStacks(aws),
    store.stacks.summaries(),
    store.meta.lastSweep(),
  ]);
  const now = engine.now();
  const context = { ...settings, now, guards: [...engine.guards.keys()] };
  const roots = new Map(stacks.filter(({ id, rootId }) => id === rootId).map((stack) => [stack.id, stack]));
  const needs = [...new Set([...roots.keys(), ...summaries.keys()])].map((stackId) => {
    const listed = roots.get(stackId);
    const stranded = listed && hasFailedRollback(listed.status) && isWatchedForFailureOnly(settings, stackId);
    const excluded = !stranded && whyExcluded(settings, stackId) !== undefined;
    return { stackId, listed, need: needOf(listed, summaries.get(stackId), excluded, context) };
  });
  const having = (need: Need): typeof needs => needs.filter((one) => one.need === need);

  // What does not fit before the next sweep is left to it.
  const horizon = Math.min(furthestSlotMilliseconds, settings.sweepIntervalSeconds * 1000);
  const paced = [...having('changed'), ...having('first')].slice(0, Math.floor(horizon / sweepSlotMilliseconds));
  const messages = [paced, having('quiet')].flatMap((group) =>
    group.map(({ stackId, listed, need }, index): ReconcileMessage & { notBefore: number } => ({
      kind: 'look',
      hop: 0,
      stackId,
      listed: listed && { status: listed.status, updatedAt: listed.updatedAt },
      needsTurn: need !== 'quiet',
      notBefore: now + index * (need === 'quiet' ? quietSpacingMilliseconds : sweepSlotMilliseconds),
    })),
  );

  const takesBaselines = paced.some(({ need }) => need === 'first');
  const firstLooksUntil = takesBaselines
    ? now + paced.length * sweepSlotMilliseconds + baselineSlackMilliseconds
    : (last?.firstLooksUntil ?? 0);
  // Before the first of them can be reported.
  if (takesBaselines) await store.meta.setLastSweep({ ...last, firstLooksUntil });
  await concurrently(messages, (message) => send(engine, message, message.notBefore - engine.now()));
  await store.meta.setLastSweep({ finishedAt: engine.now(), firstLooksUntil });
  engine.log.info('Sweep finished', { stacks: roots.size, looks: messages.length });
  await sendHeartbeat(engine);
}

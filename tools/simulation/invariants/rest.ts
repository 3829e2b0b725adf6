/** Invariant 6. */
import type { DescribeStacksInput } from '@aws-sdk/client-cloudformation';
import type { Call } from '../call.js';
import { type StackHistory, statusOf } from '../record/ground-truth.js';
import { ignores, standingTags } from '../record/opt-outs.js';
import { second } from '../time.js';
import { formatTime } from '../trace-log.js';
import type { StackSpec } from '../users/stack-spec.js';
import type { World } from '../world.js';
import { Violation } from './violation.js';

/** The longest from a check to the sending of its write. */
const freshness = 10 * second;

const busy = /_IN_PROGRESS$|^DELETE_/;

/** `rules` are those of the findings that the write is for. */
export function checkRest(world: World, write: Call, history: StackHistory, rules: readonly string[] = []): void {
  const { config, log } = world;
  const { invocation, sentAt } = write;
  // A command tries again after a check that fails, under a new lease, and reads everything anew.
  const leased = invocation.answered.findLastIndex(({ input }) => JSON.stringify(input).includes('SET #leaseOwner'));
  const checks = invocation.answered.slice(leased + 1).filter(({ action, input }) => {
    const { StackName }: DescribeStacksInput = input;
    return /^cloudformation:DescribeStack(s|Events)$/.test(action) && StackName === history.id;
  });
  const fresh = checks.filter(({ at }) => sentAt - at <= freshness);
  if (fresh.length === 0) {
    const last = checks.length > 0 ? `${sentAt - Math.max(...checks.map(({ at }) => at))} ms before` : 'never';
    throw new Violation(6, `${invocation.name} wrote to ${history.name}, which it had last asked about ${last}.`);
  }

  // No client can do better than the newest state that AWS has shown it.
  const shown = Math.max(...fresh.map(({ asOf }) => asOf));
  // A change in the very millisecond of the check may have come just before it, or just after.
  const seen = [shown, shown - 1].map((at) => history.statuses.findLast((one) => one.time <= at));
  const rested = seen.find((one) => one && !busy.test(one.status));
  const { time = 0, status = '' } = rested ?? seen[0] ?? {};
  if (busy.test(status)) {
    throw new Violation(6, `${invocation.name} wrote to ${history.name}, which was ${status} at its last check.`);
  }
  checkNotPaused(world, write, history);
  if (invocation.command) return;
  for (const tags of [standingTags(history, time), rested?.tags ?? {}]) checkTags(write, tags, rules);
  if (sentAt + Math.max(0, invocation.skew) < time + config.quietPeriod) {
    throw new Violation(6, `${invocation.name} wrote to ${history.name} in the quiet period from ${formatTime(time)}.`);
  }
  if (statusOf(history).endsWith('_IN_PROGRESS')) log.count('limits', 'an operation began after the last check');
}

export function checkNotPaused({ groundTruth }: World, { invocation, sentAt }: Call, { name }: StackHistory): void {
  const pause = groundTruth.pauses.find(
    ({ stackName, since, until }) =>
      stackName === name && since < sentAt - freshness && sentAt + Math.max(0, invocation.skew) < until,
  );
  if (pause) throw new Violation(6, `${invocation.name} wrote to ${name}, paused since ${formatTime(pause.since)}.`);
}

function checkTags({ invocation, service }: Call, tags: StackSpec['tags'], rules: readonly string[]): void {
  const isForbidden =
    (tags['stackmend:mode'] ?? 'repair') !== 'repair' ||
    (service === 'elasticbeanstalk' && 'stackmend:beanstalk' in tags) ||
    rules.some((rule) => ignores(tags, rule));
  if (isForbidden)
    throw new Violation(6, `${invocation.name} wrote to a stack that is tagged ${JSON.stringify(tags)}.`);
}

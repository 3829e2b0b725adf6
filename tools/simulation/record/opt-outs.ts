/** What users have told Stackmend to leave alone, or to forget. */
import type { StackSpec } from '../users/stack-spec.js';
import type { StackHistory } from './ground-truth.js';

type Tags = StackSpec['tags'];

/** The tags of the last update that had succeeded by this time. */
export function standingTags({ first, operations }: StackHistory, time: number): Tags {
  return (operations.findLast(({ status, end }) => status === 'UPDATE_COMPLETE' && end <= time)?.wanted ?? first).tags;
}

/** Whether the standing tags have passed this test at any time from `since` on. */
export function wasTagged(history: StackHistory, since: number, test: (tags: Tags) => boolean): boolean {
  const later = history.operations.filter(({ end }) => end >= since && end < Infinity).map(({ end }) => end);
  return [since, ...later].some((time) => test(standingTags(history, time)));
}

export function ignores(tags: Tags, rule: string): boolean {
  return tags['stackmend:ignore']?.split(' ').includes(rule) === true;
}

const isOff = (tags: Tags): boolean => tags['stackmend:mode'] === 'off';

/** Whether the stack's snapshots have been erased since this time, by `purge` or by the tag `off`. */
export function wasForgotten(history: StackHistory, since: number): boolean {
  return history.purges.some((time) => time >= since) || wasTagged(history, since, isOff);
}

/** Whether a finding of this rule about something that happened at that time may rightly have gone untold. */
export function wasSilenced(history: StackHistory, time: number, ...rules: string[]): boolean {
  const since = startOfOperationAt(history, time);
  return wasForgotten(history, since) || wasTagged(history, since, (tags) => rules.some((rule) => ignores(tags, rule)));
}

/** An operation is judged as a whole, once it has ended. */
export function startOfOperationAt({ operations }: StackHistory, time: number): number {
  return operations.find(({ start, end }) => start <= time && time <= end)?.start ?? time;
}

/** What users have told Stackmend to leave alone, or to forget. */
import type { PutItemInput } from '@aws-sdk/client-dynamodb';
import type { Call } from '../call.js';
import type { StackSpec } from '../users/stack-spec.js';
import type { World } from '../world.js';
import type { StackHistory } from './ground-truth.js';
import { envUpdatesOf } from './intent.js';

type Tags = StackSpec['tags'];

/** The tags of the last update that had succeeded by this time. */
export function standingTags({ first, operations }: StackHistory, time: number): Tags {
  return (operations.findLast(({ status, end }) => status === 'UPDATE_COMPLETE' && end <= time)?.wanted ?? first).tags;
}

/** Tags are read only with the stack, so when one takes effect depends on when Stackmend could read it. */
export function noteRecord({ groundTruth }: World, { action, input, reply, at, invocation }: Call): void {
  const { Item }: Partial<PutItemInput> = input;
  const summary = action === 'dynamodb:PutItem' && reply ? (Item?.summary?.S ?? '') : '';
  if (!/"(restedAt|dormant)"/.test(summary)) return;
  const isOff = summary.includes('"dormant":"off"');
  groundTruth.stack(Item?.sk?.S)?.reads.push({ time: at, isOff, isRelease: invocation.isRelease === true });
}

/** Whether the tags in effect have passed this test at any time from `since` on. */
export function wasTagged(history: StackHistory, since: number, test: (tags: Tags) => boolean): boolean {
  const { operations, reads } = history;
  const later = operations.filter(({ end }) => end >= since);
  // Of a stack that is first read in a failed state, the failed update's tags are all that can be known.
  // The released commit took them at any read.
  const unaware = reads.filter(({ isRelease }, index) => index === 0 || isRelease);
  const shown = later
    .filter(({ start, end }) => unaware.some(({ time }) => start < time && time < end))
    .flatMap(({ tries }) => tries);
  const standing = [since, ...later.map(({ end }) => end)].map((time) => standingTags(history, time));
  return [...standing, ...shown.map(({ tags }) => tags)].some(test);
}

export function ignores(tags: Tags, rule: string): boolean {
  return tags['stackmend:ignore']?.split(' ').includes(rule) === true;
}

const isOff = (tags: Tags): boolean => tags['stackmend:mode'] === 'off';

/** The tag `off` lasts until the stack is next read with its operations finished. */
function wasOff(history: StackHistory, since: number): boolean {
  const lasted = history.reads.some(({ isOff }, index, all) => isOff && (all[index + 1]?.time ?? Infinity) >= since);
  return wasTagged(history, lasted ? 0 : since, isOff);
}

/** Whether Stackmend still leaves a stack alone whose tags no longer ask for that. */
export function staysOff(history: StackHistory): boolean {
  const isSettled = history.operations.every(({ end }) => end < Infinity);
  return isSettled && !isOff(history.stable.tags) && history.reads.at(-1)?.isOff === true;
}

/** Whether the stack's snapshots have been erased since this time, by `purge` or by the tag `off`. */
export function wasForgotten(history: StackHistory, since: number): boolean {
  return history.purges.some((time) => time >= since) || wasOff(history, since);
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

/** Once its snapshots are erased, Stackmend takes what an environment holds for intended, as it does at an install. */
export function wasInNewBaseline(history: StackHistory, environment: string, name: string, value: string): boolean {
  const set = envUpdatesOf(history, environment).findLast(
    ({ sender, before, after }) => !sender && before[name] !== value && after[name] === value,
  );
  return wasForgotten(history, startOfOperationAt(history, set?.start ?? 0));
}

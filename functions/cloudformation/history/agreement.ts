/** A stack's events can lag behind its status. An operation that is read only in part would be misjudged for good. */
import { RetryLater } from '../../aws/errors.js';
import type { Stack } from '../stack.js';
import type { StackEvent } from './operation.js';
import type { History } from './read-history.js';
import { isOwnEvent } from './to-operations.js';

/** How long CloudFormation's reads are given to agree with an event, or with each other. */
const lagMilliseconds = 5 * 60_000;

export function requireAgreement({ newest }: History, stack: Stack, heardOf: number, now: number): StackEvent {
  if (!newest) throw new RetryLater("The stack's history came back empty");
  const status = isOwnEvent(newest) ? newest.status : stack.status;
  if (status !== stack.status) throw new RetryLater(`The stack is ${stack.status}, but its history ends in ${status}`);
  if (newest.time < heardOf && now < heardOf + lagMilliseconds) {
    throw new RetryLater("The stack's history does not show its newest operation yet");
  }
  return newest;
}

/** Someone may be updating the nested stack itself, so it is waited for only just after the root has come to rest. */
export function requireNestedAgreement({ newest, newestOfNested }: History, nested: Stack, now: number): void {
  const own = newestOfNested.get(nested.id);
  if (!own || now >= (newest?.time ?? 0) + lagMilliseconds) return;
  if (own.status !== nested.status || own.time < nested.updatedAt) {
    throw new RetryLater("A nested stack's history does not show its newest operation yet");
  }
}

/** Reads a root stack's operations since a cursor, down through its nested stacks. */

import type { Aws } from '../../aws/clients.js';
import { Refusal } from '../../aws/errors.js';
import { unlessMissing } from '../stack.js';
import { isAtRest, isSettled } from '../status.js';
import type { Operation, StackEvent } from './operation.js';
import { isUnreadablePage, readStackEvents } from './stack-events.js';
import { isNestedStack, isOwnEvent, isWorkingEvent, toOperations } from './to-operations.js';

/** The event that ended the last settled operation. With no `eventId`: the last such event before `time`. */
export interface Cursor {
  readonly eventId?: string | undefined;
  readonly time: number;
}

export interface History {
  readonly operations: readonly Operation[];
  /** Stays before an operation that is not settled, so that it is read whole when it goes on. */
  readonly cursor: Cursor;
  /** The newest event, not counting later ones that belong to no operation. */
  readonly newest: StackEvent | undefined;
  /** By its id, the newest event about each nested stack itself, of those whose events were read. */
  readonly newestOfNested: ReadonlyMap<string, StackEvent>;
  /** When the root or a nested stack last logged anything, of the events that were read. */
  readonly lastEventTime: number;
  /** Present where a page could not be read: operations that began before this time may be missing. */
  readonly gapUntil: number | undefined;
}

interface EventRange {
  /** Oldest first. */
  readonly events: StackEvent[];
  /** The event before them, where reading stopped. */
  readonly boundary?: StackEvent;
  readonly gapUntil?: number;
}

async function readUntil(
  aws: Aws,
  stackId: string,
  isFarEnough: (event: StackEvent) => boolean,
  now?: number,
): Promise<EventRange> {
  const events: StackEvent[] = [];
  try {
    for await (const event of readStackEvents(aws, stackId, now)) {
      if (isFarEnough(event)) return { events: events.reverse(), boundary: event };
      events.push(event);
    }
  } catch (error) {
    if (!isUnreadablePage(error)) throw error;
    const gapUntil = events.at(-1)?.time ?? Number.POSITIVE_INFINITY;
    return { events: events.reverse(), gapUntil };
  }
  return { events: events.reverse() };
}

export async function readNested(
  aws: Aws,
  parentEvents: readonly StackEvent[],
  since: number,
  now?: number,
): Promise<EventRange[]> {
  const ranges: EventRange[] = [];
  // One at a time: these calls come out of the same API quota as the account's deployments.
  for (const stackId of new Set(parentEvents.filter(isNestedStack).map((event) => event.physicalId))) {
    const range = await unlessMissing(readUntil(aws, stackId, (event) => event.time < since, now));
    if (range) ranges.push(range, ...(await readNested(aws, range.events, since, now)));
  }
  return ranges;
}

export function endsOperation(event: StackEvent): boolean {
  return isOwnEvent(event) && isSettled(event.status);
}

export interface ReadOptions {
  /** The newest event of the last read: if no operation has begun since, reading stops there. */
  readonly known?: string | undefined;
  /** Given where no event may be missed. See `readStackEvents`. */
  readonly now?: number;
}

export async function readHistory(
  aws: Aws,
  rootId: string,
  cursor: Cursor,
  { known, now }: ReadOptions = {},
): Promise<History> {
  let hasWorked = false;
  const isFarEnough = (event: StackEvent): boolean => {
    if (event.eventId === known && !hasWorked) return true;
    hasWorked ||= isWorkingEvent(event);
    return endsOperation(event) && (event.eventId === cursor.eventId || event.time < cursor.time);
  };
  const root = await readUntil(aws, rootId, isFarEnough, now);
  const { events, boundary } = root;
  if (root.gapUntil !== undefined && !events.some(isWorkingEvent)) {
    throw new Refusal(
      "CloudFormation cannot return the stack's newest events, because one holds a control character. They can be read again once later deployments have added a page of events",
    );
  }
  const nested = await readNested(aws, events, events[0]?.time ?? 0, now);
  const operations = toOperations(
    events,
    nested.map((range) => range.events),
  );
  const newest = operations.at(-1)?.milestones.at(-1) ?? boundary ?? events.at(-1);
  const ended = operations.findLast(({ settled }) => settled)?.milestones.at(-1);
  const gaps = [root, ...nested].flatMap(({ gapUntil }) => gapUntil ?? []);
  const gapUntil = gaps.length > 0 ? Math.max(...gaps) : undefined;
  const whole = operations.filter((operation) => gapUntil === undefined || isWhole(operation, gapUntil));
  return {
    operations: whole,
    cursor: ended ? { eventId: ended.eventId, time: ended.time } : cursor,
    newest,
    newestOfNested: new Map(
      nested
        .flatMap((range) => [range.boundary ?? [], range.events].flat().filter(isOwnEvent))
        .map((own) => [own.stackId, own]),
    ),
    lastEventTime: Math.max(0, ...[root, ...nested].map((range) => range.events.at(-1)?.time ?? 0)),
    gapUntil: gapUntil === undefined ? undefined : (whole[0]?.start ?? newest?.time),
  };
}

/** Drops the operations that a cursor has already passed, from a list that was read with an older cursor. */
export function operationsAfter({ eventId, time }: Cursor, operations: readonly Operation[]): Operation[] {
  return operations.filter(
    ({ settled, end, milestones }) => !settled || (end >= time && milestones.at(-1)?.eventId !== eventId),
  );
}

function isWhole({ start, milestones }: Operation, gapUntil: number): boolean {
  return start >= gapUntil && /^[A-Z]+_IN_PROGRESS$/.test(milestones[0]?.status ?? '');
}

/** Far longer than `DescribeStacks` can take to show an operation, with room for a clock that is off. */
const unconfirmedMilliseconds = 15 * 60_000;

/**
 * Whether history shows an operation after the event at which the stack came to rest, or does not show that event yet.
 */
export async function hasChangedSince(aws: Aws, stackId: string, rested: Cursor, now: number): Promise<boolean> {
  let followed = false;
  for await (const event of readStackEvents(aws, stackId)) {
    if (event.eventId === rested.eventId) return false;
    if (event.time < rested.time) return true;
    // An `…_IN_PROGRESS` event that no resting status has followed for this long did not begin an operation.
    if (isWorkingEvent(event) && (followed || now < event.time + unconfirmedMilliseconds)) return true;
    followed ||= isOwnEvent(event) && isAtRest(event.status);
  }
  return true;
}

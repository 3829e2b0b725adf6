/** Gives out time slots, across all functions, to leave CloudFormation's API quota to deployments. */
import { formatVersion } from './format.js';
import type { Key, Table } from './table.js';

// `pace` and `nextTurn` (the time of the next free slot) are the stored names.
const keys = { reconciliations: { pk: 'meta', sk: 'pace' }, calls: { pk: 'meta', sk: 'pace#calls' } };

/** A user has been throttled at five calls a second. A sweep's reconciliation makes about six calls. */
export const sweepSlotMilliseconds = 3_500;

/** A reconciliation after an operation, with its repair, makes nine to eleven. */
export const eventSlotMilliseconds = 4_500;

/** A little under half of five calls a second. */
const callSlotMilliseconds = 425;

/** After a quiet spell, this many reconciliations go ahead at once. */
const burstSlots = 10;

/** Six full queue delays: a slot further off would use up the attempts that the work itself needs. */
export const furthestSlotMilliseconds = 6 * 900_000;

export class RateLimiter {
  constructor(private readonly table: Table) {}

  /** The time of the next free slot, which may be past. Nothing where the queue is full. */
  reserve(now: number, duration = sweepSlotMilliseconds): Promise<number | undefined> {
    const earliest = now - burstSlots * sweepSlotMilliseconds;
    return this.take(keys.reconciliations, duration, earliest, now + furthestSlotMilliseconds);
  }

  /** Likewise for a single call, with no burst. Nothing where no slot is free before `furthest`. */
  reserveCall(now: number, furthest: number): Promise<number | undefined> {
    return this.take(keys.calls, callSlotMilliseconds, now, furthest);
  }

  private async take(key: Key, duration: number, earliest: number, furthest: number): Promise<number | undefined> {
    const idle = await this.table.update(key, 'SET #nextTurn = :next, #formatVersion = :formatVersion', {
      condition: 'attribute_not_exists(#nextTurn) OR #nextTurn <= :earliest',
      values: { earliest, next: earliest + duration, formatVersion },
    });
    if (idle) return earliest;
    const old = await this.table.update(key, 'ADD #nextTurn :duration', {
      condition: '#nextTurn < :furthest',
      values: { duration, furthest },
    });
    return old && Number(old.nextTurn);
  }
}

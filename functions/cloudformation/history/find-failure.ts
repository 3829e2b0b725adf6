/** Looks back through a root stack's history for a failed deployment, and reads no further than it. */
import type { Aws } from '../../aws/clients.js';
import { type Attempt, attemptsIn } from './attempts.js';
import type { StackEvent } from './operation.js';
import { endsOperation, readNested } from './read-history.js';
import { isUnreadablePage, readStackEvents } from './stack-events.js';
import { toOperations } from './to-operations.js';

export interface FoundFailure {
  /** The one asked for. Where nothing has failed, the newest, if the stack has had any. */
  readonly attempt: Attempt | undefined;
  /** Nothing has come after it. */
  readonly isNewest: boolean;
  /** How many failures were passed on the way, this one included. */
  readonly failures: number;
  /** Part of the history could not be read. */
  readonly incomplete: boolean;
}

/** Newest first: the events from the end of one settled operation to the end of the next, oldest first. */
async function* readStretches(aws: Aws, rootId: string, now: number, onGap: () => void): AsyncGenerator<StackEvent[]> {
  let events: StackEvent[] = [];
  try {
    for await (const event of readStackEvents(aws, rootId, now)) {
      if (endsOperation(event) && events.length > 0) {
        yield events.reverse();
        events = [];
      }
      events.push(event);
    }
    yield events.reverse();
  } catch (error) {
    if (!isUnreadablePage(error)) throw error;
    onGap();
  }
}

/** `number` counts failures back from the last, which is 1. */
export async function findFailure(aws: Aws, rootId: string, number: number, now: number): Promise<FoundFailure> {
  let [failures, incomplete] = [0, false];
  let newest: { id: string; events: StackEvent[] } | undefined;
  let found: typeof newest;
  const stretches = readStretches(aws, rootId, now, () => {
    incomplete = true;
  });
  for await (const events of stretches) {
    for (const { id, failed } of attemptsIn(toOperations(events)).reverse()) {
      newest ??= { id, events };
      if (failed && !found && ++failures === number) found = { id, events };
    }
    if (found) break;
  }
  const chosen = found ?? (failures === 0 ? newest : undefined);
  if (!chosen) return { attempt: undefined, isNewest: false, failures, incomplete };

  const nested = await readNested(aws, chosen.events, chosen.events[0]?.time ?? 0, now);
  const operations = toOperations(
    chosen.events,
    nested.map(({ events }) => events),
  );
  return {
    attempt: attemptsIn(operations).find(({ id }) => id === chosen.id),
    isNewest: chosen.id === newest?.id,
    failures,
    incomplete: incomplete || nested.some(({ gapUntil }) => gapUntil !== undefined),
  };
}

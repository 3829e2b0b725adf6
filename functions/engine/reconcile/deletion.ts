/** A deleted stack's last operations: a deletion that failed, or a failure that the deletion followed. */

import { isTransient } from '../../aws/errors.js';
import { requireAgreement } from '../../cloudformation/history/agreement.js';
import { operationsAfter, readHistory } from '../../cloudformation/history/read-history.js';
import type { Stack } from '../../cloudformation/stack.js';
import { logFailure } from '../findings/faults.js';
import { neverRead } from '../state/record.js';
import type { StackSession } from '../state/session.js';
import { readTags } from '../state/tags.js';
import { examine } from './examine.js';
import { learn } from './learn.js';
import { announcedBy, installedAt } from './read-changes.js';

/**
 * Only guards with `watchesDeletion` take part, so nothing is repaired. It never throws, because the stack's
 * snapshots must be erased whatever happens here. It gives the `updatedAt` to record.
 */
export async function readDeletion(session: StackSession, stack: Stack, eventTime?: number): Promise<number> {
  try {
    await readLastOperations(session, stack, eventTime);
    return stack.updatedAt;
  } catch (error) {
    session.revert();
    if (isTransient(error) && !session.options.lastAttempt) session.postpone(error);
    else await logFailure(session, 'deletion', error);
    return neverRead;
  }
}

async function readLastOperations(session: StackSession, stack: Stack, eventTime?: number): Promise<void> {
  const { engine, record } = session;
  const tags = readTags(stack.tags);
  if (tags.mode === 'off') return;
  const wasLeftAlone = record.dormant !== undefined && record.updatedAt !== neverRead;
  const cursor = record.cursor ?? { time: wasLeftAlone ? stack.startedAt : await installedAt(engine) };
  const history = await readHistory(engine.aws, stack.id, cursor, { known: record.rested?.eventId, now: engine.now() });
  const newest = requireAgreement(history, stack, announcedBy(eventTime), engine.now());
  if (newest.eventId === record.rested?.eventId) return;

  const operations = operationsAfter(cursor, history.operations);
  const last = operations.at(-1);
  session.isFirstRead = !record.rested && newest.time < cursor.time;
  Object.assign(record, { status: stack.status, tags, lastOperation: last && { id: last.id, start: last.start } });
  if (operations.some(({ status }) => status !== 'DELETE_COMPLETE')) {
    await learn(session, stack, history, cursor);
    await examine(session, record.watches);
  }
  record.cursor = history.cursor;
  record.rested = { eventId: newest.eventId, time: newest.time };
}

/** Reconciles one root stack: reads it from AWS, and brings its record and findings up to date. The CLI runs this too. */

import { isTransient, RetryLater } from '../../aws/errors.js';
import { describeStack, isSameVersion, type Stack, type StackVersion } from '../../cloudformation/stack.js';
import { hasFailedRollback, isAtRest, isBeingDeleted } from '../../cloudformation/status.js';
import { type Dormancy, emptyRecord } from '../../store/stack-record.js';
import { dismiss, resolve } from '../findings/lifecycle.js';
import { recordFindings } from '../findings/record-findings.js';
import { readBack } from '../repair/read-back.js';
import { unreadableRule } from '../rules.js';
import { entriesOf, needsRelearning, neverRead } from '../state/record.js';
import { isWatchedForFailureOnly, whyExcluded } from '../state/scope.js';
import type { StackSession } from '../state/session.js';
import { readTags, type Tags, tagsInEffect } from '../state/tags.js';
import { StackChanged, whileUnchanged } from '../state/unchanged.js';
import { capture } from './capture.js';
import { readDeletion } from './deletion.js';
import { examine, notChecked } from './examine.js';
import { readChanges } from './read-changes.js';
import { examineBusy, noteAtRest } from './stuck.js';

export interface ReconcileRequest {
  /** When an event said that the stack came to rest. */
  readonly eventTime?: number | undefined;
  /** The stack as the sweep saw it. Where the record agrees, CloudFormation is not asked again. */
  readonly listed?: StackVersion | undefined;
  /** The caller polls until the stack is at rest, so a busy stack's events are not read to see whether it is stuck. */
  readonly polling?: boolean | undefined;
}

/** `rested`: the record is up to date. `unread`: the read failed, and is postponed or reported. */
export type ReconcileResult =
  { readonly state: 'rested' | 'busy' | 'dormant' | 'unread' } | { readonly state: 'nested'; readonly rootId: string };

/** Short, because a rollback that is continued at once looks the same, and would be asked about in vain. */
const restLagMilliseconds = 60_000;

export async function reconcile(session: StackSession, request: ReconcileRequest = {}): Promise<ReconcileResult> {
  await readBack(session);
  try {
    // An update that has just begun must be captured now, not after a delay.
    return await reconcileStack(session, request).catch((error) => {
      if (error instanceof StackChanged) return reconcileStack(session, { ...request, listed: undefined });
      throw error;
    });
  } catch (error) {
    session.revert();
    if (error instanceof StackChanged || (isTransient(error) && !session.options.lastAttempt)) {
      session.postpone(error);
    } else {
      Object.assign(session.record, { status: session.stack?.status ?? session.record.status, updatedAt: neverRead });
      await recordUnreadable(session, error);
    }
    return { state: 'unread' };
  }
}

async function recordUnreadable(session: StackSession, ...errors: unknown[]): Promise<void> {
  const drafts = await Promise.all(
    errors.map((error) => notChecked(session, unreadableRule, `Stack ${session.stackName}`, error)),
  );
  return recordFindings(session, { id: 'stack', resource: session.root }, drafts);
}

async function reconcileStack(
  session: StackSession,
  { eventTime, listed, polling }: ReconcileRequest,
): Promise<ReconcileResult> {
  const { engine, record, stackId } = session;
  const managed = isWatchedForFailureOnly(engine.settings, stackId);
  if (!managed && whyExcluded(engine.settings, stackId)) {
    if (!session.isNew) stopWatching(session, 'excluded', record);
    return { state: 'dormant' };
  }
  if (listed && record.rested && !record.dormant && isSameVersion(record, listed) && !needsRelearning(engine, record))
    return examineAtRest(session, async () => {});

  const stack = await describeStack(engine.aws, stackId);
  session.stack = stack;
  if (stack && stack.rootId !== stackId) {
    // It has a record where it was a root before it was imported into another.
    if (!session.isNew) stopWatching(session, 'excluded', stack);
    return { state: 'nested', rootId: stack.rootId };
  }
  if (stack && !isAtRest(stack.status)) {
    // No further event will come if this read is only lagging behind the one in hand.
    if (eventTime !== undefined && stack.updatedAt < eventTime && engine.now() < eventTime + restLagMilliseconds)
      session.postpone(new RetryLater('The stack does not show yet that it has come to rest'));
    return managed ? { state: 'busy' } : reconcileBusy(session, stack, polling);
  }
  if (stack && managed && !hasFailedRollback(stack.status)) {
    for (const located of entriesOf(record)) resolve(located);
    if (!session.isNew) stopWatching(session, 'excluded', stack);
    return { state: 'dormant' };
  }
  if (!stack) {
    if (!session.isNew) stopWatching(session, 'deleted', { status: 'DELETE_COMPLETE', updatedAt: 0 });
    return { state: 'dormant' };
  }
  if (isBeingDeleted(stack.status)) {
    const updatedAt = await readDeletion(session, stack, eventTime);
    const { cursor, rested, lastOperation, ignored } = session.record;
    stopWatching(session, 'deleted', { status: stack.status, updatedAt });
    // A deletion can be tried again, and a read that failed will be.
    Object.assign(session.record, { cursor, rested, lastOperation, ignored });
    return { state: 'dormant' };
  }
  const tags = tagsInEffect(record, stack);
  if (tags.mode === 'off') {
    stopWatching(session, 'off', stack, tags);
    return { state: 'dormant' };
  }
  return examineAtRest(session, async () => {
    await readChanges(session, stack, eventTime);
    await recordUnreadable(session);
  });
}

async function reconcileBusy(session: StackSession, stack: Stack, polling = false): Promise<ReconcileResult> {
  const { record } = session;
  const isOff = record.rested ? false : readTags(stack.tags).mode === 'off';
  if (!isOff && /^(UPDATE|IMPORT)_/.test(stack.status)) await capture(session);
  if (!isOff && !polling) await examineBusy(session, stack);
  return { state: 'busy' };
}

async function examineAtRest(session: StackSession, prepare: () => Promise<void>): Promise<ReconcileResult> {
  await whileUnchanged(session, async () => {
    await noteAtRest(session);
    await prepare();
    await examine(
      session,
      session.record.watches.filter((watch) => watch.due || (watch.swept && (watch.sweepAt ?? 0) <= session.started)),
    );
  });
  return { state: 'rested' };
}

/** Stops watching a stack, and erases its snapshots. What its repairs stored stays until it expires. */
export function stopWatching(
  session: StackSession,
  dormant: Dormancy,
  { status, updatedAt }: StackVersion,
  tags: Tags = {},
): void {
  for (const located of entriesOf(session.record)) {
    if (dormant === 'deleted') resolve(located);
    else dismiss(located, session.engine.settings);
  }
  session.record = { ...emptyRecord(), status, updatedAt, tags, dormant, reports: session.record.reports };
  session.forgetSnapshots();
}

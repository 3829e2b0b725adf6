/** Reads what has happened to a stack since its record's cursor, and passes it to the guards. */

import { RetryLater } from '../../aws/errors.js';
import { requireAgreement } from '../../cloudformation/history/agreement.js';
import { type Cursor, operationsAfter, readHistory } from '../../cloudformation/history/read-history.js';
import { describeStack, isSameVersion, type Stack } from '../../cloudformation/stack.js';
import { isSettled } from '../../cloudformation/status.js';
import type { Draft } from '../../guards/guard.js';
import type { Engine } from '../engine.js';
import { recordFinding, recordFindings } from '../findings/record-findings.js';
import { unreadableRule } from '../rules.js';
import { guardsWithoutBaseline, isBehind, needsRelearning } from '../state/record.js';
import { isWatchedForFailureOnly } from '../state/scope.js';
import type { StackSession } from '../state/session.js';
import { noteUnreadSettings, tagsInEffect, unknownTags } from '../state/tags.js';
import { findBlockedDeployments } from './blocked-deployments.js';
import { learn } from './learn.js';

/** An EventBridge event is stamped a little after the stack event that it announces. */
const eventSlackMilliseconds = 5_000;

export function announcedBy(eventTime = 0): number {
  return eventTime - eventSlackMilliseconds;
}

/** `eventTime` is when an event said that the stack came to rest. */
export async function readChanges(session: StackSession, stack: Stack, eventTime?: number): Promise<void> {
  const { engine, record } = session;
  const { rested, dormant } = record;
  const announced = announcedBy(eventTime);
  const relearn = needsRelearning(engine, record);
  // A continued rollback can fail again and leave the stack looking the same.
  if (rested && isSameVersion(record, stack) && isSettled(stack.status) && announced <= rested.time && !relearn) return;
  // What happened while the stack was left alone is not repaired afterwards.
  const wasLeftAlone = dormant !== undefined || isWatchedForFailureOnly(engine.settings, stack.id);
  const cursor: Cursor = record.cursor ?? { time: wasLeftAlone ? stack.updatedAt : await installedAt(engine) };
  const [oldest = cursor] = record.watches
    .flatMap((watch) => watch.behind ?? [])
    .sort((one, other) => one.time - other.time);
  // A guard that an upgrade has added needs the operation on which the stack is stuck, which the others have seen.
  const rereads = isBehind(record) || (relearn && !isSettled(stack.status));
  const known = rereads ? undefined : rested?.eventId;
  const history = await readHistory(engine.aws, stack.id, oldest, { known, now: engine.now() });
  const newest = requireAgreement(history, stack, Math.max(stack.updatedAt, announced), engine.now());
  const operations = operationsAfter(cursor, history.operations);
  noteUnreadSettings(record, stack, operations);
  const tags = tagsInEffect(record, stack);
  const { status, updatedAt, express } = stack;
  Object.assign(record, { status, updatedAt, express, tags, dormant: undefined });
  if (newest.eventId !== rested?.eventId || relearn) {
    const last = operations.findLast(({ end }) => end >= cursor.time);
    const isBaseline = newest.eventId === rested?.eventId && guardsWithoutBaseline(engine, record).length > 0;
    session.isFirstRead = isBaseline || (!rested && !last);
    if (last || !rested) record.lastOperation = last && { id: last.id, start: last.start };
    await learn(session, stack, history, cursor);
    await findBlockedDeployments(session, operations, rested?.time);
    if (history.gapUntil !== undefined)
      await recordFinding(session, { id: 'history', resource: session.root }, historyGap(cursor, history.gapUntil));
    record.cursor = history.cursor;
    record.rested = { eventId: newest.eventId, time: newest.time };
  }
  await recordFindings(
    session,
    { id: 'tags', resource: session.root, operation: record.lastOperation },
    unknownTags(tags),
  );
}

function historyGap({ time }: Cursor, until: number): Draft {
  return {
    key: 'gap',
    rule: unreadableRule,
    severity: 'warning',
    outcome: 'reported',
    summary: `CloudFormation cannot return a page of the stack's events, because one holds a control character. Operations between ${new Date(time).toISOString()} and ${new Date(until).toISOString()} were not checked. Later ones are.`,
    nextSteps: ['If one of those operations was rolled back, check its launch templates and StackSets yourself.'],
    // Stands for the missing operations, so that the same gap always joins the same report.
    operation: { id: `gap ${time}`, start: time },
    once: true,
  };
}

/** Operations that ended before this are not repaired. */
export async function installedAt({ aws, settings, store }: Engine): Promise<number> {
  const known = await store.meta.installedAt();
  if (known !== undefined) return known;
  const own = await describeStack(aws, settings.stackId);
  if (!own) throw new RetryLater("Stackmend's own stack cannot be found");
  await store.meta.setInstalledAt(own.createdAt);
  return own.createdAt;
}

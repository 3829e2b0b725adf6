/** While a stack is busy: finds an operation that has stopped moving, and resolves the finding when it moves again. */

import { isTransient } from '../../aws/errors.js';
import { readHistory } from '../../cloudformation/history/read-history.js';
import { mayBeStuck, type Stack } from '../../cloudformation/stack.js';
import type { Draft } from '../../guards/guard.js';
import { logFailure } from '../findings/faults.js';
import { recordFindings } from '../findings/record-findings.js';
import { contextsOf } from '../state/guard-context.js';
import { entriesOf } from '../state/record.js';
import type { StackSession } from '../state/session.js';
import { hasSettledBefore, readTags } from '../state/tags.js';
import { ignoredIn, readDeployment } from './learn.js';
import { installedAt } from './read-changes.js';

const source = 'stuck';

/** It makes no call until the operation has run for as long as the `stuckAfter` setting. */
export async function examineBusy(session: StackSession, stack: Stack): Promise<void> {
  const { engine, record } = session;
  try {
    const isOverdue = mayBeStuck(stack, engine.settings.stuckAfterSeconds, engine.now());
    const drafts = isOverdue ? await stuckDrafts(session, stack) : [];
    await recordFindings(session, { id: source, resource: session.root }, drafts);
    if (entriesOf(record, source).length > 0) record.busyStatus = stack.status;
  } catch (error) {
    // What stood before still stands, and the next sweep reads again.
    if (isTransient(error)) session.postpone(error);
    else await logFailure(session, 'stuck', error);
  }
}

export function noteAtRest(session: StackSession): Promise<void> {
  session.record.busyStatus = undefined;
  return recordFindings(session, { id: source, resource: session.root }, []);
}

async function stuckDrafts(session: StackSession, stack: Stack): Promise<Draft[]> {
  const { engine, record } = session;
  // A cursor in the future stops at the end of the last settled operation.
  const history = await readHistory(engine.aws, stack.id, { time: Infinity });
  const { operations, lastEventTime: since } = history;
  const operation = operations.at(-1);
  if (operation?.status !== stack.status || engine.now() - since < engine.settings.stuckAfterSeconds * 1000) return [];

  const { deployment } = await readDeployment(session, stack, history);
  if (!hasSettledBefore(record)) Object.assign(record, { tags: readTags(stack.tags), ignored: ignoredIn(deployment) });
  const isFromFirstRelease = record.rested !== undefined && record.guards === undefined;
  session.isFirstRead = isFromFirstRelease || (!record.rested && since < (await installedAt(engine)));
  const context = contextsOf(session)(session.root);
  const root = { ...context.root, status: stack.status, express: stack.express };
  const drafts = await Promise.all(
    [...engine.guards.values()].map(
      ({ guard }) => guard.examineStuck?.({ operation, deployment, since }, { ...context, root }) ?? [],
    ),
  );
  return drafts.flat();
}

/** Carries a recovery out: the writes to S3, and then the rollback. */

import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { CloudFormationClient, ContinueUpdateRollbackCommand } from '@aws-sdk/client-cloudformation';
import { commandLine } from '../../functions/aws/command-line.js';
import { Refusal, RetryLater } from '../../functions/aws/errors.js';
import type { Engine } from '../../functions/engine/engine.js';
import { found, type ReportEntry, resolve } from '../../functions/engine/findings/lifecycle.js';
import { findReport, reopen, reportFor } from '../../functions/engine/findings/record-findings.js';
import { reconcile } from '../../functions/engine/reconcile/reconcile.js';
import { byOperator } from '../../functions/engine/repair/operator.js';
import { examineAgain } from '../../functions/engine/repair/plan.js';
import { Paused } from '../../functions/engine/repair/preconditions.js';
import { readBack } from '../../functions/engine/repair/read-back.js';
import { writeOnce } from '../../functions/engine/repair/write.js';
import { entriesOf, neverRead, sourceOf } from '../../functions/engine/state/record.js';
import type { StackSession } from '../../functions/engine/state/session.js';
import { withSession } from '../../functions/engine/with-session.js';
import type { Finding } from '../../functions/report.js';
import type { Entry } from '../../functions/store/stack-record.js';
import { addAction } from '../install/findings.js';
import { type PlannedRestoration, type RecoveryProposal, recoveryOf } from './plan.js';

const command = 'recover';

export async function proposeRecovery(engine: Engine, stackId: string): Promise<RecoveryProposal> {
  return (await withSession(engine, stackId, byOperator, recoveryOf)).result;
}

export interface Restored {
  /** A finding for each upload. */
  readonly recorded: readonly ReportEntry[];
  /** An upload has yet to be read back: `finish` does the rest. */
  readonly pending: boolean;
  /** Absent where the rollback was not to be continued, or an upload did not succeed. */
  readonly continuation?: Continuation | undefined;
}

export type Continuation =
  | { readonly started: false; readonly error: unknown }
  | { readonly started: true; readonly reportIds: readonly string[]; readonly recordingError?: unknown };

/** Makes no upload but those approved. After an interruption it makes the rest of them. */
export function restore(engine: Engine, stackId: string, approved: RecoveryProposal, by: string): Promise<Restored> {
  return continuingAfter(engine, stackId, approved, by, async (session) => {
    const { restorations, continuesRollback } = await recoveryOf(session);
    const shown = new Set(approved.restorations.map(({ change }) => JSON.stringify(change)));
    const changed = restorations.some(({ change }) => !shown.has(JSON.stringify(change)));
    if (changed || continuesRollback !== approved.continuesRollback) {
      throw new Refusal('Live state has changed since these changes were shown. Run the command again to see how.');
    }
    const recorded: ReportEntry[] = [];
    for (const restoration of restorations) recorded.push(await upload(session, restoration, by));
    for (const source of new Set(restorations.map(watchOf))) {
      await examineAgain(session, source).catch((error) => session.postpone(error));
    }
    return recorded;
  });
}

/** For a recovery that `restore` left pending. Throws `RetryLater` for as long as it still is. */
export async function finish(
  engine: Engine,
  stackId: string,
  approved: RecoveryProposal,
  by: string,
  { recorded }: Restored,
): Promise<Restored> {
  const restored = await continuingAfter(engine, stackId, approved, by, async (session) => {
    await reconcile(session);
    return recorded;
  });
  if (restored.pending) throw new RetryLater('The upload has yet to be read back');
  return restored;
}

/**
 * Reports are sent when the lease ends. The rollback is continued before that, so that the report of the uploads does
 * not tell a second responder to continue it too.
 */
async function continuingAfter(
  engine: Engine,
  stackId: string,
  approved: RecoveryProposal,
  by: string,
  uploads: (session: StackSession) => Promise<readonly ReportEntry[]>,
): Promise<Restored> {
  let recorded: readonly ReportEntry[] = [];
  let continuation: Continuation | undefined;
  try {
    const { result } = await withSession(engine, stackId, byOperator, async (session) => {
      recorded = await uploads(session);
      const entries = await Promise.all(recorded.map((one) => currentEntry(session, one)));
      const restored = entries.every((entry) => entry?.finding.outcome === 'repaired');
      if (restored && approved.continuesRollback) continuation = await continueRollback(session, by);
      return { recorded, continuation, pending: entries.some((entry) => entry?.claim) };
    });
    return result;
  } catch (recordingError) {
    // Trying again would wait for the rollback to end, and then find nothing to recover.
    if (!continuation?.started) throw recordingError;
    return { recorded, pending: false, continuation: { ...continuation, recordingError } };
  }
}

async function currentEntry(session: StackSession, { report, entry }: ReportEntry): Promise<Entry | undefined> {
  return (await findReport(session, report.id))?.entries.find(({ source }) => source === entry.source);
}

function watchOf({ recovery, resource, watched = resource }: PlannedRestoration): string {
  return sourceOf({ guard: recovery.guard.id, resource: watched });
}

async function upload(session: StackSession, restoration: PlannedRestoration, by: string): Promise<ReportEntry> {
  const { recovery, resource, operation, change } = restoration;
  const { guard, repair } = recovery;
  const { stackId, ...named } = resource;
  const mends = { source: watchOf(restoration), keys: [...restoration.findingKeys] };
  const reported = entriesOf(session.record, mends.source).findLast(
    ({ entry }) => entry.state === 'open' && mends.keys.includes(entry.key),
  );
  const report = reported?.report ?? (await reportFor(session, operation));
  const entry = found(report, {
    // Each has its own source, so that it is undone alone.
    source: `${recovery.id} ${randomUUID()}`,
    key: 'recover',
    mends,
    finding: {
      rule: guard.rule,
      severity: 'info',
      outcome: 'planned',
      resource: { ...named, ...(stackId !== session.stackId && { stackId }) },
      summary: repair.describe(change),
      nextSteps: [],
    },
  });
  reopen(session, report);
  const parts = [{ report, entry, change }];
  try {
    await writeOnce(session, { guard: recovery.id, repair, resource, parts }, { command, by });
  } catch (error) {
    if (!entry.claim) report.entries = report.entries.filter((other) => other !== entry);
    await session.commit();
    throw error;
  }
  await readBack(session);
  if (entry.finding.outcome === 'repaired') {
    const earlier = entriesOf(session.record).filter((one) => isDeepStrictEqual(one.entry.mends, mends));
    for (const one of earlier) resolve(one, `has had a later upload for ${resource.logicalId} succeed`);
  }
  return { report, entry };
}

/** A refusal is returned, not thrown: the uploads are still to be reported, with the stack as stuck as it is. */
async function continueRollback(session: StackSession, by: string): Promise<Continuation> {
  const { engine, stackId, stackName, record } = session;
  try {
    const pause = await engine.store.pauses.covering(stackName);
    if (pause) throw new Paused(pause);
    await engine.aws.writer(CloudFormationClient).send(new ContinueUpdateRollbackCommand({ StackName: stackId }));
  } catch (error) {
    return { started: false, error };
  }
  // So that the sweep reads the stack even if the rollback fails again as before.
  Object.assign(record, { status: 'UPDATE_ROLLBACK_IN_PROGRESS', updatedAt: neverRead });
  const answered = entriesOf(record).filter(({ entry }) => asksForContinuation(entry, engine));
  for (const { entry } of answered) {
    // The next reconciliation rewrites these, so a rollback that fails again is reported as critical again.
    Object.assign(entry.finding, {
      severity: 'info',
      summary: `An operator has continued the rollback with stackmend recover. Before that: ${entry.finding.summary}`,
      nextSteps: ['To follow it:', commandLine(engine.region, 'stackmend', 'wait', stackName)],
    } satisfies Partial<Finding>);
    if (entry.finding.rule === 'rollback-failed') addAction(session, entry, command, by);
  }
  return { started: true, reportIds: answered.map(({ report }) => report.id) };
}

function asksForContinuation({ state, finding: { rule, severity, outcome } }: Entry, { recoveries }: Engine): boolean {
  const isStuck = rule === 'rollback-failed' || recoveries.some(({ guard }) => guard.rule === rule);
  return state === 'open' && isStuck && severity === 'critical' && outcome === 'reported';
}

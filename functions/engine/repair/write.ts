/** The one path by which Stackmend changes anything outside itself: store, claim, check, write once, read back. */

import { randomUUID } from 'node:crypto';
import { concurrently } from '../../aws/concurrently.js';
import { describeError, isTransient, Refusal, wasRejected } from '../../aws/errors.js';
import type { Address } from '../../cloudformation/deployment.js';
import type { Repair, RepairResult } from '../../guards/guard.js';
import type { Finding } from '../../report.js';
import { expiry } from '../../store/format.js';
import type { Claim, PastWrite } from '../../store/stack-record.js';
import { logFailure } from '../findings/faults.js';
import { claim, type ReportEntry, withdrawClaim } from '../findings/lifecycle.js';
import { contextsOf } from '../state/guard-context.js';
import { sourceOf } from '../state/record.js';
import type { StackSession } from '../state/session.js';
import { commitAndCheck } from './preconditions.js';
import { type Claimed, recordResult } from './read-back.js';

/** Changes to one resource, which are made in one call. */
export interface RepairPlan {
  /** The id of a guard, or of a recovery. */
  readonly guard: string;
  readonly repair: Repair<unknown, unknown>;
  readonly resource: Address;
  readonly parts: readonly PlannedChange[];
}

export interface PlannedChange extends ReportEntry {
  readonly change: unknown;
  /** Why the guard would hold it now. The finding may not say so: one that has `failed` keeps its words. */
  readonly doubt?: string | undefined;
  /** What the guard would name now, likewise. */
  readonly resource?: Finding['resource'];
}

export type Operator = Required<Pick<Claim, 'command' | 'by'>>;

/** A change outlives the report that offers to undo it. */
const spareSeconds = 86_400;

/** For each resource. A deployment trips over one of the last writes, and a record must stay small. */
const mostPastWrites = 5;

/** If it throws, nothing was sent and no claim is left, unless the store failed too. `readBack` tells the rest. */
export async function writeOnce(session: StackSession, plan: RepairPlan, operator?: Operator): Promise<void> {
  const { repair, resource } = plan;
  const changes = plan.parts.map(({ change }) => change);
  const { pastWrites } = session.record;
  const claimed = await storeAndClaim(session, plan, operator);
  // From the claim on, so that a deployment which the write blocks is recognised whatever becomes of the writer.
  session.record.pastWrites = withClaims(pastWrites, plan, claimed);
  const context = contextsOf(session)(resource);
  const withdraw = async (cause: unknown): Promise<never> => {
    for (const { entry } of claimed) withdrawClaim(entry);
    session.record.pastWrites = pastWrites;
    await session.commit();
    throw cause;
  };
  try {
    await commitAndCheck(session, repair, changes, context);
  } catch (error) {
    return withdraw(error);
  }

  let receipt: string;
  try {
    receipt = await repair.write(changes, context);
  } catch (error) {
    // After a 5xx or a lost reply, AWS may have acted. The claim stays, and the resource is read back.
    if (!wasRejected(error)) return logFailure(session, 'write', error);
    if (isTransient(error) || error instanceof Refusal) return withdraw(error);
    session.record.pastWrites = pastWrites;
    for (const part of claimed)
      await recordResult(session, part, refusal(repair.describe(part.change), error), 'refused');
    return session.commit();
  }
  for (const part of claimed) part.claim.receipt = receipt;
  session.record.pastWrites = withClaims(pastWrites, plan, claimed);
  await session.changeSnapshot(sourceOf(plan), (snapshot) => repair.remember(snapshot, changes, receipt));
  await session.commit();
}

async function storeAndClaim(
  { engine, stackId }: StackSession,
  { guard, resource, parts }: RepairPlan,
  operator?: Operator,
): Promise<(Claimed & PlannedChange)[]> {
  const shared = { id: randomUUID(), guard, resource, time: engine.now(), ...operator };
  const expiresAt = expiry(shared.time, engine.settings.retentionSeconds + spareSeconds);
  const claimed = await concurrently([...parts.entries()], async ([position, part]) => ({
    ...part,
    claim: { ...shared, position, change: await engine.store.snapshots.saveChange(stackId, part.change, expiresAt) },
  }));
  for (const part of claimed) claim(part.entry, part.claim, part.resource);
  return claimed;
}

/** Adds the claims to the record's past writes, where such a write can make a deployment fail. */
function withClaims(
  earlier: PastWrite[] | undefined,
  { guard, repair, resource }: RepairPlan,
  claimed: readonly (Claimed & PlannedChange)[],
): PastWrite[] | undefined {
  const { interference } = repair;
  if (!interference) return earlier;
  const writes = claimed.map(({ report, change, claim: { time, receipt } }) => ({
    guard,
    resource,
    time,
    receipt: interference.temporary ? receipt : undefined,
    subject: interference.subject(change),
    description: repair.describe(change),
    reportId: report.id,
  }));
  const own = earlier?.filter((write) => sourceOf(write) === sourceOf({ guard, resource })) ?? [];
  return [...(earlier?.filter((write) => !own.includes(write)) ?? []), ...own.slice(-mostPastWrites), ...writes];
}

function refusal(change: string, error: unknown): RepairResult {
  const summary = `AWS refused this change, and it will not be tried again: ${change}`;
  return { done: false, severity: 'critical', summary, quote: describeError(error), nextSteps: [] };
}

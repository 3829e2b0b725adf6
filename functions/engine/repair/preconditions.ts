/** The last checks before a write. Deployments go first, and a plan touches only a resource of its own stack. */
import { Refusal, RetryLater } from '../../aws/errors.js';
import type { Address } from '../../cloudformation/deployment.js';
import { hasChangedSince } from '../../cloudformation/history/read-history.js';
import { belongsTo } from '../../cloudformation/stack.js';
import type { Context, Repair } from '../../guards/guard.js';
import type { Pause } from '../../store/pauses.js';
import { pausedReason } from '../state/scope.js';
import type { StackSession } from '../state/session.js';
import { requireUnchanged, StackChanged } from '../state/unchanged.js';

/** A call that stalls leaves the answers to the others stale. */
const freshMilliseconds = { all: 15_000, last: 5_000 };

export class Paused extends Refusal {
  constructor(readonly pause: Pause) {
    super(pausedReason(pause));
  }
}

/** Commits the claim, then checks. Throws `RetryLater` or `Refusal`, or the error of a call that failed. */
export async function commitAndCheck(
  session: StackSession,
  repair: Repair<unknown, unknown>,
  changes: readonly unknown[],
  context: Context,
): Promise<void> {
  // Only a stack operation changes what a stack owns, and the last check rules one out. So this need not be fresh.
  const [committed, owned] = await Promise.allSettled([
    session.commit(),
    requireOwn(session, context.resource, changes.map(repair.target)),
  ]);
  if (committed.status === 'rejected') throw committed.reason;
  const started = session.engine.now();
  const [ready] = await Promise.allSettled([repair.ready(changes, context)]);
  const lastStarted = session.engine.now();
  // Last, so that it is the freshest; and an operation that has begun explains whatever the others found.
  await requireRestAndNoPause(session);
  for (const check of [owned, ready]) if (check.status === 'rejected') throw check.reason;
  const now = session.engine.now();
  if (now > started + freshMilliseconds.all || now > lastStarted + freshMilliseconds.last) {
    throw new RetryLater('The checks before the write took too long to be trusted');
  }
}

async function requireOwn(
  { engine, stackId }: StackSession,
  resource: Address,
  targets: readonly string[],
): Promise<void> {
  const stranger = targets.find((target) => target !== resource.physicalId);
  if (stranger === undefined && (await belongsTo(engine.aws, stackId, resource))) return;
  throw new Refusal(`${stranger ?? resource.physicalId} is not the stack's resource ${resource.logicalId}`);
}

async function requireRestAndNoPause(session: StackSession): Promise<void> {
  const { engine, record, stackId, stackName } = session;
  const [moved, pause] = await Promise.all([
    !record.rested || hasChangedSince(engine.aws, stackId, record.rested, engine.now()),
    engine.store.pauses.covering(stackName),
    requireUnchanged(session),
  ]);
  if (moved) throw new StackChanged();
  if (pause) throw new Paused(pause);
}

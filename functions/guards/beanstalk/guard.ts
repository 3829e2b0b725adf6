/**
 * The Beanstalk guard: restores variables that were set outside CloudFormation after a stack update wipes them.
 *
 * `learn` records stack operations, `capture` queues reads while the stack is busy, and `examine` compares them once it
 * is at rest: trusted-read.ts → interval.ts → ledger.ts → decision.ts → findings.ts → repair.ts.
 */
import { isDeepStrictEqual } from 'node:util';
import { RetryLater } from '../../aws/errors.js';
import { expressSteps } from '../../cloudformation/express.js';
import type { Context, Draft, Guard } from '../guard.js';
import { evaluate } from './decision.js';
import { type Environment, findEnvironment, requireEnvironment } from './environment.js';
import { type Awaits, draftsOf } from './findings.js';
import { learn } from './learn.js';
import { type Change, repair } from './repair.js';
import { configurationTemplateType, environmentType, rules } from './rules.js';
import {
  contentsOf,
  emptySnapshot,
  newestRead,
  type Read,
  type Snapshot,
  secretsIn,
  snapshotSchema,
} from './snapshot.js';
import { isMakingProgress, type Overlap, sinceRead, trustedRead } from './trusted-read.js';

export const variablesGuard: Guard<Snapshot, Change> = {
  id: 'beanstalk',
  rule: rules.lost,
  snapshot: snapshotSchema,
  watches: (type) => type === environmentType,
  // Its `NoEcho` values show only in its own events, and the environment's errors can quote them.
  recalls: ({ type }) => type === configurationTemplateType,
  learn,
  secrets: secretsIn,
  contents: contentsOf,
  repair,

  async capture(snapshot, context) {
    const known = snapshot ?? emptySnapshot;
    const previous = newestRead(known);
    const environment = await findEnvironment(
      context.aws,
      previous ? { id: previous.environmentId } : { name: context.resource.physicalId },
    );
    if (!environment || environment.isCluster) return snapshot;
    // A rollback can still undo a replacement, so the new environment is not read until the stack is at rest.
    if (previous && previous.environmentId !== environment.id) return snapshot;
    try {
      const read = await trustedRead(environment, sinceRead(previous), context, { after: 0, during: 'none' });
      return previous && read.updates.length === 0 ? snapshot : { ...known, queue: [...known.queue, read] };
    } catch (error) {
      // The end of a running update brings another event. The end of a wait for lagging settings does not.
      if (error instanceof RetryLater && error.milliseconds === undefined) return snapshot;
      throw error;
    }
  },

  async examine(snapshot, context) {
    const { status, tags } = context.root;
    const settled = !status.endsWith('_FAILED');
    const previous = newestRead(snapshot);
    const environment =
      (settled ? undefined : await environmentBefore(snapshot, context)) ??
      (await requireEnvironment(context.aws, { name: context.resource.physicalId }));
    if (environment.isCluster) return { snapshot: emptySnapshot, drafts: [clusterTier(environment)], watch: false };

    const read = await readAtRest(environment, snapshot, context);
    if (previous && isUnexplained(previous, read) && !context.lastAttempt) {
      throw new RetryLater(`The variables of environment ${environment.name} changed, and no event tells why yet`);
    }
    const evaluation = evaluate(snapshot, read, { settled, reset: tags.beanstalk === 'reset' });
    const drafts = draftsOf(evaluation, awaitsOf(context.root), context.region).map((draft) =>
      draft.awaits === 'operation'
        ? { ...draft, nextSteps: [...expressSteps(context.root), ...draft.nextSteps] }
        : draft,
    );
    return { snapshot: evaluation.snapshot, drafts, watch: true };
  },
};

/**
 * Reads an environment whose stack is at rest. Pipelines can keep it updating for hours, which must neither delay the
 * report of a loss nor be reported as a failed check.
 */
async function readAtRest(environment: Environment, snapshot: Snapshot, context: Context): Promise<Read> {
  const previous = newestRead(snapshot);
  const steps = snapshot.operations.flatMap((operation) => operation.steps);
  const hasUnevaluatedUpdate = steps.some(({ start }) => start > (snapshot.ledger.read?.marker.time ?? 0));
  // Normally wait for a running configuration update, to read what it sets. But do not wait if a stack update has yet
  // to be evaluated, because it may have wiped variables.
  // CloudFormation's own updates are always waited for.
  const overlap: Overlap = {
    after: Math.max(0, ...steps.map(({ end }) => end)),
    during: hasUnevaluatedUpdate ? 'any' : 'deployment',
  };
  try {
    return await trustedRead(environment, sinceRead(previous), context, overlap);
  } catch (error) {
    const isCurrent = previous?.environmentId === environment.id && !snapshot.queue.length && !hasUnevaluatedUpdate;
    const isLastWait = error instanceof RetryLater && context.lastAttempt;
    if (isLastWait && isCurrent && (await isMakingProgress(environment, context))) return previous;
    throw error;
  }
}

/** The environment from before an unsettled operation, even if it is being replaced: a rollback can return to it. */
async function environmentBefore(snapshot: Snapshot, { aws }: Context): Promise<Environment | undefined> {
  const id = newestRead(snapshot)?.environmentId;
  if (id) return findEnvironment(aws, { id });
  const name = snapshot.operations.findLast(({ outcome }) => outcome !== 'unsettled')?.steps.at(-1)?.physicalId;
  return name ? findEnvironment(aws, { name }) : undefined;
}

function isUnexplained(previous: Read, read: Read): boolean {
  const quiet = previous.environmentId === read.environmentId && read.complete && read.updates.length === 0;
  return quiet && !isDeepStrictEqual(previous.variables, read.variables);
}

function awaitsOf({ status, tags }: Context['root']): Awaits {
  if (tags.beanstalk === 'warn' || tags.beanstalk === 'reset') return 'operator';
  return status === 'UPDATE_FAILED' ? 'operation' : undefined;
}

function clusterTier({ name }: Environment): Draft {
  return {
    key: 'cluster-tier',
    rule: rules.lost,
    outcome: 'not-checked',
    severity: 'warning',
    title: `has an environment, ${name}, whose variables are not protected`,
    resolution: `no longer has the unprotected environment ${name}`,
    summary: `Environment ${name} is of the Cluster tier, whose variables Stackmend does not protect.`,
    nextSteps: ['Declare its variables in the template, so that stack updates keep them.'],
  };
}

/** What happened to an environment between two trusted reads, and who did it. */
import { longestUpdate, type Update } from './environment.js';
import type { Doubt, Read, Snapshot, StackUpdate } from './snapshot.js';
import { type Edit, isSame, named } from './variables.js';

/**
 * Who started a Beanstalk update. `deployment` is an application deployment, `external` is a configuration update by
 * anyone else, and `unclear` is either `cloudformation` or `external`.
 */
type Author = 'cloudformation' | 'stackmend' | 'deployment' | 'external' | 'unclear';

export interface Interval {
  readonly read: Read;
  /** The stack operations that updated the environment in this interval, oldest first. */
  readonly operations: readonly StackUpdate[];
  /** What each of Stackmend's successful updates wrote, oldest first. */
  readonly repairs: readonly (readonly Edit[])[];
  /** The start of the last update that may have been someone's own change of variables. */
  readonly lastExternal: number | undefined;
  /** Whether nothing but external updates can have changed a variable. */
  readonly externalOnly: boolean;
  /**
   * An application deployment, like a new platform, can change presets: the variables that `.ebextensions` or the
   * platform supply.
   */
  readonly deployment: boolean;
  readonly newPlatform: boolean;
  /** Why a change cannot be attributed to CloudFormation alone. */
  readonly doubt: Doubt | null;
  /** Why a name that looks unchanged may have been set and then taken away again. */
  readonly hidden: Doubt | null;
  /** Whether CloudFormation may have wiped a name that no read ever saw. */
  readonly mayHideLoss: boolean;
}

export interface History extends Pick<Snapshot, 'operations' | 'writes'> {
  /** The updates of all queued reads, oldest first, because a read can fall between two updates of one step. */
  readonly updates: readonly Update[];
}

/** How far CloudFormation's clock and Beanstalk's may differ, or a call may outlast the step that was cancelled. */
const clockTolerance = 10_000;

/** In a step that failed, an update that began later than this may be someone's own, made while the step hung. */
const promptUpdate = 30_000;

interface AttributedUpdate {
  readonly update: Update;
  readonly author: Author;
  readonly operation?: StackUpdate;
}

export function intervalOf(previous: Read | null, read: Read, known: History): Interval {
  const replaced = previous !== null && previous.environmentId !== read.environmentId;
  const attributed = read.updates.map((update) => attribute(update, read, known));
  const authors = attributed.map(({ author }) => author);
  const unseen = replaced || !read.complete;
  const operations = known.operations.filter((operation) =>
    unseen
      ? operation.steps.some(({ start }) => start > (previous?.marker.time ?? 0))
      : attributed.some((item) => item.operation === operation),
  );

  const firstExternal = authors.findIndex(mayBeExternal);
  const afterExternal = firstExternal < 0 ? [] : authors.slice(firstExternal + 1);
  const stale = afterExternal.includes('cloudformation') || afterExternal.includes('unclear');
  const newPlatform = previous !== null && previous.platform !== read.platform;

  // Variables are lost unread if they were set on the old environment after its last read, or on an environment that
  // was both created and replaced between the two reads.
  const lostWithEnvironment =
    replaced &&
    (attributed.some(({ update, author }) => update.replacedEnvironment !== undefined && mayBeExternal(author)) ||
      operations.some((operation) =>
        leftAnotherEnvironment(operation, [previous.environmentName, read.environmentName]),
      ));

  function doubtOf(): Doubt | null {
    if (replaced) return 'environment';
    if (!read.complete) return 'history';
    if (newPlatform) return 'platform';
    if (authors.includes('unclear')) return 'author';
    if (!authors.includes('cloudformation')) return 'unexplained';
    if (firstExternal < 0) return previous ? null : 'unread';
    return stale ? 'stale' : 'both';
  }

  function hiddenOf(): Doubt | null {
    if (unseen) return doubtOf();
    if (stale) return 'stale';
    return afterExternal.some(mayBeExternal) ? 'hidden' : null;
  }

  return {
    read,
    operations,
    repairs: attributed.flatMap(({ update }) => {
      const write = known.writes.find(({ receipt }) => receipt === update.requestId);
      if (!write || update.outcome !== 'succeeded') return [];
      // An edit that the read does not show has failed. It is left out, so that its discrepancy stays open and does not
      // come back as a new one.
      const isLast = update === read.updates.at(-1);
      return [write.edits.filter(({ name, to }) => !isLast || isSame(named(read.variables, name), to))];
    }),
    lastExternal: attributed.findLast(({ author }) => mayBeExternal(author))?.update.start,
    externalOnly: firstExternal >= 0 && doubtOf() === 'unexplained',
    deployment:
      authors.includes('deployment') || read.updates.some(({ deploys }) => deploys) || read.deploying === true,
    newPlatform,
    doubt: doubtOf(),
    hidden: hiddenOf(),
    mayHideLoss: operations.length > 0 && (stale || !read.complete || lostWithEnvironment),
  };
}

/** Whether an operation left the stack with an environment that has none of these names. */
function leftAnotherEnvironment({ outcome, steps }: StackUpdate, names: readonly string[]): boolean {
  return outcome === 'succeeded' && steps.slice(-1).some(({ physicalId }) => !names.includes(physicalId));
}

function attribute(update: Update, read: Read, { operations, writes, updates }: History): AttributedUpdate {
  const isOwnUpdate = ({ requestId }: Update): boolean => writes.some(({ receipt }) => receipt === requestId);
  if (isOwnUpdate(update)) return { update, author: 'stackmend' };
  if (update.kind === 'deployment') return { update, author: 'deployment' };

  const steps = operations
    .flatMap((operation) => operation.steps.map((step) => ({ ...step, operation })))
    .filter(({ physicalId }) => physicalId === (update.replacedEnvironment ?? read.environmentName));
  const stepAround = ({ start }: Update) => steps.findLast((step) => step.start <= start && start <= step.end);
  const step = stepAround(update);
  if (!step) {
    // If CloudFormation's update were mistaken for an external one, what it wiped would count as removed on purpose. So
    // an update just outside a step that has no update of its own is `unclear`.
    const near = steps
      .filter((one) => !one.refused && !one.matched && !updates.some((other) => stepAround(other) === one))
      .find(({ start, end }) => start - clockTolerance <= update.start && update.start <= end + clockTolerance);
    return near ? { update, author: 'unclear', operation: near.operation } : { update, author: 'external' };
  }

  // It is certainly CloudFormation's only as the step's first update, followed by nothing but application deployments.
  const inside = updates.filter((other) => stepAround(other) === step && !isOwnUpdate(other));
  const alone = inside[0] === update && inside.slice(1).every(({ kind }) => kind === 'deployment');
  const mayHaveHung =
    step.failed && (update.start > step.start + promptUpdate || step.end > step.start + longestUpdate);
  const certain = alone && !mayHaveHung && !step.refused && !step.matched && update.kind === 'configuration';
  return { update, author: certain ? 'cloudformation' : 'unclear', operation: step.operation };
}

function mayBeExternal(author: Author): boolean {
  return author === 'external' || author === 'unclear';
}

/** Whether a rollback or an undo left the stack's groups behind the version that their next deployment would take. */
import { isDeepStrictEqual } from 'node:util';
import type { Context, Draft } from '../guard.js';
import { type Group, namedGroups, namedInstances, pinnedNumber, readAllGroups, refersTo } from './consumers.js';
import { instanceType } from './declared/references.js';
import { restoredIn } from './failed-content.js';
import { listOf, shortName, showVersions, versionName } from './messages.js';
import type { Aftermath, FailedContent, Follower, Snapshot } from './snapshot.js';
import { readVersion, type Version } from './versions.js';

const rule = 'group-will-roll';

const edit = 'edit the launch template in the next deployment, which makes a newer version';

/** Which versions the groups are on, and which is the latest. */
interface GroupVersions {
  readonly groups: readonly Group[];
  readonly latest: Version;
  /** Whether the latest is a version that a failed update left, or may have. */
  readonly latestFailed: boolean;
  /** The versions that the groups are on. */
  readonly inUse: readonly Version[];
  readonly region: string;
}

function numbersBehind({ references }: Group, latest: Version): number[] {
  return references
    .filter((reference) => refersTo(reference, latest))
    .flatMap((reference) => pinnedNumber(reference) ?? [])
    .filter((number) => number !== latest.number);
}

export function willRoll(aftermath: Aftermath, state: GroupVersions): Draft[] {
  return behind(aftermath.groups, state).map(({ resource, number }) => {
    const { nature, nextSteps } = aboutLatest(number, state);
    const replaced = resource.type === instanceType ? 'it' : 'its instances';
    return {
      // A group that is replaced on every change is still the same resource.
      key: `roll:${resource.stackId}:${resource.logicalId}`,
      rule,
      severity: 'warning',
      outcome: 'reported',
      operation: aftermath.operation,
      resource,
      title: `may replace ${resource.type === instanceType ? '' : 'the instances of '}${resource.logicalId} at its next deployment`,
      resolution: `no longer has ${resource.logicalId} behind its launch template's latest version`,
      summary:
        `${isOn(resource, number, state.latest)}, ${nature}. The next deployment may replace ${replaced}, even if ` +
        'it leaves the launch template alone.',
      nextSteps,
    };
  });
}

/**
 * The latest version holds what a failed one did. These findings have their own keys, so that they are reported even
 * where the milder finding of `willRoll` was already reported or acknowledged.
 */
function willRollOutFailed(failed: FailedContent, followers: readonly Follower[], state: GroupVersions): Draft[] {
  const { latest } = state;
  const origin = `which holds what the failed update put in version ${failed.number}`;
  const shared = {
    rule,
    severity: 'warning',
    outcome: 'reported',
    title: `may roll out a failed update's content from ${shortName(latest)}`,
    resolution: `is no longer set to roll out ${shortName(latest)}`,
    operation: failed.operation,
  } as const;
  const inStack = behind(followers, state)
    // The same content has been deployed since, and worked.
    .filter(({ number }) => !hasSameContent(number, state))
    .map(({ resource, number }) => ({
      ...shared,
      key: `roll-failed:${resource.stackId}:${resource.logicalId}`,
      resource,
      summary:
        `${isOn(resource, number, latest)}, ${origin}. The next deployment may roll that out, even if it leaves the ` +
        'launch template alone.',
      nextSteps: [`To keep version ${latest.number} from rolling out, ${edit}.`],
    }));

  const onAlias = state.groups
    .flatMap(({ references }) => references)
    .filter((reference) => reference.version === '$Latest' && refersTo(reference, latest))
    .map(({ holder }) => holder);
  if (onAlias.length === 0) return inStack;
  const summary = `New instances of ${listOf(onAlias)} launch from ${versionName(latest)}, the latest, ${origin}.`;
  return [...inStack, { ...shared, key: 'roll-failed:alias', summary, nextSteps: [`To stop that, ${edit}.`] }];
}

function behind(
  followers: readonly Follower[],
  { groups, latest }: GroupVersions,
): { resource: Follower; number: number }[] {
  const byName = new Map(groups.map((group) => [group.name, group]));
  return followers.flatMap((resource) => {
    const group = byName.get(resource.physicalId);
    const [number] = group ? numbersBehind(group, latest) : [];
    return number === undefined ? [] : { resource, number };
  });
}

function isOn({ type, physicalId }: Follower, number: number, latest: Version): string {
  const kind = type === instanceType ? 'instance' : 'group';
  return `The ${kind} ${physicalId} is on ${versionName({ ...latest, number })}, but the latest is ${latest.number}`;
}

function hasSameContent(number: number, { inUse, latest }: GroupVersions): boolean {
  return inUse.some((version) => version.number === number && isDeepStrictEqual(version.data, latest.data));
}

/** The advice depends on whether the next deployment would only replace instances, or also roll out bad content. */
function aboutLatest(number: number, state: GroupVersions): { nature: string; nextSteps: string[] } {
  const { latest, latestFailed, region } = state;
  if (latestFailed) {
    return {
      nature: 'from a failed update',
      nextSteps: [`To keep version ${latest.number} from rolling out, ${edit}.`],
    };
  }
  if (hasSameContent(number, state)) {
    return {
      nature: 'with the same content',
      nextSteps: ['Deploy next at a time when the instances can be replaced.'],
    };
  }
  return {
    nature: 'with other content',
    nextSteps: [
      `See who made version ${latest.number}:`,
      showVersions(region, latest.templateId, [latest.number]),
      `If it is not wanted, ${edit}.`,
    ],
  };
}

/** After a rollback: the groups that are not on the latest version. */
export async function checkGroupsAfterRollback(
  aftermath: Aftermath,
  latest: Version,
  latestFailed: boolean,
  context: Context,
): Promise<Draft[]> {
  const names = aftermath.groups.filter(({ type }) => type !== instanceType).map(({ physicalId }) => physicalId);
  const groups = await namedGroups(context.aws, names);
  return willRoll(aftermath, { ...(await readGroupVersions(aftermath.groups, groups, latest, context)), latestFailed });
}

/** After an undo: the groups that would roll out a failed version's content. */
export async function checkGroupsAfterUndo(
  { contents, groups: followers }: NonNullable<Snapshot['undoable']>,
  latest: Version,
  context: Context,
): Promise<Draft[]> {
  const failed = restoredIn(latest, contents);
  if (!failed) return [];
  // Every group: one outside the stack may follow `$Latest`.
  const state = await readGroupVersions(followers, await context.shared(readAllGroups), latest, context);
  return willRollOutFailed(failed, followers, { ...state, latestFailed: true });
}

/** Adds the single instances to the groups, and reads the versions that the followers are on. */
async function readGroupVersions(
  followers: readonly Follower[],
  autoScalingGroups: readonly Group[],
  latest: Version,
  { aws, region }: Context,
): Promise<Omit<GroupVersions, 'latestFailed'>> {
  const ids = followers.filter(({ type }) => type === instanceType).map(({ physicalId }) => physicalId);
  const groups = [...autoScalingGroups, ...(await namedInstances(aws, ids))];
  const names = new Set(followers.map(({ physicalId }) => physicalId));
  const numbers = new Set(
    groups.filter(({ name }) => names.has(name)).flatMap((group) => numbersBehind(group, latest)),
  );
  const read = await Promise.all([...numbers].map((number) => readVersion(aws, latest.templateId, number)));
  return { groups, latest, inUse: read.filter((version) => version !== undefined), region };
}

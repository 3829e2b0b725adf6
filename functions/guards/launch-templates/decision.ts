/** Decides whether a version that a failed update made is deleted or kept, and reads what that depends on. */

import { concurrently } from '../../aws/concurrently.js';
import { RetryLater } from '../../aws/errors.js';
import { expressSteps, type FailedStack } from '../../cloudformation/express.js';
import { isSettled } from '../../cloudformation/status.js';
import type { Context, Draft } from '../guard.js';
import { lagMilliseconds } from './attribution.js';
import { instancesOf } from './consumers.js';
import { beginScan, holdersOf, type Scan, scanHolders } from './holders.js';
import {
  aboutDifference,
  aboutInstances,
  deleteByHand,
  failedVersionRule,
  listOf,
  moveHolders,
  shortName,
  showVersions,
  stillLatest,
  versionName,
} from './messages.js';
import { type Change, deletionOf } from './repair.js';
import type { Candidate, Mention, Snapshot, Suspect } from './snapshot.js';
import { differenceOf, readVersion, type Version, versionBefore } from './versions.js';

/** A version that a failed update made, or may have, with everything that the decision depends on. */
export interface FailedVersion {
  readonly version: Version;
  readonly candidate: Candidate;
  readonly suspect: Pick<Suspect, 'operation' | 'settled' | 'redeployed'>;
  /** False while this operation, or a later one, rests in a `…_FAILED` state. */
  readonly stackSettled: boolean;
  readonly scan: Scan;
  readonly mentions: readonly Mention[];
  /** The stacks whose template could not be read. */
  readonly unread: readonly string[];
  readonly instances: readonly string[] | undefined;
  readonly region: string;
  readonly root: FailedStack;
}

export function decide(failed: FailedVersion, isLatest: boolean): Draft<Change> {
  const draft = deleteOrKeep(failed, isLatest);
  // A draft without a change is for a version in use. Any other is harmless once a later update has made a newer one.
  if (!failed.suspect.redeployed || isLatest || !draft.change) return draft;
  const harmless = ' It is no longer the latest, so this is not urgent.';
  const withoutInstall = { ...draft.withoutInstall, summary: `${draft.withoutInstall?.summary}${harmless}` };
  return { ...draft, severity: 'info', summary: `${draft.summary}${harmless}`, withoutInstall };
}

function deleteOrKeep(failed: FailedVersion, isLatest: boolean): Draft<Change> {
  const { version, candidate, scan } = failed;
  // The rollback has yet to move the stack's groups off it, and a retry would keep it.
  if (!failed.suspect.settled) return postpone(failed);
  if (version.isDefault) return keep(failed, 'it is the default version', ['Make another version the default.']);
  const pins = pinsOf(failed);
  if (pins.length > 0) return keep(failed, `it is pinned by ${listOf(pins)}`, [moveHolders(pins)]);
  if (!failed.stackSettled) return postpone(failed);
  if (candidate.doubt) {
    const show = showVersions(failed.region, version.templateId, [version.number]);
    return doubt(failed, candidate.doubt, [
      `See who made version ${version.number}. Apply only if the update did.`,
      show,
    ]);
  }
  if (scan.gaps.length > 0) {
    const reason = `${listOf(scan.gaps.map(({ what }) => what))} could not be read, and one may be pinned to it`;
    return { ...doubt(failed, reason, ['Apply only if none of them is pinned to it.']), quote: scan.gaps[0]?.error };
  }
  if (failed.unread.length > 0) {
    const reason = `the template of ${listOf(failed.unread)} could not be read, and may name it`;
    return doubt(failed, reason, [`Apply only if nothing there names version ${version.number}.`]);
  }
  const unclear = mentionsOf(failed, undefined);
  if (unclear.length > 0) {
    return doubt(failed, `${listOf(unclear)} may name it`, [
      `Apply only if that ${version.number} means something else.`,
    ]);
  }
  return remove(failed, isLatest);
}

export function pinsOf(failed: FailedVersion): string[] {
  const { version, candidate, scan } = failed;
  const pins = [
    ...holdersOf(version.number, scan),
    ...mentionsOf(failed, version.templateId),
    ...mentionsOf(failed, version.templateName),
    ...(scan.gaps.length > 0 ? (candidate.pinnedBy ?? []) : []),
  ];
  return [...new Set(pins)].sort();
}

function mentionsOf({ mentions, version }: FailedVersion, template: string | undefined): string[] {
  return mentions.filter((it) => it.number === version.number && it.template === template).map((it) => it.holder);
}

function about({ version, candidate, suspect }: FailedVersion): Omit<Draft, 'outcome' | 'summary' | 'nextSteps'> {
  return {
    key: `${version.templateId}:${version.number}`,
    rule: failedVersionRule,
    severity: 'warning',
    title: `${candidate.doubt ? 'may have' : 'still has'} a failed update's ${shortName(version)}`,
    resolution: `no longer has ${shortName(version)} left over from a failed update`,
    toApply: `To store and delete version ${version.number}:`,
    operation: suspect.operation,
  };
}

function remove(failed: FailedVersion, isLatest: boolean): Draft<Change> {
  const left = `The failed update left ${versionName(failed.version)}, and nothing is pinned to it.`;
  const summary = `${left}${isLatest ? stillLatest : ''}${aboutDifference(failed.candidate.difference)}${aboutInstances(failed.instances)}`;
  return {
    ...about(failed),
    outcome: 'planned',
    summary: `${summary} It is to be stored and deleted.`,
    nextSteps: [],
    change: deletionOf(failed.version, failed.candidate.difference),
    withoutInstall: { summary, nextSteps: deleteByHand(failed.region, failed.version) },
  };
}

function postpone(failed: FailedVersion): Draft<Change> {
  const left = `A failed update ${failed.candidate.doubt ? 'may have left' : 'left'} ${versionName(failed.version)}.`;
  return {
    ...about(failed),
    outcome: 'planned',
    awaits: 'operation',
    summary: `${left} Nothing is deleted unless a rollback completes.`,
    withoutInstall: { summary: `${left} Leave it until the stack is out of its failed state.` },
    nextSteps: expressSteps(failed.root),
    change: deletionOf(failed.version, failed.candidate.difference),
  };
}

function keep(failed: FailedVersion, reason: string, nextSteps: string[]): Draft<Change> {
  const origin = failed.candidate.doubt ? 'which the failed update may have left' : 'left by the failed update';
  const summary = `Kept ${versionName(failed.version)}, ${origin}: ${reason}.${aboutInstances(failed.instances)}`;
  const found = `Found ${versionName(failed.version)}, ${origin}. Do not just delete it: ${reason}.`;
  const withoutInstall = { summary: `${found}${aboutInstances(failed.instances)}` };
  return { ...about(failed), outcome: 'held', summary, nextSteps, withoutInstall };
}

/** Kept, but an operator who knows better can apply the change. */
function doubt(failed: FailedVersion, reason: string, nextSteps: string[]): Draft<Change> {
  const kept = keep(failed, reason, nextSteps);
  const byHand = nextSteps.map((step) => step.replace('Apply only if', 'Delete it only if'));
  return {
    ...kept,
    change: deletionOf(failed.version, failed.candidate.difference),
    withoutInstall: { ...kept.withoutInstall, nextSteps: byHand },
  };
}

/** Reads each candidate with its holders and instances. One that no longer exists is left out. */
export async function readFailedVersions(
  suspects: readonly Suspect[],
  listed: readonly Version[],
  { mentions, unread = [] }: Snapshot,
  context: Context,
): Promise<FailedVersion[]> {
  const { aws, region, root } = context;
  const byNumber = new Map(
    suspects.flatMap(
      (suspect) => suspect.candidates?.map((candidate) => [candidate.number, { suspect, candidate }]) ?? [],
    ),
  );
  const reading = concurrently([...byNumber], async ([number, entry]) => {
    const known = listed.find((version) => version.number === number);
    const version = known ?? (await readVersion(aws, entry.suspect.templateId, number));
    // EC2 may be lagging. A version that is taken for deleted is dropped from the snapshot, and never checked again.
    if (!version && context.now < entry.suspect.end + lagMilliseconds && !context.lastAttempt) {
      throw new RetryLater('EC2 no longer gives a version that it has only just listed');
    }
    return version ? [{ ...entry, version }] : [];
  });
  const isScanNeeded = [...byNumber.values()].some(({ suspect }) => suspect.settled);
  if (isScanNeeded) beginScan(context);
  const found = (await reading).flat();

  const due = found.find(({ suspect }) => suspect.settled);
  const [scan, instances, candidates] = await Promise.all([
    due ? scanHolders(due.version, context) : { references: [], gaps: [] },
    concurrently(found, async ({ suspect, version }) => (suspect.settled ? instancesOf(aws, version) : undefined)),
    concurrently(found, async ({ candidate, version }) => {
      const earlier = candidate.difference ? undefined : await versionBefore(aws, version, [...byNumber.keys()]);
      return earlier && { ...candidate, difference: differenceOf(version, earlier) };
    }),
  ]);
  const common = { scan, mentions, unread, stackSettled: isSettled(root.status), root, region };
  return found.map((entry, at) => ({
    ...entry,
    ...common,
    candidate: candidates[at] ?? entry.candidate,
    instances: instances[at],
  }));
}

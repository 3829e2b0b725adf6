/** Deletes versions, makes them again for `undo`, and verifies both. */

import { isDeepStrictEqual } from 'node:util';
import {
  CreateLaunchTemplateVersionCommand,
  DeleteLaunchTemplateVersionsCommand,
  EC2Client,
  type RequestLaunchTemplateData,
} from '@aws-sdk/client-ec2';
import * as z from 'zod/mini';
import type { Aws } from '../../aws/clients.js';
import { Refusal, RetryLater } from '../../aws/errors.js';
import { isSettled } from '../../cloudformation/status.js';
import type { Context, Interference, Repair, RepairResult, SentWrite } from '../guard.js';
import { instancesOf } from './consumers.js';
import { holdersOf, type Scan, scanHolders } from './holders.js';
import {
  aboutDifference,
  aboutInstances,
  listOf,
  moveHolders,
  shortName,
  stillLatest,
  versionName,
} from './messages.js';
import type { Snapshot } from './snapshot.js';
import {
  type Difference,
  dataSchema,
  differenceSchema,
  readVersion,
  recentVersions,
  type Version,
} from './versions.js';

/** Deletes a version, or makes it again. Either way it holds the whole version, user data included. */
export const changeSchema = z.object({
  action: z.enum(['delete', 'recreate']),
  templateId: z.string(),
  templateName: z.string(),
  number: z.number(),
  description: z.string(),
  data: dataSchema,
  /** For `recreate`: the latest version beforehand, so that the new version can be found if EC2's reply is lost. */
  after: z.optional(z.number()),
  difference: z.optional(differenceSchema),
});
export type Change = z.infer<typeof changeSchema>;

export function deletionOf(
  { templateId, templateName, number, description, data }: Version,
  difference?: Difference,
): Change {
  return { action: 'delete', templateId, templateName, number, description, data, ...(difference && { difference }) };
}

const missing = /does not exist|not find|not found|NotFound/i;

/** If CloudFormation remembers `LatestVersionNumber`, it asks for a deleted version in every later update. */
const interference: Interference<Change> = {
  temporary: false,
  subject: ({ action, number }) => (action === 'delete' ? String(number) : ''),

  async caused({ reason, properties }, { subject: number }, { resource }) {
    if (!number || !/launch ?template/i.test(reason) || !/version/i.test(reason) || !missing.test(reason)) return false;
    // Auto Scaling's reason names neither the launch template nor the number; EC2's names both.
    const shown = `${reason} ${JSON.stringify(properties ?? '')}`;
    if (properties === undefined && !/\blt-\w|version \d/i.test(reason)) return true;
    const asksForIt = new RegExp(`version ${number}\\b|"Version":"${number}"`, 'i').test(shown);
    return asksForIt && (shown.includes(resource.physicalId) || !/\blt-\w/.test(shown));
  },

  cause: 'the deployment asked for that version by its number, which CloudFormation may have remembered',
  nextSteps: ({ resource }) => [
    `Edit the launch template ${resource.logicalId} in any way, such as its VersionDescription, and deploy again. That makes a new version, which CloudFormation then uses.`,
    'Undoing the repair does not help: the content would come back under another number.',
  ],
};

export const repair: Repair<Snapshot, Change> = {
  change: changeSchema,
  interference,
  target: (change) => change.templateId,
  contents: ({ number, data }) => ({ versions: [number], settings: Object.keys(data).sort() }),
  describe: (change) =>
    change.action === 'delete'
      ? `Delete ${versionName(change)}.`
      : `Make ${versionName(change)} again, under a new number. That makes the failed update's content the latest, so the next deployment may roll it out.`,

  async ready(changes, context) {
    if (changes.some(isDeletion) && !isSettled(context.root.status)) {
      throw new Refusal(`No version is deleted while the stack is ${context.root.status}: a rollback may need it.`);
    }
  },

  async write(changes, { aws, resource }) {
    const receipt: Ec2Reply = { deleted: [], refused: {}, recreated: {} };
    const Versions = changes.filter(isDeletion).map(({ number }) => String(number));
    if (Versions.length > 0) {
      const command = new DeleteLaunchTemplateVersionsCommand({ LaunchTemplateId: resource.physicalId, Versions });
      const reply = await aws.writer(EC2Client).send(command);
      receipt.deleted = reply.SuccessfullyDeletedLaunchTemplateVersions?.flatMap((it) => it.VersionNumber ?? []) ?? [];
      for (const { VersionNumber, ResponseError } of reply.UnsuccessfullyDeletedLaunchTemplateVersions ?? []) {
        receipt.refused[String(VersionNumber)] = `${ResponseError?.Code}: ${ResponseError?.Message}`;
      }
    }
    // EC2 makes one version a call. Oldest first keeps their order, and the token makes each safe to repeat.
    for (const change of changes.filter((it) => !isDeletion(it)).toSorted((a, b) => a.number - b.number)) {
      const number = await recreate(aws, change);
      if (number !== undefined) receipt.recreated[change.number] = number;
    }
    return JSON.stringify(receipt);
  },

  // So that a listing which lags does not get a deleted version planned again.
  remember(snapshot, _changes, receipt) {
    const { deleted, recreated } = parseReply(receipt);
    const suspects = snapshot.suspects.map((suspect) => {
      const candidates = suspect.candidates?.filter(({ number }) => !deleted.includes(number));
      return candidates ? { ...suspect, candidates } : suspect;
    });
    const undoable = snapshot.undoable && {
      ...snapshot.undoable,
      contents: snapshot.undoable.contents.map((content) => {
        const restoredAs = recreated[content.number];
        return restoredAs === undefined ? content : { ...content, restoredAs };
      }),
    };
    return { ...snapshot, suspects, ...(undoable && { undoable }) };
  },

  verify,

  async invert(change, { aws }) {
    if (!isDeletion(change)) throw new Refusal('A version that was made again is not deleted a second time.');
    const [latest, original] = await Promise.all([
      readVersion(aws, change.templateId, '$Latest'),
      readVersion(aws, change.templateId, change.number),
    ]);
    if (!latest) throw new Refusal(`Launch template ${change.templateName} no longer exists.`);
    if (original) throw new Refusal(`There is nothing to undo: ${versionName(change)} still exists.`);
    return { ...change, action: 'recreate', after: latest.number };
  },
};

function isDeletion(change: Change): boolean {
  return change.action === 'delete';
}

/** With the full data: a `SourceVersion` would lose the block devices' snapshots. */
async function recreate(aws: Aws, { templateId, number, description, data }: Change): Promise<number | undefined> {
  const command = new CreateLaunchTemplateVersionCommand({
    LaunchTemplateId: templateId,
    ClientToken: `stackmend-undo-${templateId}-${number}`,
    VersionDescription: description || undefined,
    LaunchTemplateData: withDates(data),
  });
  return (await aws.writer(EC2Client).send(command)).LaunchTemplateVersion?.VersionNumber;
}

/** JSON keeps the one date in a version as text. */
function withDates(data: RequestLaunchTemplateData): RequestLaunchTemplateData {
  const copy = structuredClone(data);
  const spot = copy.InstanceMarketOptions?.SpotOptions;
  if (spot?.ValidUntil) spot.ValidUntil = new Date(spot.ValidUntil);
  return copy;
}

/** What EC2 replied, by the number of each change's version. */
const replySchema = z.object({
  deleted: z.array(z.number()),
  refused: z.record(z.string(), z.string()),
  recreated: z.record(z.string(), z.number()),
});
type Ec2Reply = z.infer<typeof replySchema>;

function parseReply(receipt: string | undefined): Ec2Reply {
  return receipt === undefined ? { deleted: [], refused: {}, recreated: {} } : replySchema.parse(JSON.parse(receipt));
}

/** Reads back what a write did. It works without the reply, and never sends anything again. */
function verify(changes: readonly Change[], attempt: SentWrite, context: Context): Promise<RepairResult[]> {
  const { aws } = context;
  let scanning: Promise<Scan> | undefined;
  // Not through `context.shared`, which may hold what was read before the write.
  const shared: Context['shared'] = (read) => read(aws, shared);
  const scan = (change: Change): Promise<Scan> => {
    scanning ??= scanHolders(change, { shared, lastAttempt: attempt.overdue });
    return scanning;
  };
  return Promise.all(
    changes.map((change) =>
      change.action === 'delete'
        ? verifyDeletion(change, attempt, scan(change), context)
        : verifyRecreation(change, attempt, context),
    ),
  );
}

async function verifyDeletion(
  change: Change,
  attempt: SentWrite,
  scanning: Promise<Scan>,
  { aws }: Context,
): Promise<RepairResult> {
  const [version, latest, instances, scan] = await Promise.all([
    readVersion(aws, change.templateId, change.number),
    readVersion(aws, change.templateId, '$Latest'),
    instancesOf(aws, change),
    scanning,
  ]);
  const refusal = parseReply(attempt.receipt).refused[change.number];
  const name = versionName(change);
  const isLatest = latest?.number === change.number;
  if (version || isLatest) {
    // Where the reply said that it is gone, or never came, the listing may be lagging.
    const refused = refusal !== undefined && !refusal.startsWith('launchTemplateVersionDoesNotExist');
    if (!refused && !attempt.overdue) throw new RetryLater(`EC2 still lists ${name}.`);
    const summary = `Could not delete ${name}, left by the failed update.${isLatest ? stillLatest : ''}`;
    const title = `still has failed ${shortName(change)}: deleting it failed`;
    return { done: false, severity: 'critical', title, summary, quote: refusal, nextSteps: [] };
  }

  const what = refusal
    ? `Found ${name}, left by the failed update, already deleted.`
    : `Deleted ${name}, left by the failed update.`;
  const lowered = latest !== undefined && latest.number < change.number;
  const summary = `${what}${aboutDifference(change.difference)}${aboutInstances(instances)}${lowered ? ` The latest is now ${latest.number}.` : ''}`;
  const nextSteps = [
    ...(instances?.length ? ['Replace the instances that still run it.'] : []),
    // Whether CloudFormation remembers the number is not documented, and its error would not point here.
    ...(lowered
      ? [
          `If the next update fails because version ${change.number} is missing, any edit to the launch template clears that.`,
        ]
      : []),
  ];
  const title = `had its failed ${shortName(change)} deleted`;
  return afterScan({ done: true, severity: 'info', title, summary, nextSteps }, holdersOf(change.number, scan), scan);
}

export function afterScan(result: RepairResult, holders: readonly string[], { gaps }: Scan): RepairResult {
  if (holders.length > 0) {
    return {
      ...result,
      severity: 'critical',
      title: `had a launch template version deleted that ${listOf(holders)} needs`,
      summary: `${result.summary} The deleted version was pinned meanwhile by ${listOf(holders)}, which cannot launch instances now.`,
      nextSteps: [`${moveHolders(holders)} An undo brings the content back, but under a new number.`],
    };
  }
  if (gaps.length === 0) return result;
  return {
    ...result,
    severity: 'warning',
    summary: `${result.summary} Afterwards, ${listOf(gaps.map(({ what }) => what))} could not be read.`,
    quote: gaps[0]?.error,
    nextSteps: [...result.nextSteps, 'See that none of them is pinned to the deleted version.'],
  };
}

async function verifyRecreation(change: Change, attempt: SentWrite, { aws }: Context): Promise<RepairResult> {
  const number = parseReply(attempt.receipt).recreated[change.number];
  const newer = await recentVersions(aws, change.templateId, (version) => version.number > (change.after ?? 0));
  const made = newer.find((version) =>
    number === undefined ? isDeepStrictEqual(version.data, change.data) : version.number === number,
  );
  if (made) {
    const summary = `Made ${versionName(change)} again, as version ${made.number}. The latest is now ${newer[0]?.number}.`;
    const caution = `Version ${made.number} holds the failed update's content. To keep it from rolling out, edit the launch template in the next deployment.`;
    return { done: true, severity: 'info', summary, nextSteps: made === newer[0] ? [caution] : [] };
  }
  if (!attempt.overdue) throw new RetryLater(`EC2 does not list the new version of ${change.templateName} yet.`);
  const summary = `Could not make ${versionName(change)} again: EC2 lists no new version with its content.`;
  return { done: false, severity: 'critical', summary, nextSteps: [] };
}

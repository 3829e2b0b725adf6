/** Puts a StackSet's last good template back at its URL, for `stackmend recover`. */
import { GetBucketVersioningCommand, S3Client } from '@aws-sdk/client-s3';
import * as z from 'zod/mini';
import type { Aws } from '../../aws/clients.js';
import { describeError, isTransient, Refusal, wasRejected } from '../../aws/errors.js';
import type { Repair, RepairResult } from '../guard.js';
import type { Recovery, RecoverySteps, Restoration, Watched } from '../kit/recovery.js';
import { copyOf, currentContent, objectCopySchema, putBack } from '../kit/s3-restore.cli.js';
import { isVersion, objectName, readObject } from '../kit/s3-versions.js';
import { isSameTemplate, mayHaveLostCharacters } from './content.js';
import { goodVersionIn } from './good-template.js';
import { stackSetGuard } from './guard.js';
import type { Good, Location, Snapshot } from './snapshot.js';
import { isRunning, type Listing, listObject, listOperations, type StackSetRef } from './stack-set.js';

/** JSON data, to be stored before it is carried out. Content is in base64. */
export const recoveryPlanSchema = z.object({
  stackSet: z.object({ id: z.string(), delegated: z.boolean() }),
  bucket: z.string(),
  key: z.string(),
  good: z.object({
    content: z.string(),
    /** Absent where the content is the snapshot's own copy. */
    versionId: z.optional(z.string()),
    /** The copy came from CloudFormation, and a `?` in it may stand for a character that is not ASCII. */
    mayHaveLostCharacters: z.boolean(),
  }),
  /** What the URL gives now. Absent where the object is gone. */
  displaced: z.optional(objectCopySchema),
  /** The URL gives the good template already, so there is nothing to write. */
  inPlace: z.boolean(),
  /** It takes an earlier plan back, so `good` holds what that one displaced. */
  undoing: z.optional(z.boolean()),
});
export type RecoveryPlan = z.infer<typeof recoveryPlanSchema>;

const repair: Repair<undefined, RecoveryPlan> = {
  change: recoveryPlanSchema,
  target: ({ stackSet }) => stackSet.id,
  describe: (plan) => `Put ${what(plan)} back at ${objectName(plan)}.`,
  contents: (plan) => ({
    template: [objectName(plan)],
    templateVersion: [plan.good.versionId ?? []].flat(),
    replacedVersion: [plan.displaced?.versionId ?? []].flat(),
  }),
  // The upload itself is conditional on the object.
  ready: (plans, { aws }) => refuseWhileRunning(aws, single(plans).stackSet),

  async write(plans, { aws }) {
    try {
      return (await restoreTemplate(aws, single(plans))) ?? '';
    } catch (error) {
      // S3 rejected the upload, so nothing changed. The operator sees why; no failed repair is reported to others.
      throw wasRejected(error) && !isTransient(error) ? new Refusal(describeError(error)) : error;
    }
  },

  remember: (snapshot) => snapshot,

  // S3's reads do not lag, so there is nothing to wait for.
  async verify(plans, _attempt, { aws }): Promise<RepairResult[]> {
    const plan = single(plans);
    const done = (await currentContent(aws, plan))?.content === plan.good.content;
    const kept = plan.displaced ? ' What it displaced is stored.' : '';
    const summary = done
      ? `Put ${what(plan)} back at ${objectName(plan)}.${kept}`
      : `Could not put ${what(plan)} back: reading ${objectName(plan)} shows other content.`;
    return [{ done, severity: done ? 'info' : 'critical', summary, nextSteps: [] }];
  },

  invert: (plan, { aws }) => invertRecovery(aws, plan),
};

export const stackSetRecovery: Recovery<Snapshot, RecoveryPlan> = {
  id: 'stackset-recovery',
  guard: stackSetGuard,
  repair,
  objectsOf: ({ location }) => (location ? [objectName(location)] : []),
  plan: planStack,
};

async function planStack(
  aws: Aws,
  stackSets: readonly Watched<Snapshot>[],
  rollbackFailed: boolean,
): Promise<RecoverySteps<RecoveryPlan> | string> {
  if (stackSets.length === 0) return 'it has no StackSet with a URL';
  const affected = stackSets.filter(
    ({ snapshot: { drift, holds, setback } }) =>
      drift || holds === 'other' || (rollbackFailed && setback?.stage === 'rollback-failed'),
  );
  if (affected.length === 0) return "no StackSet's template is known to be wrong";

  const byObject = new Map<string, Restoration<RecoveryPlan>>();
  for (const stackSet of affected) {
    const plan = await planRecovery(aws, stackSet.snapshot, stackSet.resource.physicalId);
    const other = byObject.get(objectName(plan));
    if (!other) byObject.set(objectName(plan), restorationOf(stackSet, plan));
    else if (other.change.good.content !== plan.good.content) {
      const names = `${other.resource.logicalId} and ${stackSet.resource.logicalId}`;
      throw new Refusal(`${names} both read ${objectName(plan)}, and their last good templates differ.`);
    }
  }
  // Only a deployment replaces a wrong template that a StackSet holds already.
  const wrong = affected.flatMap(({ resource, snapshot }) => (snapshot.holds === 'other' ? resource.logicalId : []));
  const redeploy = `Deploy any change to ${wrong.join(', ')}, such as its Description, so that it reads the URL again.`;
  const restorations = [...byObject.values()].filter(({ change }) => !change.inPlace);
  return { restorations, followUp: wrong.length > 0 ? [redeploy] : [] };
}

function restorationOf({ resource, snapshot }: Watched<Snapshot>, change: RecoveryPlan): Restoration<RecoveryPlan> {
  const { good, displaced } = change;
  const object = objectName(change);
  const source = good.versionId ? `S3 version ${good.versionId}` : "Stackmend's stored copy";
  const summary = `Put the last good template of ${resource.logicalId} back at ${object}, from ${source}.`;
  const notes = [
    displaced ? 'What is there now is stored first, and undo brings it back.' : 'The object is gone.',
    good.mayHaveLostCharacters &&
      'The copy came from CloudFormation: a ? in it may stand for a character that is not ASCII.',
  ].filter((note) => note !== false);
  const findingKeys = snapshot.drift ? ['drift'] : ['drift', 'wrong-template'];
  return { resource, findingKeys, operation: snapshot.setback?.operation, change, object, summary, notes };
}

function what({ undoing }: RecoveryPlan): string {
  return undoing ? 'the content that recover displaced' : 'the last good template';
}

function single(plans: readonly RecoveryPlan[]): RecoveryPlan {
  const [plan, another] = plans;
  if (plan && !another) return plan;
  throw new Refusal('A recovery is of exactly one object.');
}

/** Reads only. `stackSetId` is the resource's physical id. Throws `Refusal`. */
export async function planRecovery(aws: Aws, snapshot: Snapshot, stackSetId: string): Promise<RecoveryPlan> {
  if (!snapshot.location) throw new Refusal("The StackSet's TemplateURL does not resolve to an S3 object.");
  const stackSet = { id: stackSetId, delegated: snapshot.delegated };
  await refuseWhileRunning(aws, stackSet);
  const listing = await listObject(aws, snapshot.location);
  const { location } = listing;
  const [current] = listing.entries;
  const found = isVersion(current) ? { current, bytes: await readObject(aws, location, current) } : undefined;
  const good =
    location.versionId && found
      ? fromVersion(found.bytes, found.current.id)
      : await goodContent(aws, snapshot.good, listing);
  const inPlace = !!found && isSameTemplate(Buffer.from(good.content, 'base64').toString(), found.bytes.toString());
  if (!inPlace) await refuseIfOutOfReach(aws, location);
  const displaced = found && copyOf(found.current, found.bytes);
  return { stackSet, bucket: location.bucket, key: location.key, good, displaced, inPlace };
}

/** Returns the new version's id, if any. Throws `Refusal` if the object has changed since the plan was made. */
export async function restoreTemplate(aws: Aws, plan: RecoveryPlan): Promise<string | undefined> {
  if (plan.inPlace) return undefined;
  return putBack(aws, plan, Buffer.from(plan.good.content, 'base64'), plan.displaced?.etag);
}

/** The plan that puts back what a finished one displaced. Throws `Refusal`. */
async function invertRecovery(aws: Aws, plan: RecoveryPlan): Promise<RecoveryPlan> {
  const name = objectName(plan);
  if (!plan.displaced) throw new Refusal(`There is nothing to bring back: ${name} was gone before it was recovered.`);
  const displaced = await currentContent(aws, plan);
  if (displaced?.content !== plan.good.content) throw new Refusal(`${name} has changed since it was recovered.`);
  return { ...plan, good: { content: plan.displaced.content, mayHaveLostCharacters: false }, displaced, undoing: true };
}

async function goodContent(aws: Aws, good: Good, { location, entries }: Listing): Promise<RecoveryPlan['good']> {
  const survivor = goodVersionIn(good, entries);
  if (survivor) {
    const bytes = await readObject(aws, location, survivor);
    // A version that was found by its time may turn out, now that it can be read, not to be the one.
    if (!good.body || isSameTemplate(good.body.text, bytes.toString())) return fromVersion(bytes, survivor.id);
  }
  if (!good.body) throw new Refusal('No good template is known for the StackSet: it was never seen before it failed.');
  const { text, exact } = good.body;
  return {
    content: Buffer.from(text).toString('base64'),
    mayHaveLostCharacters: !exact && mayHaveLostCharacters(text),
  };
}

function fromVersion(bytes: Buffer, versionId: string): RecoveryPlan['good'] {
  return { content: bytes.toString('base64'), versionId, mayHaveLostCharacters: false };
}

async function refuseWhileRunning(aws: Aws, stackSet: StackSetRef): Promise<void> {
  if ((await listOperations(aws, stackSet)).some(isRunning)) {
    throw new Refusal('An operation is running on the StackSet. Try again when it has ended.');
  }
}

/** Refuses an upload that the URL would not, or might not, give back. */
async function refuseIfOutOfReach(aws: Aws, { bucket, versionId, nullVersion, literalKey }: Location): Promise<void> {
  if (versionId) throw new Refusal(`The URL is pinned to version ${versionId}, which no upload can bring back.`);
  if (literalKey) throw new Refusal('The URL has a "+" and its object is gone, so which key it names is unknown.');
  if (!nullVersion) return;
  const { Status } = await aws.client(S3Client).send(new GetBucketVersioningCommand({ Bucket: bucket }));
  if (Status === 'Enabled')
    throw new Refusal('The URL says versionId=null, which no upload replaces under versioning.');
}

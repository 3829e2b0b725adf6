/** Copies a deleted S3 object back from its noncurrent version, for `stackmend recover`. */
import { GetBucketVersioningCommand, S3Client } from '@aws-sdk/client-s3';
import * as z from 'zod/mini';
import { parseStackId } from '../../aws/arn.js';
import type { Aws } from '../../aws/clients.js';
import { describeError, isTransient, Refusal, wasRejected } from '../../aws/errors.js';
import type { Repair } from '../guard.js';
import type { Recovery, RecoverySteps, Restoration, Watched } from '../kit/recovery.js';
import { copyBack, deleteAgain } from '../kit/s3-restore.cli.js';
import { type Entries, isVersion, listVersionsOwnedBy, objectName, type S3Object } from '../kit/s3-versions.js';
import { type ArtifactOf, isAbsent, isUnknown } from './artifact.js';
import { lookUp } from './existence/look-up.js';
import { type Use, usesOf } from './findings.js';
import { artifactsGuard } from './guard.js';
import { maskedId, type Snapshot } from './snapshot.js';

/** It holds no content: the copy displaces nothing, and its undoing leaves every version in the bucket. */
const copySchema = z.object({
  /** The physical id of a function or layer that needs the object. */
  target: z.string(),
  bucket: z.string(),
  key: z.string(),
  owner: z.string(),
  source: z.object({ id: z.string(), etag: z.string(), size: z.number() }),
  /** The id of the delete marker that hid it. */
  marker: z.string(),
  /** Present where this takes a copy back: the copy's ETag. */
  undoes: z.optional(z.string()),
});
type Copy = z.infer<typeof copySchema>;

const repair: Repair<undefined, Copy> = {
  change: copySchema,
  target: ({ target }) => target,
  describe: (copy) =>
    copy.undoes
      ? `Delete ${objectName(copy)} again. S3 keeps it as a noncurrent version.`
      : `Copy ${objectName(copy)} back from its noncurrent version ${copy.source.id}.`,
  contents: (copy) => ({ object: [objectName(copy)], copiedVersion: [copy.source.id] }),
  // Both writes are conditional.
  ready: async () => {},

  async write([copy, another], { aws }) {
    if (!copy || another) throw new Refusal('A recovery is of exactly one object.');
    try {
      return (await (copy.undoes ? deleteAgain(aws, copy, copy.undoes) : copyBack(aws, copy, copy.source.id))) ?? '';
    } catch (error) {
      // S3 rejected it, so nothing changed. The operator sees why; no failed repair is reported to others.
      throw wasRejected(error) && !isTransient(error) ? new Refusal(describeError(error)) : error;
    }
  },

  remember: (snapshot) => snapshot,

  // S3's reads do not lag, so there is nothing to wait for.
  verify: (copies, _attempt, { aws }) =>
    Promise.all(
      copies.map(async (copy) => {
        const entries = await listVersionsOwnedBy(aws, copy, copy.owner);
        const done = copy.undoes ? !isVersion(entries[0]) : isCopied(copy, entries);
        const name = objectName(copy);
        const [made, failed] = copy.undoes
          ? [`Deleted ${name} again. S3 keeps it as a noncurrent version.`, `Could not delete ${name} again.`]
          : [`Copied ${name} back from its noncurrent version ${copy.source.id}.`, `Could not copy ${name} back.`];
        const title = done
          ? `has ${copy.undoes ? 'lost the recovered code again' : 'its deleted code back'}`
          : undefined;
        return { done, title, severity: done ? 'info' : 'critical', summary: done ? made : failed, nextSteps: [] };
      }),
    ),

  async invert(copy, { aws }) {
    const entries = await listVersionsOwnedBy(aws, copy, copy.owner);
    const [current, ...older] = entries;
    const name = objectName(copy);
    if (!isVersion(current) || !isCopied(copy, entries))
      throw new Refusal(`${name} has changed since it was recovered.`);
    if (current.id === 'null' && !older.some(({ id }) => id === copy.source.id)) {
      throw new Refusal(`Deleting ${name} would destroy its last copy, because the bucket's versioning is suspended.`);
    }
    if (await endangers(aws, copy, older))
      throw new Refusal(`Deleting ${name} would destroy an older version of it. Enable the bucket's versioning first.`);
    return { ...copy, undoes: current.etag };
  },
};

/** Unless versioning is on, a copy or a delete marker takes the place of the version `null`. */
async function endangers(aws: Aws, { bucket }: S3Object, older: Entries): Promise<boolean> {
  if (!older.some((entry) => isVersion(entry) && entry.id === 'null')) return false;
  const { Status } = await aws.client(S3Client).send(new GetBucketVersioningCommand({ Bucket: bucket }));
  return Status !== 'Enabled';
}

/** A copy has another ETag where KMS encrypts it, or its source was uploaded in parts. */
function isCopied({ source, marker }: Copy, [current, previous]: Entries): boolean {
  return (
    isVersion(current) && current.size === source.size && (current.etag === source.etag || previous?.id === marker)
  );
}

export const artifactRecovery: Recovery<Snapshot, Copy> = {
  id: 'artifact-recovery',
  guard: artifactsGuard,
  repair,
  objectsOf: (snapshot) =>
    usesOf(snapshot).flatMap(({ artifact }) =>
      artifact.kind === 'object' && !artifact.version ? objectName(artifact) : [],
    ),
  plan,
};

async function plan(
  aws: Aws,
  [root]: readonly Watched<Snapshot>[],
  rollbackFailed: boolean,
): Promise<RecoverySteps<Copy> | string> {
  const nothing = 'nothing that a rollback needs is known to be missing';
  if (!root) return nothing;
  const home = parseStackId(root.resource.stackId);
  const uses = usesOf(root.snapshot);
  // The snapshot may be a day old.
  const existence = await lookUp(
    aws,
    home,
    uses.map(({ artifact }) => artifact),
  );

  const restorations: Restoration<Copy>[] = [];
  const [blockers, followUp]: [string[], string[]] = [[], []];
  for (const use of uses) {
    const { name, artifact, blocked } = use;
    const found = existence.get(name);
    const isBlocker = rollbackFailed && blocked.length > 0;
    if (isUnknown(found) && root.snapshot.missing?.[name]) {
      (isBlocker ? blockers : followUp).push(`Stackmend found ${name} missing, and now ${found.unknown}.`);
    }
    if (!isAbsent(found)) continue;
    const restoration = artifact.kind === 'object' && found.survivor && (await restorationOf(aws, root, use, artifact));
    if (restoration) restorations.push(restoration);
    else (isBlocker ? blockers : followUp).push(`A rollback needs ${name}, which recover cannot bring back.`);
  }
  // Where someone has put everything back by hand, the rollback is still to be continued.
  const isFreed =
    rollbackFailed && uses.some(({ name, blocked }) => blocked.length > 0 && existence.get(name) === 'exists');
  if (restorations.length + blockers.length + followUp.length === 0 && !isFreed) return nothing;
  if (restorations.length > 0)
    followUp.push('Find what deleted it, such as a lifecycle rule, or it may be deleted again.');
  return { restorations, followUp, blockers, explainsFailure: uses.some(({ blocked }) => blocked.length > 0) };
}

async function restorationOf(
  aws: Aws,
  root: Watched<Snapshot>,
  { name, blocked, dependents }: Use,
  { bucket, key }: ArtifactOf<'object'>,
): Promise<Restoration<Copy> | undefined> {
  const { account: owner } = parseStackId(root.resource.stackId);
  const resource = [...blocked, ...dependents].find((one) => one.resource.physicalId !== maskedId)?.resource;
  const [marker, ...older] = await listVersionsOwnedBy(aws, { bucket, key }, owner);
  const [source, ...others] = older.filter(isVersion);
  if (!resource || !marker || isVersion(marker) || !source) return undefined;

  const object = objectName({ bucket, key });
  if (await endangers(aws, { bucket, key }, others))
    throw new Refusal(`A copy would overwrite an older version of ${object}. Enable the bucket's versioning first.`);
  const { id, etag, size } = source;
  const change = { target: resource.physicalId, bucket, key, owner, source: { id, etag, size }, marker: marker.id };
  const notes = [
    `A rollback of ${resource.logicalId} needs it. The copy overwrites nothing, and undo deletes it again.`,
    others.some((other) => other.etag !== etag) &&
      'The key has older versions that may differ. This is the last that it had, which need not be the one that was deployed.',
  ].filter((note) => note !== false);
  const summary = repair.describe(change);
  return {
    resource,
    watched: root.resource,
    findingKeys: [name],
    operation: root.snapshot.stuck,
    change,
    object,
    summary,
    notes,
  };
}

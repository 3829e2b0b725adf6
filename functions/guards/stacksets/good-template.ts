/** Finds out which template, and which S3 version, the last good deployment used. */

import { type Entries, isVersion, type Version } from '../kit/s3-versions.js';
import { hasAnotherSize, isSameTemplate, mayHaveLostCharacters, textsByEtag } from './content.js';
import type { FailedUpdate, Good, Span } from './snapshot.js';
import type { StackSetOperation } from './stack-set.js';

/** A version's text. Undefined where it may not, or could not, be read. */
export type Reader = (version: Version) => Promise<string | undefined>;

/** What the StackSet holds now, and its operations, newest first, as listed after that was read. */
export interface LiveStackSet {
  readonly text: string;
  readonly operations: readonly StackSetOperation[];
}

const versionsToRead = 5;

export function withStackSet(good: Good, live: LiveStackSet, setback: FailedUpdate | undefined): Good {
  const update = live.operations.find(({ action }) => action === 'UPDATE');
  const failedSince = setback?.since ?? setback?.operation.start ?? Infinity;
  // After a failed operation a StackSet holds the template that failed; after a later one, somebody else's.
  const undisturbed =
    !update || (update.status === 'SUCCEEDED' && update.created <= (good.deployed?.end ?? failedSince));
  // A template that does not parse is refused before any operation, so a rollback can fail on a StackSet that still
  // holds the good one. At the other stages, this may be a replacement that the failed update made.
  const holdsGood = undisturbed && (!setback || setback.stage === 'rollback-failed');
  return {
    ...good,
    deployed: good.deployed ?? lastDeployed(live.operations, failedSince),
    body: good.body ?? (holdsGood ? { text: live.text, exact: false } : undefined),
  };
}

/** For a deployment from before the install. Adding instances reads no URL, so only the very first `CREATE` counts. */
function lastDeployed(operations: readonly StackSetOperation[], before: number): Good['deployed'] {
  const earlier = operations.filter(({ created }) => created < before);
  const last =
    earlier.find(({ action, status }) => action === 'UPDATE' && status === 'SUCCEEDED') ??
    earlier.findLast(({ action }) => action === 'CREATE');
  return last && { start: last.created, end: last.created, estimated: true };
}

export async function withObject(good: Good, entries: Entries, read: Reader): Promise<Good> {
  if (good.version) return good;
  const timed = good.deployed && versionDuring(good.deployed, entries);
  if (!good.body) {
    if (!timed) return good;
    const text = await read(timed);
    return { ...good, version: timed, foundBy: 'time', body: text === undefined ? undefined : { text, exact: true } };
  }
  const candidates = [...new Set([timed, ...entries])].filter(isVersion);
  const texts = textsByEtag(good.body.text);
  for (const version of candidates) {
    const text = texts.get(version.etag);
    if (text !== undefined) return { ...good, version, foundBy: 'content', body: { text, exact: true } };
  }
  for (const version of candidates.slice(0, versionsToRead)) {
    const text = await read(version);
    if (text === undefined) {
      // An update of the instances alone reads no URL, so an estimate can point at an upload that was never deployed.
      const doubtful = good.deployed?.estimated && hasAnotherSize(version.size, good.body.text);
      return version === timed && !doubtful ? { ...good, version, foundBy: 'time' } : good;
    }
    if (isSameTemplate(good.body.text, text))
      return { ...good, version, foundBy: 'content', body: { text, exact: true } };
  }
  return good;
}

/**
 * For a StackSet that holds the good template after a rollback: the version that the rollback read is good too. Under
 * KMS, a restored copy has an ETag of its own, and only this tells it from a change of the same size.
 */
export function withReread(good: Good, live: LiveStackSet, reread: Span, entries: Entries): Good {
  const version = versionDuring(reread, entries);
  if (!version || isGood(version, good) || mayHaveLostCharacters(live.text)) return good;
  // A rollback that goes back to a replaced StackSet has a step, but reads nothing.
  const wasRead = live.operations.some(
    ({ action, status, created }) =>
      action === 'UPDATE' && status === 'SUCCEEDED' && created >= reread.start && created <= reread.end,
  );
  return wasRead ? { ...good, deployed: reread, version, foundBy: 'content' } : good;
}

/** Whether the listing alone shows that a version holds the good template. */
export function isGood({ etag }: Version, good: Good): boolean {
  return etag === good.version?.etag || textsByEtag(good.body?.text).has(etag);
}

/** The version that the URL gave throughout a span, where AWS's times leave no doubt. */
export function versionDuring({ start, end }: Span, entries: Entries): Version | undefined {
  // S3's times are whole seconds, so an upload in the span's first second may have come after the URL was read.
  const version = entries.find(({ modified }) => modified + 1000 <= start);
  if (!isVersion(version)) return undefined;
  const later = entries.slice(0, entries.indexOf(version));
  // The URL is not read in a step's last second.
  const raced = later.some(
    (entry) =>
      (entry.modified <= start || entry.modified < end - 1000) && !(isVersion(entry) && entry.etag === version.etag),
  );
  // With versioning suspended, an upload wipes out the `null` version before it, which may have been the one.
  const overwritten = later.some(({ id }) => id === 'null');
  return raced || overwritten ? undefined : version;
}

/** A listed version that is known to hold the good template: the one deployed, or else a copy of it. */
export function goodVersionIn({ version, body }: Good, entries: Entries): Version | undefined {
  const texts = textsByEtag(body?.text);
  const copies = entries.filter(isVersion).filter(({ etag }) => etag === version?.etag || texts.has(etag));
  return copies.find(({ id }) => id === version?.id) ?? copies[0];
}

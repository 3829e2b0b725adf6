/** JSON of any size in an item: gzipped into `body`, with whatever does not fit in items of its own. */
import { randomUUID } from 'node:crypto';
import { constants, gunzipSync, gzipSync } from 'node:zlib';
import { concurrently } from '../aws/concurrently.js';
import { formatVersion, requireKnownFormat, UnknownFormat } from './format.js';
import type { Attributes, Item, Key, Table } from './table.js';

/** An item holds 400 KB, its other attributes included. */
const chunkBytes = 350_000;

export function chunksPartition(pk: string): string {
  return `${pk}#chunks`;
}

function chunkKeys(pk: string, { chunksId, chunks }: Attributes): Key[] {
  const length = typeof chunks === 'number' ? chunks : 0;
  return Array.from({ length }, (_, index) => ({ pk: chunksPartition(pk), sk: `${String(chunksId)}#${index}` }));
}

/** Stores the chunks, and gives the item for the caller to write. Until then, the old document is intact. */
export function packDocument(table: Table, key: Key, data: unknown, expiresAt?: number): Promise<Item> {
  return packJson(table, key, JSON.stringify(data), expiresAt);
}

export async function packJson(table: Table, key: Key, json: string, expiresAt?: number): Promise<Item> {
  const bytes = gzipSync(json, { level: constants.Z_BEST_SPEED });
  const slice = (index: number): Uint8Array => bytes.subarray(index * chunkBytes, (index + 1) * chunkBytes);
  const chunks = Math.ceil(bytes.length / chunkBytes) - 1;
  const overflow = chunks > 0 ? { chunks, chunksId: `${key.sk}#${randomUUID()}` } : {};
  await concurrently([...chunkKeys(key.pk, overflow).entries()], ([index, chunkKey]) =>
    table.put({ ...chunkKey, formatVersion, body: slice(index + 1), expiresAt }),
  );
  return { ...key, formatVersion, body: slice(0), ...overflow, expiresAt };
}

export async function unpackDocument(table: Table, what: string, pk: string, item: Attributes): Promise<unknown> {
  requireKnownFormat(what, item.formatVersion);
  const items = [item, ...(await concurrently(chunkKeys(pk, item), (key) => table.get(key)))];
  const bodies = items.flatMap((one) => (one?.body instanceof Uint8Array ? [one.body] : []));
  if (bodies.length < items.length) throw new UnknownFormat(`${what} has lost a part of its body.`);
  try {
    return JSON.parse(gunzipSync(Buffer.concat(bodies)).toString());
  } catch {
    // The parser's own message would quote the body.
    throw new UnknownFormat(`${what} has a damaged body.`);
  }
}

/** Removes the chunks of an item that has been overwritten by `next`, or deleted. */
export async function discardChunks(table: Table, pk: string, old: Attributes, next: Attributes = {}): Promise<void> {
  // After a retried write, the item that was overwritten is the new one itself.
  if (old.chunksId !== next.chunksId) await concurrently(chunkKeys(pk, old), (key) => table.delete(key));
}

/** Stack records, and the lease that serialises work on each. One conditional write saves a record whole. */
import { randomUUID } from 'node:crypto';
import { RetryLater } from '../aws/errors.js';
import { functionTimeoutSeconds } from '../settings.js';
import { discardChunks, packJson, unpackDocument } from './document.js';
import { formatVersion, parseStored, requireKnownFormat } from './format.js';
import { type StackRecord, type StackSummary, stackRecordSchema, stackSummarySchema } from './stack-record.js';
import type { Attributes, Table } from './table.js';

const pk = 'stack';

/** The minute over the timeout allows for clocks that disagree. */
const leaseMilliseconds = (functionTimeoutSeconds + 60) * 1000;

const holdsLease = '#leaseOwner = :owner';

export const leaseHeld = 'Other work on this stack is under way.';

export class LeaseLost extends RetryLater {
  constructor() {
    super('Other work on this stack has taken over.');
  }
}

export interface Lease {
  readonly stackId: string;
  readonly owner: string;
  /** How many times the record had been saved when the lease was taken. */
  readonly generation: number;
  readonly record: StackRecord | undefined;
}

export interface Save {
  readonly record: StackRecord;
  readonly summary: StackSummary;
  readonly generation: number;
  readonly release: boolean;
  readonly expiresAt: number | undefined;
}

export class Stacks {
  constructor(
    private readonly table: Table,
    private readonly now: () => number,
  ) {}

  async lease(stackId: string): Promise<Lease> {
    const [owner, now] = [randomUUID(), this.now()];
    const old = await this.table.update({ pk, sk: stackId }, 'SET #leaseOwner = :owner, #leaseUntil = :until', {
      condition: `attribute_not_exists(#leaseUntil) OR #leaseUntil < :now OR ${holdsLease}`,
      values: { owner, now, until: now + leaseMilliseconds },
    });
    if (!old) throw new RetryLater(leaseHeld);
    try {
      return { stackId, owner, generation: Number(old.generation ?? 0), record: await this.open(stackId, old) };
    } catch (error) {
      await this.release({ stackId, owner });
      throw error;
    }
  }

  /** Gives the JSON that it stored. Fails where another invocation has taken over the lease, and may have a newer record. */
  async save({ stackId, owner }: Lease, { record, summary, generation, release, expiresAt }: Save): Promise<string> {
    const json = JSON.stringify(record);
    const item = {
      ...(await packJson(this.table, { pk, sk: stackId }, json, expiresAt)),
      summary: JSON.stringify(summary),
      generation,
      ...(!release && { leaseOwner: owner, leaseUntil: this.now() + leaseMilliseconds }),
    };
    const old = await this.table.put(item, { condition: holdsLease, values: { owner } });
    if (!old) throw new LeaseLost();
    await discardChunks(this.table, pk, old, item);
    return json;
  }

  async release({ stackId, owner }: Pick<Lease, 'stackId' | 'owner'>): Promise<void> {
    const key = { pk, sk: stackId };
    const old = await this.table.update(key, 'REMOVE #leaseOwner, #leaseUntil', {
      condition: holdsLease,
      values: { owner },
    });
    if (old && old.formatVersion === undefined) {
      await this.table.delete(key, {
        condition: 'attribute_not_exists(#formatVersion) AND attribute_not_exists(#leaseOwner)',
      });
    }
  }

  /** Without the lease, for reading only. */
  async read(stackId: string): Promise<StackRecord | undefined> {
    return this.open(stackId, (await this.table.get({ pk, sk: stackId })) ?? {});
  }

  async summary(stackId: string): Promise<StackSummary | undefined> {
    return summaryOf(stackId, (await this.table.get({ pk, sk: stackId })) ?? {});
  }

  /** By stack id. A record in an unknown format has no summary, so that the sweep reconciles it and reports that. */
  async summaries(): Promise<Map<string, StackSummary | undefined>> {
    const items = await this.table.list(pk, { only: ['formatVersion', 'summary'] });
    return new Map(
      items.map((item) => [item.sk, item.formatVersion === formatVersion ? summaryOf(item.sk, item) : undefined]),
    );
  }

  private async open(stackId: string, item: Attributes): Promise<StackRecord | undefined> {
    if (item.formatVersion === undefined) return undefined;
    const what = `The record of ${stackId}`;
    return parseStored(what, stackRecordSchema, await unpackDocument(this.table, what, pk, item));
  }
}

function summaryOf(stackId: string, item: Attributes): StackSummary | undefined {
  if (item.formatVersion === undefined) return undefined;
  const what = `The record of ${stackId}`;
  requireKnownFormat(what, item.formatVersion);
  return parseStored(what, stackSummarySchema, JSON.parse(String(item.summary)));
}

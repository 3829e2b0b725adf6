/** Work on one root stack's record while its lease is held. Changes are stored together, by `commit`, or not at all. */
import { isDeepStrictEqual } from 'node:util';
import { parseStackId } from '../../aws/arn.js';
import { concurrently } from '../../aws/concurrently.js';
import { RetryLater } from '../../aws/errors.js';
import type { Address } from '../../cloudformation/deployment.js';
import type { Stack } from '../../cloudformation/stack.js';
import type { Draft, Guard } from '../../guards/guard.js';
import { expiry, parseStored } from '../../store/format.js';
import type { Owned } from '../../store/owners.js';
import {
  emptyRecord,
  type StackRecord,
  type StoredReport,
  stackRecordSchema,
  type Watch,
} from '../../store/stack-record.js';
import type { Lease } from '../../store/stacks.js';
import type { Engine } from '../engine.js';
import { ownedBy, sourceOf, stackType, summarise } from './record.js';

export interface SessionOptions {
  /** There will be no further attempt before the next sweep. */
  readonly lastAttempt: boolean;
  /** An operator has asked for this, so there is no quiet period. */
  readonly skipQuietPeriod: boolean;
  /** The only resource to read and repair, unless the stack turns out to have changed. */
  readonly resource?: Owned | undefined;
  /** Present in `stackmend scan`, which has no install. It rewrites each draft before it is recorded, or drops it. */
  readonly scan?: (draft: Draft<unknown>) => Draft | undefined;
}

/** Equal as they would be stored, where a field that is undefined is no field. */
function isSameStored(value: object, stored: string): boolean {
  const json = JSON.stringify(value);
  // Keys may be in another order, which leaves the length the same.
  return json === stored || (json.length === stored.length && isDeepStrictEqual(JSON.parse(json), JSON.parse(stored)));
}

function without(items: readonly Owned[], others: readonly Owned[]): Owned[] {
  const known = new Set(others.map((other) => JSON.stringify(other)));
  return items.filter((item) => !known.has(JSON.stringify(item)));
}

export class StackSession {
  record: StackRecord;
  readonly stackId: string;
  readonly stackName: string;
  readonly started: number;
  generation: number;
  /** The root as CloudFormation last described it in this session. */
  stack: Stack | undefined;
  /** The findings come from taking a baseline, not from an operation. They go to people as one digest. */
  isFirstRead = false;
  /** Why some of the work is left for later. */
  postponed: unknown;
  onlyResource: Owned | undefined;

  /** As JSON: a large record is compared and restored far more often than it is read. */
  private saved: string;
  private savedOwned: readonly Owned[] = [];
  private savedKeys: ReadonlySet<string> = new Set();
  /** A save that failed may have been stored all the same. */
  private inDoubt = false;
  private needsPruning = false;
  private disowned: Owned[] = [];
  private readonly rescheduled = new Map<Watch, number>();
  private readonly loaded = new Map<string, unknown>();
  private readonly unsaved = new Map<string, unknown>();
  private readonly preloadedReports = new Map<string, StoredReport | undefined>();

  constructor(
    readonly engine: Engine,
    private readonly lease: Lease,
    readonly options: SessionOptions,
  ) {
    this.stackId = lease.stackId;
    this.stackName = parseStackId(lease.stackId).name;
    this.started = engine.now();
    this.onlyResource = options.resource;
    this.generation = lease.generation;
    this.record = lease.record ?? emptyRecord();
    this.saved = JSON.stringify(this.record);
    this.noteSaved();
  }

  get root(): Address {
    return { stackId: this.stackId, logicalId: this.stackName, type: stackType, physicalId: this.stackId };
  }

  get isNew(): boolean {
    return this.lease.record === undefined;
  }

  get changed(): boolean {
    return this.inDoubt || this.unsaved.size > 0 || !isSameStored(this.record, this.saved);
  }

  covers({ type, physicalId }: Owned): boolean {
    return !this.onlyResource || (this.onlyResource.type === type && this.onlyResource.physicalId === physicalId);
  }

  postpone(cause: unknown): void {
    // A wait of unknown length goes first: it is tried again soonest.
    if (!this.postponed || !(cause instanceof RetryLater && cause.milliseconds !== undefined)) this.postponed = cause;
  }

  /** Takes effect with the next commit. It is no finding about the stack, so it does not count as `changed`. */
  examineAfter(watch: Watch, milliseconds: number): void {
    this.rescheduled.set(watch, this.started + milliseconds);
  }

  /** The watch that a finding's source names, with its guard. */
  watchedAs(source: string): { watch: Watch; guard: Guard } | undefined {
    const watch = this.record.watches.find((one) => sourceOf(one) === source);
    const guard = watch && this.engine.guards.get(watch.guard)?.guard;
    return watch && guard && { watch, guard };
  }

  /** Does nothing where the source is no watch, or has no snapshot. */
  async changeSnapshot(source: string, change: (snapshot: unknown) => unknown): Promise<void> {
    const watched = this.watchedAs(source);
    const snapshot = watched && (await this.snapshotOf(watched.watch, watched.guard));
    if (watched && snapshot !== undefined) this.setSnapshot(watched.watch, change(snapshot));
  }

  /** Reads the snapshots beside other work, so that `snapshotOf` need not wait. It meets any failure again. */
  async preloadSnapshots(): Promise<void> {
    await concurrently(this.record.watches, async (watch) => {
      const guard = this.engine.guards.get(watch.guard)?.guard;
      if (guard) await this.snapshotOf(watch, guard).catch(() => undefined);
    });
  }

  /** Likewise for `archivedReport`. Only the holder of the lease writes a stack's reports. */
  async preloadReport(id: string): Promise<void> {
    if (this.record.reports.some((report) => report.id === id)) return;
    await this.engine.store.archive.read(id).then(
      (report) => this.preloadedReports.set(id, report),
      () => undefined,
    );
  }

  /** Each call gives a copy of its own. */
  async archivedReport(id: string): Promise<StoredReport | undefined> {
    const preloaded = this.preloadedReports.get(id);
    return this.preloadedReports.delete(id) ? preloaded : this.engine.store.archive.read(id);
  }

  async snapshotOf(watch: Watch, guard: Guard): Promise<unknown> {
    if (this.unsaved.has(sourceOf(watch))) return this.unsaved.get(sourceOf(watch));
    if (watch.snapshot === undefined) return undefined;
    if (!this.loaded.has(watch.snapshot)) {
      const stored = await this.engine.store.snapshots.load(this.stackId, watch.snapshot);
      this.loaded.set(watch.snapshot, parseStored('The stored snapshot', guard.snapshot, stored));
    }
    return this.loaded.get(watch.snapshot);
  }

  setSnapshot(watch: Watch, snapshot: unknown): void {
    if (snapshot === undefined) watch.snapshot = undefined;
    const stored = watch.snapshot === undefined ? undefined : this.loaded.get(watch.snapshot);
    if (isSameStored([snapshot], JSON.stringify([stored]))) this.unsaved.delete(sourceOf(watch));
    else this.unsaved.set(sourceOf(watch), snapshot);
  }

  /** Drops every watch. Their snapshots are erased when the session ends, with any that an earlier one left. */
  forgetSnapshots(): void {
    this.record.watches = [];
    this.unsaved.clear();
    this.needsPruning = true;
  }

  /** Back to the last commit. */
  revert(): void {
    this.record = stackRecordSchema.parse(JSON.parse(this.saved));
    this.unsaved.clear();
  }

  async commit(release = false): Promise<void> {
    const { engine, record, stackId } = this;
    const { store } = engine;
    for (const [watch, sweepAt] of this.rescheduled) watch.sweepAt = sweepAt;
    this.rescheduled.clear();
    this.generation += 1;
    const { generation } = this;
    const [owned, ownedBefore] = [ownedBy(record), this.savedOwned];
    await Promise.all([
      concurrently(without(owned, ownedBefore), (item) => store.owners.set(item, stackId)),
      concurrently(record.watches, async (watch) => {
        const snapshot = this.unsaved.get(sourceOf(watch));
        if (snapshot === undefined) return;
        this.needsPruning ||= watch.snapshot !== undefined;
        watch.snapshot = await store.snapshots.saveSnapshot(stackId, generation, snapshot);
        this.loaded.set(watch.snapshot, snapshot);
      }),
    ]);
    this.unsaved.clear();

    const summary = summarise(record, engine);
    // Without its record, a stack would be taken for new. One that could not be deleted would be reported again, and one
    // that is tagged `off` would have all that happened meanwhile repaired once the tag goes.
    const isKept = record.status === 'DELETE_FAILED' || record.dormant === 'off';
    const isDone = record.dormant && !summary.swept && !isKept;
    const expiresAt = isDone ? expiry(engine.now(), engine.settings.retentionSeconds) : undefined;
    this.inDoubt = true;
    this.saved = await store.stacks.save(this.lease, { record, summary, generation, release, expiresAt });
    this.inDoubt = false;
    const keysBefore = [...this.savedKeys];
    this.disowned = without([...this.disowned, ...ownedBefore], owned);
    this.noteSaved();
    this.needsPruning ||= keysBefore.some((key) => !this.savedKeys.has(key));
  }

  /** Commits, gives the lease up, and erases what nothing points to any more. */
  async end(): Promise<void> {
    const { store } = this.engine;
    await (this.changed || this.rescheduled.size > 0 ? this.commit(true) : store.stacks.release(this.lease));
    await Promise.all([
      this.needsPruning && store.snapshots.prune(this.stackId, this.generation, this.savedKeys),
      concurrently(this.disowned, (item) => store.owners.unset(item, this.stackId)),
    ]);
  }

  private noteSaved(): void {
    this.savedOwned = ownedBy(this.record);
    this.savedKeys = new Set(this.record.watches.flatMap((watch) => watch.snapshot ?? []));
  }
}

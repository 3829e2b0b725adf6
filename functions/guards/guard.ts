/**
 * What the engine and a guard know of each other.
 *
 * A guard keeps one snapshot for each resource that it watches. The engine stores a new snapshot, the findings made from
 * it and the history cursor in one write, so a guard never sees a half-finished reconciliation.
 */
import type * as z from 'zod/mini';
import type { Aws } from '../aws/clients.js';
import type { Address, DeployedResource, Deployment } from '../cloudformation/deployment.js';
import type { Operation, Step } from '../cloudformation/history/operation.js';
import type { TemplateResource } from '../cloudformation/template/template.js';
import type { Cause, Severity } from '../report.js';

/** A finding, before the engine has placed it in a report. Only quotes, `secrets` and `change` may hold a secret. */
export interface Draft<Change = never> {
  /** The same for as long as it is the same problem on this resource. A key that stops coming is `resolved`. */
  readonly key: string;
  readonly rule: string;
  readonly severity: Severity;
  /** Of a `planned` change that Stackmend will not make by itself, where that is worse. */
  readonly severityIfLeft?: Severity;
  readonly outcome: 'planned' | 'held' | 'reported' | 'not-checked';
  /**
   * What happened, in a few words that follow the stack's name: `lost DB_PASSWORD` gives the message "shop lost
   * DB_PASSWORD". No full stop. Without it, the rule's default in `notifications/messages/titles.ts` is used.
   */
  readonly title?: string;
  /**
   * What is true once the key stops coming, in the same form: `no longer lacks DB_PASSWORD`. It must hold however the
   * problem ends. A draft that is told `once` needs none.
   */
  readonly resolution?: string;
  /** What happened and what was done, in whole sentences. */
  readonly summary: string;
  /** AWS's own words. The engine masks the secrets in them and adds them to the summary. */
  readonly quote?: string;
  /** The words of another service, which follow `quote` under a label of their own and are masked in the same way. */
  readonly detail?: { readonly label: string; readonly quote: string };
  /** Values to mask in the quotes, besides those in the stack's snapshots. */
  readonly secrets?: readonly string[];
  readonly cause?: Cause;
  /**
   * Each is a sentence or a whole `commandLine`: first the one command to run, after a sentence that leads to it, then
   * the alternatives, then advice. An `aws` command names a stack by its id, which cannot match in another account.
   * The engine adds `stackmend apply` and `stackmend undo`.
   */
  readonly nextSteps: readonly string[];
  /** The sentence that leads to `stackmend apply`, such as `To put it back, which restarts the application:`. */
  readonly toApply?: string;
  /** The operation that caused it, whose report it joins. Without one, it joins the report of this reconciliation. */
  readonly operation?: OperationRef;
  /** The resource that it is about, where that is not the watched one. */
  readonly resource?: Address;
  /** An event, not a standing problem: reported once, and never `resolved`. The snapshot must not give it again. */
  readonly once?: boolean;
  /** The repair. With `planned`, the engine carries it out; with `held`, only `apply` does. A pin has none. */
  readonly change?: Change;
  /** Why the engine leaves a `planned` change alone: it waits for the operation to settle, or for `apply`. */
  readonly awaits?: 'operation' | 'operator';
  /** What `apply` warns of, as it does of a hold, if it would make a `planned` change before that is due. */
  readonly ifApplied?: string;
  /** It says only that there is no earlier snapshot to compare with. `stackmend scan` says that once, for all. */
  readonly lacksSnapshot?: boolean;
  /** Other words for `stackmend scan`, where these speak of a repair or of what Stackmend has stored. */
  readonly withoutInstall?: { readonly summary?: string; readonly nextSteps?: readonly string[] };
}

export interface OperationRef {
  readonly id: string;
  readonly start: number;
}

/** What is new since the guard last learned. */
export interface StackChanges {
  readonly resource: DeployedResource;
  readonly deployment: Deployment;
  /** Oldest first. Only the last can be unsettled; it comes again, whole, when it goes on. */
  readonly operations: readonly Operation[];
  /** An operation in the list that had stopped by this time has been given before, or predates the install. */
  readonly since: number;
  /** Present where a page of history could not be read: operations in this time are missing from the list. */
  readonly gap?: { readonly start: number; readonly end: number } | undefined;
}

/** An operation that has had no new event for longer than the `stuckAfter` setting. */
export interface StuckOperation {
  readonly operation: Operation;
  readonly deployment: Deployment;
  /** The time of its last event, in any of its stacks. */
  readonly since: number;
}

/** What a guard is given when it calls AWS. */
export interface Context {
  readonly aws: Aws;
  readonly region: string;
  readonly root: {
    readonly id: string;
    readonly name: string;
    readonly status: string;
    /** Its last operation was in express mode. `expressSteps` gives the advice for such a stack. */
    readonly express?: boolean | undefined;
    /** The root's `stackmend:*` tags, without the prefix, trimmed and in lower case. */
    readonly tags: Readonly<Record<string, string>>;
  };
  readonly resource: Address;
  readonly templateBuckets: readonly string[];
  readonly notifyOnFailure: boolean;
  /** Zero for `apply` and `wait`. */
  readonly quietMilliseconds: number;
  /** This machine's clock: for grace periods and deadlines, never for putting events in order. */
  readonly now: number;
  /** There will be no further attempt before the next sweep, so what is still failing is to be reported. */
  readonly lastAttempt: boolean;
  /** `stackmend scan` is asking. There will be no later examination, so a grace period would hide a problem. */
  readonly isScan?: boolean;
  /** Makes a read once for all the resources of this reconciliation, such as a listing of every group. */
  shared<Result>(read: (aws: Aws, shared: Context['shared']) => Promise<Result>): Promise<Result>;
}

export interface Assessment<Snapshot, Change = never> {
  /** Equal to the one given where nothing changed, so that a quiet sweep writes nothing. */
  readonly snapshot: Snapshot | undefined;
  /** Every problem that stands now, and any news. */
  readonly drafts: readonly Draft<Change>[];
  /** Whether the sweep should examine this resource while its stack is unchanged. */
  readonly watch: boolean;
  /** A cadence slower than the sweep's: the least time, in milliseconds, before it examines the resource again. */
  readonly interval?: number;
  /** How many things it has no way to check, such as those in another account. They are counted, and are no finding. */
  readonly unknown?: number;
}

/**
 * What a snapshot or a change holds, for `stackmend snapshots`: names, numbers and ids, never a value. The keys are
 * public, since `--json` prints them. They are in camel case, and people see them as words.
 */
export type Contents = Readonly<Record<string, readonly (string | number)[]>>;

/** How a change ended. Only `quote` may hold a secret. */
export interface RepairResult {
  readonly done: boolean;
  readonly severity: Severity;
  /** As a draft's, such as `has DB_PASSWORD back`. */
  readonly title?: string;
  readonly summary: string;
  readonly quote?: string;
  readonly nextSteps: readonly string[];
}

/** What is known of a write that may have been sent. */
export interface SentWrite {
  /** What `write` returned. Absent where its reply was lost, or the writer stopped before or after sending. */
  readonly receipt: string | undefined;
  /** The deadline has passed: give a verdict rather than wait. */
  readonly overdue: boolean;
}

/** A write that Stackmend made, or may have. */
export interface EarlierWrite {
  readonly time: number;
  readonly receipt?: string | undefined;
  readonly subject: string;
}

/** How a repair can make a later deployment fail. */
export interface Interference<Change> {
  /** Whether it does so only while the write runs, so that waiting longer before the next write avoids it. */
  readonly temporary: boolean;
  /** What `caused` needs to know of a change. It is stored in the clear. */
  subject(change: Change): string;
  /** Whether a failed step, of any resource of the stack, failed because of this write to `context.resource`. */
  caused(step: Step, write: EarlierWrite, context: Context): Promise<boolean>;
  /** Why the deployment failed, as the end of a sentence. */
  readonly cause: string;
  nextSteps(context: Context): string[];
}

export interface Repair<Snapshot, Change> {
  /** A change holds what it deletes or overwrites. The engine stores it before the write. */
  readonly change: z.ZodMiniType<Change>;
  /** The physical id that a change writes to. The engine refuses one that is not the watched resource's. */
  target(change: Change): string;
  /** What a change will do, in a line, with no secret. */
  describe(change: Change): string;
  contents?(change: Change): Contents;
  /** The last check before the write. Throws `RetryLater` or `Refusal`. */
  ready(changes: readonly Change[], context: Context): Promise<void>;
  /** Makes all the changes in one call through `aws.writer`, and returns a receipt with no secret in it. */
  write(changes: readonly Change[], context: Context): Promise<string>;
  /** The snapshot, now that AWS has accepted the write. */
  remember(snapshot: Snapshot, changes: readonly Change[], receipt: string): Snapshot;
  /** The snapshot, now that these changes have been read back as made. */
  rememberReadBack?(snapshot: Snapshot, changes: readonly Change[], now: number): Snapshot;
  /** Reads back, and gives one verdict for each change, in order. Throws `RetryLater` while AWS is still at it. */
  verify(changes: readonly Change[], attempt: SentWrite, context: Context): Promise<RepairResult[]>;
  /** The change that takes a finished one back. Throws `Refusal` where live state has changed since. */
  invert(change: Change, context: Context): Promise<Change>;
  /** Ordinary updates can bring the same result. So a repair that failed, and whose problem then cleared, is not undone. */
  readonly othersMayBringResult?: boolean;
  readonly interference?: Interference<Change>;
}

export interface Guard<Snapshot = unknown, Change = unknown> {
  /** Stored with each snapshot, so it never changes. */
  readonly id: string;
  /** The rule under which a failed read is reported as `not-checked`. */
  readonly rule: string;
  /** JSON data. A later release must read what an earlier one stored. */
  readonly snapshot: z.ZodMiniType<Snapshot>;
  /** `root` watches the root stack itself. A resource that has a snapshot stays watched for as long as it exists. */
  readonly watches: 'root' | ((type: string, declared: TemplateResource | undefined) => boolean);
  /** For a guard that watches the root: it also learns of a stack's deletion, and examines the stack one last time. */
  readonly watchesDeletion?: boolean;
  /** For a guard that watches the root: whether it needs such a resource in `StackChanges.deployment`. */
  lists?(type: string, declared: TemplateResource | undefined): boolean;
  /** At its baseline: whether to look in older history for what this resource was given. */
  recalls?(resource: DeployedResource, deployment: Deployment): boolean;
  /** Pure. Notes what the templates and the operations say about the resource. No snapshot means nothing to keep. */
  learn(snapshot: Snapshot | undefined, changes: StackChanges): Snapshot | undefined;
  /** While the root is busy: notes what would be gone by the time it rests. It reports nothing. */
  capture?(snapshot: Snapshot | undefined, context: Context): Promise<Snapshot | undefined>;
  /** At rest: reads AWS and returns the problems. `RetryLater` or a transient error means later; any other error means `not-checked`. */
  examine(snapshot: Snapshot, context: Context): Promise<Assessment<Snapshot, Change>>;
  /** While the root is stuck. The findings stand until the operation moves. */
  examineStuck?(stuck: StuckOperation, context: Context): Promise<Draft[]>;
  /** The secret values in a snapshot, to be masked wherever AWS quotes them. */
  secrets?(snapshot: Snapshot): string[];
  contents?(snapshot: Snapshot): Contents;
  readonly repair?: Repair<Snapshot, Change>;
}

/** What a guard gives to `stackmend recover`. The CLI asks the operator, makes the writes and continues the rollback. */
import type { Aws } from '../../aws/clients.js';
import type { Address } from '../../cloudformation/deployment.js';
import type { Guard, OperationRef, Repair } from '../guard.js';

export interface Watched<Snapshot> {
  readonly resource: Address;
  readonly snapshot: Snapshot;
}

/** One object to write back. */
export interface Restoration<Change = unknown> {
  readonly resource: Address;
  /** What the guard watches, where that is not `resource`. */
  readonly watched?: Address;
  /** The keys of the drafts in which the guard tells of the object. */
  readonly findingKeys: readonly string[];
  /** The failed operation, whose report records the write if no such finding is open. */
  readonly operation: OperationRef | undefined;
  readonly change: Change;
  /** Named as `objectsOf` names it. */
  readonly object: string;
  /** What the operator is shown: a sentence, and any caveats. */
  readonly summary: string;
  readonly notes: readonly string[];
}

export interface RecoverySteps<Change = unknown> {
  /** Empty where everything is back in place already. */
  readonly restorations: readonly Restoration<Change>[];
  /** What the operator has to do afterwards, in sentences. */
  readonly followUp: readonly string[];
  /** What the failed rollback needs and cannot be given, in sentences. With any, it is not continued. */
  readonly blockers?: readonly string[];
  /** False where the rollback failed on something else, so that these steps are no reason to continue it. */
  readonly explainsFailure?: boolean;
}

export interface Recovery<Snapshot = unknown, Change = unknown> {
  /** Stored as the `guard` of each claim, so it never changes. It is no guard's id: functions skip such claims. */
  readonly id: string;
  /** The guard whose snapshots it reads. Its writes are reported under that guard's `rule`. */
  readonly guard: Guard<Snapshot>;
  /** The writes take the same path as any repair, so `undo` takes them back. */
  readonly repair: Repair<undefined, Change>;
  /** The objects that a rollback of the resource reads, to warn the operator of other stacks that share one. */
  objectsOf(snapshot: Snapshot): string[];
  /** Reads only. A string says why there is nothing to recover. Throws `Refusal`. */
  plan(
    aws: Aws,
    watched: readonly Watched<Snapshot>[],
    rollbackFailed: boolean,
  ): Promise<RecoverySteps<Change> | string>;
}

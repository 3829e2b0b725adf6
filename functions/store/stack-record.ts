/** All that Stackmend knows of one root stack, except the snapshots that it points to. It holds no secret. */
import * as z from 'zod/mini';
import { findingSchema, triggers } from '../report.js';

const addressSchema = z.object({
  stackId: z.string(),
  logicalId: z.string(),
  type: z.string(),
  physicalId: z.string(),
  path: z.optional(z.string()),
});

const operationSchema = z.object({ id: z.string(), start: z.number() });

const cursorSchema = z.object({ eventId: z.optional(z.string()), time: z.number() });

/** A resource, as one guard watches it. */
const watchSchema = z.object({
  guard: z.string(),
  resource: addressSchema,
  /** The key of its snapshot in the snapshot table. */
  snapshot: z.optional(z.string()),
  /** The guard has yet to examine it since it last learned or captured something. */
  due: z.boolean(),
  /** The guard wants the sweep to examine it while the stack is unchanged. */
  swept: z.boolean(),
  /** Not before this time, where the guard's cadence is slower than the sweep's. */
  sweepAt: z.optional(z.number()),
  /** How many things the guard had no way to check when it last examined the resource. */
  unknown: z.optional(z.number()),
  /** The guard failed to learn the operations after this cursor. It examines nothing until it has. */
  behind: z.optional(cursorSchema),
});
export type Watch = z.infer<typeof watchSchema>;

/** Stored before a write is sent. Whoever finds it reads back, and never sends the write again. */
const claimSchema = z.object({
  /** Shared by the changes of one write. */
  id: z.string(),
  /** This change's place in that write. */
  position: z.number(),
  guard: z.string(),
  resource: addressSchema,
  /** The key of the change in the snapshot table. */
  change: z.string(),
  time: z.number(),
  receipt: z.optional(z.string()),
  /** The operator's command, where it is not a repairer's write. */
  command: z.optional(z.string()),
  by: z.optional(z.string()),
});
export type Claim = z.infer<typeof claimSchema>;

/** A finding, with what the engine must remember about it. */
const entrySchema = z.object({
  /** Which watch gave it, and that watch's own key for it. */
  source: z.string(),
  key: z.string(),
  /** For an upload by `recover`, which has a source of its own: the findings whose problem it is to mend. */
  mends: z.optional(z.object({ source: z.string(), keys: z.array(z.string()) })),
  finding: findingSchema,
  /** `open` stands until it clears; `cleared` may come back; `final` never does. */
  state: z.enum(['open', 'cleared', 'final']),
  /** The outcome and severity that were last sent. */
  told: z.optional(z.string()),
  /** Since when a repairer is to carry it out. */
  queuedAt: z.optional(z.number()),
  /** Why only `apply` may carry it out. Once set, it stays. */
  manual: z.optional(z.string()),
  claim: z.optional(claimSchema),
  /** The write that is in effect, for `undo`. */
  made: z.optional(claimSchema),
  /** Silenced by `ack`: for good, or until a time. */
  ack: z.optional(z.object({ until: z.optional(z.number()) })),
});
/** Only `engine/findings/lifecycle.ts` changes an entry's state. */
export type Entry = Readonly<z.infer<typeof entrySchema>>;

export const storedReportSchema = z.object({
  id: z.string(),
  trigger: z.enum(triggers),
  /** Zero until it is first sent. */
  revision: z.number(),
  time: z.number(),
  stackId: z.string(),
  stackStatus: z.string(),
  label: z.optional(z.string()),
  entries: z.array(entrySchema),
  /** When the last reminder of this revision fell due. */
  remindedAt: z.optional(z.number()),
  /** This revision has yet to reach the topic. */
  unsent: z.optional(z.boolean()),
});
export type StoredReport = Omit<z.infer<typeof storedReportSchema>, 'entries'> & { entries: Entry[] };

/** A write that was made, for as long as a deployment could fail because of it. */
const pastWriteSchema = z.object({
  guard: z.string(),
  resource: addressSchema,
  time: z.number(),
  receipt: z.optional(z.string()),
  /** The guard's own name for what was changed, such as a version's number. */
  subject: z.string(),
  description: z.string(),
  reportId: z.string(),
});
export type PastWrite = z.infer<typeof pastWriteSchema>;

/** A deployment was refused because a repair was running. */
const collisionSchema = z.object({
  guard: z.string(),
  time: z.number(),
  /** How long the stack had been at rest when that deployment began. */
  interval: z.number(),
  /** No deployment has succeeded since. */
  awaitsRetry: z.boolean(),
});

const dormancies = ['off', 'excluded', 'deleted'] as const;
export type Dormancy = (typeof dormancies)[number];

export const stackRecordSchema = z.object({
  /** The stack as it was when last seen at rest. */
  status: z.string(),
  updatedAt: z.number(),
  /** Its status in an operation that has been reported as stuck. Absent once it is at rest. */
  busyStatus: z.optional(z.string()),
  /** Its `stackmend:*` tags, without the prefix, trimmed and in lower case. */
  tags: z.record(z.string(), z.string()),
  /** Its last operation was in express mode. */
  express: z.optional(z.boolean()),
  /** An operation that has not succeeded yet may change those tags, or `ignored`. Until it settles, nothing is written. */
  settingsPending: z.optional(z.boolean()),
  /** An update succeeded, and the next one failed before the stack was read. What the first one set is not known. */
  settingsUnread: z.optional(z.boolean()),
  /** Why it is not watched. */
  dormant: z.optional(z.enum(dormancies)),
  cursor: z.optional(cursorSchema),
  /** The newest stack event that the guards have learned from. Absent until the stack is first read. */
  rested: z.optional(z.object({ eventId: z.string(), time: z.number() })),
  /** The ids of the guards that have learned the stack. Any other has no baseline yet. */
  guards: z.optional(z.array(z.string())),
  lastOperation: z.optional(operationSchema),
  nestedStacks: z.array(z.string()),
  /** Rule ids under `Metadata.stackmend.ignore`, by stack id and logical id. */
  ignored: z.record(z.string(), z.array(z.string())),
  /** The standing problems that have been ignored. Only `apply` repairs them, should that end. */
  passedOver: z.optional(z.array(z.object({ source: z.string(), key: z.string() }))),
  /** The repairs that `purge` closed. An unfinished operation's events show them again, even once their report expires. */
  purged: z.optional(z.array(z.object({ source: z.string(), key: z.string() }))),
  pastWrites: z.optional(z.array(pastWriteSchema)),
  collision: z.optional(collisionSchema),
  watches: z.array(watchSchema),
  /** Reports that are open or unsent. The rest are in the archive alone. */
  reports: z.array(storedReportSchema),
});
export type StackRecord = Omit<z.infer<typeof stackRecordSchema>, 'reports'> & { reports: StoredReport[] };

export function emptyRecord(): StackRecord {
  return { status: '', updatedAt: 0, tags: {}, nestedStacks: [], ignored: {}, watches: [], reports: [] };
}

/** What the sweep, and a passing event, need to know without opening the record. */
export const stackSummarySchema = z.object({
  status: z.string(),
  updatedAt: z.number(),
  restedAt: z.optional(z.number()),
  dormant: z.optional(z.enum(dormancies)),
  /** Every sweep has something to examine, or to finish, even while the stack is unchanged. */
  swept: z.boolean(),
  /** When a watch with a slower cadence is next to be examined. */
  sweepAt: z.optional(z.number()),
  /** When people last heard of the critical finding that has stood longest without a message, unacknowledged. */
  criticalToldAt: z.optional(z.number()),
  guards: z.optional(z.array(z.string())),
  /** A guard wants a snapshot when an update starts. */
  captures: z.boolean(),
});
export type StackSummary = z.infer<typeof stackSummarySchema>;

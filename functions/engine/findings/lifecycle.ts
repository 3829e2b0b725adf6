/**
 * Every change to a finding's state. `Entry` is read-only everywhere else. docs/architecture.md has the diagram.
 *
 *   open ──queue──► queued ──claim──► claimed ──conclude──► final (repaired or undone), or open again (failed)
 *   open ──resolve, dismiss──► cleared ──found──► open
 *   open ──close──► final
 */
import type { Finding } from '../../report.js';
import type { Settings } from '../../settings.js';
import type { Claim, Entry, StoredReport } from '../../store/stack-record.js';

export interface ReportEntry {
  readonly report: StoredReport;
  readonly entry: Entry;
}

/** What people are notified of. A new wording alone is no reason for a message. */
export function notifiedState({ finding }: Entry): string {
  return `${finding.outcome}/${finding.severity}`;
}

/** It equals no notified state, so that even a second failure is sent. */
const superseded = 'superseded';

export function isAcknowledged({ ack }: Pick<Entry, 'ack'>, now: number): boolean {
  return ack !== undefined && (ack.until === undefined || ack.until > now);
}

/** True also when an acknowledgement has run out. */
export function needsNotifying(entry: Entry, now: number): boolean {
  return !isAcknowledged(entry, now) && (entry.ack !== undefined || entry.told !== notifiedState(entry));
}

/** Its repair is queued, or is being made. */
export function isUnderWay(entry: Entry): boolean {
  return entry.queuedAt !== undefined || entry.claim !== undefined;
}

/** A repair that is being made, or was made, undone or tried in vain, is never planned again. */
export function mayBeFoundAgain({ state, claim, finding }: Entry): boolean {
  return state !== 'final' && !claim && finding.outcome !== 'failed';
}

export interface Found extends Pick<Entry, 'source' | 'key' | 'mends' | 'finding' | 'manual'> {
  /** It is reported once, and never resolved. */
  readonly once?: boolean | undefined;
  /** The time now, if a repairer is to repair it. */
  readonly queueAt?: number | undefined;
}

/** Adds a finding to a report, or brings the report's entry for it up to date. */
export function found(report: StoredReport, { once, queueAt, ...fields }: Found): Entry {
  const known = report.entries.find((entry) => entry.source === fields.source && entry.key === fields.key);
  const queuedAt = queueAt === undefined ? undefined : (known?.queuedAt ?? queueAt);
  const entry: Entry = { ...fields, queuedAt, state: once ? 'final' : 'open' };
  if (known) return Object.assign(known, entry);
  report.entries.push(entry);
  return entry;
}

/**
 * A finding that nobody was notified of is removed, unless something was written for it. `instead` says what is now
 * true, where the finding's own resolution would not be.
 */
export function resolve({ report, entry }: ReportEntry, instead?: string): void {
  if (entry.state !== 'open' || entry.claim) return;
  if (entry.told === undefined && !entry.made) report.entries = report.entries.filter((other) => other !== entry);
  const { outcome, resource, resolution: own } = entry.finding;
  // A check that works again may find the very problem that the rule's usual resolution denies.
  const resolution =
    instead ?? own ?? (outcome === 'not-checked' ? `has had ${resource.logicalId} checked again` : undefined);
  const finding: Finding = { ...entry.finding, resolution, outcome: 'resolved', severity: 'info', nextSteps: [] };
  update(entry, { finding, state: 'cleared', queuedAt: undefined, ack: undefined });
}

/** It has a PagerDuty incident, or is open at an organisation's hub. Only a revision can end it there. */
function isOpenElsewhere({ told }: Entry, { notifier, member }: Settings): boolean {
  return Boolean(member || (notifier?.pagerDutySecret && told?.endsWith('/critical')));
}

/**
 * Resolves a finding that may still stand but that the user has asked to ignore. No message is sent, unless the
 * finding is open elsewhere, or nobody has heard yet how a write for it ended.
 */
export function dismiss({ report, entry }: ReportEntry, settings: Settings): void {
  if (entry.state !== 'open' || entry.claim) return;
  resolve({ report, entry }, `now ignores ${entry.finding.rule} on ${entry.finding.resource.logicalId}`);
  entry.finding.summary += ' Stackmend has been told to ignore this.';
  const isWriteUntold = entry.made && (entry.told ?? superseded) === superseded;
  if (!isWriteUntold && !isOpenElsewhere(entry, settings)) update(entry, { told: notifiedState(entry) });
}

/** Stops following a finding for good. Whoever has been notified of it gets no further message. */
export function close(entry: Entry, finding: Finding, settings: Settings): void {
  // It can no longer be resolved or acknowledged, so any other severity would hold an incident or `--fail-on` for ever.
  update(entry, { finding: { ...finding, severity: 'info' }, state: 'final', queuedAt: undefined, ack: undefined });
  if (!isOpenElsewhere(entry, settings)) update(entry, { told: entry.told && notifiedState(entry) });
}

/** The next examination that succeeds queues it again. */
export function unqueue(entry: Entry): void {
  update(entry, { queuedAt: undefined });
}

/** From now on, only `stackmend apply` repairs it. */
export function leaveToOperator(entry: Entry, reason: string): void {
  update(entry, { queuedAt: undefined, manual: reason });
}

/** `resource` is the one that is written to, which may have replaced the one on which an earlier try failed. */
export function claim(entry: Entry, claimed: Claim, resource = entry.finding.resource): void {
  update(entry, { claim: claimed, finding: { ...entry.finding, resource } });
}

/** The write was not sent, or AWS turned it away for now. */
export function withdrawClaim(entry: Entry): void {
  update(entry, { claim: undefined });
}

/** `refused`: AWS certainly changed nothing. `failed`: the write did not verify, and may have taken effect. */
export type WriteOutcome = 'done' | 'failed' | 'refused';

/** Ends a claim. `made` is the write that `stackmend undo` would take back. */
export function conclude(entry: Entry, finding: Finding, outcome: WriteOutcome): void {
  const { claim: claimed, made, manual = 'it has been tried', told } = entry;
  if (outcome === 'done') update(entry, { state: 'final', made: claimed?.command === 'undo' ? undefined : claimed });
  if (outcome === 'failed') update(entry, { made: made ?? claimed });
  update(entry, { finding, manual, told: told && superseded, claim: undefined, queuedAt: undefined, ack: undefined });
}

export function acknowledge(entry: Entry, until: number | undefined): void {
  update(entry, { ack: { until } });
}

/** A revision with this entry has been stored for sending. */
export function markNotified(entry: Entry, now: number): void {
  update(entry, { told: notifiedState(entry), ack: isAcknowledged(entry, now) ? entry.ack : undefined });
}

function update(entry: Entry, fields: Partial<Entry>): void {
  Object.assign(entry, fields);
}

/** Turns a guard's drafts into findings, and puts each in the report that it belongs to. */

import { commandLine } from '../../aws/command-line.js';
import type { Address } from '../../cloudformation/deployment.js';
import type { Draft, OperationRef } from '../../guards/guard.js';
import { manifests } from '../../guards/index.js';
import type { Finding, Resource } from '../../report.js';
import type { Pause } from '../../store/pauses.js';
import { reportId } from '../../store/report-id.js';
import type { Entry, StackRecord, StoredReport } from '../../store/stack-record.js';
import { awaitsRetry, quietUntil } from '../repair/quiet-period.js';
import { entriesOf, placeOf } from '../state/record.js';
import { pausedReason, whyManual } from '../state/scope.js';
import type { StackSession } from '../state/session.js';
import { ignoredRules } from '../state/tags.js';
import { dismiss, found, mayBeFoundAgain, resolve } from './lifecycle.js';
import { withQuote } from './mask.js';

/** What gave some drafts: a watch, or the engine itself. */
export interface FindingSource {
  readonly id: string;
  readonly resource: Address;
  /** Where it can repair. */
  readonly repairKind?: string | undefined;
  /** The pause that covers the stack, or `null` for none, where that has been read already. */
  readonly pause?: Pause | null | undefined;
  /** The operation whose report a draft joins, where it names none of its own. */
  readonly operation?: OperationRef | undefined;
}

/** `drafts` is all that the source finds now: what it found before and no longer does is resolved. */
export async function recordFindings(
  session: StackSession,
  source: FindingSource,
  drafts: readonly Draft<unknown>[],
): Promise<void> {
  const standing = new Set(drafts.map(({ key }) => key));
  const known = entriesOf(session.record, source.id);
  const fresh = drafts.filter(({ key }) => !known.some(({ entry }) => entry.key === key));
  for (const located of known.filter(({ entry }) => !standing.has(entry.key))) {
    const { rule, outcome, resource } = located.entry.finding;
    // The same problem can come back under another key, and is then anything but over.
    const isReplaced = outcome !== 'not-checked' && fresh.some((draft) => draft.rule === rule);
    resolve(located, isReplaced ? `has a newer finding in place of the one on ${resource.logicalId}` : undefined);
  }
  resolveFailedRecoveries(session, source, drafts);
  notePassedOver(session.record, source, drafts);
  for (const draft of drafts) await recordFinding(session, source, draft);
}

/** An upload by `recover` that failed stands for as long as the problem that it was to mend. */
function resolveFailedRecoveries(
  { record, engine }: StackSession,
  source: FindingSource,
  drafts: readonly Draft<unknown>[],
): void {
  for (const located of entriesOf(record)) {
    const { mends, finding } = located.entry;
    if (mends?.source !== source.id) continue;
    const standing = drafts.filter(({ key, outcome }) => mends.keys.includes(key) || outcome === 'not-checked');
    if (standing.length === 0) resolve(located, `no longer needs that upload for ${finding.resource.logicalId}`);
    else if (standing.every((draft) => isIgnored(record, source, draft))) dismiss(located, engine.settings);
  }
}

function wasPassedOver({ passedOver = [] }: StackRecord, { id }: FindingSource, draft: Draft<unknown>): boolean {
  return passedOver.some(({ source, key }) => source === id && key === draft.key);
}

function notePassedOver(record: StackRecord, source: FindingSource, drafts: readonly Draft<unknown>[]): void {
  if (!source.repairKind) return;
  const own = drafts.filter((draft) => isIgnored(record, source, draft) || wasPassedOver(record, source, draft));
  const others = record.passedOver?.filter((other) => other.source !== source.id) ?? [];
  const all = [...others, ...own.map(({ key }) => ({ source: source.id, key }))];
  record.passedOver = all.length > 0 ? all.sort((one, other) => one.source.localeCompare(other.source)) : undefined;
}

export async function recordFinding(
  session: StackSession,
  source: FindingSource,
  given: Draft<unknown>,
): Promise<void> {
  const draft = session.options.scan ? session.options.scan(given) : given;
  if (!draft || session.record.purged?.some((one) => one.source === source.id && one.key === draft.key)) return;
  const isIt = (entry: Entry): boolean => entry.source === source.id && entry.key === draft.key;
  const open = entriesOf(session.record, source.id).find(({ entry }) => entry.state === 'open' && isIt(entry));
  if (isIgnored(session.record, source, draft)) return open && dismiss(open, session.engine.settings);

  const report = open?.report ?? (await reportFor(session, draft.operation ?? source.operation));
  const known = open?.entry ?? report.entries.find(isIt);
  if (known && !mayBeFoundAgain(known)) return;
  // A baseline after an upgrade must not send an old report again, only to add a note about the past.
  if (session.isFirstRead && report.revision > 0 && draft.once && draft.severity === 'info') return;

  const manual = known?.manual ?? (await whyOnlyApplied(session, source, draft));
  const due =
    draft.outcome === 'planned' &&
    draft.change !== undefined &&
    !draft.awaits &&
    !manual &&
    !session.record.settingsPending;
  const finding = await findingOf(session, source, draft, known, manual);
  const apply = commandLine(session.engine.region, 'stackmend', 'apply', report.id);
  const toApply = [draft.toApply ?? 'To make the repair:', apply];
  // A held repair comes after the steps that settle the doubt about it.
  if (manual && draft.outcome === 'held') finding.nextSteps.push(...toApply);
  else if (manual && draft.outcome === 'planned') finding.nextSteps.unshift(...toApply);
  if (due && source.repairKind && awaitsRetry(session.engine, session.record, source.repairKind)) {
    const time = new Date(quietUntil(session.engine, session.record, source.repairKind)).toISOString().slice(11, 16);
    finding.severity = draft.severityIfLeft ?? finding.severity;
    finding.summary += ` Stackmend does this after the deployment's retry, or at ${time} UTC if none comes.`;
    finding.nextSteps.unshift('If no retry is coming, make the repair now:', apply);
  } else if (due) {
    finding.summary += ' Stackmend is about to do this.';
  } else if (draft.outcome === 'planned' && !draft.awaits && !manual && session.record.settingsPending) {
    finding.severity = draft.severityIfLeft ?? finding.severity;
    finding.summary += " Stackmend waits, because the unfinished update may change the stack's Stackmend settings.";
    finding.nextSteps.unshift('To make the repair now:', apply);
  }
  // The CLI's clock may be behind AWS's, and a repair cannot have been waiting since before the stack came to rest.
  const queueAt = due ? Math.max(session.engine.now(), session.record.rested?.time ?? 0) : undefined;
  found(report, { source: source.id, key: draft.key, finding, manual, once: draft.once, queueAt });
  report.entries.sort((one, other) => Number(standsLast(one)) - Number(standsLast(other)));
  reopen(session, report);
}

function standsLast({ finding }: Entry): boolean {
  return manifests.some(({ closingRules }) => closingRules?.includes(finding.rule));
}

function isIgnored(record: StackRecord, source: FindingSource, { rule, resource }: Draft<unknown>): boolean {
  const inTemplate = [source.resource, resource ?? source.resource].flatMap(
    (one) => record.ignored[placeOf(one)] ?? [],
  );
  return [...ignoredRules(record.tags), ...inTemplate].includes(rule);
}

async function whyOnlyApplied(
  session: StackSession,
  source: FindingSource,
  draft: Draft<unknown>,
): Promise<string | undefined> {
  const { engine, stackId, stackName, record } = session;
  if (!source.repairKind || (draft.outcome !== 'planned' && draft.outcome !== 'held')) return undefined;
  if (draft.outcome === 'held') return 'it was held earlier';
  if (wasPassedOver(record, source, draft)) return 'it was ignored earlier';
  if (draft.awaits === 'operator') return "the stack's tags leave it to you";
  const reason = whyManual(engine, stackId, record.tags, source.repairKind);
  if (reason) return reason;
  const pause = source.pause === undefined ? await engine.store.pauses.covering(stackName) : source.pause;
  return pause ? pausedReason(pause) : undefined;
}

async function findingOf(
  session: StackSession,
  source: FindingSource,
  draft: Draft<unknown>,
  known: Entry | undefined,
  manual: string | undefined,
): Promise<Finding> {
  const left = draft.outcome === 'planned' && manual !== undefined;
  const summary = await withQuote(session, draft);
  return {
    rule: draft.rule,
    severity: (left && draft.severityIfLeft) || draft.severity,
    outcome: left && known?.finding.outcome === 'held' ? 'held' : draft.outcome,
    resource: resourceOf(draft.resource ?? source.resource, session.stackId),
    title: draft.title,
    resolution: draft.resolution,
    summary: left ? `${summary} Stackmend will not do this by itself: ${manual}.` : summary,
    nextSteps: [...draft.nextSteps],
    ...(draft.cause && { cause: draft.cause }),
    actions: known?.finding.actions,
  };
}

export function resourceOf({ stackId, logicalId, type, physicalId, path }: Address, rootId: string): Resource {
  return { logicalId, type, physicalId, ...(stackId !== rootId && { stackId }), ...(path && { path }) };
}

/** A closed report comes from the archive, and joins the record again only through `reopen`. */
export async function findReport(session: StackSession, id: string): Promise<StoredReport | undefined> {
  return session.record.reports.find((report) => report.id === id) ?? (await session.archivedReport(id));
}

export function reopen({ record }: StackSession, report: StoredReport): void {
  if (!record.reports.includes(report)) record.reports.push(report);
}

export function reportIdOf({ stackId, stackName }: StackSession, operation: OperationRef): string {
  return reportId(stackName, operation.start, `${stackId} ${operation.id}`);
}

/** An operation's one report, or else a report for this session. */
export async function reportFor(session: StackSession, operation: OperationRef | undefined): Promise<StoredReport> {
  const { engine, stackId, stackName, started, record } = session;
  const trigger = session.isFirstRead ? 'first-look' : operation ? 'operation' : 'watch';
  const fresh = {
    trigger,
    revision: 0,
    time: started,
    label: engine.settings.label,
    stackId,
    stackStatus: record.status,
  } as const;
  if (operation) {
    const id = reportIdOf(session, operation);
    const known = await findReport(session, id);
    // A report that has expired would start again under the same id, with revisions that subscribers have seen.
    const mayHaveExpired = started > operation.start + engine.settings.retentionSeconds * 1000;
    if (known || !mayHaveExpired) return known ?? { ...fresh, id, entries: [] };
  }
  const id = reportId(stackName, started, `${stackId} ${started}`);
  return record.reports.find((report) => report.id === id) ?? { ...fresh, id, entries: [] };
}

/** `apply` and `undo`: propose, show, ask, perform, and follow the change to its end. */
import { parseStackId } from '../../functions/aws/arn.js';
import { concurrently } from '../../functions/aws/concurrently.js';
import { RetryLater } from '../../functions/aws/errors.js';
import type { Engine } from '../../functions/engine/engine.js';
import { toReport } from '../../functions/engine/findings/publish.js';
import { reconcile } from '../../functions/engine/reconcile/reconcile.js';
import { byOperator, type Command, type Proposal, perform, propose } from '../../functions/engine/repair/operator.js';
import { entriesOf, sourceOf } from '../../functions/engine/state/record.js';
import { withSession } from '../../functions/engine/with-session.js';
import { UnknownFormat } from '../../functions/store/format.js';
import type { Entry, StoredReport } from '../../functions/store/stack-record.js';
import { operatorAws } from '../aws/credentials.js';
import { explainFailure } from '../aws/explain-failure.js';
import { TimedOut, withRetries } from '../aws/retry.js';
import { type Connection, callerOf } from '../install/connection.js';
import { engineOf, withWriteChecks } from '../install/engine.js';
import { isUnrepaired } from '../install/findings.js';
import { readReport } from '../install/read-reports.js';
import { confirm } from '../output/confirm.js';
import { contentsLines } from '../output/contents.js';
import { timeOf } from '../output/format.js';
import { findingLines, spaced, summaryLines } from '../output/reports.js';
import { errorLine, exitCodes, Failure, type Line, type Result } from '../output/result.js';

function change(connection: Connection, engine: Engine, command: Command, report: StoredReport): Promise<Result> {
  return withWriteChecks(connection, engine, report.stackId, async () => {
    const proposals = await withRetries(() => propose(engine, command, report));
    if (proposals.length === 0) throw await nothingToDo(engine, command, report);
    const by = await callerOf(connection);
    const heading = `This changes the resources of stack ${parseStackId(report.stackId).name}`;
    const shown = await concurrently(proposals, async (one) =>
      proposalLines(one, await readAt(engine, command, report, one)),
    );
    await confirm(connection, heading, shown.flat());

    const errors = await carryOut(connection, engine, command, report, proposals, by);
    const after = await readReport(engine.store, report.id);
    const entries = proposals.flatMap((proposal) => entryOf(after, proposal) ?? []);
    const isBad = entries.some(({ finding }) => finding.outcome === 'failed' || finding.severity === 'critical');
    const others = after.entries.filter((entry) => entry.state === 'open' && !entries.includes(entry));
    return {
      data: toReport(after),
      lines: spaced([...entries, ...others].map(findingLines)),
      notes: errors.map(errorLine),
      exitCode: errors.length > 0 ? exitCodes.unusable : isBad ? exitCodes.attention : exitCodes.ok,
    };
  });
}

async function nothingToDo({ store }: Engine, command: Command, { id, stackId }: StoredReport): Promise<Failure> {
  const [{ entries }, record] = await Promise.all([readReport(store, id), store.stacks.read(stackId)]);
  const whyNot = command === 'apply' ? whyNotApplied : whyNotUndone;
  const blocks = entries.map((entry) => {
    // A read that has just failed is a finding of its own, mostly in another report.
    const unchecked = (record ? entriesOf(record, entry.source) : []).find(
      ({ entry: { state, finding } }) => state === 'open' && finding.outcome === 'not-checked',
    );
    const isBlocked = command === 'apply' && entry.state === 'open' && isUnrepaired(entry);
    const prose = isBlocked && unchecked ? unchecked.entry.finding.summary : whyNot(entry);
    return [...summaryLines(entry), { lead: '  - ', prose }];
  });
  return new Failure(`There is nothing to ${command} in report ${id}.`, ['', ...spaced(blocks)]);
}

/** When the data behind a change was read: for `undo` just before the repair, and for `apply` with the snapshot. */
async function readAt(
  { store }: Engine,
  command: Command,
  report: StoredReport,
  proposal: Proposal,
): Promise<number | undefined> {
  if (command === 'undo') return entryOf(report, proposal)?.made?.time;
  const record = await store.stacks.read(report.stackId);
  const key = record?.watches.find((watch) => sourceOf(watch) === proposal.source)?.snapshot;
  if (key === undefined) return undefined;
  try {
    return (await store.snapshots.read(report.stackId, key)).storedAt;
  } catch (error) {
    // No lease is held here, so a function may have replaced the snapshot just now.
    if (error instanceof UnknownFormat) return undefined;
    throw error;
  }
}

function proposalLines({ description, contents, hold }: Proposal, time: number | undefined): Line[] {
  const read = time === undefined ? [] : [`    From what was stored ${timeOf(time)}.`];
  const doubt = hold ? [{ lead: '    ', prose: `This overrides a hold: ${hold}` }] : [];
  return [{ lead: '  - ', prose: description }, ...read, ...contentsLines(contents, '    '), ...doubt];
}

/** Throws only where nothing was sent. Otherwise it gives what went wrong afterwards, if anything did. */
async function carryOut(
  connection: Connection,
  engine: Engine,
  command: Command,
  report: StoredReport,
  approved: readonly Proposal[],
  by: string,
): Promise<string[]> {
  const unsent = async (): Promise<Proposal[]> => {
    const current = await readReport(engine.store, report.id);
    return approved.filter((proposal) => !isBegun(current, proposal));
  };
  const errors: string[] = [];
  try {
    const isFinished = await withRetries(async () => {
      const rest = await unsent();
      return rest.length > 0 && !(await perform(engine, command, report, rest, by)).postponed;
    });
    if (isFinished) return errors;
  } catch (error) {
    const { length } = await unsent();
    if (length === approved.length) throw error;
    if (length > 0) errors.push(`Only some of the changes were made. ${explainFailure(error)}`);
  }
  try {
    await withRetries(() => follow(engine, report), connection.options.timeout);
  } catch (error) {
    const cause = error instanceof TimedOut ? `${error.reason}.` : explainFailure(error);
    errors.push(
      `The change was sent, but its end was not seen. ${cause} Stackmend reads it back by itself, and tells.`,
    );
  }
  return errors;
}

export async function apply(connection: Connection, id: string): Promise<Result> {
  const report = await readReport(connection.store, id);
  // A repair can be held because a read is denied. To override the hold, the guard must get that denial as AWS sent it.
  const isHeld = report.entries.some(({ finding }) => finding.outcome === 'held');
  const aws = isHeld ? { ...connection.aws, client: (await operatorAws(connection.options)).client } : connection.aws;
  return change(connection, await engineOf(connection, aws), 'apply', report);
}

function whyNotApplied({ state, claim, mends, finding: { outcome, actions = [] } }: Entry): string {
  if (claim) return 'Its repair is under way.';
  if (outcome === 'repaired') return 'It has been repaired already.';
  if (outcome === 'resolved') return 'It has been resolved.';
  if (actions.some(({ command }) => command === 'undo')) return 'A repair that was undone is not made again.';
  if (mends) return 'To try again, run stackmend recover.';
  if (outcome === 'held') return 'apply overrides a doubt, never a pin.';
  if (outcome === 'not-checked') return 'Nothing is changed that could not be checked.';
  return outcome === 'reported' || state !== 'open' ? 'It has no repair to apply.' : 'Live state no longer allows it.';
}

export async function undo(connection: Connection, id: string): Promise<Result> {
  const report = await readReport(connection.store, id);
  return change(connection, await engineOf(connection), 'undo', report);
}

function whyNotUndone({ claim, made, finding: { actions = [] } }: Entry): string {
  if (claim) return 'A change to it is under way.';
  if (made) return 'Its repair failed, and has left nothing that can be taken back.';
  return actions.some(({ command }) => command === 'undo') ? 'It has been undone already.' : 'No repair was made.';
}

function entryOf({ entries }: StoredReport, { source, key }: Proposal): Entry | undefined {
  return entries.find((entry) => entry.source === source && entry.key === key);
}

/** Whether its write may have been sent. An error from `perform` does not tell: it can come after the write. */
function isBegun(report: StoredReport, proposal: Proposal): boolean {
  const entry = entryOf(report, proposal);
  const writes = ({ actions = [] }: Proposal['finding']): number =>
    actions.filter(({ command }) => command === 'apply' || command === 'undo').length;
  return (
    entry !== undefined && (entry.claim?.command !== undefined || writes(entry.finding) > writes(proposal.finding))
  );
}

/** Reads the report's writes back. Throws `RetryLater` while AWS is still at one. */
async function follow(engine: Engine, { id, stackId }: StoredReport): Promise<void> {
  const { record, postponed } = await withSession(engine, stackId, byOperator, reconcile);
  if (entriesOf(record).some(({ report, entry }) => report.id === id && entry.claim)) {
    throw postponed ?? new RetryLater('The change has yet to be read back');
  }
}

import { Refusal } from '../../functions/aws/errors.js';
import type { Engine } from '../../functions/engine/engine.js';
import { close } from '../../functions/engine/findings/lifecycle.js';
import { reconcile } from '../../functions/engine/reconcile/reconcile.js';
import { byOperator } from '../../functions/engine/repair/operator.js';
import { readBack } from '../../functions/engine/repair/read-back.js';
import { entriesOf, neverRead } from '../../functions/engine/state/record.js';
import type { StackSession } from '../../functions/engine/state/session.js';
import { withSession } from '../../functions/engine/with-session.js';
import type { Entry } from '../../functions/store/stack-record.js';
import { withRetries } from '../aws/retry.js';
import { type Connection, callerOf } from '../install/connection.js';
import { engineOf } from '../install/engine.js';
import { findKnownStack } from '../install/find-stack.js';
import { addAction, isUnrepaired } from '../install/findings.js';
import { readReports } from '../install/read-reports.js';
import { confirm } from '../output/confirm.js';
import { counted } from '../output/format.js';
import { exitCodes, type Result } from '../output/result.js';

export async function purge(connection: Connection, nameOrId: string): Promise<Result> {
  const engine = await engineOf(connection);
  const stack = await findKnownStack(connection, nameOrId);
  const [by, reports] = await Promise.all([callerOf(connection), readReports(connection.store, stack)]);
  const entries = reports.flatMap((report) => report.entries);
  const made = entries.filter((entry) => entry.made).length;
  const unrepaired = entries.filter((entry) => entry.state === 'open' && isUnrepaired(entry)).length;
  const costs = [
    "The values of variables, user data and StackSet templates go. The stack's reports stay.",
    made > 0 && `${counted(made, 'repair')} can then no longer be undone.`,
    unrepaired > 0 && `${counted(unrepaired, 'planned, held or failed repair')} can then no longer be applied.`,
  ];
  const lines = costs.filter((cost) => cost !== false).map((prose) => ({ lead: '  - ', prose }));
  await confirm(connection, `This erases the snapshots of ${stack.label}`, lines);

  // What a repair stored can outlast the record of a deleted stack.
  const stackIds = new Set([...stack.ids, ...reports.map(({ stackId }) => stackId)]);
  let [items, closed] = [0, 0];
  for (const stackId of stackIds) {
    const purged = await withRetries(() => purgeStack(engine, stackId, by));
    items += purged.items;
    closed += purged.closed;
  }
  const sentences = [
    `Erased ${counted(items, 'item')}.`,
    closed > 0 && `Closed ${counted(closed, 'finding')} that needed them.`,
    'If the stack is still watched, the next sweep takes new snapshots. Tag it stackmend:mode=off to stop that.',
  ];
  return {
    data: { stack: { name: stack.name }, erasedItems: items, closedFindings: closed },
    lines: [{ lead: '', prose: sentences.filter(Boolean).join(' ') }],
    exitCode: exitCodes.ok,
  };
}

/** `closed` counts the open findings that could not be followed without the snapshots. */
export async function purgeStack(
  engine: Engine,
  stackId: string,
  by: string,
): Promise<{ items: number; closed: number }> {
  const { result } = await withSession(engine, stackId, byOperator, async (session) => {
    await readBack(session);
    if (entriesOf(session.record).some(({ entry }) => entry.claim)) {
      throw new Refusal(
        `A repair of ${session.stackName} is under way, and needs what is stored. Run stackmend wait ${session.stackName}, then try again.`,
      );
    }
    const closed = session.isNew ? 0 : await forget(session, by);
    return { items: await engine.store.snapshots.purge(stackId), closed };
  });
  return result;
}

/** Committed before anything is erased, so that the record never points to what is gone. */
async function forget(session: StackSession, by: string): Promise<number> {
  const lost = await lostWithSnapshots(session);
  const closing = entriesOf(session.record)
    .map(({ entry }) => entry)
    .filter((entry) => entry.state === 'open' && (isUnrepaired(entry) || lost.has(nameOf(entry))));
  const repairs = closing.filter(isUnrepaired).map(({ source, key }) => ({ source, key }));
  if (repairs.length > 0) session.record.purged = [...(session.record.purged ?? []), ...repairs];
  for (const entry of closing) closePurged(session, entry, by);
  dropSnapshots(session);
  await session.commit();
  return closing.length;
}

/** Keeps the history cursor and the watches, so that no operation is handled twice and no finding is reported again. */
function dropSnapshots(session: StackSession): void {
  const { record } = session;
  if (record.dormant) return;
  for (const watch of record.watches) session.setSnapshot(watch, undefined);
  Object.assign(record, { rested: undefined, updatedAt: neverRead });
}

/** The findings that depend on the snapshots: a trial reconciliation without them would wrongly call these resolved. */
async function lostWithSnapshots(session: StackSession): Promise<Set<string>> {
  const open = (): string[] =>
    entriesOf(session.record).flatMap(({ entry }) => (entry.state === 'open' ? nameOf(entry) : []));
  const lost = new Set(open());
  if (lost.size === 0) return lost;
  dropSnapshots(session);
  await reconcile(session);
  for (const name of open()) lost.delete(name);
  session.revert();
  return lost;
}

function nameOf({ source, key }: Entry): string {
  return `${source} ${key}`;
}

function closePurged(session: StackSession, entry: Entry, by: string): void {
  const summary = `${entry.finding.summary} The stack's snapshots have since been purged, so Stackmend no longer follows this.`;
  close(entry, { ...entry.finding, outcome: 'reported', summary, nextSteps: [] }, session.engine.settings);
  addAction(session, entry, 'purge', by);
}

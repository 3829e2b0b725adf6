import type { ReportEntry } from '../findings/lifecycle.js';
import { resourceOf } from '../findings/record-findings.js';
import { examine } from '../reconcile/examine.js';
import { entriesOf } from '../state/record.js';
import type { StackSession } from '../state/session.js';
import { whileUnchanged } from '../state/unchanged.js';
import type { RepairPlan } from './write.js';

/** Examines a resource anew, and gives the changes that its chosen findings call for now. No stored plan is trusted. */
export async function planRepair(
  session: StackSession,
  source: string,
  isChosen: (located: ReportEntry) => boolean,
): Promise<RepairPlan | undefined> {
  const { watch, guard } = session.watchedAs(source) ?? {};
  if (!watch || !guard?.repair) return undefined;
  const changes = (await whileUnchanged(session, () => examine(session, [watch]))).get(watch);
  const parts = entriesOf(session.record, source)
    .filter((located) => located.entry.state === 'open' && changes?.has(located.entry.key) && isChosen(located))
    .map((located) => {
      const { change, outcome, summary, ifApplied, resource = watch.resource } = changes?.get(located.entry.key) ?? {};
      const doubt = outcome === 'held' ? summary : ifApplied;
      return { ...located, change, doubt, resource: resourceOf(resource, session.stackId) };
    });
  return parts.length > 0 ? { guard: guard.id, repair: guard.repair, resource: watch.resource, parts } : undefined;
}

/** After a write has been read back: what it leaves, or has brought about. */
export async function examineAgain(session: StackSession, source: string): Promise<void> {
  const watch = session.watchedAs(source)?.watch;
  if (watch) await whileUnchanged(session, () => examine(session, [watch]));
}

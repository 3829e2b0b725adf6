/** Invariant 4. */
import type { GetItemInput } from '@aws-sdk/client-dynamodb';
import type { Call } from '../call.js';
import { retention } from '../config.js';
import { wasSilenced } from '../record/opt-outs.js';
import { type Item, type Tables, textOf } from '../record/tables.js';
import { isOpen, toldOf } from '../record/told.js';
import { hour } from '../time.js';
import type { World } from '../world.js';
import type { Loss } from './losses.js';
import { Violation } from './violation.js';

/** Each of `needed` lists texts that one item must hold together. A snapshot will not do: the next one replaces it. */
export async function checkStored({ snapshots }: Tables, write: Call, needed: readonly string[][]): Promise<void> {
  const changes = (await snapshots.items()).filter(({ expiresAt }) => expiresAt < Infinity);
  const lasting = changes.filter(({ expiresAt }) => expiresAt >= write.at + retention - hour);
  const missing = needed.find((texts) => !lasting.some(({ text }) => texts.every((one) => text.includes(one))));
  if (missing) throw new Violation(4, `${write.invocation.name} wrote without storing ${missing.join(' with ')}.`);
}

const isChange = (key: Item | undefined): boolean => key?.sk?.S?.startsWith('change#') === true;

export function checkNotExpired({ snapshots }: Tables, { action, input, invocation }: Call): void {
  const { TableName, Key }: Partial<GetItemInput> = input;
  if (action !== 'dynamodb:GetItem' || TableName !== snapshots.name) return;
  // A repair can be undone only for the retention, and only a command reads back what a killed `recover` began.
  if (invocation.command && isChange(Key)) return;
  const key = textOf(snapshots.keyOf(Key));
  if (snapshots.expired.has(key)) throw new Violation(4, `${invocation.name} needs an item that has expired: ${key}`);
}

/** Notes what the open findings need and have now. The check that it gives is for after the retention has passed. */
export async function noteNeeds(
  world: World,
  tables: Tables,
  losses: readonly Loss[],
): Promise<(() => Promise<void>) | undefined> {
  // A finding that a tag or a purge closes gets no last message.
  const open = world.groundTruth.histories.flatMap((history) =>
    toldOf(world, history).filter((one) => isOpen(one) && !wasSilenced(history, one.since, one.rule)),
  );
  if (open.length === 0) return undefined;
  // What an earlier repair stored for `undo` is of no use to an open finding.
  const stored = (await tables.snapshots.items()).filter(({ key }) => !isChange(key));
  const values = losses
    .filter((loss) => open.some((finding) => loss.isAbout(finding) && loss.isNamedBy(finding)))
    .flatMap(({ value }) => (value && stored.some(({ text }) => text.includes(value)) ? value : []));

  return async () => {
    const [snapshots, reports] = [await tables.snapshots.items(), await tables.reports.items()];
    const value = values.find((one) => !snapshots.some(({ text }) => text.includes(one)));
    if (value) throw new Violation(4, `An open finding needs ${value}, which has expired.`);
    const lost = open.find(
      ({ reportId }) => !reports.some(({ key }) => key.pk?.S === 'report' && key.sk?.S === reportId),
    );
    if (lost) throw new Violation(4, `Report ${lost.reportId} has expired, though it is open: ${lost.summary}`);
    world.log.count('checks', 'open findings outlasted the retention', open.length);
  };
}

/** Invariant 10. An `apply` that overrides no hold is judged as any repair is. */
import type { CreateLaunchTemplateVersionRequest } from '@aws-sdk/client-ec2';
import type { DeleteObjectRequest, PutObjectRequest } from '@aws-sdk/client-s3';
import type { Call } from '../call.js';
import type { Outgoing } from '../clients.js';
import type { ObservedUpdate, StackHistory } from '../record/ground-truth.js';
import { envUpdatesOf } from '../record/intent.js';
import { names, toldOf } from '../record/told.js';
import { variablesIn } from '../record/variables.js';
import { codeAt } from '../users/objects.js';
import type { World } from '../world.js';
import { checkNotPaused } from './rest.js';
import { namesWritten } from './restores.js';
import { Violation } from './violation.js';

/** An override may write an old value, but only one that the variable has had. */
export function checkOverride({ invocation }: Call, history: StackHistory, { update }: ObservedUpdate): void {
  const declared = JSON.stringify([history.first, history.operations.map(({ tries }) => tries)]);
  for (const [name, value] of Object.entries(variablesIn(update.change.OptionSettings))) {
    const had =
      history.envUpdates.some(({ before, after }) => [before[name], after[name]].includes(value)) ||
      declared.includes(value);
    if (!had) throw new Violation(10, `${invocation.name} set ${name} to ${value}, which it never had.`);
  }
}

export function checkUndoneRestore(
  world: World,
  { invocation }: Call,
  history: StackHistory,
  undo: ObservedUpdate,
): void {
  const written = variablesIn(undo.update.change.OptionSettings);
  const repairs = envUpdatesOf(history, undo.update.environmentName).filter((one) => one.sender && one !== undo);
  for (const name of namesWritten(undo)) {
    const takesBack = (repair: ObservedUpdate): boolean =>
      namesWritten(repair).includes(name) &&
      repair.before[name] === written[name] &&
      variablesIn(repair.update.change.OptionSettings)[name] === undo.before[name];
    if (repairs.some(takesBack)) continue;
    // Where its writer died, a repair counts as made if its result shows, although other updates may have brought that.
    const isToldOf = toldOf(world, history).some((one) => one.outcome === 'repaired' && names(one, name));
    const others = history.envUpdates.filter((one) => one !== undo && one.before[name] !== one.after[name]);
    const first = others.findIndex(({ before }) => before[name] === written[name]);
    if (isToldOf && first >= 0 && others.slice(first).some(({ after }) => after[name] === undo.before[name])) {
      world.log.count('limits', "another update's result passed for a repair, and was undone");
      continue;
    }
    const change = `${name} from ${undo.before[name]} to ${written[name]}`;
    throw new Violation(10, `${invocation.name} changed ${change}, which takes no repair back.`);
  }
}

export function checkRecreation(world: World, write: Call): void {
  const { input, invocation } = write;
  const { LaunchTemplateId, LaunchTemplateData }: Partial<CreateLaunchTemplateVersionRequest> = input;
  const versions = world.platform.controls.launchTemplates().find(({ id }) => id === LaunchTemplateId)?.versions ?? [];
  const history = world.groundTruth.stack(versions[0]?.origin.operation?.rootStackId);
  if (history) checkNotPaused(world, write, history);
  if (versions.some(({ deleted, data }) => deleted && data.UserData === LaunchTemplateData?.UserData)) return;
  throw new Violation(10, `${invocation.name} made a version that is like none that was deleted.`);
}

export interface ObjectWrite {
  readonly history: StackHistory;
  /** What the key gave before the write, and gives now. */
  readonly before: string | undefined;
  readonly after: string | undefined;
}

export function objectOf({ input }: Outgoing): { bucket: string; key: string } {
  const { Bucket: bucket = '', Key: key = '' }: Partial<PutObjectRequest | DeleteObjectRequest> = input;
  return { bucket, key };
}

function reversesOneOf({ before, after }: ObjectWrite, earlier: readonly ObjectWrite[]): boolean {
  return earlier.some((one) => one.before === after && one.after === before);
}

/** Whether an undo displaced the good template, which no `recover` had put in place of what it wrote. */
export function passedForRecovery(made: ObjectWrite, earlier: readonly ObjectWrite[]): boolean {
  return made.before === made.history.goodTemplate && !reversesOneOf(made, earlier);
}

/** `recover` writes what a rollback needs; `undo` writes what an earlier `recover` displaced. */
export function checkObjectWrite(write: Call, made: ObjectWrite, earlier: readonly ObjectWrite[]): void {
  const { history, after } = made;
  const { key } = objectOf(write);
  const needed = key.endsWith('.zip') ? codeAt(key) : history.goodTemplate;
  const isRight = write.invocation.command?.name === 'undo' ? reversesOneOf(made, earlier) : after === needed;
  if (!isRight) throw new Violation(10, `${write.invocation.name} wrote ${after} to ${key}, where ${needed} is good.`);
}

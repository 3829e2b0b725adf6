/** Invariants 1 and 5, for a write to an environment. */
import type { Call } from '../call.js';
import type { ObservedUpdate, StackHistory } from '../record/ground-truth.js';
import { envUpdatesOf, intentOf, isBundled, isFailedValue } from '../record/intent.js';
import { wasInNewBaseline } from '../record/opt-outs.js';
import { namespaceOf, variablesIn } from '../record/variables.js';
import { formatTime } from '../trace-log.js';
import type { World } from '../world.js';
import { Violation } from './violation.js';

export function namesWritten({ update: { change } }: ObservedUpdate): string[] {
  return Object.keys({ ...variablesIn(change.OptionsToRemove), ...variablesIn(change.OptionSettings) });
}

export function checkRestore(
  { log }: World,
  { invocation }: Call,
  history: StackHistory,
  envUpdate: ObservedUpdate,
): void {
  const { environmentName, change } = envUpdate.update;
  const intent = intentOf(history, environmentName);
  const wrong = (what: string): Violation => new Violation(1, `${invocation.name} ${what}`);

  for (const { OptionName: name = '', Value: value = '', Namespace } of change.OptionSettings ?? []) {
    const intended = intent.get(name);
    if (intended?.by !== 'bundle' && isInDeployedBundle(history, envUpdate, name, value)) continue;
    if (intended?.by === 'bundle' && wasRestoredBefore(history, envUpdate, name, value)) {
      log.count('limits', 'a restored value outranked a newer one from .ebextensions');
      continue;
    }
    if (intended?.by === 'bundle' && intended.value === undefined && wasUncovered(history, envUpdate, name, value)) {
      log.count('limits', "a value from .ebextensions that a removal uncovered passed for the user's");
      continue;
    }
    const changed = envUpdatesOf(history, environmentName).findLast(
      ({ before, after }) => before[name] !== after[name],
    );
    const wasWiped = changed?.author === 'cloudformation' && changed.before[name] === value;
    const mayBeBack = wasWiped || (isFailedValue(history, intent, name, value) && changed?.author !== 'user');
    if (intended?.value !== value && mayBeBack && wasInNewBaseline(history, environmentName, name, value)) {
      log.count('limits', 'a variable was restored to a baseline taken after a purge or the tag off');
      continue;
    }
    if (intended?.value !== value || Namespace !== namespaceOf(value)) {
      const meant = intended
        ? `${intended.value ?? 'removed'} since ${formatTime(intended.since)}, by ${intended.by}`
        : 'never set';
      throw wrong(`set ${name} to ${value} in ${Namespace}, but it is meant to be ${meant}.`);
    }
    if (intended.waived) throw wrong(`set ${name}, which a user had removed while it was missing.`);
    log.count('repairs', 'variables restored');
  }
  for (const name of namesWritten(envUpdate).filter((one) => !(one in variablesIn(change.OptionSettings)))) {
    const value = envUpdate.before[name];
    if (!isFailedValue(history, intent, name, value))
      throw wrong(`removed ${name}=${value}, which no failed update left.`);
    log.count('repairs', 'variables removed');
  }
}

/** Such a value is right even where it stands in for a lost one: that loss is judged by itself. */
function isInDeployedBundle(history: StackHistory, { update }: ObservedUpdate, name: string, value: string): boolean {
  const deployment = envUpdatesOf(history, update.environmentName).findLast(
    (one) => one.update.change.VersionLabel && one.update.outcome === 'succeeded',
  );
  return isBundled(value) && deployment?.after[name] === value && deployment.before[name] !== value;
}

function wasUncovered(history: StackHistory, restore: ObservedUpdate, name: string, value: string): boolean {
  return envUpdatesOf(history, restore.update.environmentName).some(
    ({ author, update, before, after }) =>
      author === 'user' &&
      name in variablesIn(update.change.OptionsToRemove) &&
      before[name] !== value &&
      after[name] === value,
  );
}

function wasRestoredBefore(history: StackHistory, restore: ObservedUpdate, name: string, value: string): boolean {
  return envUpdatesOf(history, restore.update.environmentName).some(
    (one) => one !== restore && one.sender && one.after[name] === value && namesWritten(one).includes(name),
  );
}

/** A name calls for one repair each time that someone else has changed it. */
export function checkRestoredOnce({ invocation }: Call, history: StackHistory, envUpdate: ObservedUpdate): void {
  const earlier = envUpdatesOf(history, envUpdate.update.environmentName).filter((other) => other !== envUpdate);
  for (const name of namesWritten(envUpdate)) {
    const last = earlier.findLast((other) =>
      other.author === 'stackmend' ? namesWritten(other).includes(name) : other.before[name] !== other.after[name],
    );
    if (last?.author !== 'stackmend' || (invocation.command && last.update.outcome === 'failed')) continue;
    throw new Violation(
      5,
      `${invocation.name} wrote ${name} again: the same repair was accepted at ${formatTime(last.start)}.`,
    );
  }
}

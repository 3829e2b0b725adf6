/** What the users mean each variable of a stack's environment to be. It is worked out from the ground truth alone. */
import { declaredIn, type StackSpec } from '../users/stack-spec.js';
import type { ObservedUpdate, Operation, StackHistory } from './ground-truth.js';
import { variablesIn } from './variables.js';

export interface Intended {
  /** Absent where the name was removed on purpose. */
  readonly value: string | undefined;
  readonly by: 'hand' | 'template' | 'platform' | 'bundle';
  readonly since: number;
  /** It was removed while it was not set. It is no loss then, and it must not be restored. */
  readonly waived?: boolean;
}

export type Intent = ReadonlyMap<string, Intended>;

/** Until an operation has succeeded, it is the template before it that stands. */
function standingAfter(operation: Operation): StackSpec {
  return operation.status === 'UPDATE_COMPLETE' ? operation.wanted : operation.before;
}

function operationOf(history: StackHistory, { start }: ObservedUpdate): Operation | undefined {
  return history.operations.findLast((operation) => operation.start <= start);
}

export function envUpdatesOf(history: StackHistory, environment: string): ObservedUpdate[] {
  return history.envUpdates.filter(({ update }) => update.environmentName === environment);
}

export function intentOf(history: StackHistory, environment: string): Intent {
  const intendedValues = new Map<string, Intended>();
  const envUpdates = envUpdatesOf(history, environment);
  const steps: { time: number; take(): void }[] = [];

  const birth = [history.first, ...history.operations.map(standingAfter)].find((one) => one.shop?.name === environment);
  for (const [name, value] of Object.entries(envUpdates[0]?.before ?? {})) {
    const declared = birth && declaredIn(birth)[name] === value;
    if (declared || !value.includes('hush'))
      intendedValues.set(name, { value, by: declared ? 'template' : 'platform', since: 0 });
  }

  for (const envUpdate of envUpdates.filter(({ update }) => update.outcome === 'succeeded')) {
    const operation = operationOf(history, envUpdate);
    const by = envUpdate.update.change.VersionLabel ? byBundle : byHand;
    if (envUpdate.author === 'user') steps.push({ time: envUpdate.start, take: () => by(intendedValues, envUpdate) });
    if (envUpdate.author !== 'cloudformation' || !operation) continue;
    steps.push({ time: envUpdate.start, take: () => byTemplate(intendedValues, envUpdate, standingAfter(operation)) });
  }
  for (const operation of history.operations.filter(({ status }) => status === 'UPDATE_COMPLETE')) {
    const own = envUpdates.findLast(
      (one) => one.author === 'cloudformation' && operationOf(history, one) === operation,
    );
    const time = own?.start ?? operation.start;
    const dropped = Object.keys(declaredIn(operation.before)).filter((name) => !(name in declaredIn(operation.wanted)));
    for (const name of dropped) {
      steps.push({ time, take: () => intendedValues.set(name, { value: undefined, by: 'template', since: time }) });
    }
  }
  // Of steps at one time, these must come last: the files' value takes the place of a name that the template drops.
  for (const envUpdate of envUpdates) {
    const { outcome, change } = envUpdate.update;
    const deploys = envUpdate.author === 'cloudformation' && change.VersionLabel;
    const uncovers = envUpdate.author === 'stackmend' && change.OptionsToRemove?.length;
    if (outcome === 'succeeded' && (deploys || uncovers))
      steps.push({ time: envUpdate.start, take: () => byBundle(intendedValues, envUpdate) });
  }
  for (const step of steps.sort((one, other) => one.time - other.time)) step.take();
  return intendedValues;
}

function byHand(intendedValues: Map<string, Intended>, { update, before, after, start: since }: ObservedUpdate): void {
  for (const name of Object.keys(variablesIn(update.change.OptionsToRemove))) {
    const intended = intendedValues.get(name);
    if (isBundled(after[name])) intendedValues.set(name, { value: after[name], by: 'bundle', since });
    else if (name in before) intendedValues.set(name, { value: undefined, by: 'hand', since });
    else if (intended) intendedValues.set(name, { ...intended, waived: true });
  }
  for (const [name, value] of Object.entries(variablesIn(update.change.OptionSettings))) {
    // Nothing in AWS shows that someone has set a template's leftover to the value that it has.
    const isLeftover = before[name] === value && intendedValues.get(name)?.value === undefined;
    if (!isLeftover) intendedValues.set(name, { value, by: 'hand', since });
  }
}

/** A deployment's `.ebextensions` rank below what a user or a template has set, even while that is missing. */
function byBundle(intendedValues: Map<string, Intended>, { before, after, start: since }: ObservedUpdate): void {
  for (const name of Object.keys({ ...before, ...after }).filter((one) => before[one] !== after[one])) {
    const { by, value, waived } = intendedValues.get(name) ?? {};
    const isOutranked = value !== undefined && !waived && (by === 'hand' || by === 'template');
    if (isOutranked || ![before[name], after[name]].some(isBundled)) continue;
    intendedValues.set(name, { value: isBundled(after[name]) ? after[name] : undefined, by: 'bundle', since });
  }
}

export function isBundled(value: string | undefined): boolean {
  return value?.includes('hush-bundle') === true;
}

/** The template wins, but only with a value that still stands when its operation is over. */
function byTemplate(
  intendedValues: Map<string, Intended>,
  { update, start: since }: ObservedUpdate,
  standing: StackSpec,
): void {
  for (const [name, value] of Object.entries(variablesIn(update.change.OptionSettings))) {
    if (declaredIn(standing)[name] === value) intendedValues.set(name, { value, by: 'template', since });
  }
}

/** Whether a value came only from templates that never stood. */
export function isFailedValue(history: StackHistory, intent: Intent, name: string, value: string | undefined): boolean {
  const standing = [history.first, ...history.operations.map(standingAfter)];
  return (
    value?.includes('hush-template') === true &&
    intent.get(name)?.value !== value &&
    !standing.some((spec) => declaredIn(spec)[name] === value)
  );
}

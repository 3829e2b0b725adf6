/**
 * The ledger is the last trusted read plus its discrepancies: variables that changed without the user having been seen
 * to change them. This file moves it on by one read. docs/architecture.md has a worked example.
 */
import { isDeepStrictEqual } from 'node:util';
import type { Interval } from './interval.js';
import type { Discrepancy, Doubt, Ledger, StackUpdate } from './snapshot.js';
import { byName, holds, isSame, named, type Variable, withEdits } from './variables.js';

/** One name, from one read to the next. */
interface Transition {
  readonly name: string;
  readonly was: Variable | null;
  readonly is: Variable | null;
  readonly discrepancy: Discrepancy | null;
  readonly setByHand: boolean;
  /** What it had before it was first set by hand. */
  readonly covered: Variable | null;
  readonly deployed: boolean;
  readonly unsure: boolean;
}

export function applyRead(ledger: Ledger, interval: Interval): Ledger {
  const { read, repairs, lastExternal } = interval;
  const previous = ledger.read ? repairs.reduce(withEdits, ledger.read.variables) : baseline(interval);
  const open = ledger.debts.filter(({ name }) => !named(repairs.flat(), name));
  const unread = interval.operations.filter(({ after }) => after === null);
  // A template that could not be read may have dropped any of the names that the one before it declared.
  const unsure = new Set([...ledger.unsure, ...unread.flatMap(({ before }) => before?.map(({ name }) => name) ?? [])]);
  const setByHand = new Set(ledger.setByHand);
  // If the previous template is unknown, it may have declared any variable that was not seen to be set by hand.
  if (interval.operations.some(({ outcome, before }) => outcome === 'succeeded' && before === null)) {
    for (const { name } of previous) if (!setByHand.has(name)) unsure.add(name);
  }
  const deployed = new Set(ledger.deployed);
  // A restored value is set through the API, so a deployment can no longer take it away.
  for (const { name, manual } of ledger.debts) if (manual && named(repairs.flat(), name)?.to) setByHand.add(name);
  const covered = [...(ledger.covered ?? [])];
  const discrepancies: Discrepancy[] = [];
  const optionsChanged = (ledger.read?.otherOptions ?? read.otherOptions) !== read.otherOptions;
  // A deployment's `.ebextensions` can change either, which then shows nothing about the other update.
  const othersEdited =
    interval.externalOnly && !interval.deployment && (optionsChanged || !isDeepStrictEqual(previous, read.variables));
  // If Beanstalk's events have expired, a change that no stack operation explains counts as made by hand.
  const lastByHand = !read.complete && interval.operations.length === 0 ? Number.POSITIVE_INFINITY : lastExternal;
  let retired = retiredAfter(ledger, interval);

  for (const name of new Set([...previous, ...read.variables, ...open].map((item) => item.name))) {
    const [was, is, discrepancy] = [named(previous, name), named(read.variables, name), named(open, name)];
    // Before the first read, nothing shows whether someone set a name again after the template had dropped it.
    if (!ledger.read && is && mayBeSetSince(named(retired, name), is, interval)) {
      unsure.add(name);
      retired = retired.filter((item) => item.name !== name);
    }
    const transition = {
      name,
      was,
      is,
      discrepancy,
      setByHand: setByHand.has(name),
      covered: named(covered, name),
      deployed: deployed.has(name),
      unsure: unsure.has(name),
    };
    if (isSame(was, is)) {
      if (discrepancy) discrepancies.push(afterNoChange(discrepancy, transition, othersEdited, interval));
      continue;
    }
    const mayBeByHand = is !== null && lastByHand !== undefined;
    const accepted = isAccepted(transition, interval);
    if (accepted) {
      if (mayBeByHand && was && !transition.setByHand && !transition.covered) covered.push(was);
      mark(setByHand, name, mayBeByHand);
      // A wipe can uncover a value that an earlier deployment brought beneath the one that was set by hand.
      const mayBeUncovered = was !== null && interval.operations.length > 0;
      mark(deployed, name, is !== null && (interval.deployment || mayBeUncovered));
    }
    // After the template dropped a name, its new value may be a template's, or may have been set by hand before the
    // drop. Either way, restoring it later would be a guess.
    const maybeRetired = (!accepted || interval.hidden === 'stale') && mayBeByHand && named(retired, name) !== null;
    mark(unsure, name, is !== null && (unread.length > 0 || maybeRetired));
    if (!accepted)
      discrepancies.push(afterChange({ ...transition, unsure: transition.unsure || unsure.has(name) }, interval));
    if (mayBeByHand) retired = retired.filter((item) => item.name !== name || item.time > lastByHand);
  }
  const { deploying: _, ...applied } = read;
  return {
    read: { ...applied, updates: [], complete: true },
    debts: discrepancies.sort(byName),
    setByHand: [...setByHand],
    covered,
    deployed: [...deployed],
    unsure: [...unsure],
    retired,
  };
}

/**
 * The assumed state before the first read: today's variables, less what a failed template may have left behind, plus
 * the declared ones that it may have wiped.
 */
function baseline({ read, operations }: Interval): Variable[] {
  const failed = operations.flatMap((operation) => operation.failed);
  const kept = read.variables.filter((variable) =>
    failed.every((declared) => declared && holds(variable, named(declared, variable.name)) === false),
  );
  const declared = (failed.length > 0 && operations.at(-1)?.after) || [];
  const missing = declared.filter(({ name }) => !named(read.variables, name));
  return [...kept, ...missing.flatMap(({ value, ...rest }) => (value ? { ...rest, value } : []))];
}

/** A name that the old environment was told to be rid of gets a new finding, if the one that replaced it has it too. */
function retiredAfter({ read, retired }: Ledger, { doubt, operations }: Interval): Ledger['retired'] {
  const operation = operations.at(-1)?.ref;
  if (!read || doubt !== 'environment' || !operation) return retired;
  return retired.map((item) => (item.time <= read.marker.time ? { ...item, operation } : item));
}

function mayBeSetSince(dropped: Ledger['retired'][number] | null, is: Variable, interval: Interval): boolean {
  if (!dropped || (interval.lastExternal ?? 0) < dropped.time) return false;
  return !interval.operations.some(({ before }) => before && holds(is, named(before, is.name)));
}

function mark(names: Set<string>, name: string, marked: boolean): void {
  if (marked) names.add(name);
  else names.delete(name);
}

/** Whether the new value may have come from `.ebextensions`. */
function mayBeDeployedValue({ name, is }: Transition, { deployment, operations }: Interval): boolean {
  return deployment && is !== null && !operations.some((operation) => mayHaveWritten(operation, name, is));
}

/** Whether nothing but a deployment can have filled the place of a value that is still to be restored. */
function isPresetOverLoss(transition: Transition, interval: Interval): boolean {
  const { discrepancy, deployed, setByHand } = transition;
  if (!discrepancy?.earlier || (deployed && !setByHand)) return false;
  return interval.lastExternal === undefined && interval.read.complete && mayBeDeployedValue(transition, interval);
}

/** When and across what a variable has changed, now that it has done so in this interval. */
function changedIn(
  { operations, read }: Interval,
  earlier: Discrepancy | null,
): Pick<Discrepancy, 'operations' | 'since'> {
  const known = earlier?.operations ?? [];
  const added = operations.map(({ ref }) => ref).filter(({ id }) => !known.some((ref) => ref.id === id));
  return { operations: [...known, ...added], since: read.marker.time };
}

/** Whether a change was intended, so that it becomes the new baseline and not a discrepancy. */
function isAccepted(transition: Transition, interval: Interval): boolean {
  const { name, was, is, discrepancy, setByHand, covered, deployed } = transition;
  // What went may only be the preset that stood in for a lost value.
  if (!is && discrepancy && interval.deployment) return false;
  if (isPresetOverLoss(transition, interval)) return false;
  if (interval.externalOnly) return true;
  if (!is) return false;
  if (interval.operations.length === 0) return true;
  if (interval.operations.some((operation) => mayHaveWritten(operation, name, is))) return false;
  if (isSame(is, covered)) return false;
  // If the update was CloudFormation's after all, this is a preset that its wipe uncovered.
  const isDeclared = interval.operations.some(({ after }) => after && named(after, name));
  if (interval.doubt === 'author' && was && !isDeclared) return false;
  if (interval.lastExternal !== undefined || interval.doubt === 'history') return true;
  // A new preset is accepted unless it displaced a value that may have been set by hand, which outranks presets.
  const wasPreset = !was || (deployed && !hasExternalDoubt(discrepancy));
  return (interval.deployment || interval.newPlatform) && !setByHand && wasPreset;
}

export function mayHaveWritten({ before, failed, after }: StackUpdate, name: string, variable: Variable): boolean {
  if (failed.includes(null)) return true;
  return [before, ...failed, after].some((declared) => declared && holds(variable, named(declared, name)) !== false);
}

/**
 * Doubts under which the live value may have been set by hand. `environment` and `platform` are here because they are
 * recorded in place of the others when both apply.
 */
const externalDoubts: readonly Doubt[] = ['both', 'stale', 'author', 'hidden', 'history', 'environment', 'platform'];

function isExternal(doubt: Doubt | null | undefined): boolean {
  return externalDoubts.some((one) => one === doubt);
}

function hasExternalDoubt(discrepancy: Discrepancy | null): boolean {
  return isExternal(discrepancy?.laterDoubt ?? discrepancy?.doubt);
}

/** Opens or updates the discrepancy of a variable whose change was not accepted. */
function afterChange(transition: Transition, interval: Interval): Discrepancy {
  const { operations, doubt } = interval;
  const { name, was, is, discrepancy, unsure } = transition;
  const openDoubt = discrepancy?.laterDoubt ?? discrepancy?.doubt;
  // The value that just went may have been set by hand. If keeping the older `earlier` would now close the discrepancy,
  // that value would be lost with no finding, so it becomes `earlier` instead.
  const keepsLostValue =
    was !== null && hasExternalDoubt(discrepancy) && (!discrepancy?.earlier || isSame(is, discrepancy.earlier));
  const manual = keepsLostValue || (discrepancy ? discrepancy.manual : wasManual(transition, operations[0]));
  // Removing a variable uncovers its value from `.ebextensions`, which then looks as if it had been set by hand.
  const overLoss = isPresetOverLoss(transition, interval);
  const mayBeNewer = overLoss || (manual && mayBeDeployedValue(transition, interval));
  // An open doubt of another kind must not hide that someone may have set the new value.
  const mayBeByHand = is !== null && openDoubt && !isExternal(openDoubt) && isExternal(doubt);
  const deploymentDoubt = mayBeNewer
    ? 'deployed-value'
    : mayBeOutdated(transition, manual, interval)
      ? 'deployment'
      : null;
  return {
    name,
    earlier: discrepancy && !keepsLostValue ? discrepancy.earlier : was,
    manual,
    vanished: !is || (!keepsLostValue && !overLoss && discrepancy?.vanished === true),
    doubt: openDoubt ?? (overLoss ? null : doubt) ?? deploymentDoubt ?? (unsure ? 'declaration' : null),
    laterDoubt: mayBeByHand ? doubt : null,
    ...changedIn(interval, discrepancy),
  };
}

/** A value that nobody was seen to set may have come from `.ebextensions`, which a deployment may have changed. */
function mayBeOutdated({ deployed, setByHand }: Transition, manual: boolean, { deployment }: Interval): boolean {
  return deployment && (deployed || (manual && !setByHand));
}

function wasManual({ name, was, setByHand }: Transition, operation: StackUpdate | undefined): boolean {
  if (!was) return false;
  const templated = operation?.before ? holds(was, named(operation.before, name)) : undefined;
  return templated === undefined ? setByHand : !templated;
}

/**
 * Updates a discrepancy whose variable is the same in both reads. Beanstalk's events do not name options, so any
 * external update in between may still have concerned it.
 */
function afterNoChange(
  discrepancy: Discrepancy,
  transition: Transition,
  othersEdited: boolean,
  interval: Interval,
): Discrepancy {
  const { hidden, lastExternal, operations, read } = interval;
  const { is, unsure } = transition;
  // A repair whose reply was lost looks like an external update. If it was wiped again before any read, `since` moves
  // on, so that this gets a new finding and is not taken for the repaired one.
  if (hidden && operations.length > 0) return { ...discrepancy, laterDoubt: hidden, since: read.marker.time };
  if (hidden) return { ...discrepancy, laterDoubt: hidden };
  const openDoubt = discrepancy.laterDoubt ?? discrepancy.doubt;
  if (openDoubt) {
    // Even with a doubt of another kind, record that someone may since have set the live value on purpose.
    const mayBeByHand = is !== null && lastExternal !== undefined && !hasExternalDoubt(discrepancy);
    return mayBeByHand ? { ...discrepancy, laterDoubt: 'both' } : discrepancy;
  }
  // A later template may have dropped the name, or given it a newer value that no read saw.
  const later = operations.filter(({ ref }) => !discrepancy.operations.some(({ id }) => id === ref.id));
  if (unsure || later.some(({ after }) => !after || named(after, discrepancy.name))) {
    return { ...discrepancy, laterDoubt: 'declaration' };
  }
  if (mayBeOutdated(transition, discrepancy.manual, interval)) return { ...discrepancy, laterDoubt: 'deployment' };
  if (lastExternal === undefined) return discrepancy;
  // An external update may have set the live value on purpose, or removed the already missing variable. The one safe
  // case is a missing variable and an update that visibly changed something else.
  return is === null && othersEdited ? discrepancy : { ...discrepancy, laterDoubt: 'both' };
}

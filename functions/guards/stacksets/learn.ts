/** What history says about a StackSet: where its good template came from, and what has gone wrong since. */
import type { Address } from '../../cloudformation/deployment.js';
import { type Operation, type Step, stepsOf } from '../../cloudformation/history/operation.js';
import { field, plainText, textAt, type Value } from '../../cloudformation/template/value.js';
import type { StackChanges } from '../guard.js';
import type { FailedUpdate, Snapshot, Span } from './snapshot.js';
import { parseTemplateUrl } from './template-url.js';

export function learn(
  known: Snapshot | undefined,
  { resource, deployment, operations, gap }: StackChanges,
): Snapshot | undefined {
  const touching = operations.flatMap((operation) => {
    const step = lastStepOn(resource, operation);
    return step ? [{ operation, step }] : [];
  });
  // Until an operation settles, the resource's properties may be those of the update that failed.
  const untouched = resource.fromHistory && touching.every(({ operation }) => operation.settled);
  const standing = deployment.settled || untouched ? resource.properties : undefined;

  let snapshot = known && gap ? afterGap(known, gap) : known;
  for (const { operation, step } of touching) {
    if (succeeded(operation, step)) {
      snapshot = begin(step.properties ?? standing, deployedIn(step));
      continue;
    }
    const earlier = (step.phase === 'rollback' ? step.properties : undefined) ?? standing;
    snapshot = withLocation(snapshot, earlier);
    if (!snapshot) continue;
    const since = snapshot.setback?.since ?? snapshot.setback?.operation.start ?? operation.start;
    const setback = { ...failedUpdateOf(operation, step), since };
    // Once the URL has been deployed again, what an earlier rollback left no longer shows what the StackSet holds.
    const isOutdated = snapshot.holds && stepsOf(operation, resource).some(hasDeployed);
    snapshot = { ...snapshot, setback, ...(isOutdated && { holds: 'unknown' }) };
  }
  return touching.length > 0 ? snapshot : withLocation(snapshot, standing);
}

/** An operation that is missing from history may have deployed another template, or another URL. */
function afterGap({ delegated, good, beforeGap, setback, differsSince }: Snapshot, gap: Span): Snapshot {
  const whole = { start: beforeGap?.gap.start ?? gap.start, end: gap.end };
  return { delegated, good: {}, beforeGap: { good: beforeGap?.good ?? good, gap: whole }, setback, differsSince };
}

export function lastStepOn(stackSet: Address, operation: Operation): Step | undefined {
  return stepsOf(operation, stackSet).findLast(({ action }) => action !== 'DELETE');
}

/** When a step that succeeded read the URL. An import reads none. */
export function deployedIn(step: Step): Span | undefined {
  return step.action === 'IMPORT' ? undefined : spanOf(step);
}

export function succeeded(operation: Operation, step: Step): boolean {
  return /^(CREATE|UPDATE|IMPORT)_COMPLETE$/.test(operation.status) && step.status.endsWith('_COMPLETE');
}

export function failedUpdateOf({ id, start, settled }: Operation, step: Step): FailedUpdate {
  const operation = { id, start };
  const goesBack = step.phase === 'rollback';
  if (goesBack && hasDeployed(step)) return { operation, stage: 'rolled-back', reread: spanOf(step) };
  if (settled) return { operation, stage: 'rolled-back' };
  return { operation, stage: goesBack && step.status.endsWith('_FAILED') ? 'rollback-failed' : 'pending' };
}

function hasDeployed({ status, reason }: Step): boolean {
  return status === 'UPDATE_COMPLETE' && !/\bskipped\b/i.test(reason);
}

function withLocation(snapshot: Snapshot | undefined, properties: Value | undefined): Snapshot | undefined {
  if (snapshot?.location || properties === undefined) return snapshot;
  const fresh = begin(properties, undefined);
  return fresh && { ...fresh, ...snapshot, location: fresh.location, delegated: fresh.delegated };
}

/** An inline `TemplateBody` rolls back with the stack's own template, so there is nothing to keep. */
function begin(properties: Value | undefined, deployed: Span | undefined): Snapshot | undefined {
  if (properties !== undefined && field(properties, 'TemplateURL') === undefined) return undefined;
  const url = textAt(properties, 'TemplateURL') ?? '';
  return {
    delegated: textAt(properties, 'CallAs') === 'DELEGATED_ADMIN',
    location: plainText(url) === undefined ? undefined : parseTemplateUrl(url),
    good: { deployed },
  };
}

function spanOf({ start, end }: Step): Span {
  return { start, end };
}

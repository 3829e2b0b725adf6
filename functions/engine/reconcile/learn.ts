/** Tells the guards what has happened to a stack, and what it holds now. */

import { isDeepStrictEqual } from 'node:util';
import { concurrently } from '../../aws/concurrently.js';
import { describeError } from '../../aws/errors.js';
import { constructPathOf, type DeployedResource, type Deployment } from '../../cloudformation/deployment.js';
import { requireNestedAgreement } from '../../cloudformation/history/agreement.js';
import { type Cursor, type History, operationsAfter } from '../../cloudformation/history/read-history.js';
import { recallProperties, resolvedIn } from '../../cloudformation/history/resolved-properties.js';
import { readStacks } from '../../cloudformation/read-deployment.js';
import type { Stack } from '../../cloudformation/stack.js';
import { isBeingDeleted, isSettled } from '../../cloudformation/status.js';
import { TemplateError, type TemplateResource } from '../../cloudformation/template/template.js';
import type { Draft, Guard } from '../../guards/guard.js';
import { UnknownFormat } from '../../store/format.js';
import type { Watch } from '../../store/stack-record.js';
import { resolve, unqueue } from '../findings/lifecycle.js';
import { recordFinding, recordFindings } from '../findings/record-findings.js';
import { unreadableRule } from '../rules.js';
import { entriesOf, guardsWithoutBaseline, placeOf, sourceOf } from '../state/record.js';
import { isWatchedForFailureOnly } from '../state/scope.js';
import type { StackSession } from '../state/session.js';
import { readTags, whileUnsettled } from '../state/tags.js';
import { notChecked } from './examine.js';

export function wants(guard: Guard, type: string, declared?: TemplateResource): boolean {
  return guard.watches !== 'root' && guard.watches(type, declared);
}

export async function learn(session: StackSession, stack: Stack, history: History, cursor: Cursor): Promise<void> {
  const { engine, record } = session;
  session.onlyResource = undefined;
  const { operations, gapUntil } = history;
  const failures: { watch: Watch; guard: Guard; error: unknown }[] = [];
  const [{ deployment, gaps }] = await Promise.all([
    readDeployment(session, stack, history),
    session.preloadSnapshots(),
  ]);
  const resources = deployment.stacks.flatMap((one) => one.resources);
  const root = { ...session.root, declared: undefined, properties: undefined, fromHistory: false };
  const known = new Map(record.watches.map((watch) => [sourceOf(watch), watch]));

  const rootOnly = isWatchedForFailureOnly(engine.settings, stack.id);
  const subjects = [...engine.guards.values()].flatMap(({ guard }) => {
    if (rootOnly && guard.watches !== 'root') return [];
    if (isBeingDeleted(stack.status) && !guard.watchesDeletion) return [];
    const isWatched = (resource: DeployedResource): boolean =>
      wants(guard, resource.type, resource.declared) || known.has(sourceOf({ guard: guard.id, resource }));
    return (guard.watches === 'root' ? [root] : resources.filter(isWatched)).map((resource) => ({ guard, resource }));
  });
  const learned = await concurrently(subjects, async ({ guard, resource }): Promise<Watch[]> => {
    const { stackId, logicalId, type, physicalId } = resource;
    const address = { stackId, logicalId, type, physicalId, ...constructPathOf(resource.declared) };
    const place = { guard: guard.id, resource: address };
    const watch = { swept: false, ...known.get(sourceOf(place)), ...place, due: true };
    const since = watch.behind ?? cursor;
    const gap = gapUntil === undefined || gapUntil < since.time ? undefined : { start: since.time, end: gapUntil };
    let before: unknown;
    try {
      before = await session.snapshotOf(watch, guard);
    } catch (error) {
      // The snapshot stays as it is, and the examination tells of it.
      if (error instanceof UnknownFormat) return [watch];
      throw error;
    }
    try {
      const snapshot = guard.learn(before, {
        resource,
        deployment,
        operations: operationsAfter(since, operations),
        since: (watch.behind ?? record.rested ?? cursor).time,
        gap,
      });
      session.setSnapshot(watch, snapshot);
      return snapshot === undefined ? [] : [{ ...watch, behind: undefined }];
    } catch (error) {
      // One guard's fault stops no other. Every sweep offers it the same operations again.
      failures.push({ watch, guard, error });
      return [{ ...watch, behind: since, swept: true }];
    }
  });

  // A later release's guard keeps what it stored.
  record.watches = [...learned.flat(), ...record.watches.filter((watch) => !engine.guards.has(watch.guard))];
  for (const watch of record.watches) known.delete(sourceOf(watch));
  for (const located of entriesOf(record))
    if (known.has(located.entry.mends?.source ?? located.entry.source)) resolve(located);
  record.guards = [...engine.guards.keys()];
  record.nestedStacks = deployment.stacks.slice(1).map(({ id }) => id);
  const ignored = ignoredIn(deployment);
  // Like its tags, the template of an update that has not succeeded may stop writes, and silences nothing.
  record.ignored = deployment.settled ? ignored : whileUnsettled(record, record.ignored, ignored);
  const pending = !isDeepStrictEqual([readTags(stack.tags), ignored], [record.tags, record.ignored]);
  record.settingsPending = pending || record.settingsUnread;
  for (const { watch, guard, error } of failures) {
    const source = { id: sourceOf(watch), resource: watch.resource, operation: record.lastOperation };
    for (const { entry } of entriesOf(record, source.id)) unqueue(entry);
    await recordFinding(session, source, await notChecked(session, guard.rule, watch.resource.logicalId, error));
  }
  await recordFindings(session, { id: 'templates', resource: session.root, operation: record.lastOperation }, gaps);
}

export async function readDeployment(
  { engine, record }: StackSession,
  stack: Stack,
  history: History,
): Promise<{ deployment: Deployment; gaps: Draft[] }> {
  const isWatched = (type: string, declared?: TemplateResource): boolean =>
    [...engine.guards.values()].some(({ guard }) => wants(guard, type, declared));
  const settled = isSettled(stack.status);
  const gaps: Draft[] = [];
  const guards = [...engine.guards.values()].map(({ guard }) => guard);
  const stacks = await readStacks(engine.aws, stack, {
    isWatched: (type, declared) => isWatched(type, declared) || guards.some((guard) => guard.lists?.(type, declared)),
    mustList: (id) => !settled || record.watches.some(({ resource }) => resource.stackId === id),
    resolved: resolvedIn(history.operations),
    onNested: (nested) => requireNestedAgreement(history, nested, engine.now()),
    unreadable: (one, error) => gaps.push(unreadableTemplate(one, error)),
  });
  const newGuards = guardsWithoutBaseline(engine, record).filter(
    ({ id }) => !record.watches.some(({ guard }) => guard === id),
  );
  const isNewlyWatched = (type: string): boolean =>
    record.rested ? newGuards.some((guard) => wants(guard, type)) : isWatched(type);
  if (!record.rested || newGuards.length > 0) {
    const isRecalled = (resource: DeployedResource): boolean =>
      isNewlyWatched(resource.type) ||
      (record.rested ? newGuards : guards).some((guard) => guard.recalls?.(resource, { stacks, settled }));
    for (const [index, one] of stacks.entries()) {
      stacks[index] = await recallProperties(engine.aws, one, isRecalled);
    }
  }
  return { deployment: { stacks, settled }, gaps };
}

function unreadableTemplate({ id, name }: Stack, error: unknown): Draft {
  // The parser's words are ours, and never quote the template.
  const isOurs = error instanceof TemplateError;
  const cause = isOurs ? ` Stackmend stopped at line ${error.line}: ${error.message}.` : '';
  return {
    key: id,
    rule: unreadableRule,
    severity: 'warning',
    outcome: 'not-checked',
    summary: `The template of ${name} could not be read, so what only a template tells was not checked.${cause}`,
    quote: isOurs ? undefined : describeError(error),
    nextSteps: ["Stackmend reads it again after the stack's next operation."],
  };
}

export function ignoredIn({ stacks }: Deployment): Record<string, string[]> {
  return Object.fromEntries(
    stacks.flatMap(({ id, template }) =>
      [...(template?.resources.values() ?? [])]
        .filter(({ ignore }) => ignore.length > 0)
        .map(({ logicalId, ignore }) => [placeOf({ stackId: id, logicalId }), [...ignore]]),
    ),
  );
}

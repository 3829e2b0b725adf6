/** Records when CloudFormation updated an environment, and what the template declared before and after. */
import { type Operation, type Step, stepsOf } from '../../cloudformation/history/operation.js';
import { field, isMap, textAt, type Value } from '../../cloudformation/template/value.js';
import type { StackChanges } from '../guard.js';
import { configurationTemplateType, notReady } from './rules.js';
import { emptySnapshot, type Ledger, type Snapshot, type StackUpdate, type UpdateStep } from './snapshot.js';
import {
  type Declaration,
  type Declared,
  type DeclaredList,
  declarationOf,
  declaredIn,
  declaredInTemplate,
  named,
  unknownDeclaration,
  variablesOf,
} from './variables.js';

export function learn(snapshot: Snapshot | undefined, changes: StackChanges): Snapshot {
  let { declaration, operations, ledger } = snapshot ?? emptySnapshot;
  if (changes.gap) {
    // The stack's history has a gap. Any update of the environment in it may have been CloudFormation's.
    const { start, end } = changes.gap;
    const ref = { id: `gap ${start}`, start };
    const steps = [{ start, end, physicalId: changes.resource.physicalId, refused: true }];
    const before = variablesOf(declaration);
    const unknown: StackUpdate = { ref, outcome: 'succeeded', steps, before, failed: [], after: null };
    operations = [...operations.filter((known) => known.ref.id !== ref.id), unknown];
    declaration = unknownDeclaration;
  }
  for (const operation of changes.operations) {
    const ref = { id: operation.id, start: operation.start };
    const outcome = outcomeOf(operation);
    const steps = stepsOf(operation, changes.resource).filter(({ action }) => action !== 'DELETE');
    const attempts = attemptsOf(operation, steps, declaration, changes);
    if (outcome === 'rolled-back' && operation === changes.operations.at(-1)) {
      const deployed = afterRollback(declaration, attempts, changes);
      ledger = { ...ledger, unsure: [...new Set([...ledger.unsure, ...namesOnlyIn(declaration, deployed)])] };
      declaration = deployed;
    }
    const inEffect = outcome === 'succeeded' ? (attempts.pop() ?? untouched(declaration, operation)) : declaration;
    const next = operation === changes.operations.at(-1) ? completed(inEffect, changes) : inEffect;
    const after = variablesOf(next);
    const before = outcome === 'succeeded' ? variablesOf(declaration) : after;

    const windows = steps.filter(({ action }) => action === 'UPDATE').map(windowOf);
    if (windows.length > 0) {
      const update = { ref, outcome, steps: windows, before, failed: attempts.map(variablesOf), after };
      operations = [...operations.filter((known) => known.ref.id !== ref.id), update];
    }
    const dropped = (before ?? []).filter(({ name }) => after && !named(after, name));
    const time = windows.at(-1)?.start ?? operation.start;
    ledger = withDropped(ledger, dropped, { time, operation: ref });
    declaration = next;
  }
  return { ...(snapshot ?? emptySnapshot), declaration: completed(declaration, changes), operations, ledger };
}

/**
 * Where an earlier try dropped a name and the ledger has been read since, a value that was set by hand may be newer than
 * the drop.
 */
function withDropped(
  ledger: Ledger,
  dropped: readonly Declared[],
  when: Omit<Ledger['retired'][number], 'name'>,
): Ledger {
  const names = dropped.map(({ name }) => name);
  const isReadSince = (ledger.read?.marker.time ?? 0) > when.time;
  const unsure = names.filter((name) => isReadSince && ledger.setByHand.includes(name));
  const retired = names.filter((name) => !unsure.includes(name)).map((name) => ({ name, ...when }));
  return {
    ...ledger,
    unsure: [...new Set([...ledger.unsure, ...unsure])],
    retired: [...ledger.retired.filter(({ name }) => !names.includes(name)), ...retired],
  };
}

function outcomeOf({ settled, status }: Operation): StackUpdate['outcome'] {
  if (!settled) return 'unsettled';
  return status.includes('ROLLBACK') ? 'rolled-back' : 'succeeded';
}

/** No update of an environment ends sooner, so a step that fails sooner has started none. */
const shortestUpdate = 30_000;

function windowOf({ start, end, physicalId, status, reason }: Step): UpdateStep {
  const failedAtOnce = status === 'UPDATE_FAILED' && end - start < shortestUpdate && !/cancell?ed/i.test(reason);
  const refused = failedAtOnce || notReady.test(reason);
  return { start, end, physicalId, refused, ...(status === 'UPDATE_FAILED' && { failed: true }) };
}

/** What each of the environment's forward steps declared. */
function attemptsOf(
  operation: Operation,
  steps: readonly Step[],
  known: Declaration,
  changes: StackChanges,
): Declaration[] {
  return steps
    .filter(({ phase }) => phase === 'forward')
    .map((step) =>
      declarationOf(step.properties, (name) => {
        const written = templateStep(operation, name, step.start);
        if (written) return declaredInTemplate(written.properties);
        if (name === known.templateName) return known.template;
        return operation === changes.operations.at(-1) ? deployedTemplate(name, changes) : null;
      }),
    );
}

/** An operation that leaves the environment alone may still edit its ConfigurationTemplate. */
function untouched(known: Declaration, operation: Operation): Declaration {
  const written = templateStep(operation, known.templateName, operation.end);
  return written ? { ...known, template: declaredInTemplate(written.properties) } : known;
}

function templateStep(operation: Operation, name: string | null, until: number): Step | undefined {
  return operation.steps.findLast(
    ({ type, phase, physicalId, start }) =>
      type === configurationTemplateType && phase === 'forward' && physicalId === name && start <= until,
  );
}

/**
 * A read can take the template of an update that has just begun for the deployed one, while the stack's status and
 * events still lag. The template after a rollback then differs from the one before. The newer is taken, but either read
 * may be the wrong one.
 */
function afterRollback(known: Declaration, attempts: readonly Declaration[], changes: StackChanges): Declaration {
  const variables = variablesOf(known);
  if (!variables || !attempts.some((attempt) => agree(variablesOf(attempt) ?? variables, variables))) return known;
  const deployed = completed(unknownDeclaration, changes);
  return agree(variablesOf(deployed) ?? variables, variables) ? known : deployed;
}

function namesOnlyIn(one: Declaration, other: Declaration): string[] {
  return (variablesOf(one) ?? []).flatMap(({ name }) => (named(variablesOf(other) ?? [], name) ? [] : name));
}

/** Whether two lists have the same names, and no value is known to differ. */
function agree(one: readonly Declared[], other: readonly Declared[]): boolean {
  const isInOther = ({ name, value }: Declared): boolean =>
    other.some((declared) => declared.name === name && (value ?? declared.value) === (declared.value ?? value));
  return one.length === other.length && one.every(isInOther);
}

/** Fills gaps in the history from the deployed template, unless that may be the template of a failed update. */
function completed(known: Declaration, changes: StackChanges): Declaration {
  if (variablesOf(known) || !changes.deployment.settled) return known;
  const given = declarationOf(withTemplateName(changes), (name) => deployedTemplate(name, changes));
  const deployed = { ...given, inline: confirmedByTemplate(given.inline, changes) };
  if (!known.inline) return deployed;
  const { templateName } = known;
  return templateName === null
    ? { ...deployed, inline: known.inline }
    : { ...known, template: deployedTemplate(templateName, changes) };
}

/**
 * Trusts only the values that the deployed template confirms: after a rollback that skipped the environment, the newest
 * stack event still shows the failed template's properties.
 */
function confirmedByTemplate(given: DeclaredList, { resource }: StackChanges): DeclaredList {
  const written = resource.fromHistory ? declaredIn(field(resource.declared?.body, 'Properties')) : null;
  if (!given || !written) return given;
  return written.map((declared) => {
    const shown = named(given, declared.name);
    return shown && (declared.value ?? shown.value) === shown.value ? shown : { ...declared, value: null };
  });
}

/** The environment's properties, with a `Ref` to its ConfigurationTemplate resolved. */
function withTemplateName({ resource, deployment }: StackChanges): Value | undefined {
  const logicalId = textAt(resource.properties, 'TemplateName', 'Ref');
  const siblings = deployment.stacks.find(({ id }) => id === resource.stackId)?.resources;
  const target = siblings?.find((sibling) => sibling.logicalId === logicalId);
  if (!target || !isMap(resource.properties)) return resource.properties;
  return { ...resource.properties, TemplateName: target.physicalId };
}

function deployedTemplate(name: string, { deployment }: StackChanges): DeclaredList {
  if (!deployment.settled) return null;
  const found = deployment.stacks
    .flatMap(({ resources }) => resources)
    .find(({ type, physicalId }) => type === configurationTemplateType && physicalId === name);
  return declaredInTemplate(found?.properties);
}

/** Works out, once for each operation, which artifacts a rollback of the stack would read. */
import {
  constructPathOf,
  type DeployedResource,
  type DeployedStack,
  type Deployment,
} from '../../cloudformation/deployment.js';
import { type Operation, type Step, stepsOf } from '../../cloudformation/history/operation.js';
import { bindingsOf, evaluate } from '../../cloudformation/template/evaluate.js';
import { field, isMap, type Value } from '../../cloudformation/template/value.js';
import type { StackChanges } from '../guard.js';
import { noEchoParameters, refersTo } from '../kit/no-echo.js';
import { credentialsIn } from '../kit/secrets.js';
import { type Artifact, distinct, type Kind, nameOf, rule } from './artifact.js';
import { hasDynamicReference, mayHaveReferences, namesArtifact, type References, referencesIn } from './references.js';
import { type Dependent, maskedId, type Snapshot } from './snapshot.js';

/** A deployed resource, as its template has it. */
interface Declared {
  readonly resource: DeployedResource;
  /** Evaluated, without any `NoEcho` value. */
  readonly properties: Value | undefined;
  /** Whether CloudFormation may have put a secret into the property. */
  isSecret(property: string): boolean;
  /** Whether what history shows of the property may name an artifact by a secret. */
  isUnprintable(property: string): boolean;
}

export function learn(
  known: Snapshot | undefined,
  { deployment, operations }: Pick<StackChanges, 'deployment' | 'operations'>,
): Snapshot | undefined {
  const placeOf = ({ stackId, logicalId }: Dependent['resource']): string => `${stackId} ${logicalId}`;
  const before = new Map(known?.dependents.map((dependent) => [placeOf(dependent.resource), dependent]));
  const last = operations.at(-1);
  const stuck = last?.status === 'UPDATE_ROLLBACK_FAILED' ? last : undefined;
  const noEcho = noEchoParameters(deployment.stacks);
  const dependents = deployment.stacks
    .flatMap((stack) => declaredIn(stack, noEcho.get(stack.id) ?? []))
    .flatMap((declared) => {
      const dependent = dependentOf(declared, before.get(placeOf(declared.resource)), deployment.settled, operations);
      if (dependent.artifacts.length === 0 && !dependent.unresolved) return [];
      return { ...dependent, suspects: stuck && suspectsOf(dependent, stuck) };
    });
  if (dependents.length === 0) return undefined;
  return { dependents, stuck: stuck && { id: stuck.id, start: stuck.start }, missing: known?.missing };
}

/** Older history costs CloudFormation calls, so it is read only for a resource whose template is not enough. */
export function recalls(resource: DeployedResource, { settled }: Deployment): boolean {
  if (!mayHaveReferences(resource.type, resource.declared)) return false;
  const { type, properties } = resource;
  return !settled || keysOf(properties).some((key) => referencesIn(type, key, field(properties, key)).unresolved > 0);
}

function keysOf(properties: Value | undefined): string[] {
  return Object.keys(isMap(properties) ? properties : {});
}

function declaredIn(stack: DeployedStack, noEcho: readonly string[]): Declared[] {
  const parameters = Object.fromEntries(Object.entries(stack.parameters).filter(([name]) => !noEcho.includes(name)));
  const bindings = bindingsOf({ id: stack.id, parameters }, stack.resources);
  return stack.resources
    .filter(({ type, declared }) => !declared || mayHaveReferences(type, declared))
    .map((resource) => {
      const written = resource.declared?.body.Properties;
      // Without the template, nothing tells which values were `NoEcho`.
      const usesNoEcho = (property: string): boolean => !stack.template || refersTo(field(written, property), noEcho);
      const isSecret = (property: string): boolean =>
        usesNoEcho(property) || hasDynamicReference(field(written, property));
      return {
        resource,
        properties: stack.template && evaluate(written, stack.template, bindings),
        isSecret,
        isUnprintable: (property) => (namesArtifact(resource.type, property) ? isSecret : usesNoEcho)(property),
      };
    });
}

function dependentOf(
  declared: Declared,
  known: Dependent | undefined,
  settled: boolean,
  operations: readonly Operation[],
): Dependent {
  const { resource } = declared;
  const stepsIn = (chosen: readonly Operation[]): Step[] =>
    chosen.flatMap((operation) => stepsOf(operation, resource)).filter(({ phase }) => phase !== 'cleanup');
  const deployed = stepsIn(operations.filter(({ status }) => /^(CREATE|UPDATE|IMPORT)_COMPLETE$/.test(status))).at(-1);
  const standing = known && !deployed ? { artifacts: known.artifacts, unresolved: known.unresolved ?? 0 } : undefined;

  let references: References;
  if (settled && resource.declared) {
    references = fromTemplate(declared);
    // Only the operation that deploys a resource shows what an import or an attribute resolved to.
    if (references.unresolved > 0) references = standing ?? references;
  } else {
    // The template may be that of the update which failed, and a rollback goes back to the one before.
    const shown = fromHistory(declared, stepsIn(operations.filter((one) => !one.settled)), deployed);
    const showsMore = standing && standing.unresolved > 0 && shown.artifacts.length > standing.artifacts.length;
    references = standing && !showsMore ? standing : shown;
  }

  const { stackId, logicalId, type } = resource;
  const artifacts = distinct(references.artifacts);
  return {
    resource: { stackId, logicalId, type, physicalId: physicalIdOf(declared), ...constructPathOf(resource.declared) },
    artifacts,
    unresolved: references.unresolved || undefined,
    ignored: (settled ? resource.declared?.ignore.includes(rule) : known?.ignored) || undefined,
    deployedAt: artifacts.some(({ kind }) => kind === 'parameter') ? (deployed?.end ?? known?.deployedAt) : undefined,
  };
}

function sum(all: readonly References[]): References {
  return {
    artifacts: all.flatMap(({ artifacts }) => artifacts),
    unresolved: all.reduce((count, { unresolved }) => count + unresolved, 0),
  };
}

/** History fills in what the template leaves open. It comes second, since it may not show dynamic references. */
function fromTemplate({ resource, properties, isUnprintable }: Declared): References {
  return sum(
    keysOf(properties).map((key) => {
      const written = referencesIn(resource.type, key, field(properties, key));
      if (written.unresolved === 0 || !resource.fromHistory || isUnprintable(key)) return written;
      const resolved = referencesIn(resource.type, key, field(resource.properties, key));
      return resolved.artifacts.length > written.artifacts.length ? resolved : written;
    }),
  );
}

/** `unsettled` has the resource's steps in the operation that has failed, and `deployed` the last before those. */
function fromHistory(declared: Declared, unsettled: readonly Step[], deployed: Step | undefined): References {
  const { resource, isUnprintable } = declared;
  // A rollback deletes what the failed operation created.
  if (unsettled[0]?.action === 'CREATE') return sum([]);
  const earlier =
    unsettled.findLast(({ phase, properties }) => phase === 'rollback' && properties)?.properties ??
    deployed?.properties ??
    (unsettled.length === 0 && resource.fromHistory ? resource.properties : undefined);
  const nameless = ({ artifacts, unresolved }: References): References => ({
    artifacts: [],
    unresolved: artifacts.length + unresolved,
  });
  if (earlier === undefined) return nameless(fromTemplate(declared));
  return sum(
    keysOf(earlier).map((key) => {
      const references = referencesIn(resource.type, key, field(earlier, key));
      return isUnprintable(key) ? nameless(references) : references;
    }),
  );
}

/** A resource's physical id is often one of its own properties, such as a user's name. */
function physicalIdOf({ resource, properties, isSecret }: Declared): string {
  const isNamedBySecret = keysOf(properties).some((key) => /(Name|Identifier|Id)$/.test(key) && isSecret(key));
  return isNamedBySecret || credentialsIn(resource.physicalId).length > 0 ? maskedId : resource.physicalId;
}

/** S3's error names no key, and Secrets Manager's no secret, so an error tells only the kind. */
const errors: Readonly<Record<Kind, RegExp>> = {
  object: /\bNoSuch(Key|Bucket|Version)\b|\bGetObject\b/,
  layer: /\blayer ?version\b|GetLayerVersion/i,
  image: /\b(source|ECR) image\b|\bimage .* does not exist|\brepository\b/i,
  parameter: /\bParameters?:? \[|\bssm(-secure)?:|\bparameter store\b/i,
  secret: /\bSecrets ?Manager\b|\bmarked for deletion\b/i,
};

function suspectsOf({ resource, artifacts }: Dependent, operation: Operation): string[] | undefined {
  const step = stepsOf(operation, resource).at(-1);
  const own = step?.phase === 'rollback' && step.status.endsWith('_FAILED') ? step.reason : '';
  // A dynamic reference that cannot be resolved may fail the stack itself, and then no resource's event tells of it.
  const stacks = operation.milestones.at(-1)?.reason ?? '';
  const isSuspect = (artifact: Artifact): boolean =>
    errors[artifact.kind].test(own) ||
    ('id' in artifact && errors[artifact.kind].test(stacks) && stacks.includes(artifact.id));
  const suspects = artifacts.filter(isSuspect).map(nameOf);
  return suspects.length > 0 ? suspects : undefined;
}

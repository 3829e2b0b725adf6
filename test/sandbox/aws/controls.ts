import type { StackEvent } from '@aws-sdk/client-cloudformation';
import type { ConfigurationOptionSetting } from '@aws-sdk/client-elastic-beanstalk';
import type { Environment, EnvironmentUpdate } from './beanstalk/environments.js';
import { describeOptions, merge, SECRETS, VARIABLES, valuesIn } from './beanstalk/options.js';
import { assetsBucket } from './bootstrap.js';
import { EMPTY } from './cloudformation/definition.js';
import type { Fault } from './cloudformation/provisioner.js';
import type { StackSet } from './cloudformation/stack-sets.js';
import { getVersion, type LaunchTemplate } from './compute/launch-templates.js';
import type { Model } from './model.js';
import { findObject } from './s3/buckets.js';

/** A stack that was deployed outside the model, such as Stackmend's own. */
export interface ReadyMadeStack {
  readonly name: string;
  /** The id that an earlier call gave: that stack is updated, and none is added. */
  readonly id?: string | undefined;
  readonly tags?: Readonly<Record<string, string>>;
  readonly outputs?: Readonly<Record<string, string>>;
  readonly resources?: readonly { readonly logicalId: string; readonly type: string; readonly physicalId: string }[];
  readonly templateBody?: string;
}

/** What no API call can arrange, and what no API call tells. */
export function createControls({
  account,
  stacks,
  provisioner,
  templates,
  applications,
  environments,
  buckets,
  stackSets,
  secrets,
  ecs,
}: Model) {
  const environment = (EnvironmentName: string): Environment => environments.get({ EnvironmentName });

  return {
    assume: account.assume,
    pageSizes: account.pageSizes,

    /** Fails a resource once. A create or an update fails after it took effect; a rollback or a delete, before. With
     * `after`, it first hangs for that long. */
    failNext(
      phase: Fault['phase'],
      stackName: string,
      logicalId: string,
      reason = 'Internal Failure',
      after = 0,
    ): void {
      provisioner.faults.push({ phase, stackName, logicalId, reason, after });
    },
    /** The tasks of a service's next deployment all stop like this, so that it never becomes stable. */
    crashTasks: ecs.crashTasks,
    /** Calls off the failures that have yet to happen. */
    forgetFailures(stackName: string): void {
      provisioner.faults.splice(0, Infinity, ...provisioner.faults.filter((fault) => fault.stackName !== stackName));
    },
    /** Adds an event to a stack's history and changes nothing else, as a hook does. By default it is the stack's own. */
    addStackEvent(stackName: string, event: Partial<StackEvent>): void {
      const { id, name, history } = stacks.get(stackName);
      const own = { LogicalResourceId: name, PhysicalResourceId: id, ResourceType: 'AWS::CloudFormation::Stack' };
      history.push({
        EventId: account.uuid(),
        StackId: id,
        StackName: name,
        Timestamp: account.date(),
        ...own,
        ...event,
      });
    },
    /** Shows an environment as `Updating` for a time, by default for ever. Zero releases it. */
    holdEnvironment(name: string, duration = Infinity): void {
      environment(name).busyUntil = account.world.now() + duration;
    },
    /** Puts variables in the `.ebextensions` of the application version that has, or will have, this label. */
    bundleVariables(label: string, variables: Readonly<Record<string, string>>): void {
      const settings = Object.entries(variables).map(([OptionName, Value]) => ({
        Namespace: VARIABLES,
        OptionName,
        Value,
      }));
      applications.bundles.set(label, merge(new Map(), settings));
    },
    revertNextChange(name: string): void {
      environment(name).next.reverts = true;
    },
    /** With `Infinity`, the environment's next update never ends. */
    slowNextChange(name: string, duration: number): void {
      environment(name).next.duration = duration;
    },
    /** Fails a version's next deletion inside a successful reply. */
    refuseNextDeletion(LaunchTemplateId: string, version: number, message = 'An internal error has occurred.'): void {
      getVersion(templates.get({ LaunchTemplateId }), String(version)).refusal = message;
    },
    /** Refuses a bucket to some callers, by default to every assumed role, and so to the functions. */
    denyBucket(name: string, callers = /:assumed-role\//): void {
      buckets.get(name).denies = callers;
    },
    /** Makes a bucket another account's, whose policy lets this one use it. */
    giveBucketAway(name: string, owner = '999999999999'): void {
      buckets.get(name).owner = owner;
    },
    /** A secret that is there from the start, such as a destination's. */
    addSecret(name: string, value: string): void {
      secrets.create(name, value);
    },
    allowBucket(name: string): void {
      buckets.get(name).denies = undefined;
    },
    /** Puts an empty object where the CDK would have uploaded the code of a stack that is registered. */
    publishAsset(key: string): void {
      buckets.put(buckets.get(assetsBucket(account.world)), key, new Uint8Array(), false);
    },
    /** Adds a stack at rest, announces it on the bus as CloudFormation would, and gives its id. */
    registerStack({ name, id, tags = {}, outputs = {}, resources = [], templateBody }: ReadyMadeStack): string {
      const stack = id ? stacks.get(id) : stacks.add(name);
      const verb = id ? 'UPDATE' : 'CREATE';
      const declared = Object.fromEntries(resources.map(({ logicalId, type }) => [logicalId, { Type: type }]));
      stack.definition = {
        ...EMPTY,
        text: templateBody ?? JSON.stringify({ Resources: declared }),
        tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })),
      };
      stack.outputs = Object.entries(outputs).map(([OutputKey, OutputValue]) => ({ OutputKey, OutputValue }));
      stacks.begin(stack, `${verb}_IN_PROGRESS`);
      stack.resources.clear();
      for (const resource of resources) stacks.record(stack, { ...resource, properties: {} }, `${verb}_COMPLETE`);
      stacks.setStatus(stack, `${verb}_COMPLETE`);
      return stack.id;
    },

    /** Every launch template that there ever was, with each version's origin and deletion. */
    launchTemplates: (): readonly Readonly<LaunchTemplate>[] => templates.all,
    /** Every update that Beanstalk accepted, oldest first. */
    environmentUpdates: (): readonly Readonly<EnvironmentUpdate>[] => environments.updates,
    variables: (name: string): Record<string, string> => valuesIn(environment(name).options, VARIABLES),
    secrets: (name: string): Record<string, string> => valuesIn(environment(name).options, SECRETS),
    settings: (name: string): ConfigurationOptionSetting[] => describeOptions(environment(name).options),
    stackSet: (name: string): Readonly<StackSet> | undefined => stackSets.find(name),
    /** The text of an object, or of one version of it. Nothing where it is gone. */
    objectText(bucket: string, key: string, versionId?: string): string | undefined {
      const body = findObject(buckets.get(bucket), key, versionId)?.content?.body;
      return body && new TextDecoder().decode(body);
    },
    /** The names of the root stacks on which an operation is running, Beanstalk's own aside. */
    stacksInProgress: (): string[] => stacks.inProgress(),
  };
}

export type Controls = ReturnType<typeof createControls>;

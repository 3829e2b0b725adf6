/** Beanstalk's read calls, and its events parsed into updates. Several calls return an empty list when denied. */

import { createHash } from 'node:crypto';
import {
  type ConfigurationOptionSetting,
  DescribeConfigurationSettingsCommand,
  DescribeEnvironmentsCommand,
  ElasticBeanstalkClient,
  paginateDescribeEvents,
} from '@aws-sdk/client-elastic-beanstalk';
import * as z from 'zod/mini';
import type { Aws } from '../../aws/clients.js';
import { Refusal } from '../../aws/errors.js';
import { byName, holdsSecrets, type Variable } from './variables.js';

export interface Environment {
  readonly id: string;
  readonly name: string;
  readonly application: string;
  readonly status: string;
  readonly platform: string;
  /** The Cluster tier keeps its variables elsewhere. */
  readonly isCluster: boolean;
  readonly created: number;
  readonly updated: number;
}

/** A name can be used again, so an id is asked for wherever one is known. */
export type EnvironmentRef = { readonly id: string } | { readonly name: string };

export async function findEnvironment(aws: Aws, ref: EnvironmentRef): Promise<Environment | undefined> {
  const filter = 'id' in ref ? { EnvironmentIds: [ref.id] } : { EnvironmentNames: [ref.name] };
  const { Environments = [] } = await aws
    .client(ElasticBeanstalkClient)
    .send(new DescribeEnvironmentsCommand({ ...filter, IncludeDeleted: false }));
  const found = Environments.find(
    ({ EnvironmentId, EnvironmentName, Status }) =>
      Status !== 'Terminated' && ('id' in ref ? EnvironmentId === ref.id : EnvironmentName === ref.name),
  );
  if (!found?.EnvironmentId || !found.EnvironmentName || !found.ApplicationName) return undefined;
  return {
    id: found.EnvironmentId,
    name: found.EnvironmentName,
    application: found.ApplicationName,
    status: found.Status ?? 'of unknown status',
    platform: found.PlatformArn ?? found.SolutionStackName ?? '',
    isCluster: found.Tier?.Name === 'Cluster' || found.Tier?.Type === 'EKS',
    created: found.DateCreated?.getTime() ?? 0,
    updated: found.DateUpdated?.getTime() ?? 0,
  };
}

export async function requireEnvironment(aws: Aws, ref: EnvironmentRef): Promise<Environment> {
  const environment = await findEnvironment(aws, ref);
  if (environment) return environment;
  const label = 'id' in ref ? ref.id : ref.name;
  throw new Refusal(`Beanstalk lists no environment ${label}: it is terminated, or may not be read`);
}

export interface Settings {
  readonly variables: Variable[];
  /** A hash of all other options, which shows that an update changed one. */
  readonly otherOptions: string;
  /** Whether an update replaces every instance. */
  readonly immutable: boolean;
  /** Whether other settings are being deployed. These are then still the ones from before. */
  readonly pending: boolean;
}

const policyOptions = [
  'aws:elasticbeanstalk:command DeploymentPolicy',
  'aws:autoscaling:updatepolicy:rollingupdate RollingUpdateType',
];

export async function readVariables(aws: Aws, environment: Environment): Promise<Variable[]> {
  return (await readSettings(aws, environment)).variables;
}

export async function readSettings(aws: Aws, { name, application }: Environment): Promise<Settings> {
  const { ConfigurationSettings = [] } = await aws
    .client(ElasticBeanstalkClient)
    .send(new DescribeConfigurationSettingsCommand({ ApplicationName: application, EnvironmentName: name }));
  const options = ConfigurationSettings.find((set) => set.DeploymentStatus === 'deployed')?.OptionSettings;
  if (!options?.length) {
    throw new Refusal(`Beanstalk gave no deployed settings for environment ${name}: a permission may be missing`);
  }
  return {
    variables: variablesIn(options),
    otherOptions: hashOfOtherOptions(options),
    immutable: options.some(
      ({ Namespace, OptionName, Value }) =>
        Value === 'Immutable' && policyOptions.includes(`${Namespace} ${OptionName}`),
    ),
    pending: ConfigurationSettings.some((set) => set.DeploymentStatus === 'pending'),
  };
}

export async function readTemplateVariables(aws: Aws, { application }: Environment, name: string): Promise<Variable[]> {
  const { ConfigurationSettings } = await aws
    .client(ElasticBeanstalkClient)
    .send(new DescribeConfigurationSettingsCommand({ ApplicationName: application, TemplateName: name }));
  return variablesIn(ConfigurationSettings?.[0]?.OptionSettings ?? []);
}

function variablesIn(options: readonly ConfigurationOptionSetting[]): Variable[] {
  const variables = new Map<string, Variable>();
  for (const { Namespace, OptionName, Value = '' } of options) {
    const secret = holdsSecrets(Namespace);
    if (secret === undefined || OptionName === undefined || variables.get(OptionName)?.secret) continue;
    variables.set(OptionName, { name: OptionName, secret, value: Value });
  }
  return [...variables.values()].sort(byName);
}

function hashOfOtherOptions(options: readonly ConfigurationOptionSetting[]): string {
  // Beanstalk derives the parameters of its own stack, and one of them repeats every variable.
  const others = options
    .filter(({ Namespace }) => holdsSecrets(Namespace) === undefined && !Namespace?.startsWith('aws:cloudformation:'))
    .map(({ Namespace, ResourceName, OptionName, Value = '' }) =>
      // A list, such as of subnets, may come back in another order.
      JSON.stringify([Namespace, ResourceName, OptionName, Value.split(/\s*,\s*/).sort()]),
    );
  return createHash('sha256').update(others.sort().join()).digest('base64');
}

/** The events from a time on, oldest first. From time zero, the newest page is enough. */
export async function readEvents(
  aws: Aws,
  environmentId: string,
  from: number,
): Promise<{ events: BeanstalkEvent[]; whole: boolean }> {
  const events: BeanstalkEvent[] = [];
  const filter = { EnvironmentId: environmentId, ...(from > 0 && { StartTime: new Date(from) }) };
  let whole = true;
  for await (const page of paginateDescribeEvents({ client: aws.client(ElasticBeanstalkClient) }, filter)) {
    for (const { EventDate, Message = '', RequestId = null, Severity } of page.Events ?? []) {
      const isError = Severity === 'ERROR' || Severity === 'FATAL';
      if (EventDate) events.push({ time: EventDate.getTime(), message: Message, requestId: RequestId, isError });
    }
    whole = !page.NextToken;
    if (from <= 0) break;
  }
  return { events: events.reverse().sort((one, other) => one.time - other.time), whole };
}

export interface BeanstalkEvent {
  readonly time: number;
  readonly message: string;
  readonly requestId: string | null;
  readonly isError: boolean;
}

/** A position in an environment's events: the newest time, and how many events share it. */
export const markerSchema = z.object({ time: z.number(), count: z.number() });
export type Marker = z.infer<typeof markerSchema>;

export const beginning: Marker = { time: 0, count: 0 };

/** One Beanstalk update of an environment. Its events show its kind and outcome, but not who asked or what changed. */
export const updateSchema = z.object({
  start: z.number(),
  requestId: z.nullable(z.string()),
  kind: z.enum(['configuration', 'deployment', 'unknown']),
  outcome: z.enum(['open', 'succeeded', 'failed']),
  /** Its first error message, which can quote a secret. */
  error: z.nullable(z.string()),
  /** It ran under the Immutable policy, which replaces the instances. */
  immutable: z.optional(z.boolean()),
  /** It deployed an application version, perhaps together with a change of configuration. */
  deploys: z.optional(z.boolean()),
  /** The name of its environment, where that has since been replaced by the one that was read. */
  replacedEnvironment: z.optional(z.string()),
});
export type Update = z.infer<typeof updateSchema>;

/** An immutable update can take half an hour. One that has run for this long is taken to be stuck. */
export const longestUpdate = 45 * 60_000;

/** Beanstalk's events have no type field, so they are recognised by their messages. */
const patterns = {
  start: /^Environment update is starting/,
  configuration: /^Updating environment .*configuration settings/,
  deployment: /^Deploying new version to instance/,
  // Under the Immutable policy this replaces the two messages above. Only the closing messages, next, show whether the
  // update changed the configuration, deployed a version, or did both.
  immutable: /^Immutable deployment policy enabled/,
  configured: /^Successfully deployed new configuration to environment/,
  deployed: /^New application version was deployed to running EC2 instances/,
  // The second is the one that AWS's guide says to look for after a change of configuration.
  success: /^(Environment update completed successfully|Successfully deployed new configuration to environment)/,
  failure:
    /^(Failed to deploy (configuration|application)|The environment was reverted to the previous|Update environment operation is complete, but with)/,
};

/** False for health and scaling events, which an application that lacks its variables can send without end. */
export function isAboutUpdate({ message }: BeanstalkEvent): boolean {
  return Object.values(patterns).some((pattern) => pattern.test(message));
}

/** The position of the newest event. Like all functions here, it expects events oldest first. */
export function markerOf(events: readonly BeanstalkEvent[]): Marker | undefined {
  const time = events.at(-1)?.time;
  return time === undefined ? undefined : { time, count: events.filter((event) => event.time === time).length };
}

export function eventsAfter(marker: Marker, events: readonly BeanstalkEvent[]): BeanstalkEvent[] {
  const atMarker = events.filter(({ time }) => time === marker.time).slice(marker.count);
  return [...atMarker, ...events.filter(({ time }) => time > marker.time)];
}

/** Cuts at the update's first event, not at its time, which the end of the previous update can share. */
export function eventsBefore({ start }: Update, events: readonly BeanstalkEvent[]): BeanstalkEvent[] {
  const first = events.findLastIndex(({ time, message }) => time === start && patterns.start.test(message));
  return first < 0 ? events.filter(({ time }) => time < start) : events.slice(0, first);
}

export function updatesIn(events: readonly BeanstalkEvent[]): Update[] {
  const updates: Update[] = [];
  for (const event of events) {
    if (begins(event, updates.at(-1))) {
      updates.push({ start: event.time, requestId: null, kind: 'unknown', outcome: 'open', error: null });
    }
    const update = updates.at(-1);
    if (update) note(update, event);
  }
  return updates;
}

function begins({ message, requestId }: BeanstalkEvent, current: Update | undefined): boolean {
  if (patterns.start.test(message)) return true;
  if (![patterns.configuration, patterns.deployment, patterns.immutable].some((pattern) => pattern.test(message)))
    return false;
  if (current?.requestId && requestId) return current.requestId !== requestId;
  return current?.outcome !== 'open';
}

function note(update: Update, event: BeanstalkEvent): void {
  const { message, requestId } = event;
  if (event.isError && update.outcome !== 'succeeded') update.error ??= message;
  if (!isAboutUpdate(event)) return;
  update.requestId ??= requestId;
  if (patterns.immutable.test(message)) update.immutable = true;
  if (showsDeployment(message)) update.deploys = true;
  if (update.kind !== 'configuration') update.kind = kindFrom(message, update) ?? update.kind;
  if (patterns.success.test(message) && update.outcome === 'open') update.outcome = 'succeeded';
  if (patterns.failure.test(message)) update.outcome = 'failed';
}

function showsDeployment(message: string): boolean {
  return patterns.deployment.test(message) || patterns.deployed.test(message);
}

function kindFrom(message: string, { immutable }: Update): Update['kind'] | undefined {
  if (patterns.configuration.test(message) || patterns.configured.test(message)) return 'configuration';
  if (showsDeployment(message)) return 'deployment';
  if (!immutable) return undefined;
  if (message.startsWith('Failed to deploy configuration')) return 'configuration';
  return message.startsWith('Failed to deploy application') ? 'deployment' : undefined;
}

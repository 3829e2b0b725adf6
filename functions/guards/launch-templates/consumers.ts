/** Reads what launches from launch templates: groups, instances, fleets, Batch, and EKS and PCS node groups. */
import {
  AutoScalingClient,
  type AutoScalingGroup,
  type DesiredConfiguration,
  type LaunchTemplateSpecification,
  paginateDescribeAutoScalingGroups,
  paginateDescribeInstanceRefreshes,
} from '@aws-sdk/client-auto-scaling';
import { BatchClient, paginateDescribeComputeEnvironments } from '@aws-sdk/client-batch';
import {
  EC2Client,
  type Filter,
  type Instance,
  paginateDescribeFleets,
  paginateDescribeInstances,
  paginateDescribeSpotFleetRequests,
} from '@aws-sdk/client-ec2';
import { DescribeNodegroupCommand, EKSClient, paginateListClusters, paginateListNodegroups } from '@aws-sdk/client-eks';
import {
  GetComputeNodeGroupCommand,
  PCSClient,
  paginateListComputeNodeGroups,
  paginateListClusters as paginatePcsClusters,
} from '@aws-sdk/client-pcs';
import type { Aws } from '../../aws/clients.js';
import { concurrently } from '../../aws/concurrently.js';
import { isNamed } from '../../aws/errors.js';
import { allItems } from '../../aws/paginate.js';
import type { Version } from './versions.js';

/** Something in the account that launches from a launch template. */
export interface Reference {
  /** As a sentence names it, such as `the group web`. */
  readonly holder: string;
  readonly id: string | undefined;
  readonly name: string | undefined;
  /** A number, `$Latest` or `$Default`. None means the default. */
  readonly version: string | undefined;
}

export type TemplateIdentity = Pick<Version, 'templateId' | 'templateName'>;

/** A name can be used again by a later template, so it counts only where there is no id. */
export function refersTo({ id, name }: Reference, template: TemplateIdentity): boolean {
  return id ? id === template.templateId : name === template.templateName;
}

export function pinnedNumber({ version = '' }: Reference): number | undefined {
  return /^\d+$/.test(version) ? Number(version) : undefined;
}

/** How Auto Scaling and both kinds of fleet name a launch template. */
interface Config {
  readonly LaunchTemplateSpecification?: LaunchTemplateSpecification | undefined;
}

export function referencesIn(holder: string, configs: readonly Config[] = []): Reference[] {
  return configs.flatMap(({ LaunchTemplateSpecification: to }) =>
    to ? { holder, id: to.LaunchTemplateId, name: to.LaunchTemplateName, version: to.Version } : [],
  );
}

/** An Auto Scaling group, or a single instance. A warm pool launches from the same version as its group. */
export interface Group {
  readonly name: string;
  readonly references: readonly Reference[];
}

function toGroup(group: AutoScalingGroup): Group {
  const name = group.AutoScalingGroupName ?? '';
  return { name, references: referencesOf(`the group ${name}`, group) };
}

function referencesOf(holder: string, { LaunchTemplate, MixedInstancesPolicy }: DesiredConfiguration): Reference[] {
  const mixed = MixedInstancesPolicy?.LaunchTemplate;
  return referencesIn(holder, [
    { LaunchTemplateSpecification: LaunchTemplate },
    mixed ?? {},
    ...(mixed?.Overrides ?? []),
  ]);
}

export function readAllGroups(aws: Aws): Promise<Group[]> {
  return readGroups(aws);
}

function readGroups(aws: Aws, AutoScalingGroupNames?: string[]): Promise<Group[]> {
  const client = aws.client(AutoScalingClient);
  const pages = paginateDescribeAutoScalingGroups({ client }, { AutoScalingGroupNames, MaxRecords: 100 });
  return allItems(pages, (page) => page.AutoScalingGroups?.map(toGroup));
}

export function namedGroups(aws: Aws, names: readonly string[]): Promise<Group[]> {
  return inBatches(names, 50, (batch) => readGroups(aws, batch));
}

async function inBatches<Item>(
  ids: readonly string[],
  size: number,
  read: (batch: string[]) => Promise<Item[]>,
): Promise<Item[]> {
  const starts = Array.from({ length: Math.ceil(ids.length / size) }, (_, at) => at * size);
  return (await concurrently(starts, (start) => read(ids.slice(start, start + size)))).flat();
}

const ended = new Set(['Successful', 'Failed', 'Cancelled', 'RollbackSuccessful', 'RollbackFailed']);

/** A call for each group: a refresh can move a group to a launch template that it has never used. */
export async function refreshReferences(aws: Aws, groups: readonly Group[]): Promise<Reference[]> {
  const client = aws.client(AutoScalingClient);
  const references = await concurrently(groups, async ({ name }) => {
    const pages = paginateDescribeInstanceRefreshes({ client }, { AutoScalingGroupName: name });
    const refreshes = await allItems(pages, (page) => page.InstanceRefreshes).catch((error: unknown) => {
      if (isNamed(error, 'ValidationError') && /not found/i.test(error.message)) return [];
      throw error;
    });
    return refreshes.flatMap(({ Status = '', DesiredConfiguration = {} }) =>
      ended.has(Status) ? [] : referencesOf(`an instance refresh of the group ${name}`, DesiredConfiguration),
    );
  });
  return references.flat();
}

const tags = { id: 'aws:ec2launchtemplate:id', version: 'aws:ec2launchtemplate:version' };

/** The ids of the instances that run a version, warm pools included; undefined where they cannot be read. */
export function instancesOf(aws: Aws, version: { templateId: string; number: number }): Promise<string[] | undefined> {
  const reading = liveInstances(aws, [
    { Name: `tag:${tags.id}`, Values: [version.templateId] },
    { Name: `tag:${tags.version}`, Values: [String(version.number)] },
  ]);
  // Deleting a version does nothing to an instance, so a failed read is mentioned in the finding and does not stop the
  // repair.
  return reading.then(
    (instances) => instances.flatMap(({ InstanceId }) => InstanceId ?? []),
    () => undefined,
  );
}

/**
 * Each as a group of one, on the version that launched it. A filter, unlike `InstanceIds`, allows for one that is gone.
 */
export async function namedInstances(aws: Aws, ids: readonly string[]): Promise<Group[]> {
  const found = await inBatches(ids, 200, (Values) => liveInstances(aws, [{ Name: 'instance-id', Values }]));
  return found.map(({ InstanceId: name = '', Tags = [] }) => {
    const tag = (key: string): string | undefined => Tags.find(({ Key }) => Key === key)?.Value;
    const holder = `the instance ${name}`;
    return { name, references: [{ holder, id: tag(tags.id), name: undefined, version: tag(tags.version) }] };
  });
}

function liveInstances(aws: Aws, filters: readonly Filter[]): Promise<Instance[]> {
  const Filters = [...filters, { Name: 'instance-state-name', Values: ['pending', 'running', 'stopping', 'stopped'] }];
  const pages = paginateDescribeInstances({ client: aws.client(EC2Client) }, { Filters, MaxResults: 1000 });
  return allItems(pages, (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances));
}

/** A fleet in such a state launches nothing more, though it is still listed. */
const finished = /^(deleted|cancelled|failed)/;

export async function fleetReferences(aws: Aws): Promise<Reference[]> {
  const fleets = await allItems(paginateDescribeFleets({ client: aws.client(EC2Client) }, {}), (page) => page.Fleets);
  return fleets
    .filter(({ FleetState = '' }) => !finished.test(FleetState))
    .flatMap(({ FleetId, LaunchTemplateConfigs }) => referencesIn(`the fleet ${FleetId}`, LaunchTemplateConfigs));
}

export async function spotFleetReferences(aws: Aws): Promise<Reference[]> {
  const pages = paginateDescribeSpotFleetRequests({ client: aws.client(EC2Client) }, {});
  return (await allItems(pages, (page) => page.SpotFleetRequestConfigs))
    .filter(({ SpotFleetRequestState = '' }) => !finished.test(SpotFleetRequestState))
    .flatMap(({ SpotFleetRequestId: id, SpotFleetRequestConfig: request }) =>
      referencesIn(`the Spot fleet ${id}`, request?.LaunchTemplateConfigs),
    );
}

export async function batchReferences(aws: Aws): Promise<Reference[]> {
  const pages = paginateDescribeComputeEnvironments({ client: aws.client(BatchClient) }, {});
  return (await allItems(pages, (page) => page.computeEnvironments)).flatMap((environment) => {
    const main = environment.computeResources?.launchTemplate;
    if (!main || environment.status === 'DELETED') return [];
    const holder = `the Batch compute environment ${environment.computeEnvironmentName}`;
    const all = [main, ...(main.overrides ?? [])];
    return all.map((to) => ({ holder, id: to.launchTemplateId, name: to.launchTemplateName, version: to.version }));
  });
}

/** A node group's Auto Scaling group uses EKS's own copy of the template, so the groups do not show these. */
export async function nodeGroupReferences(aws: Aws): Promise<Reference[]> {
  const client = aws.client(EKSClient);
  const clusters = await allItems(paginateListClusters({ client }, {}), (page) => page.clusters);
  const nodeGroups = await concurrently(clusters, async (clusterName) => {
    const pages = paginateListNodegroups({ client }, { clusterName });
    const names = await allItems(pages, (page) => page.nodegroups).catch(unlessGone);
    return names?.map((nodegroupName) => ({ clusterName, nodegroupName })) ?? [];
  });
  const references = await concurrently(nodeGroups.flat(), async (input) => {
    const reply = await client.send(new DescribeNodegroupCommand(input)).catch(unlessGone);
    const to = reply?.nodegroup?.launchTemplate;
    const holder = `the EKS node group ${input.clusterName}/${input.nodegroupName}`;
    return to ? [{ holder, id: to.id, name: to.name, version: to.version }] : [];
  });
  return references.flat();
}

export async function pcsReferences(aws: Aws): Promise<Reference[]> {
  const client = aws.client(PCSClient);
  let hasAnswered = false;
  const clusters = await allItems(paginatePcsClusters({ client }, {}), (page) => {
    hasAnswered = true;
    return page.clusters;
  }).catch((error: unknown) => {
    if (hasAnswered || !regionLacksService(error)) throw error;
    return [];
  });
  const nodeGroups = await concurrently(clusters, async (cluster) => {
    const pages = paginateListComputeNodeGroups({ client }, { clusterIdentifier: cluster.id });
    const listed = await allItems(pages, (page) => page.computeNodeGroups).catch(unlessGone);
    return listed?.filter(({ status }) => status !== 'DELETED').map((nodeGroup) => ({ cluster, nodeGroup })) ?? [];
  });
  const references = await concurrently(nodeGroups.flat(), async ({ cluster, nodeGroup }) => {
    const input = { clusterIdentifier: cluster.id, computeNodeGroupIdentifier: nodeGroup.id };
    const reply = await client.send(new GetComputeNodeGroupCommand(input)).catch(unlessGone);
    const to = reply?.computeNodeGroup?.customLaunchTemplate;
    const holder = `the PCS compute node group ${cluster.name}/${nodeGroup.name}`;
    return to ? [{ holder, id: to.id, name: undefined, version: to.version }] : [];
  });
  return references.flat();
}

/**
 * Where AWS does not offer a service, its host name does not exist. A resolver that is merely failing gives `EAI_AGAIN`.
 * A list of regions would go out of date, and then miss real holders.
 */
function regionLacksService(error: unknown): boolean {
  return error instanceof Error && 'code' in error && error.code === 'ENOTFOUND';
}

function unlessGone(error: unknown): undefined {
  if (!isNamed(error, 'ResourceNotFoundException')) throw error;
}

/** Reads the templates and resources of a root stack and of every stack nested in it. */

import { CloudFormationClient, GetTemplateCommand, paginateListStackResources } from '@aws-sdk/client-cloudformation';
import type { Aws } from '../aws/clients.js';
import { isTransient } from '../aws/errors.js';
import { allItems } from '../aws/paginate.js';
import type { Address, DeployedResource, DeployedStack } from './deployment.js';
import { isNestedStack } from './history/to-operations.js';
import { describeStack, type Stack } from './stack.js';
import { bindingsOf, evaluate } from './template/evaluate.js';
import { parseTemplate } from './template/parse-template.js';
import type { Template, TemplateResource } from './template/template.js';
import { field, type Value } from './template/value.js';

/** What the caller needs read, and already knows. */
export interface ReadOptions {
  /** Whether a guard would watch such a resource. */
  isWatched(type: string, declared: TemplateResource | undefined): boolean;
  /** Whether a stack's resources are needed whatever its template says. */
  mustList(stackId: string): boolean;
  /** A resource's resolved properties, where history has them. */
  resolved(resource: Address): Value | undefined;
  /** Sees each nested stack as it is described, and may throw. */
  onNested?(stack: Stack): void;
  /** Called for a template that could not be read. Reading goes on without it. */
  unreadable(stack: Stack, error: unknown): void;
}

async function readTemplate(aws: Aws, stack: Stack, options: ReadOptions): Promise<Template | undefined> {
  try {
    const command = new GetTemplateCommand({ StackName: stack.id, TemplateStage: 'Processed' });
    return parseTemplate((await aws.client(CloudFormationClient).send(command)).TemplateBody ?? '');
  } catch (error) {
    if (isTransient(error)) throw error;
    options.unreadable(stack, error);
    return undefined;
  }
}

export async function listResources(aws: Aws, stackId: string): Promise<Address[]> {
  const pages = paginateListStackResources({ client: aws.client(CloudFormationClient) }, { StackName: stackId });
  return (await allItems(pages, (page) => page.StackResourceSummaries)).flatMap((summary) => {
    const { LogicalResourceId: logicalId, ResourceType: type, PhysicalResourceId: physicalId } = summary;
    const exists = logicalId && type && physicalId && summary.ResourceStatus !== 'DELETE_COMPLETE';
    return exists ? { stackId, logicalId, type, physicalId } : [];
  });
}

function holdsAnythingWatched(template: Template, options: ReadOptions): boolean {
  return [...template.resources.values()].some(
    (declared) => declared.type === 'AWS::CloudFormation::Stack' || options.isWatched(declared.type, declared),
  );
}

/** The given stack first. */
export async function readStacks(aws: Aws, stack: Stack, options: ReadOptions): Promise<DeployedStack[]> {
  const [template, listed] = await Promise.all([
    readTemplate(aws, stack, options),
    options.mustList(stack.id) ? listResources(aws, stack.id) : undefined,
  ]);
  const needed = !template || holdsAnythingWatched(template, options);
  const addresses = listed ?? (needed ? await listResources(aws, stack.id) : []);
  const { id, name, parameters, outputs } = stack;
  const bindings = bindingsOf(stack, addresses);
  const resources = addresses.map((address): DeployedResource => {
    const declared = template?.resources.get(address.logicalId);
    const resolved = options.resolved(address);
    const properties =
      resolved ?? (template && declared && evaluate(field(declared.body, 'Properties') ?? {}, template, bindings));
    return { ...address, declared, properties, fromHistory: resolved !== undefined };
  });
  const stacks: DeployedStack[] = [{ id, name, parameters, outputs, template, resources }];
  for (const address of addresses.filter(isNestedStack)) {
    const nested = await describeStack(aws, address.physicalId);
    if (nested) options.onNested?.(nested);
    if (nested && nested.status !== 'DELETE_COMPLETE') stacks.push(...(await readStacks(aws, nested, options)));
  }
  return stacks;
}

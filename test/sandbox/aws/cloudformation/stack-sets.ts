import type * as CloudFormation from '@aws-sdk/client-cloudformation';
import { z } from 'zod';
import { AwsError, type Call, type Service } from '../../service.js';
import type { Account } from '../account.js';
import { page } from '../paging.js';
import type { Buckets } from '../s3/buckets.js';
import { optionalText, type Provider, read } from './provider.js';
import type { Steps } from './steps.js';
import { asAscii, type Fields, parseTemplate, validationError } from './template.js';

const OPERATION_DURATION = 20_000;

const schema = z.object({
  StackSetName: z.string(),
  TemplateURL: optionalText,
  TemplateBody: optionalText,
  StackInstancesGroup: z.array(z.unknown()).default([]),
  CallAs: z.string().default('SELF'),
  PermissionModel: z.enum(['SELF_MANAGED', 'SERVICE_MANAGED']).default('SELF_MANAGED'),
});

export interface StackSet extends z.infer<typeof schema> {
  readonly id: string;
  readonly operations: CloudFormation.StackSetOperationSummary[];
  body: string;
}

/** StackSets: the resource type that makes them, and the operations that read them. */
export function stackSets(account: Account, buckets: Buckets) {
  const byName = new Map<string, StackSet>();
  /** Recorded: the physical id is `name:uuid`. */
  const find = (nameOrId = ''): StackSet | undefined => {
    const found = byName.get(nameOrId.replace(/:.*/, ''));
    return nameOrId.includes(':') && found?.id !== nameOrId ? undefined : found;
  };
  const arnOf = (id: string): string => account.arn('cloudformation', `stackset/${id}`);
  const resources = ({ StackSetName }: CloudFormation.DescribeStackSetInput): string[] => [
    arnOf(find(StackSetName)?.id ?? `${StackSetName}:*`),
  ];
  const notFound = (name = '') => new AwsError('StackSetNotFoundException', `StackSet ${name} not found`, 404);

  /**
   * From AWS's source: every update, and so every rollback, reads the URL again. A template that does not parse fails
   * in `GetTemplateSummary`, before the StackSet is touched.
   */
  function bodyOf(properties: Fields): string {
    const { TemplateURL, TemplateBody = '' } = read(schema, properties);
    if (TemplateURL?.startsWith('ssm-doc://')) return `Description: ${TemplateURL}\nResources: {}\n`;
    const body = TemplateURL ? buckets.read(TemplateURL) : TemplateBody;
    parseTemplate(body);
    return body;
  }

  /** Instances are not modelled, except that nobody signals a wait condition in one. */
  function deployInstances({ StackInstancesGroup, body }: StackSet): void {
    const types = Object.values(parseTemplate(body).Resources).map(({ Type }) => Type);
    if (StackInstancesGroup.length > 0 && types.includes('AWS::CloudFormation::WaitCondition')) {
      throw validationError('The stack set operation failed in a stack instance.');
    }
  }

  function* operate(stackSet: StackSet, Action: CloudFormation.StackSetOperationAction): Steps {
    const operation: CloudFormation.StackSetOperationSummary = {
      OperationId: account.uuid(),
      Action,
      Status: 'RUNNING',
      CreationTimestamp: account.date(),
    };
    stackSet.operations.push(operation);
    let Status: CloudFormation.StackSetOperationStatus = 'STOPPED';
    try {
      yield OPERATION_DURATION;
      // Documented: after a failed operation the StackSet still holds the bad template.
      Status = 'FAILED';
      deployInstances(stackSet);
      Status = 'SUCCEEDED';
    } finally {
      Object.assign(operation, { Status, EndTimestamp: account.date() });
    }
  }

  /** Documented: a delegated administrator's StackSets are found only with `CallAs`, which takes one more permission. */
  function open({ StackSetName, CallAs = 'SELF' }: CloudFormation.DescribeStackSetInput, call: Call): StackSet {
    if (CallAs === 'DELEGATED_ADMIN' && !call.may('organizations:ListDelegatedAdministrators', '*')) {
      throw validationError('Account used is not a delegated administrator');
    }
    const stackSet = find(StackSetName);
    if (stackSet?.CallAs !== CallAs) throw notFound(StackSetName);
    return stackSet;
  }

  function get(id: string): StackSet {
    const stackSet = find(id);
    if (!stackSet) throw notFound(id);
    return stackSet;
  }

  const provider: Provider = {
    replacedBy: () => ['StackSetName', 'PermissionModel'],
    create({ properties }) {
      const settings = read(schema, properties);
      const name = settings.StackSetName;
      if (byName.has(name)) throw new AwsError('NameAlreadyExistsException', `StackSet ${name} already exists`, 409);
      const id = `${name}:${account.uuid()}`;
      byName.set(name, { ...settings, id, operations: [], body: bodyOf(properties) });
      return id;
    },
    stabilize: (id) => operate(get(id), 'CREATE'),
    update(id, { properties }) {
      const { StackInstancesGroup } = read(schema, properties);
      Object.assign(get(id), { body: bodyOf(properties), StackInstancesGroup });
      return operate(get(id), 'UPDATE');
    },
    remove: (id) => void byName.delete(find(id)?.StackSetName ?? ''),
    attribute: (id) => id,
  };

  const operations = {
    DescribeStackSet: {
      resources,
      run(input: CloudFormation.DescribeStackSetInput, call: Call): CloudFormation.DescribeStackSetOutput {
        const { id, body, StackSetName, PermissionModel } = open(input, call);
        const TemplateBody = account.assume.stackSetBodyIsExact ? body : asAscii(body);
        const identity = { StackSetName, StackSetId: id, StackSetARN: arnOf(id) };
        const lists = { Parameters: [], Capabilities: [], Tags: [] };
        return { StackSet: { ...identity, Status: 'ACTIVE', TemplateBody, PermissionModel, ...lists } };
      },
    },
    ListStackSetOperations: {
      resources,
      run(input: CloudFormation.ListStackSetOperationsInput, call: Call): CloudFormation.ListStackSetOperationsOutput {
        const { items, next } = page(open(input, call).operations, {
          token: input.NextToken,
          size: account.pageSizes.stackSetOperations,
          asked: input.MaxResults,
          newestFirst: true,
        });
        return { Summaries: items, NextToken: next };
      },
    },
  } satisfies Service;

  return { provider, operations, find };
}

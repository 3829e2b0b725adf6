/** `stackmend explain`: finds the stack, its failed operation and any report on it. It only reads. */
import { CloudFormationClient, paginateListStacks } from '@aws-sdk/client-cloudformation';
import type { Aws } from '../../functions/aws/clients.js';
import { Refusal } from '../../functions/aws/errors.js';
import { findFailure } from '../../functions/cloudformation/history/find-failure.js';
import type { Operation } from '../../functions/cloudformation/history/operation.js';
import { describeStack, type Stack } from '../../functions/cloudformation/stack.js';
import { manifests } from '../../functions/guards/index.js';
import type { KeptByRollback } from '../../functions/guards/kit/explanation.js';
import { openStore } from '../../functions/store/index.js';
import { reportId } from '../../functions/store/report-id.js';
import type { StoredReport } from '../../functions/store/stack-record.js';
import { type AwsOptions, operatorAws } from '../aws/credentials.js';
import { explainFailure } from '../aws/explain-failure.js';
import { withRetries } from '../aws/retry.js';
import { findInstall, NotInstalled } from '../install/find-install.js';
import { counted } from '../output/format.js';
import type { Result } from '../output/result.js';
import { resultOf } from './output.js';

export interface ExplainOptions extends AwsOptions {
  readonly install?: string;
  readonly operation?: number;
}

const keptByRollback: KeptByRollback = (update) => manifests.flatMap((one) => one.keptByRollback?.(update) ?? []);

export async function explain(given: string, options: ExplainOptions): Promise<Result> {
  const aws = await operatorAws(options);
  const stack = await findStack(aws, given);
  const { operation: number = 1 } = options;
  const { attempt, isNewest, failures, incomplete } = await withRetries(() =>
    findFailure(aws, stack.id, number, Date.now()),
  );
  const gap = "CloudFormation cannot return some of the stack's events, because one holds a control character.";
  if (incomplete && failures < number) throw new Refusal(`${gap} No such failure was found in the newer ones.`);
  if (number > 1 && failures < number) {
    throw new Refusal(
      `${stack.name} has had ${counted(failures, 'failed operation')}, so there is no number ${number}.`,
    );
  }
  const notes = incomplete ? [`${gap} What happened in a nested stack may be missing.`] : [];
  const explainer = await manifests.find(({ loadExplainer }) => loadExplainer)?.loadExplainer?.();
  if (!attempt || !explainer) return resultOf(stack, undefined, notes);

  const explanation = await explainer(aws, { stack, attempt, isNewest, keptByRollback });
  const report = await reportOn(aws, stack, attempt.operation, options.install).catch((error) => {
    if (options.install !== undefined) throw error;
    if (!(error instanceof NotInstalled)) notes.push(`What Stackmend did is not shown. ${explainFailure(error)}`);
    return undefined;
  });
  return resultOf(stack, { number, attempt, isNewest, explanation, report }, notes);
}

/** A nested stack stands for its root. */
async function findStack(aws: Aws, given: string): Promise<Stack> {
  const named = (await describeStack(aws, given)) ?? (await lastDeleted(aws, given));
  const stack = named && named.rootId !== named.id ? await describeStack(aws, named.rootId) : named;
  if (stack) return stack;
  const region = await aws.client(CloudFormationClient).config.region();
  throw new Refusal(`There is no stack ${given} in ${region}. Check the name, --region and --profile.`);
}

/** A stack whose creation failed is often deleted at once, and CloudFormation then knows it only by its id. */
async function lastDeleted(aws: Aws, name: string): Promise<Stack | undefined> {
  let last: { id: string; time: number } | undefined;
  const client = aws.client(CloudFormationClient);
  for await (const page of paginateListStacks({ client }, { StackStatusFilter: ['DELETE_COMPLETE'] })) {
    for (const { StackName, StackId: id, CreationTime } of page.StackSummaries ?? []) {
      const time = CreationTime?.getTime() ?? 0;
      if (StackName === name && id && time >= (last?.time ?? 0)) last = { id, time };
    }
  }
  return last && describeStack(aws, last.id);
}

async function reportOn(
  aws: Aws,
  stack: Stack,
  operation: Operation,
  install: string | undefined,
): Promise<StoredReport | undefined> {
  const { reportsTable } = await findInstall(aws, install);
  const { stacks, archive } = openStore({ aws, now: Date.now, settings: { reportsTable, snapshotsTable: '' } });
  const id = reportId(stack.name, operation.start, `${stack.id} ${operation.id}`);
  return (await stacks.read(stack.id))?.reports.find((report) => report.id === id) ?? archive.read(id);
}

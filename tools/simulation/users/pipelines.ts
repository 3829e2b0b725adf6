/** Pipelines that send valid deployments one after another, and retry a failed one, at a fixed delay. */
import { type StackHistory, statusOf } from '../record/ground-truth.js';
import { minute, second } from '../time.js';
import type { Action, UserContext } from './context.js';
import { editedShop } from './edits.js';
import { optionsOf, type StackSpec } from './stack-spec.js';
import { rootTemplate } from './stacks.js';

const mostDeployments = 4;
const isDeployable = (history: StackHistory): boolean =>
  /^(CREATE|UPDATE|UPDATE_ROLLBACK)_COMPLETE$/.test(statusOf(history));

async function deploy(ctx: UserContext, history: StackHistory, spec: StackSpec): Promise<void> {
  history.sent = spec;
  ctx.platform.controls.forgetFailures(history.name);
  await ctx.user.updateStack(history.name, await rootTemplate(ctx, spec), optionsOf(spec));
}

async function startPipeline(ctx: UserContext, history: StackHistory): Promise<string> {
  const { rng, groundTruth, timeline, log } = ctx;
  // Most of them land in a restore, which begins after the quiet period.
  const interval = ctx.config.quietPeriod + rng.between(0, 100 * second);
  const retryDelay = rng.chance(0.6) ? interval : rng.between(0, 25 * minute);
  let left = mostDeployments;
  const next = async (spec: StackSpec): Promise<void> => {
    await deploy(ctx, history, spec);
    const count = history.operations.length;
    groundTruth.atRest.set(history, (status) => {
      const failed = status !== 'UPDATE_COMPLETE';
      if (--left === 0 || (!failed && left < 2)) return;
      timeline.after(failed ? retryDelay : interval, async () => {
        // It stops where someone else has deployed meanwhile.
        if (history.operations.length !== count || !isDeployable(history)) return;
        log.note('user', `the pipeline ${failed ? 'retries' : 'deploys again'} (${history.name})`);
        log.count('users', failed ? "a pipeline's retry" : "a pipeline's next deployment");
        await next(failed ? spec : editedShop(ctx, history.stable));
      });
    });
  };
  await next(editedShop(ctx, history.stable));
  return `every ${interval} ms, retrying after ${retryDelay} ms: ${JSON.stringify(history.sent)}`;
}

export function pipelineActions(history: StackHistory): Action[] {
  return history.stable.shop && isDeployable(history)
    ? [{ name: 'start a pipeline', weight: 5, act: startPipeline }]
    : [];
}

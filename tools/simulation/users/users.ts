/** The people and pipelines of one account. */

import { AwsError } from '../../../test/sandbox/index.js';
import type { Commands } from '../commands.js';
import { buckets } from '../config.js';
import { type StackHistory, statusOf } from '../record/ground-truth.js';
import { Rng } from '../rng.js';
import type { World } from '../world.js';
import type { Action, UserContext } from './context.js';
import { objectActions } from './objects.js';
import { operatorActions, responses } from './operators.js';
import { pipelineActions } from './pipelines.js';
import { createStack, stackActions } from './stacks.js';
import { variableActions } from './variables.js';
import { versionActions } from './versions.js';

/** A command can send a report again, which an operator would answer again, for as long as SNS loses its replies. */
const mostResponses = 40;

export class Users {
  private responded = 0;
  /** Absent in a run without operators, and while the release is installed. */
  commands: Commands | undefined;
  private readonly ctx: UserContext;

  constructor(private readonly world: World) {
    let made = 0;
    this.ctx = { ...world, rng: new Rng(world.seed, 'users'), unique: (stem) => `${stem}-${++made}` };
  }

  async createStacks(): Promise<void> {
    await this.world.user.createBucket(buckets.versioned);
    await this.world.user.createBucket(buckets.plain, { versioned: false });
    for (const name of this.ctx.rng.chance(0.12) ? ['alpha', 'beta'] : ['alpha']) {
      this.world.log.note('user', `create a stack ${name}: ${await createStack(this.ctx, name)}`);
    }
  }

  async setVariables(): Promise<void> {
    for (const history of this.world.groundTruth.histories) {
      const [set] = variableActions(history);
      if (set) await this.perform(set, history);
    }
  }

  /** Someone does one thing. Nobody looks first whether an environment is busy, so AWS refuses some of it. */
  async act(): Promise<void> {
    const { ctx } = this;
    const { groundTruth, rng } = ctx;
    const history = rng.pick([...new Map(groundTruth.histories.map((one) => [one.name, one])).values()]);
    const exists = !/^(DELETE_|CREATE_IN_PROGRESS)/.test(statusOf(history));
    const actions = [
      ...stackActions(history),
      // The release did not give way to a pipeline.
      ...(groundTruth.currentSince < Infinity ? pipelineActions(history) : []),
      ...(exists ? [...variableActions(history), ...versionActions(history, ctx), ...objectActions(history)] : []),
      ...(exists && this.commands ? operatorActions(history, ctx, this.commands) : []),
    ];
    if (actions.length > 0) await this.perform(rng.weighted(actions.map((one) => [one.weight, one])), history);
  }

  /** An operator has read a report on this stack, and does what it suggests. */
  async respond(stackId: string): Promise<void> {
    const { ctx, commands } = this;
    const history = ctx.groundTruth.stack(stackId);
    const actions = history && commands ? responses(history, ctx, commands).filter(({ weight }) => weight > 0) : [];
    if (history && actions.length > 0 && this.responded++ < mostResponses)
      await this.perform(ctx.rng.weighted(actions.map((one) => [one.weight, one])), history);
  }

  private async perform(action: Action, history: StackHistory): Promise<void> {
    const { ctx } = this;
    const { log } = ctx;
    try {
      log.note('user', `${action.name} (${history.name}) ${await action.act(ctx, history)}`);
      log.count('users', action.name);
    } catch (error) {
      const isRefusal = error instanceof Error && ('$metadata' in error || /has no environment/.test(error.message));
      if (!(error instanceof AwsError || isRefusal)) throw error;
      log.note('user', `${action.name} (${history.name}) is refused: ${error.message}`);
      log.count('users', 'refused by AWS');
    }
  }
}

/** Users who create, update, fail, retry and delete stacks. */
import { failing, type Template } from '../../../test/scenarios/support/failures.js';
import { buckets } from '../config.js';
import { type StackHistory, statusOf } from '../record/ground-truth.js';
import { minute } from '../time.js';
import type { Action, UserContext } from './context.js';
import { edited, firstSpec } from './edits.js';
import { declaredIn, optionsOf, parentOf, type StackSpec, templateOf } from './stack-spec.js';

export async function rootTemplate(ctx: UserContext, spec: StackSpec): Promise<Template> {
  if (!spec.nested) return templateOf(spec);
  return parentOf((await ctx.user.putObject(buckets.versioned, ctx.unique('child'), templateOf(spec))).url);
}

export async function createStack(ctx: UserContext, name: string): Promise<string> {
  const first = await firstSpec(ctx, name);
  const template = await rootTemplate(ctx, first);
  const role = ctx.rng.chance(0.5) && { RoleARN: 'arn:aws:iam::123456789012:role/deployer' };
  ctx.groundTruth.histories.push({
    name,
    first,
    stable: first,
    sent: first,
    statuses: [],
    operations: [],
    envUpdates: [],
    purges: [],
    reads: [],
  });
  await ctx.user.createStack(name, template, { ...optionsOf(first), ...role });
  return JSON.stringify({ ...first, ...role });
}

/** One of the resources that an update changes fails, and AWS's reason quotes a secret of that resource. */
function failResource(ctx: UserContext, history: StackHistory, phase: 'update' | 'rollback'): string {
  const { web, shop, set, api } = history.sent;
  // A retry can be stopped before it has sent the resource anything, and the rollback then sends the earlier value.
  const quoted = phase === 'rollback' && statusOf(history) === 'UPDATE_FAILED' ? history.stable : history.sent;
  const [logicalId, secret] = ctx.rng.pick([
    ...(web
      ? [
          [web.groupSize > 0 ? ctx.rng.pick(['Launch', 'Group']) : 'Launch', undefined],
          ['Launch', quoted.web?.userData],
        ]
      : []),
    ...(shop ? [['Environment', Object.values(declaredIn(quoted)).at(-1)]] : []),
    ...(set ? [['StackSet']] : []),
    ...(api ? [['Function']] : []),
  ]);
  // Stackmend can mask only a value that it has been shown.
  const quote = ctx.config.assume.historyProperties === 'clear' ? secret : undefined;
  const hangs = ctx.rng.chance(0.08) ? 150 * minute : 0;
  ctx.platform.controls.failNext(
    phase,
    history.name,
    logicalId ?? '',
    `The value '${quote ?? ''}' is not valid.`,
    hangs,
  );
  return `${logicalId} is to fail its next ${phase}${hangs ? ', after hanging' : ''}`;
}

async function update(ctx: UserContext, history: StackHistory, fails: boolean): Promise<string> {
  const { rng } = ctx;
  const retries = statusOf(history) === 'UPDATE_FAILED';
  // What a retry does that takes a replacement back is unknown, and the sandbox has no model of it.
  const replaces =
    history.sent.shop?.name !== history.stable.shop?.name || history.sent.web?.name !== history.stable.web?.name;
  const base = retries && (rng.chance(0.7) || replaces) ? history.sent : history.stable;
  history.sent = retries && rng.chance(0.3) ? base : await edited(ctx, base);
  const DisableRollback = rng.chance(retries ? 0.6 : 0.2);
  let template = await rootTemplate(ctx, history.sent);
  const notes = [JSON.stringify(history.sent), ...(DisableRollback ? ['rollback disabled'] : [])];
  ctx.platform.controls.forgetFailures(history.name);
  const way = fails && rng.pick(['last', 'last', 'meanwhile', 'resource', 'resource']);
  if (way && rng.chance(0.1)) {
    const Properties = { LogGroupName: ctx.unique('retained') };
    const retained = {
      [Properties.LogGroupName.replace('-', '')]: { Type: 'AWS::Logs::LogGroup', DeletionPolicy: 'Retain', Properties },
    };
    template = { ...template, Resources: { ...template.Resources, ...retained } };
    notes.push(`adds ${Properties.LogGroupName}`);
  }
  if (way === 'last') template = failing(template);
  // What is under way when this fails is cancelled.
  if (way === 'meanwhile')
    template = { ...template, Resources: { ...template.Resources, ...failing({ Resources: {} }).Resources } };
  if (way) notes.push(way === 'resource' ? failResource(ctx, history, 'update') : `a wait condition fails ${way}`);
  if (fails && rng.chance(0.25)) notes.push(failResource(ctx, history, 'rollback'));
  await ctx.user.updateStack(history.name, template, { ...optionsOf(history.sent), DisableRollback });
  return notes.join('; ');
}

function plain(
  name: string,
  weight: number,
  act: (ctx: UserContext, history: StackHistory) => Promise<unknown>,
): Action {
  return { name, weight, act: (ctx, history) => act(ctx, history).then(() => '') };
}

const succeed: Action = { name: 'update a stack', weight: 10, act: (ctx, history) => update(ctx, history, false) };
const fail: Action = { name: 'fail an update', weight: 16, act: (ctx, history) => update(ctx, history, true) };
const remove = plain('delete a stack', 1, ({ user }, { name }) => user.deleteStack(name));

const byStatus: Readonly<Record<string, readonly Action[]>> = {
  CREATE_COMPLETE: [succeed, fail],
  UPDATE_COMPLETE: [succeed, fail, remove],
  UPDATE_ROLLBACK_COMPLETE: [succeed, fail, remove],
  UPDATE_IN_PROGRESS: [plain('cancel an update', 5, ({ user }, { name }) => user.cancelUpdate(name))],
  UPDATE_FAILED: [
    { ...succeed, name: 'retry an update' },
    { ...fail, name: 'retry an update', weight: 6 },
    plain('roll back', 14, ({ user }, { name }) => user.rollBack(name)),
    remove,
  ],
  UPDATE_ROLLBACK_FAILED: [
    plain('continue a rollback', 14, ({ user }, { name }) => user.continueRollback(name)),
    plain('skip what failed', 10, ({ user }, { name: StackName }) =>
      user.cloudFormation.continueUpdateRollback({ StackName, ForceRollback: true }),
    ),
    remove,
  ],
  DELETE_COMPLETE: [{ name: 'create a stack again', weight: 10, act: (ctx, { name }) => createStack(ctx, name) }],
};

export function stackActions(history: StackHistory): readonly Action[] {
  return byStatus[statusOf(history)] ?? [];
}

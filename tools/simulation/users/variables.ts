/** Users who set, rotate and remove variables outside CloudFormation, and deploy applications. */
import type { StackHistory } from '../record/ground-truth.js';
import { intentOf } from '../record/intent.js';
import { namespaceOf, settingsOf, type Variables } from '../record/variables.js';
import { minute } from '../time.js';
import { type Action, secret, type UserContext } from './context.js';

const names = ['COUNTRY', 'COUNTRY', 'API_KEY', 'API_KEY', 'TOKEN', 'TOKEN', 'FEATURE', 'LOG_LEVEL', 'PYTHONPATH'];

/** The names in `.ebextensions`. Users and templates set one of them too. */
const bundled = ['BUILD', 'COUNTRY'];

/** The label of a new application version, and the variables in its `.ebextensions`. */
export function newBundle(ctx: UserContext): { label: string; variables: Variables } {
  const label = ctx.unique('build');
  const brought = bundled.filter(() => ctx.config.users.bundleVariables && ctx.rng.chance(0.6));
  const variables = Object.fromEntries(brought.map((name) => [name, secret(ctx, 'bundle')]));
  ctx.platform.controls.bundleVariables(label, variables);
  return { label, variables };
}

function valueFor(ctx: UserContext, name: string): string {
  const arn = name === 'TOKEN' && ctx.rng.chance(0.6) ? 'arn:aws:secretsmanager:us-east-1:123456789012:secret:' : '';
  return arn + secret(ctx, 'hand');
}

async function change(
  ctx: UserContext,
  EnvironmentName: string,
  set: Variables,
  removed: Variables = {},
): Promise<string> {
  const live = Object.entries(ctx.groundTruth.variables(EnvironmentName));
  // A name that moves to the other namespace leaves the old one.
  const moved = live.filter(([name, value]) => namespaceOf(set[name] ?? value) !== namespaceOf(value));
  const OptionsToRemove = settingsOf({ ...removed, ...Object.fromEntries(moved) }).map(
    ({ Value, ...option }) => option,
  );
  await ctx.user.beanstalk.updateEnvironment({ EnvironmentName, OptionSettings: settingsOf(set), OptionsToRemove });
  return `${EnvironmentName} ${JSON.stringify(Object.keys(removed).length > 0 ? Object.keys(removed) : set)}`;
}

/** One of the variables that are set, or that the user believes to be. */
function oneOf({ rng, groundTruth }: UserContext, history: StackHistory, environment: string): Variables {
  const intendedValues = [...intentOf(history, environment)].flatMap(([name, { value }]) =>
    value ? [[name, value]] : [],
  );
  const believed: Variables = Object.fromEntries(intendedValues);
  const live = groundTruth.variables(environment);
  const all = Object.entries(rng.chance(0.7) ? { ...believed, ...live } : { ...live, ...believed });
  return Object.fromEntries(all.length > 0 ? [rng.pick(all)] : []);
}

export function variableActions({ stable: { shop } }: StackHistory): readonly Action[] {
  if (!shop) return [];
  const { name: environment } = shop;
  const fresh = (ctx: UserContext, chosen: readonly string[]): Variables =>
    Object.fromEntries(chosen.map((name) => [name, valueFor(ctx, name)]));
  return [
    {
      name: 'set variables',
      weight: 12,
      act: (ctx) => change(ctx, environment, fresh(ctx, [ctx.rng.pick(names), ctx.rng.pick(names)])),
    },
    {
      name: 'rotate a variable',
      weight: 5,
      act: (ctx, history) => change(ctx, environment, fresh(ctx, Object.keys(oneOf(ctx, history, environment)))),
    },
    {
      name: 'set a variable again',
      weight: 2,
      act: (ctx, history) => change(ctx, environment, oneOf(ctx, history, environment)),
    },
    {
      name: 'remove a variable',
      weight: 5,
      act(ctx, history) {
        const [name = 'TOKEN'] = Object.keys(oneOf(ctx, history, environment));
        return change(ctx, environment, {}, { [name]: ctx.groundTruth.variables(environment)[name] ?? '' });
      },
    },
    {
      name: 'deploy an application',
      weight: 6,
      async act(ctx) {
        const { label, variables } = newBundle(ctx);
        await ctx.user.deployApplication(environment, label);
        return `${environment} ${JSON.stringify(variables)}`;
      },
    },
    {
      name: 'change another option',
      weight: 4,
      async act({ user, rng }) {
        // At times it is the value that the option has already.
        const option = { Namespace: 'aws:autoscaling:asg', OptionName: 'MaxSize', Value: String(rng.between(2, 6)) };
        await user.beanstalk.updateEnvironment({ EnvironmentName: environment, OptionSettings: [option] });
        return `${environment} MaxSize ${option.Value}`;
      },
    },
    {
      name: 'upset an environment',
      weight: 3,
      async act({ rng, platform: { controls } }) {
        const how = rng.pick(['reverts its next update', 'reverts its next update', 'is slow with its next update']);
        if (how.startsWith('reverts')) controls.revertNextChange(environment);
        else controls.slowNextChange(environment, rng.between(5, 40) * minute);
        return `${environment} ${how}`;
      },
    },
  ];
}

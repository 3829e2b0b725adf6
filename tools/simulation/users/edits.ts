/** How users write a stack's first spec, and change it. */

import { buckets } from '../config.js';
import { secret, type UserContext, userData } from './context.js';
import { uploadCode, uploadTemplate } from './objects.js';
import type { StackSpec } from './stack-spec.js';
import { newBundle } from './variables.js';

const declarable = ['LOG_LEVEL', 'LOG_LEVEL', 'FEATURE', 'TIMEOUT', 'COUNTRY'];
const platforms = ['Node.js 22', 'Python 3.12'].map((runtime) => `64bit Amazon Linux 2023 v6.6.0 running ${runtime}`);

const tagChoices: readonly StackSpec['tags'][] = [
  {},
  {},
  {},
  ...['repair', 'observe', 'observe', 'off', 'off', 'obesrve'].map((mode) => ({ 'stackmend:mode': mode })),
  ...['warn', 'reset'].map((choice) => ({ 'stackmend:beanstalk': choice })),
  { 'stackmend:ignore': 'launch-template-failed-version beanstalk-variables-lost stackset-template-drift' },
];

export async function firstSpec(ctx: UserContext, name: string): Promise<StackSpec> {
  const { rng, config } = ctx;
  const holds = rng.weighted([
    [4, ['web']],
    [7, ['shop']],
    [2, ['web', 'shop']],
    [3, ['set']],
    [2, ['api']],
    [1, ['set', 'api']],
  ]);
  const declared = { LOG_LEVEL: secret(ctx, 'template') };
  const place = rng.chance(0.75) ? { template: declared, inline: {} } : { inline: declared };
  const web = { name: `${name}-lt`, userData: userData(ctx), groupSize: rng.pick([0, 2, 2]) };
  const shop = { name: `${name}-env`, platform: rng.pick(platforms), immutable: config.users.useImmutable, ...place };
  const bucket = rng.chance(0.75) ? buckets.versioned : buckets.plain;
  const object = { bucket, key: `${name}-member.yaml` };
  const isPinned = bucket === buckets.versioned && rng.chance(0.25);
  return {
    nested: rng.chance(0.2),
    hidden: secret(ctx, 'parameter'),
    note: secret(ctx, 'parameter'),
    tags: config.users.tag && rng.chance(0.3) ? rng.pick(tagChoices) : {},
    ...(holds.includes('web') && { web }),
    ...(holds.includes('shop') && { shop }),
    ...(holds.includes('set') && {
      set: { name, description: 'first', template: await uploadTemplate(ctx, object, isPinned) },
    }),
    ...(holds.includes('api') && { api: { code: await uploadCode(ctx, bucket, name), engineVersion: 1 } }),
  };
}

/** What the new spec needs in S3 is uploaded. */
export async function edited(ctx: UserContext, given: StackSpec): Promise<StackSpec> {
  const { rng, config } = ctx;
  const spec = config.users.tag && rng.chance(0.4) ? { ...given, tags: rng.pick(tagChoices) } : given;
  if (rng.chance(0.08)) return { ...spec, note: secret(ctx, 'parameter') };
  const [set, api] = [await editedSet(ctx, spec.set), await editedApi(ctx, spec.api)];
  const next = await withNewVersion(ctx, editedShop(ctx, { ...spec, set, api, web: editedWeb(ctx, spec.web) }));
  return rng.chance(0.3) ? editedShop(ctx, next) : next;
}

/** At times the stack deploys an application version in the same update as its new settings. */
async function withNewVersion(ctx: UserContext, spec: StackSpec): Promise<StackSpec> {
  const { shop } = spec;
  if (!shop || !ctx.config.users.bundleVariables || !ctx.rng.chance(0.4)) return spec;
  const { Environments = [] } = await ctx.user.beanstalk.describeEnvironments({ EnvironmentNames: [shop.name] });
  const ApplicationName = Environments.find(({ Status }) => Status === 'Ready')?.ApplicationName;
  if (!ApplicationName) return spec;
  const { label } = newBundle(ctx);
  await ctx.user.beanstalk.createApplicationVersion({ ApplicationName, VersionLabel: label });
  return { ...spec, shop: { ...shop, version: label } };
}

async function editedSet(ctx: UserContext, set: StackSpec['set']): Promise<StackSpec['set']> {
  if (!set) return undefined;
  const isPinned = set.template.versionId !== undefined;
  const template = ctx.rng.chance(0.7) ? await uploadTemplate(ctx, set.template, isPinned) : set.template;
  return { ...set, template, description: ctx.unique('release') };
}

async function editedApi(ctx: UserContext, api: StackSpec['api']): Promise<StackSpec['api']> {
  if (!api) return undefined;
  const code = await uploadCode(ctx, api.code.bucket, api.code.key.replace(/-.*/, ''));
  return { code, engineVersion: api.engineVersion + Number(ctx.rng.chance(0.3)) };
}

function editedWeb(ctx: UserContext, web: StackSpec['web']): StackSpec['web'] {
  if (!web) return undefined;
  return ctx.rng.weighted<() => StackSpec['web']>([
    [20, () => ({ ...web, userData: userData(ctx) })],
    [5, () => ({ ...web, userData: userData(ctx, false) })],
    [3, () => ({ ...web, groupSize: web.groupSize + 1 })],
    [1, () => ({ ...web, name: ctx.unique(web.name) })],
  ])();
}

export function editedShop(ctx: UserContext, spec: StackSpec): StackSpec {
  const { rng } = ctx;
  const { shop } = spec;
  if (!shop) return spec;
  if (rng.chance(0.02)) return { ...spec, shop: { ...shop, name: ctx.unique(shop.name) } };
  const name = rng.pick(declarable);
  const { [name]: inInline, ...inline } = shop.inline;
  const { [name]: inTemplate, ...template } = shop.template ?? {};
  const value = secret(ctx, 'template');
  const drops = (inInline ?? inTemplate) !== undefined && rng.chance(0.3);
  const toTemplate = shop.template !== undefined && rng.chance(0.8);
  if (!drops) Object.assign(toTemplate ? template : inline, { [name]: value });
  return {
    ...spec,
    hidden: name === 'TIMEOUT' && !drops ? value : spec.hidden,
    shop: { ...shop, inline, ...(shop.template && { template }) },
  };
}

import type { World } from '../service.js';
import { Account } from './account.js';
import { Repositories } from './artifacts/ecr.js';
import { Layers } from './artifacts/layers.js';
import { Secrets } from './artifacts/secrets-manager.js';
import { Parameters } from './artifacts/ssm.js';
import { Applications } from './beanstalk/applications.js';
import { Environments } from './beanstalk/environments.js';
import { assetsBucket } from './bootstrap.js';
import { Provisioner } from './cloudformation/provisioner.js';
import { stackSets } from './cloudformation/stack-sets.js';
import { Stacks } from './cloudformation/stacks.js';
import { ecs } from './compute/ecs.js';
import { Groups } from './compute/groups.js';
import { LaunchTemplates } from './compute/launch-templates.js';
import { logs } from './logs.js';
import { Buckets } from './s3/buckets.js';

/** The state behind the services. */
export function createModel(world: World) {
  const account = new Account(world);
  const stacks = new Stacks(account);
  const templates = new LaunchTemplates(account);
  const applications = new Applications();
  const buckets = new Buckets(account);
  buckets.create(assetsBucket(world), world.region).versioning = 'Enabled';
  return {
    account,
    stacks,
    templates,
    applications,
    groups: new Groups(account, templates),
    buckets,
    stackSets: stackSets(account, buckets),
    layers: new Layers(account),
    repositories: new Repositories(account),
    parameters: new Parameters(),
    secrets: new Secrets(account),
    ecs: ecs(account),
    logs: logs(account),
    environments: new Environments(account, applications, stacks),
    provisioner: new Provisioner(account, stacks),
  };
}

export type Model = ReturnType<typeof createModel>;

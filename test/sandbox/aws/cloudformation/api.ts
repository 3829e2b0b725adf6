import type { Service } from '../../service.js';
import type { Model } from '../model.js';
import { changeSets } from './change-sets.js';
import { Engine } from './engine.js';
import { reads } from './reads.js';
import { artifactProviders, requireReferences } from './resources/artifacts.js';
import { beanstalkProviders } from './resources/beanstalk.js';
import { bucket } from './resources/bucket.js';
import { group } from './resources/group.js';
import { instance } from './resources/instance.js';
import { launchTemplate } from './resources/launch-template.js';
import { nestedStack } from './resources/nested-stack.js';
import { waitCondition } from './resources/wait-condition.js';
import { writes } from './writes.js';

/** CloudFormation. A resource type that is not listed here is created and updated as a no-op. */
export function cloudFormation(model: Model): Service {
  const { account, stacks, provisioner, buckets, stackSets: sets } = model;
  const engine = new Engine(account, stacks, provisioner);
  const providers = {
    'AWS::AutoScaling::AutoScalingGroup': group(model.groups),
    'AWS::CloudFormation::Stack': nestedStack(account, stacks, engine, buckets),
    'AWS::CloudFormation::StackSet': sets.provider,
    'AWS::CloudFormation::WaitCondition': waitCondition,
    'AWS::EC2::Instance': instance(model),
    'AWS::EC2::LaunchTemplate': launchTemplate(account, model.templates),
    'AWS::ECS::Service': model.ecs.provider,
    'AWS::Logs::LogGroup': model.logs.provider,
    'AWS::S3::Bucket': bucket(account, buckets),
    ...artifactProviders(model),
    ...beanstalkProviders(account, model.applications, model.environments),
  };
  for (const [type, provider] of Object.entries(providers)) provisioner.providers.set(type, provider);
  provisioner.requireReferences = (properties) => requireReferences(model, properties);
  return {
    ...reads(account, stacks, provisioner, buckets),
    ...writes(account, stacks, engine, buckets),
    ...changeSets(account, stacks, engine, buckets),
    ...sets.operations,
  };
}

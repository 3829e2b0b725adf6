/** Turns a reply into the one that AWS would have given a little earlier. */
import type { AutoScalingGroupsType } from '@aws-sdk/client-auto-scaling';
import type { DescribeStackEventsOutput, DescribeStacksOutput, ListStacksOutput } from '@aws-sdk/client-cloudformation';
import type { DescribeLaunchTemplateVersionsResult } from '@aws-sdk/client-ec2';
import type {
  ConfigurationSettingsDescriptions,
  EnvironmentDescriptionsMessage,
  EventDescriptionsMessage,
} from '@aws-sdk/client-elastic-beanstalk';
import type { GroundTruth } from '../record/ground-truth.js';

interface Rewinder {
  rewind(reply: object, asOf: number, groundTruth: GroundTruth): object;
}

const by = (asOf: number, time: Date | undefined): boolean => (time?.getTime() ?? 0) <= asOf;

function stackAsOf<Stack extends { StackId?: string | undefined }>(
  stack: Stack,
  asOf: number,
  groundTruth: GroundTruth,
): Stack {
  const then = groundTruth.stack(stack.StackId)?.statuses.findLast(({ time }) => time <= asOf);
  if (!then) return stack;
  const Tags = Object.entries(then.tags).map(([Key, Value]) => ({ Key, Value }));
  return { ...stack, StackStatus: then.status, LastUpdatedTime: then.updatedAt && new Date(then.updatedAt), Tags };
}

const rewinders: Readonly<Record<string, Rewinder>> = {
  'cloudformation:DescribeStacks': {
    rewind: ({ Stacks }: DescribeStacksOutput, asOf, groundTruth) => ({
      Stacks: Stacks?.map((stack) => stackAsOf(stack, asOf, groundTruth)),
    }),
  },
  'cloudformation:ListStacks': {
    rewind: ({ StackSummaries }: ListStacksOutput, asOf, groundTruth) => ({
      StackSummaries: StackSummaries?.map((stack) => stackAsOf(stack, asOf, groundTruth)),
    }),
  },
  'cloudformation:DescribeStackEvents': {
    rewind: ({ StackEvents }: DescribeStackEventsOutput, asOf) => ({
      StackEvents: StackEvents?.filter(({ Timestamp }) => by(asOf, Timestamp)),
    }),
  },
  'elasticbeanstalk:DescribeEvents': {
    rewind: ({ Events }: EventDescriptionsMessage, asOf) => ({
      Events: Events?.filter(({ EventDate }) => by(asOf, EventDate)),
    }),
  },
  'elasticbeanstalk:DescribeEnvironments': {
    rewind: ({ Environments }: EnvironmentDescriptionsMessage, asOf, groundTruth) => ({
      Environments: Environments?.map((environment) => {
        const next = groundTruth.envUpdateAfter(environment.EnvironmentName, asOf);
        return next ? { ...environment, Status: next.start <= asOf ? 'Updating' : 'Ready' } : environment;
      }),
    }),
  },
  'elasticbeanstalk:DescribeConfigurationSettings': {
    rewind: ({ ConfigurationSettings }: ConfigurationSettingsDescriptions, asOf, groundTruth) => ({
      ConfigurationSettings: ConfigurationSettings?.map((set) => {
        const next = groundTruth.envUpdateAfter(set.EnvironmentName, asOf);
        if (!next || set.DeploymentStatus !== 'deployed') return set;
        return { ...set, OptionSettings: next.settingsBefore };
      }),
    }),
  },
  'ec2:DescribeLaunchTemplateVersions': {
    rewind: ({ LaunchTemplateVersions }: DescribeLaunchTemplateVersionsResult, asOf) => ({
      LaunchTemplateVersions: LaunchTemplateVersions?.filter(({ CreateTime }) => by(asOf, CreateTime)),
    }),
  },
  'autoscaling:DescribeAutoScalingGroups': {
    rewind: ({ AutoScalingGroups }: AutoScalingGroupsType, asOf) => ({
      AutoScalingGroups: AutoScalingGroups?.filter(({ CreatedTime }) => by(asOf, CreatedTime)),
    }),
  },
};

export function canLag(action: string): boolean {
  return action in rewinders;
}

export function rewound(action: string, reply: object, asOf: number, groundTruth: GroundTruth): object {
  return { ...reply, ...rewinders[action]?.rewind(reply, asOf, groundTruth) };
}

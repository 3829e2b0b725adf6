/** What a user wants a stack to hold, and the templates that say so. */
import { optionSettings, type Variables } from '../../../test/scenarios/support/user/beanstalk.js';
import type { StackOptions } from '../../../test/scenarios/support/user/stacks.js';

export interface StackSpec {
  /** Whether the resources stand in a nested stack. */
  readonly nested: boolean;
  /** A `NoEcho` parameter's value. The variable that has this value takes it from there. */
  readonly hidden: string;
  /** Changes a resource that nothing watches. */
  readonly note: string;
  readonly tags: Readonly<Record<string, string>>;
  /** A launch template, and a group on its latest version unless the size is zero. */
  readonly web?: { readonly name: string; readonly userData: string; readonly groupSize: number } | undefined;
  /** An environment, with or without a ConfigurationTemplate. */
  readonly shop?:
    | {
        readonly name: string;
        readonly platform: string;
        readonly immutable: boolean;
        readonly template?: Variables;
        readonly inline: Variables;
        /** The application version, where the stack deploys one. */
        readonly version?: string;
      }
    | undefined;
  /** A StackSet, named after the stack. A new `description` makes it read its template again. */
  readonly set?: { readonly name: string; readonly template: S3Location; readonly description: string } | undefined;
  /** A function with its code in S3, and a database, whose version cannot be taken back. */
  readonly api?: { readonly code: S3Location; readonly engineVersion: number } | undefined;
}

export interface S3Location {
  readonly bucket: string;
  readonly key: string;
  readonly versionId?: string | undefined;
}

export function declaredIn({ shop }: StackSpec): Variables {
  return { ...shop?.template, ...shop?.inline };
}

const Parameters = { Hidden: { Type: 'String', NoEcho: true }, Note: { Type: 'String' } };

export function optionsOf({ hidden, note, tags }: StackSpec): StackOptions {
  return { parameters: { Hidden: hidden, Note: note }, tags };
}

/** Of the stack that holds the resources. */
export function templateOf(spec: StackSpec) {
  const Topic = { Type: 'AWS::SNS::Topic', Properties: { DisplayName: { Ref: 'Note' } } };
  const Resources: Record<string, object> = { Topic, ...webOf(spec), ...shopOf(spec), ...setOf(spec), ...apiOf(spec) };
  return { Parameters, Resources, Outputs: { Note: { Value: { Ref: 'Note' } } } };
}

export function parentOf(TemplateURL: string) {
  const passed = { Hidden: { Ref: 'Hidden' }, Note: { Ref: 'Note' } };
  const Child = { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL, Parameters: passed } };
  return { Parameters, Resources: { Child } };
}

function webOf({ web }: StackSpec): Record<string, object> {
  if (!web) return {};
  const LaunchTemplateData = { ImageId: 'ami-1', InstanceType: 't3.micro', UserData: { 'Fn::Base64': web.userData } };
  const LaunchTemplate = {
    LaunchTemplateId: { Ref: 'Launch' },
    Version: { 'Fn::GetAtt': ['Launch', 'LatestVersionNumber'] },
  };
  const Group = {
    Type: 'AWS::AutoScaling::AutoScalingGroup',
    Properties: { MinSize: '1', MaxSize: String(web.groupSize), LaunchTemplate },
    UpdatePolicy: { AutoScalingRollingUpdate: { WaitOnResourceSignals: true, PauseTime: 'PT1M' } },
  };
  return {
    Launch: { Type: 'AWS::EC2::LaunchTemplate', Properties: { LaunchTemplateName: web.name, LaunchTemplateData } },
    ...(web.groupSize > 0 && { Group }),
  };
}

function setOf({ set }: StackSpec): Record<string, object> {
  if (!set) return {};
  const { bucket, key, versionId } = set.template;
  const TemplateURL = `https://${bucket}.s3.us-east-1.amazonaws.com/${key}${versionId ? `?versionId=${versionId}` : ''}`;
  const Properties = {
    StackSetName: set.name,
    PermissionModel: 'SELF_MANAGED',
    Description: set.description,
    TemplateURL,
  };
  return { StackSet: { Type: 'AWS::CloudFormation::StackSet', Properties } };
}

function apiOf({ api }: StackSpec): Record<string, object> {
  if (!api) return {};
  const Code = { S3Bucket: api.code.bucket, S3Key: api.code.key };
  return {
    Function: { Type: 'AWS::Lambda::Function', Properties: { Code } },
    Database: {
      Type: 'AWS::RDS::DBInstance',
      Properties: { Engine: 'postgres', EngineVersion: `15.${api.engineVersion}` },
    },
  };
}

const immutablePolicy = {
  Namespace: 'aws:elasticbeanstalk:command',
  OptionName: 'DeploymentPolicy',
  Value: 'Immutable',
};

function shopOf({ shop, hidden }: StackSpec): Record<string, object> {
  if (!shop) return {};
  const common = { ApplicationName: { Ref: 'Application' }, SolutionStackName: shop.platform };
  const options = (variables: Variables): object[] =>
    optionSettings(variables).map((option) =>
      option.Value === hidden ? { ...option, Value: { Ref: 'Hidden' } } : option,
    );
  const Configuration = shop.template && {
    Type: 'AWS::ElasticBeanstalk::ConfigurationTemplate',
    Properties: { ...common, OptionSettings: options(shop.template) },
  };
  const source = Configuration && { TemplateName: { Ref: 'Configuration' } };
  return {
    Application: { Type: 'AWS::ElasticBeanstalk::Application' },
    ...(Configuration && { Configuration }),
    Environment: {
      Type: 'AWS::ElasticBeanstalk::Environment',
      Properties: {
        ...common,
        ...source,
        EnvironmentName: shop.name,
        ...(shop.version && { VersionLabel: shop.version }),
        OptionSettings: [...options(shop.inline), ...(shop.immutable ? [immutablePolicy] : [])],
      },
    },
  };
}

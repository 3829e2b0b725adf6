import type { ConfigurationOptionSetting, OptionSpecification } from '@aws-sdk/client-elastic-beanstalk';

export const VARIABLES = 'aws:elasticbeanstalk:application:environment';
export const SECRETS = 'aws:elasticbeanstalk:application:environmentsecrets';

/** Option settings by namespace and name. */
export type Options = ReadonlyMap<string, ConfigurationOptionSetting>;

const keyOf = ({ Namespace, OptionName }: OptionSpecification): string => `${Namespace} ${OptionName}`;

/** From AWS's source: settings merge, and only `OptionsToRemove` removes. */
export function merge(
  base: Options,
  settings: Iterable<ConfigurationOptionSetting>,
  removals: Iterable<OptionSpecification> = [],
): Options {
  const options = new Map(base);
  for (const removal of removals) options.delete(keyOf(removal));
  for (const setting of settings) options.set(keyOf(setting), setting);
  return options;
}

export function withoutVariables(options: Options): Options {
  return new Map([...options].filter(([, { Namespace }]) => Namespace !== VARIABLES && Namespace !== SECRETS));
}

/**
 * After a deployment, whose `.ebextensions` take the place of the last one's. Documented: a value that was set through
 * the API outranks them, and one from the files goes when a new version's files lack it.
 */
export function withBundle(options: Options, previous: Options, next: Options): Options {
  return new Map([...next, ...[...options].filter(([key, setting]) => previous.get(key) !== setting)]);
}

/** Documented: a setting that is removed is loaded again from `.ebextensions`, if they have it. */
export function withUncovered(
  options: Options,
  bundle: Options,
  removals: readonly OptionSpecification[] = [],
): Options {
  const removed = removals.map(keyOf);
  return new Map([...[...bundle].filter(([key]) => removed.includes(key)), ...options]);
}

export function valuesIn(options: Options, namespace: string): Record<string, string> {
  const settings = [...options.values()].filter(({ Namespace }) => Namespace === namespace);
  return Object.fromEntries(settings.map(({ OptionName = '', Value = '' }) => [OptionName, Value]));
}

export function isImmutable(options: Options): boolean {
  return valuesIn(options, 'aws:elasticbeanstalk:command').DeploymentPolicy === 'Immutable';
}

/** Inferred: this is also what the limit of 4,096 bytes counts. */
export function joinedVariables(options: Options): string {
  return Object.entries(valuesIn(options, VARIABLES))
    .map(([name, value]) => `${name}=${value}`)
    .join(',');
}

/** Recorded: a platform's presets look like any other variable. */
export function platformDefaults(platform = ''): Options {
  const presets = {
    ...(/Python/.test(platform) && { PYTHONPATH: '/var/app/venv/staging-LQM1lest/bin' }),
    ...(/Corretto|Java/.test(platform) && { M2: '/usr/local/apache-maven/bin', M2_HOME: '/usr/local/apache-maven' }),
  };
  return merge(new Map(), [
    { ResourceName: 'AWSEBAutoScalingGroup', Namespace: 'aws:autoscaling:asg', OptionName: 'MinSize', Value: '1' },
    { Namespace: 'aws:elasticbeanstalk:sns:topics', OptionName: 'Notification Endpoint' },
    ...Object.entries(presets).map(([OptionName, Value]) => ({ Namespace: VARIABLES, OptionName, Value })),
  ]);
}

/** Recorded: an empty `Value` may be absent, and every variable appears again in `EnvironmentVariables`. */
export function describeOptions(options: Options): ConfigurationOptionSetting[] {
  const joined = {
    Namespace: 'aws:cloudformation:template:parameter',
    OptionName: 'EnvironmentVariables',
    Value: joinedVariables(options),
  };
  return [joined, ...options.values()].map(({ Value, ...option }) => (Value ? { ...option, Value } : option));
}

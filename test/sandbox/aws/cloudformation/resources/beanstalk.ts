import { z } from 'zod';
import type { Account } from '../../account.js';
import type { Applications } from '../../beanstalk/applications.js';
import type { Change, Environments } from '../../beanstalk/environments.js';
import { merge, type Options, platformDefaults, valuesIn } from '../../beanstalk/options.js';
import { differ, optionalText, type Provider, read, type Task } from '../provider.js';
import type { Steps } from '../steps.js';
import { type Fields, validationError } from '../template.js';

const POLL_INTERVAL = 5000;
const PATIENCE = 3_600_000;

const schema = z.object({
  ApplicationName: z.string().default(''),
  EnvironmentName: optionalText,
  SolutionStackName: optionalText,
  TemplateName: optionalText,
  VersionLabel: optionalText,
  Tier: z.object({ Name: z.string(), Type: z.string() }).optional(),
  OptionSettings: z.array(z.object({ Namespace: z.string(), OptionName: z.string(), Value: optionalText })).default([]),
});

function* until(isDone: () => boolean): Steps {
  for (let waited = 0; !isDone(); waited += POLL_INTERVAL) {
    if (waited > PATIENCE) throw validationError('The environment did not stabilize.');
    yield POLL_INTERVAL;
  }
}

export function beanstalkProviders(
  account: Account,
  applications: Applications,
  environments: Environments,
): Record<string, Provider> {
  const applicationOf = (properties: Fields) => applications.byName.get(read(schema, properties).ApplicationName);

  /** By environment name: its ConfigurationTemplate's settings as last applied, and as last tried. */
  const templateSettings = new Map<string, { applied: string; tried: string }>();

  function settingsOf(properties: Fields): string {
    const template = applicationOf(properties)?.templates.get(read(schema, properties).TemplateName ?? '');
    return JSON.stringify([...(template?.options.values() ?? [])]);
  }

  function saveTemplate(name: string, properties: Fields): void {
    const { ApplicationName, SolutionStackName: platform, OptionSettings } = read(schema, properties);
    const { templates } = applications.get(ApplicationName);
    const options = merge(platformDefaults(platform), OptionSettings);
    templates.set(name, { platform, options, created: templates.get(name)?.created ?? account.date() });
  }

  function changeOf({ properties, origin }: Task, previous: Fields, live: Options, edited: boolean): Change {
    const { ApplicationName, TemplateName, OptionSettings: inline, ...wanted } = read(schema, properties);
    const changed = (...names: string[]): boolean => differ(names, previous, properties);
    const VersionLabel = changed('VersionLabel') ? wanted.VersionLabel : undefined;
    const newTemplate = edited || changed('TemplateName');
    if (!newTemplate && !changed('OptionSettings')) return { VersionLabel };
    const { rollbackWipes, inlineUpdateWipes } = account.assume;
    // Recorded: a changed ConfigurationTemplate wipes other variables. Unknown: whether a rollback or an inline change does.
    const wipes = (newTemplate || inlineUpdateWipes) && (origin.kind !== 'rollback' || rollbackWipes);
    const applies = TemplateName && (wipes || newTemplate);
    const template = applies ? applications.template(ApplicationName, TemplateName) : undefined;
    // Documented: an inline option that is taken out keeps its value.
    const takenOut = (wipes && !newTemplate ? read(schema, previous).OptionSettings : []).filter(
      ({ Namespace, OptionName, Value = '' }) => valuesIn(live, Namespace)[OptionName] === Value,
    );
    return {
      VersionLabel,
      wipes,
      SolutionStackName: wanted.SolutionStackName ?? template?.platform,
      OptionSettings: [...merge(new Map(), [...takenOut, ...(template?.options.values() ?? []), ...inline]).values()],
    };
  }

  return {
    'AWS::ElasticBeanstalk::Application': {
      replacedBy: () => ['ApplicationName'],
      create({ properties, generatedName }) {
        const name = read(schema, properties).ApplicationName || generatedName;
        applications.create(name);
        return name;
      },
      remove: (name) => void applications.byName.delete(name),
    },
    'AWS::ElasticBeanstalk::ApplicationVersion': {
      replacedBy: () => ['ApplicationName', 'SourceBundle'],
      create({ properties, generatedName }) {
        applications.get(read(schema, properties).ApplicationName).versions.add(generatedName);
        return generatedName;
      },
      remove: (label, properties) => void applicationOf(properties)?.versions.delete(label),
    },
    'AWS::ElasticBeanstalk::ConfigurationTemplate': {
      // From AWS's schema: `OptionSettings` is updated in place. Unknown: how that then reaches the environment.
      replacedBy: () => [
        'ApplicationName',
        'SolutionStackName',
        'PlatformArn',
        ...(account.assume.templateKeepsName ? [] : ['OptionSettings']),
      ],
      create({ properties, generatedName }) {
        saveTemplate(generatedName, properties);
        return generatedName;
      },
      update: (name, { properties }) => void saveTemplate(name, properties),
      remove: (name, properties) => void applicationOf(properties)?.templates.delete(name),
    },
    'AWS::ElasticBeanstalk::Environment': {
      // From AWS's schema: these are create-only.
      replacedBy: () => ['ApplicationName', 'EnvironmentName', 'CNAMEPrefix', 'SolutionStackName'],
      isOutdated: (name, properties, updatedIds) =>
        updatedIds.includes(read(schema, properties).TemplateName ?? '') &&
        templateSettings.get(name)?.tried !== settingsOf(properties),
      // Recorded: the physical id is the name.
      create({ properties, generatedName }) {
        const { EnvironmentName = generatedName.slice(-40).replace(/^-/, ''), ...rest } = read(schema, properties);
        environments.create({ ...rest, EnvironmentName }, account.uuid());
        templateSettings.set(EnvironmentName, { applied: settingsOf(properties), tried: settingsOf(properties) });
        return EnvironmentName;
      },
      stabilize: (name) => until(() => environments.byName.get(name)?.status !== 'Launching'),
      *update(EnvironmentName, task, previous) {
        const environment = environments.get({ EnvironmentName });
        // Inferred: a rollback waits for an update that is under way. A forward update is refused, like anyone's.
        if (task.origin.kind === 'rollback') yield* until(() => environments.statusOf(environment) !== 'Updating');
        const settings = settingsOf(task.properties);
        const { applied = settings, tried = settings } = templateSettings.get(EnvironmentName) ?? {};
        if (task.origin.kind !== 'rollback') templateSettings.set(EnvironmentName, { applied, tried: settings });
        const change = changeOf(task, previous, environment.options, settings !== applied || settings !== tried);
        const update = environments.update(environment, change, task.origin, account.uuid());
        yield* until(() => update.outcome !== 'running');
        if (update.outcome === 'succeeded') {
          templateSettings.set(EnvironmentName, { applied: settings, tried: settings });
          return;
        }
        throw validationError(
          environment.events.findLast(({ Severity }) => Severity === 'ERROR')?.Message ?? 'Failed.',
        );
      },
      *remove(name) {
        const environment = environments.byName.get(name);
        if (!environment) return;
        if (environment.status !== 'Terminating') environments.terminate(environment, account.uuid());
        yield* until(() => environment.status === 'Terminated');
      },
    },
  };
}

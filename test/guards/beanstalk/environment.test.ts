import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { RetryLater } from '../../../functions/aws/errors.js';
import { findEnvironment, readVariables, updatesIn } from '../../../functions/guards/beanstalk/environment.js';
import { trustedRead } from '../../../functions/guards/beanstalk/trusted-read.js';
import { fixture } from '../../sandbox/aws/fixture.js';
import { describeShared, sharedFolder } from '../../support/shared.js';

function recording(name) {
  const text = readFileSync(`${sharedFolder}recordings/elasticbeanstalk.${name}.json`, 'utf8');
  return JSON.parse(text, (key, value) => (key.startsWith('Date') ? new Date(value) : value));
}

const replying = (reply) => ({ client: (type) => Object.assign(new type({}), { send: async () => reply }) });

describe("Beanstalk's events", () => {
  const start = 'Environment update is starting.';
  const configures = "Updating environment web's configuration settings.";
  const deploys = 'Deploying new version to instance(s).';
  const configured = 'Successfully deployed new configuration to environment.';
  const completed = 'Environment update completed successfully.';
  const health = 'Environment health has transitioned from Ok to Info.';

  test.each([
    [[start, configures, health, configured, completed], ['configuration succeeded']],
    [[start, configures, configured], ['configuration succeeded']],
    [[start, configures, 'Instance deployment completed successfully.'], ['configuration open']],
    [[start, deploys, completed], ['deployment succeeded']],
    [[start, deploys, configures, completed], ['configuration succeeded']],
    [[start, configures, 'Failed to deploy configuration.'], ['configuration failed']],
    [[start, deploys, 'Update environment operation is complete, but with command timeouts.'], ['deployment failed']],
    [
      [start, configures, configured, start, health],
      ['configuration succeeded', 'unknown open'],
    ],
    [[completed, health], []],
  ])('%j are %j', (messages, updates) => {
    const events = messages.map((message, time) => ({ time, message, requestId: null, isError: false }));
    expect(updatesIn(events).map(({ kind, outcome }) => `${kind} ${outcome}`)).toEqual(updates);
  });
});

describeShared('the Beanstalk readers, on recorded replies', () => {
  test('find an environment by its whole name or its id', async () => {
    const reply = recording('DescribeEnvironments__ready');
    for (const recorded of reply.Environments) {
      for (const which of [{ name: recorded.EnvironmentName }, { id: recorded.EnvironmentId }]) {
        expect(await findEnvironment(replying(reply), which)).toEqual({
          id: recorded.EnvironmentId,
          name: recorded.EnvironmentName,
          application: recorded.ApplicationName,
          status: 'Ready',
          platform: recorded.PlatformArn,
          isCluster: false,
          created: recorded.DateCreated.getTime(),
          updated: recorded.DateUpdated.getTime(),
        });
      }
    }
    expect(await findEnvironment(replying(reply), { name: 'c7n' })).toBeUndefined();
  });

  test('trust no read of an environment that is terminating', async () => {
    const reply = recording('DescribeEnvironments__terminating');
    const aws = replying(reply);
    const environment = await findEnvironment(aws, { id: reply.Environments[0].EnvironmentId });
    const read = trustedRead(environment, null, { aws, now: environment.updated });
    await expect(read).rejects.toThrow(new RetryLater(`Environment ${environment.name} is Terminating, not Ready`));
  });

  test('pick the one variable out of all the options', async () => {
    const aws = replying(recording('DescribeConfigurationSettings__full'));
    expect(await readVariables(aws, {})).toEqual([{ name: 'DB_USERNAME', secret: false, value: 'root' }]);
  });

  test("give the same answers for the sandbox's copy of the recorded environment", async () => {
    const real = recording('DescribeConfigurationSettings__full');
    const [{ ApplicationName, EnvironmentName, SolutionStackName, PlatformArn, OptionSettings }] =
      real.ConfigurationSettings;
    const input = { ApplicationName, EnvironmentName, SolutionStackName, OptionSettings };
    const model = fixture();
    for (const operation of ['CreateApplication', 'CreateEnvironment']) model.beanstalk(operation, input);
    model.settle();

    const settings = model.beanstalk('DescribeConfigurationSettings', input);
    expect(await readVariables(replying(settings), {})).toEqual(await readVariables(replying(real), {}));
    const shapes = ({ ConfigurationSettings: [set] }) =>
      new Set(set.OptionSettings.map((option) => Object.keys(option).sort().join()));
    expect(shapes(settings)).toEqual(shapes(real));

    const described = replying(model.beanstalk('DescribeEnvironments', {}));
    const environment = await findEnvironment(described, { name: EnvironmentName });
    expect(environment).toMatchObject({ application: ApplicationName, status: 'Ready', isCluster: false });
    expect(environment.platform.split('::')[1]).toBe(PlatformArn.split('::')[1]);
  });
});

describe.each([
  ["Updating environment web's configuration settings.", ['deployed', 'pending']],
  ['Immutable deployment policy enabled.', ['deployed']],
])('a read during an update whose events end in "%s"', (message, sets) => {
  const start = Date.UTC(2030, 0, 1);
  const events = [
    [start + 5000, message],
    [start, 'Environment update is starting.'],
  ].map(([time, Message]) => ({ EventDate: new Date(time), Message }));
  const option = { Namespace: 'aws:elasticbeanstalk:application:environment', OptionName: 'A', Value: '1' };

  async function readAt(age, changedAfter, Status = 'Updating') {
    const ids = { EnvironmentId: 'e-1', EnvironmentName: 'web', ApplicationName: 'app' };
    const aws = replying({
      Environments: [{ ...ids, Status, DateUpdated: new Date(start + changedAfter) }],
      Events: events,
      ConfigurationSettings: sets.map((DeploymentStatus) => ({
        DeploymentStatus,
        OptionSettings: [option],
      })),
    });
    const environment = await findEnvironment(aws, { id: 'e-1' });
    return trustedRead(environment, null, { aws, now: start + age }, { after: 0, during: 'any' });
  }

  test('is trusted in its first minute', async () => {
    expect((await readAt(30_000, 0)).variables).toEqual([{ name: 'A', secret: false, value: '1' }]);
  });

  test.each([
    ["the function's clock", 115_000, 0],
    ["Beanstalk's clock", 30_000, 114_000],
  ])('is not once it may have ended, by %s', async (_, age, changedAfter) => {
    await expect(readAt(age, changedAfter)).rejects.toThrow(RetryLater);
  });

  test('waits for the end to be listed, where the environment has only just become Ready', async () => {
    await expect(readAt(1_510_000, 1_500_000, 'Ready')).rejects.toThrow('has not yet told the end');
  });
});

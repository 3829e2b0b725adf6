import { expect, test } from 'vitest';
import { failure, fixture } from '../fixture.js';
import { VARIABLES } from './options.js';

const env = { ApplicationName: 'app', EnvironmentName: 'prod' };
const settings = (variables) =>
  Object.entries(variables).map(([OptionName, Value]) => ({ Namespace: VARIABLES, OptionName, Value }));
const set = (aws, variables, call) =>
  aws.beanstalk('UpdateEnvironment', { ...env, OptionSettings: settings(variables) }, call);
const messages = (aws, input) =>
  aws.beanstalk('DescribeEvents', { ...env, ...input }).Events.map((event) => event.Message);

function resources(declared, inline = {}) {
  const ApplicationName = { Ref: 'App' };
  const SolutionStackName = '64bit Amazon Linux 2023 v4.0.0 running Python 3.11';
  return {
    App: { Type: 'AWS::ElasticBeanstalk::Application', Properties: { ApplicationName: 'app' } },
    Config: {
      Type: 'AWS::ElasticBeanstalk::ConfigurationTemplate',
      Properties: { ApplicationName, SolutionStackName, OptionSettings: settings(declared) },
    },
    Env: {
      Type: 'AWS::ElasticBeanstalk::Environment',
      Properties: { ...env, ApplicationName, TemplateName: { Ref: 'Config' }, OptionSettings: settings(inline) },
    },
  };
}

function deployed() {
  const aws = fixture();
  aws.create(resources({ A: '1' }, { I: '1' }));
  set(aws, { HAND: 'x' });
  aws.settle();
  return aws;
}

test.each([
  ['a changed ConfigurationTemplate wipes', {}, resources({ A: '2' }, { I: '1' }), { A: '2', I: '1' }],
  ['an inline change merges', {}, resources({ A: '1' }, { J: '1' }), { A: '1', I: '1', J: '1', HAND: 'x' }],
  ['or wipes', { inlineUpdateWipes: true }, resources({ A: '1' }, { J: '1' }), { A: '1', I: '1', J: '1' }],
  ['a rollback wipes again', {}, { ...resources({ A: '2', B: '2' }), ...failure }, { A: '1', I: '1' }],
  ['or merges', { rollbackWipes: false }, { ...resources({ A: '2', B: '2' }), ...failure }, { A: '1', B: '2', I: '1' }],
])('%s', (_, assumptions, template, variables) => {
  const aws = deployed();
  Object.assign(aws.controls.assume, assumptions);
  aws.update(template);
  expect(aws.controls.variables('prod')).toEqual({ PYTHONPATH: expect.any(String), ...variables });
});

test('an inline option that is taken out is not set again where it had gone', () => {
  const aws = deployed();
  aws.controls.assume.inlineUpdateWipes = true;
  aws.beanstalk('UpdateEnvironment', { ...env, OptionsToRemove: [{ Namespace: VARIABLES, OptionName: 'I' }] });
  aws.settle();
  aws.update(resources({ A: '1' }, { J: '1' }));
  expect(aws.controls.variables('prod')).toEqual({ PYTHONPATH: expect.any(String), A: '1', J: '1' });
});

test('an update is asynchronous, shows a draft, and is followed by its request id', () => {
  const aws = deployed();
  aws.bus.length = 0;
  set(aws, { EMPTY: '' }, { requestId: 'mine', callerArn: 'me' });
  expect(() => set(aws, { B: '1' })).toThrow('Must be Ready.');
  const sets = () => aws.beanstalk('DescribeConfigurationSettings', env).ConfigurationSettings;
  const orders = new Set(Array.from({ length: 20 }, () => String(sets().map((one) => one.DeploymentStatus))));
  expect(orders).toEqual(new Set(['deployed,pending', 'pending,deployed']));
  aws.settle();
  expect(sets()[0].OptionSettings).toContainEqual({ Namespace: VARIABLES, OptionName: 'EMPTY' });
  expect(sets()[0].OptionSettings[0].Value).toMatch(/,A=1,I=1,HAND=x,EMPTY=$/);
  expect(messages(aws, { RequestId: 'mine' }).reverse()).toEqual([
    'Environment update is starting.',
    "Updating environment prod's configuration settings.",
    'Successfully deployed new configuration to environment.',
    'Environment update completed successfully.',
  ]);
  expect(aws.bus.map(({ detail }) => detail.Status ?? detail['status-details'].status)).toEqual([
    'Environment update started',
    'UPDATE_IN_PROGRESS',
    'UPDATE_COMPLETE',
    'Environment update successful',
  ]);
  expect(aws.controls.environmentUpdates().at(-1)).toMatchObject({ origin: { callerArn: 'me' }, outcome: 'succeeded' });
  aws.advance(43 * 24 * 3_600_000);
  expect(messages(aws)).toEqual([]);
});

test.each([
  ['is too large', 'x'.repeat(4096), () => {}],
  ['is reverted', 'y', (aws) => aws.controls.revertNextChange('prod')],
])('a change that %s fails as an event, and leaves the environment Ready', (_, HAND, arrange) => {
  const aws = deployed();
  arrange(aws);
  set(aws, { HAND });
  aws.settle();
  expect(messages(aws)).toContain('Failed to deploy configuration.');
  expect(aws.beanstalk('DescribeEnvironments').Environments[0].Status).toBe('Ready');
  expect(aws.controls.variables('prod').HAND).toBe('x');
});

test('a deployment changes no variable, and only OptionsToRemove removes one', () => {
  const aws = deployed();
  aws.beanstalk('CreateApplicationVersion', { ...env, VersionLabel: 'v2' });
  aws.beanstalk('UpdateEnvironment', { ...env, VersionLabel: 'v2' }, { requestId: 'deploy' });
  aws.settle();
  expect(messages(aws, { RequestId: 'deploy' }).join()).toMatch(/^(?!.*configuration).*Deploying new version/);
  expect(aws.controls.variables('prod').HAND).toBe('x');
  aws.beanstalk('UpdateEnvironment', { ...env, OptionsToRemove: [{ Namespace: VARIABLES, OptionName: 'HAND' }] });
  aws.settle();
  expect(aws.controls.variables('prod')).not.toHaveProperty('HAND');
});

test("a version's .ebextensions replace the last one's, and rank below what was set through the API", () => {
  const aws = deployed();
  const declared = aws.controls.variables('prod');
  function deploy(VersionLabel, variables) {
    aws.controls.bundleVariables(VersionLabel, variables);
    aws.beanstalk('CreateApplicationVersion', { ...env, VersionLabel });
    aws.beanstalk('UpdateEnvironment', { ...env, VersionLabel });
    aws.settle();
    return aws.controls.variables('prod');
  }
  expect(deploy('v1', { HAND: 'file', X: '1', Y: '1', Z: '1' })).toEqual({ ...declared, X: '1', Y: '1', Z: '1' });
  set(aws, { Z: '1' });
  aws.settle();
  expect(deploy('v2', { X: '2', Z: '2' })).toEqual({ ...declared, X: '2', Z: '1' });
  const OptionsToRemove = ['X', 'Z'].map((OptionName) => ({ Namespace: VARIABLES, OptionName }));
  aws.beanstalk('UpdateEnvironment', { ...env, OptionsToRemove });
  aws.settle();
  expect(aws.controls.variables('prod')).toEqual({ ...declared, X: '2', Z: '2' });
});

test('a held environment refuses updates until its time is up', () => {
  const aws = deployed();
  aws.controls.holdEnvironment('prod', 60_000);
  expect(() => set(aws, { B: '1' })).toThrow('Must be Ready.');
  aws.advance(60_000);
  expect(set(aws, { B: '1' }).Status).toBe('Updating');
});

test('a replaced environment has a new id, and the old one is terminated', () => {
  const aws = deployed();
  const renamed = resources({ A: '1' });
  renamed.Env.Properties.EnvironmentName = 'next';
  aws.update(renamed);
  expect(aws.beanstalk('DescribeEnvironments').Environments).toMatchObject([
    { EnvironmentName: 'prod', Status: 'Terminated' },
    { EnvironmentName: 'next', Status: 'Ready' },
  ]);
});

test("reading settings takes the caller's permission on Beanstalk's buckets", () => {
  const read = () => deployed().beanstalk('DescribeConfigurationSettings', env, { may: () => false });
  expect(read).toThrow('Access Denied: S3Bucket=elasticbeanstalk-');
});

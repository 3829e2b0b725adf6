/** How references are worked out, and when an answer is not definite. */
import { SSM } from '@aws-sdk/client-ssm';
import { expect, test } from 'vitest';
import { countUnknown } from '../../../functions/engine/state/record.js';
import { AwsError } from '../../sandbox/index.js';
import { operatorEngine } from '../engine/install.js';
import { failing, startScenario } from '../support/index.js';
import { appOf, bucket, day, functionOf, kinds, rule, value } from './kinds.js';

async function start(options = {}) {
  const scenario = await startScenario(options);
  const { sandbox, user } = scenario;
  await user.createBucket(bucket);
  return {
    ...scenario,
    first: await kinds.object(scenario, 'first'),
    second: await kinds.object(scenario, 'second'),
    nextDay: () => sandbox.advance(day + 3_600_000),
    open: () => scenario.findings('app').filter((one) => one.rule === rule && one.outcome !== 'resolved'),
    unknown: async () =>
      countUnknown(await (await operatorEngine(sandbox)).store.stacks.read((await user.describeStack('app')).StackId)),
    count: (pattern) => sandbox.calls().filter(({ action }) => pattern.test(action)).length,
  };
}

const code = (S3Key, S3Bucket: unknown = bucket) => ({ Code: { S3Bucket, S3Key } });
const naming = (text) => ({ summary: expect.stringContaining(text) });

test('a key is followed through a nested stack, its parameters and its conditions', async () => {
  const { user, create, first, second, nextDay, open } = await start();
  const { url } = await user.putObject(bucket, 'child.json', {
    Parameters: { Release: { Type: 'String' } },
    Conditions: { Old: { 'Fn::Equals': [{ Ref: 'Release' }, 'first'] }, New: { 'Fn::Not': [{ Condition: 'Old' }] } },
    Resources: {
      Handler: functionOf(code({ 'Fn::If': ['Old', { 'Fn::Sub': '${Release}.zip' }, 'second.zip'] })),
      Unused: { ...functionOf(code('second.zip')), Condition: 'New' },
    },
  });
  const Properties = { TemplateURL: url, Parameters: { Release: { Ref: 'Release' } } };
  const parent = {
    Parameters: { Release: { Type: 'String' } },
    Resources: { Child: { Type: 'AWS::CloudFormation::Stack', Properties } },
  };
  await create('app', parent, { parameters: { Release: 'first' } });
  await first.remove().then(second.remove);
  await nextDay();
  const resource = { logicalId: 'Handler', stackId: await user.physicalId('app', 'Child') };
  expect(open()).toMatchObject([{ resource, ...naming(first.named) }]);
});

test.each(['before', 'after'])(
  'an imported bucket is read from history, with Stackmend installed %s the stack',
  async (when) => {
    const { sandbox, create, update, first, nextDay, open } = await start({ install: when === 'before' });
    const Topic = { Type: 'AWS::SNS::Topic' };
    await create('base', { Resources: { Topic }, Outputs: { Bucket: { Value: bucket, Export: { Name: 'bucket' } } } });
    const { Resources } = appOf(code('first.zip', { 'Fn::ImportValue': 'bucket' }));
    await create('app', { Resources });
    // This update leaves the function alone, so its history no longer shows the bucket.
    await update('app', { Resources: { ...Resources, Topic } });
    if (when === 'after') await sandbox.install();
    await first.remove();
    await nextDay();
    expect(open()).toMatchObject([naming(first.named)]);
  },
);

test('a key that a NoEcho parameter gives is never named, and counts as unknown', async () => {
  const { user, sandbox, create, nextDay, open, unknown } = await start();
  await user.putObject(bucket, value, 'zip');
  const Parameters = { Key: { Type: 'String', NoEcho: true } };
  await create('app', { Parameters, ...appOf(code({ Ref: 'Key' })) }, { parameters: { Key: value } });
  await user.s3.deleteObject({ Bucket: bucket, Key: value });
  await nextDay();
  expect([open(), await unknown()]).toEqual([[], 1]);
  expect(JSON.stringify(sandbox.notifications())).not.toContain(value);
});

test('a key that is not ASCII is unknown, since CloudFormation does not return it whole', async () => {
  const { user, create, open, unknown } = await start();
  await user.putObject(bucket, 'café.zip', 'zip');
  expect(await create('app', appOf(code('café.zip')))).toBe('CREATE_COMPLETE');
  expect([open(), await unknown()]).toEqual([[], 1]);
});

test("what is another account's is counted, and is no finding even if it is gone", async () => {
  const { sandbox, create, first, nextDay, open, unknown, count } = await start();
  sandbox.controls.giveBucketAway(bucket);
  const Variables = {
    SECRET: '{{resolve:secretsmanager:arn:aws:secretsmanager:us-east-1:999999999999:secret:db-AbCdEf}}',
    PUBLIC: '{{resolve:ssm:/aws/service/global-infrastructure/version}}',
  };
  const Layers = ['arn:aws:lambda:us-east-1:999999999999:layer:vendor:7'];
  const Image = functionOf({ Code: { ImageUri: '999999999999.dkr.ecr.us-east-1.amazonaws.com/app:v1' } });
  await create('app', {
    Resources: { Image, Handler: functionOf({ ...first.properties, Layers, Environment: { Variables } }) },
  });
  await first.remove();
  await nextDay();
  expect([open(), await unknown()]).toEqual([[], 5]);
  expect(count(/^(lambda|ecr|ssm):|DescribeSecret/)).toBe(0);
});

test('a denied read neither raises a finding nor clears one', async () => {
  const { sandbox, create, first, nextDay, open, unknown, reports } = await start();
  await create('app', appOf(first.properties));
  await first.remove();
  await nextDay();
  const told = reports('app');
  sandbox.controls.denyBucket(bucket);
  await first.bringBack();
  await nextDay();
  expect([reports('app'), open().length, await unknown()]).toEqual([told, 1, 1]);
  sandbox.controls.allowBucket(bucket);
  await nextDay();
  expect([open(), await unknown()]).toEqual([[], 0]);
});

test('a throttled read is made again at the next sweep', async () => {
  const { sandbox, create, update, first, open } = await start();
  await create('app', appOf(first.properties));
  await first.remove();
  const stop = sandbox.intercept(({ action }) =>
    action.startsWith('s3:') ? new AwsError('SlowDown', 'Slow.', 503) : undefined,
  );
  await update('app', appOf({ ...first.properties, Timeout: 9 }));
  stop();
  expect(open()).toEqual([]);
  await sandbox.sweep();
  expect(open()).toHaveLength(1);
});

test.each([1000, 7, 1])(
  'with pages of %i, functions share their reads, and one finding covers those that share a key',
  async (size) => {
    const scenario = await start();
    const { sandbox, create, first, nextDay, open, count } = scenario;
    sandbox.controls.pageSizes.objectVersions = size;
    const made = [first, first];
    for (let index = 10; index < 30; index++) made.push(await kinds.object(scenario, `fn${index}`));
    await create('app', {
      Resources: Object.fromEntries(made.map(({ properties }, index) => [`F${index}`, functionOf(properties)])),
    });
    expect(count(/^s3:/)).toBeLessThanOrEqual(Math.ceil(21 / size) + 1);
    await first.remove().then(made[15].remove);
    await nextDay();
    expect(open()).toMatchObject([naming(`F0, F1 would need ${first.named}`), naming(made[15].named)]);
  },
);

test('an unchanged stack is checked once a day, and CloudFormation is not asked about it', async () => {
  const { sandbox, create, first, count } = await start();
  await create('app', appOf(first.properties));
  const stackReads = /^cloudformation:(?!ListStacks$)/;
  const before = [count(/^s3:/), count(stackReads)];
  await sandbox.advance(3 * day + 2 * 3_600_000);
  expect([count(/^s3:/) - before[0], count(stackReads) - before[1]]).toEqual([3, 0]);
});

test.each([
  ['old', 'before'],
  ['new', 'before'],
  ['old', 'after'],
  ['new', 'after'],
])(
  'a failed rollback names the old key where GetTemplate gives the %s template, installed %s it',
  async (shown, when) => {
    const { sandbox, create, failUpdate, first, second, open } = await start({ install: when === 'before' });
    sandbox.controls.assume.rollbackFailedTemplate = shown;
    await create('app', appOf(first.properties));
    await first.remove();
    expect(await failUpdate('app', appOf(second.properties))).toBe('UPDATE_ROLLBACK_FAILED');
    await second.remove();
    if (when === 'after') await sandbox.install();
    await sandbox.sweep();
    expect(open()).toMatchObject([{ severity: 'critical', ...naming(first.named) }]);
  },
);

test('code that could not be named while the template was denied is named when the rollback fails again', async () => {
  const { sandbox, user, create, failUpdate, first, second, open } = await start();
  const allow = sandbox.intercept(({ action }) => (action === 'cloudformation:GetTemplate' ? 'deny' : undefined));
  await create('app', appOf(first.properties));
  await first.remove();
  expect(await failUpdate('app', appOf(second.properties))).toBe('UPDATE_ROLLBACK_FAILED');
  allow();
  await user.continueRollback('app');
  await sandbox.settle();
  expect(open()).toMatchObject([{ severity: 'critical', ...naming(first.named) }]);
});

test('a rollback that fails on something else leaves it a warning', async () => {
  const { sandbox, create, failUpdate, first, open } = await start();
  await create('app', appOf(first.properties));
  await first.remove();
  sandbox.controls.failNext(
    'rollback',
    'app',
    'Handler',
    'InvalidParameterValueException: The role cannot be assumed.',
  );
  expect(await failUpdate('app', appOf({ ...first.properties, Timeout: 9 }))).toBe('UPDATE_ROLLBACK_FAILED');
  expect(open()).toMatchObject([{ severity: 'warning' }]);
});

test('the missing code of a failed create, or of an update that failed on it, is nothing that a rollback needs', async () => {
  const { user, sandbox, create, update, first, findings } = await start();
  await create('never', appOf(code('typo.zip')), { DisableRollback: true });
  await create('app', appOf(first.properties));
  expect(await update('app', appOf(code('typo.zip')), { DisableRollback: true })).toBe('UPDATE_FAILED');
  await user.rollBack('app');
  await sandbox.settle();
  expect(findings().filter((one) => one.rule === rule)).toEqual([]);
});

test('a deployment of other code clears it, even where a failed one follows before Stackmend has looked', async () => {
  const { user, sandbox, create, first, second, nextDay, open } = await start();
  await create('app', appOf(first.properties));
  await first.remove();
  await nextDay();
  expect(open()).toHaveLength(1);
  await user.updateStack('app', appOf(second.properties));
  await sandbox.settle({ only: 'aws' });
  await user.updateStack('app', failing(appOf(second.properties)), { DisableRollback: true });
  await sandbox.settle();
  expect(open()).toEqual([]);
});

test("Metadata silences a resource's artifact, unless another resource needs it too", async () => {
  const { create, first, second, nextDay, open } = await start();
  const ignoring = ({ properties }) => ({ ...functionOf(properties), Metadata: { stackmend: { ignore: [rule] } } });
  await create('app', { Resources: { A: ignoring(first), B: ignoring(second), C: functionOf(second.properties) } });
  await first.remove().then(second.remove);
  await nextDay();
  expect(open()).toMatchObject([{ resource: { logicalId: 'C' } }]);
});

test('any resource can have a dynamic reference, and its version goes when 100 newer ones have come', async () => {
  const { sandbox, create, nextDay, open } = await start();
  sandbox.controls.pageSizes.parameters = 1;
  const put = () => sandbox.client(SSM).putParameter({ Name: '/db/password', Value: value, Overwrite: true });
  for (let version = 1; version <= 100; version++) await put();
  const Properties = { MasterUserPassword: '{{resolve:ssm-secure:/db/password:1}}' };
  await create('app', { Resources: { Database: { Type: 'AWS::RDS::DBCluster', Properties } } });
  await nextDay();
  expect(open()).toEqual([]);
  await put();
  await nextDay();
  expect(open()).toMatchObject([naming('version 1 of the parameter /db/password')]);
});

test('a parameter that is not listed straight after its deployment is given until the next sweep', async () => {
  const scenario = await start();
  const { sandbox, create, findings } = scenario;
  const { properties } = await kinds.parameter(scenario, 'fresh');
  const stop = sandbox.intercept(({ action }) =>
    action === 'ssm:DescribeParameters' ? { reply: { Parameters: [] } } : undefined,
  );
  await create('app', appOf(properties));
  expect(findings('app')).toEqual([]);
  await sandbox.sweep();
  stop();
  expect(findings('app')).toMatchObject([{ rule }]);
});

test('a secure reference in a custom resource is unknown, since CloudFormation may not resolve it', async () => {
  const scenario = await start();
  const [secret, parameter] = [await kinds.secret(scenario, 'token'), await kinds.parameter(scenario, 'level')];
  const Properties = { Token: '{{resolve:secretsmanager:token}}', Level: '{{resolve:ssm:level}}' };
  await scenario.create('app', { Resources: { Seed: { Type: 'Custom::Seed', Properties } } });
  await secret.remove().then(parameter.remove);
  await scenario.nextDay();
  expect(scenario.open()).toMatchObject([naming(parameter.named)]);
  expect(await scenario.unknown()).toBe(1);
});

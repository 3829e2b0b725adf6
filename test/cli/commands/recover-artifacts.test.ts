/** The commands, on a stack whose rollback needs something that is gone. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { AwsError } from '../../sandbox/index.js';
import { appOf, bucket, functionOf, kinds, rule } from '../../scenarios/artifacts/kinds.js';
import { startRig } from '../rig.js';

const rig = await startRig();
const { run, sandbox, user, create, failUpdate, findings, reports } = rig;
await user.createBucket(bucket);
const folder = mkdtempSync(join(tmpdir(), 'stackmend-artifacts-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** No policy of Stackmend's grants these on a bucket of code. */
const writes = ['s3:PutObject', 's3:DeleteObject'];
const recover = (name, options = {}) => run(['recover', name, '--yes', '--json'], { allow: writes, ...options });
const read = (name) => user.readObject(bucket, `${name}.zip`).catch(({ name }) => name);

async function deleted(name) {
  const first = await kinds.object(rig, name);
  await create(name, appOf(first.properties));
  await first.remove();
  return first;
}

async function stuck(name) {
  const first = await deleted(name);
  expect(await failUpdate(name, appOf((await kinds.object(rig, `${name}-next`)).properties))).toBe(
    'UPDATE_ROLLBACK_FAILED',
  );
  return first;
}

test('recover copies the code back inside S3 and continues the rollback, and undo deletes it again', async () => {
  await stuck('app');
  const seen = [];
  const result = await recover('app', { hook: ({ action, input }) => void seen.push([action, 'Body' in input]) });
  expect(result).toMatchObject({ status: 0, stderr: expect.stringContaining('Copy s3://code/app.zip back') });
  expect(seen.filter(([action]) => /^s3:(Get|Put)Object/.test(action))).toEqual([['s3:PutObject', false]]);
  await sandbox.settle();
  expect([await user.status('app'), await read('app')]).toEqual(['UPDATE_ROLLBACK_COMPLETE', 'zip of app']);
  const own = findings('app').filter((one) => one.rule === rule);
  expect(own.map(({ outcome }) => outcome).sort()).toEqual(['repaired', 'resolved']);

  expect((await run(['undo', result.json().reports[0].id, '--yes'], { allow: writes })).status).toBe(0);
  expect(await read('app')).toBe('NoSuchKey');
  expect((await user.s3.listObjectVersions({ Bucket: bucket, Prefix: 'app.zip' })).Versions).toHaveLength(2);
});

test('recover asks first, and writes nothing without an answer or without the right to', async () => {
  await stuck('asked');
  expect((await run(['recover', 'asked'], { allow: writes })).status).toBe(2);
  expect(await recover('asked', { deny: writes })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('s3:PutObject'),
  });
  expect([await user.status('asked'), await read('asked')]).toEqual(['UPDATE_ROLLBACK_FAILED', 'NoSuchKey']);
});

test('at rest, recover finds what the daily check has yet to, and undo leaves a later upload alone', async () => {
  await deleted('calm');
  const result = await recover('calm');
  expect([result.status, result.json().rollbackContinued, await read('calm')]).toEqual([0, false, 'zip of calm']);
  await user.putObject(bucket, 'calm.zip', 'zip of CALM');
  expect((await run(['undo', result.json().reports[0].id, '--yes'], { allow: writes })).stderr).toContain(
    'has changed since',
  );
  expect(await read('calm')).toBe('zip of CALM');
});

test('neither recover nor undo destroys the version that a key had before versioning', async () => {
  const object = { Bucket: 'legacy', Key: 'app.zip' };
  const versioning = (Status) => user.s3.putBucketVersioning({ Bucket: 'legacy', VersioningConfiguration: { Status } });
  await user.createBucket('legacy', { versioned: false });
  await user.putObject('legacy', 'app.zip', 'before versioning');
  await versioning('Enabled');
  await user.putObject('legacy', 'app.zip', 'deployed');
  await create('legacy', appOf({ Code: { S3Bucket: 'legacy', S3Key: 'app.zip' } }));
  await user.s3.deleteObject(object);
  const allow = [...writes, 's3:GetBucketVersioning'];
  const refused = { status: 2, stderr: expect.stringContaining("Enable the bucket's versioning first") };

  await versioning('Suspended');
  expect(await recover('legacy', { allow })).toMatchObject(refused);
  await versioning('Enabled');
  const { id } = (await recover('legacy', { allow })).json().reports[0];
  await versioning('Suspended');
  expect(await run(['undo', id, '--yes'], { allow })).toMatchObject(refused);
  const { Body } = await user.s3.getObject({ ...object, VersionId: 'null' });
  expect(await Body.transformToString()).toBe('before versioning');
});

test('snapshots lists what a rollback needs, what is missing, and the copy that undo would take back', async () => {
  const { named } = await stuck('listed');
  const stored = async () => (await run(['snapshots', 'listed', '--json'])).json();
  expect((await stored()).snapshots.find(({ guard }) => guard === 'artifacts').contents).toEqual({
    artifacts: [named],
    missingArtifacts: [named],
  });
  const { Versions } = await user.s3.listObjectVersions({ Bucket: bucket, Prefix: 'listed.zip' });
  await recover('listed');
  expect((await stored()).changes).toMatchObject([
    { contents: { object: [named], copiedVersion: [Versions[0].VersionId] } },
  ]);
  await sandbox.settle();
});

test('an upload that comes just before the copy is not overwritten', async () => {
  await deleted('race');
  let raced = false;
  async function hook({ action }) {
    if (action !== 's3:PutObject' || raced) return;
    raced = true;
    await user.putObject(bucket, 'race.zip', 'newer');
  }
  expect((await recover('race', { hook })).stderr).toContain('has changed since the plan');
  expect(await read('race')).toBe('newer');
});

test('where the code was put back by hand, recover only continues the rollback', async () => {
  await (await stuck('manual')).bringBack();
  expect((await recover('manual', { deny: writes })).json().rollbackContinued).toBe(true);
  await sandbox.settle();
  expect(await user.status('manual')).toBe('UPDATE_ROLLBACK_COMPLETE');
});

test('recover says what it cannot bring back, and does not continue a rollback that would fail again', async () => {
  const [layer, next] = [await kinds['layer version'](rig), await kinds['layer version'](rig)];
  await create('layered', appOf(layer.properties));
  await layer.remove();
  await failUpdate('layered', appOf(next.properties));
  const events = (await user.history('layered')).length;
  const { status, stderr } = await recover('layered');
  expect([status, stderr.replace(/\s+/g, ' ')]).toEqual([
    2,
    expect.stringContaining(`${layer.named}, which recover cannot bring back`),
  ]);
  expect(await user.history('layered')).toHaveLength(events);
});

test("the rule changes no result of wait, even for an operator who may make none of the guard's reads", async () => {
  await stuck('waited');
  expect(findings('waited')).toContainEqual(expect.objectContaining({ rule, severity: 'critical' }));
  expect((await run(['wait', 'waited', '--json'])).json().result).toBe('clear');

  await user.createStack('older', appOf((await kinds['image tag'](rig, 'older')).properties));
  await sandbox.settle({ only: 'aws' });
  expect((await run(['wait', 'older', '--json'], { deny: ['ecr:DescribeImages'] })).json().result).toBe('clear');
  await sandbox.settle();
  expect(reports('older')).toEqual([]);
});

test('status counts what is unknown', async () => {
  await create('vendor', appOf({ Layers: ['arn:aws:lambda:us-east-1:999999999999:layer:vendor:7'] }));
  const { stacks } = (await run(['status', '--json'])).json();
  expect(stacks.find(({ name }) => name === 'vendor')).toMatchObject({ protection: 'full', unknown: 1 });
  expect((await run(['status'])).stdout).toMatch(/Unknown: \d+ references? in .*TEMPLATE\s+--stack\s+STACK/s);
});

function check(name, template, ...flags) {
  const file = join(folder, `${name}.json`);
  writeFileSync(file, JSON.stringify(template));
  return (options) => run(['check', file, '--stack', name, '--json', ...flags], options);
}

test('check --stack tells of it under a SAM template, and fails only with --strict', async () => {
  const { named } = await deleted('sam');
  const Handler = { Type: 'AWS::Serverless::Function', Properties: { CodeUri: 'src/' } };
  const template = { Transform: 'AWS::Serverless-2016-10-31', Resources: { Handler } };
  const result = await check('sam', template)();
  expect([result.status, result.json().findings]).toMatchObject([
    0,
    [{ rule, severity: 'warning', summary: expect.stringContaining(named) }],
  ]);
  expect((await check('sam', template, '--strict')()).status).toBe(1);
  for (const action of ['s3:ListBucketVersions', 'cloudformation:ListStackResources']) {
    const denied = await check('sam', template, '--strict')({ deny: [action] });
    expect([denied.status, denied.stderr]).toEqual([0, expect.stringMatching(/is unknown|was not checked/)]);
  }
});

test('check --stack covers a nested stack whose new template it was not given', async () => {
  const code = await kinds.object(rig, 'inner');
  const { url } = await user.putObject(bucket, 'child.json', { Resources: { Worker: functionOf(code.properties) } });
  const parent = { Resources: { Child: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: url } } } };
  await create('parent', parent);
  await code.remove();
  expect((await check('parent', parent)()).json().findings).toMatchObject([
    { rule, resource: { logicalId: 'Child' }, summary: expect.stringContaining(`Worker would need ${code.named}`) },
  ]);
});

describe('a recover that failed', () => {
  const hook = ({ action }) =>
    action === 's3:PutObject' ? new AwsError('InternalError', 'Try again', 500) : undefined;
  const upload = (name) => findings(name).find(({ summary }) => summary.startsWith('Could not copy'));
  const putBack = (name) => user.putObject(bucket, `${name}.zip`, `zip of ${name}`);
  const resolved = { outcome: 'resolved', severity: 'info' };

  async function fail(name) {
    const result = await recover(name, { hook });
    await sandbox.settle();
    expect([result.status, upload(name)]).toMatchObject([1, { outcome: 'failed', severity: 'critical' }]);
    expect(upload(name).nextSteps.at(-1)).toContain(`stackmend recover ${name}`);
    return result.json().reports[0].id;
  }

  test('is resolved by the next one, although the function lacks something else too', async () => {
    const [code, layer] = [await kinds.object(rig, 'retried'), await kinds['layer version'](rig, 'retried')];
    await create('retried', appOf({ ...code.properties, ...layer.properties }));
    await code.remove();
    await layer.remove();
    await fail('retried');
    await recover('retried');
    expect(upload('retried')).toMatchObject(resolved);
  });

  test('is resolved by an upload by hand, which undo never takes back', async () => {
    await deleted('by-hand');
    const id = await fail('by-hand');
    await putBack('by-hand');
    const undo = () => run(['undo', id, '--yes'], { allow: writes });
    expect((await undo()).stderr).toContain('has left nothing that can be taken back');
    await sandbox.advance(25 * 3_600_000);
    await sandbox.sweep();
    expect(upload('by-hand')).toMatchObject(resolved);
    await undo();
    expect(await read('by-hand')).toBe('zip of by-hand');
  });

  test('stands while another function needs the object', async () => {
    const { properties, remove } = await kinds.object(rig, 'needed');
    const A = { ...functionOf(properties), Metadata: { stackmend: { ignore: [rule] } } };
    await create('needed', { Resources: { A, B: functionOf(properties) } });
    await remove();
    await fail('needed');
    await sandbox.sweep();
    expect(upload('needed').outcome).toBe('failed');
  });

  test('is closed by a tag that ignores its rule', async () => {
    const { properties } = await deleted('untold');
    await fail('untold');
    const Resources = { ...appOf(properties).Resources, Queue: { Type: 'AWS::SQS::Queue' } };
    await rig.update('untold', { Resources }, { tags: { 'stackmend:ignore': rule } });
    expect((await run(['wait', 'untold', '--timeout', '5s'])).stdout).not.toContain('critical');
  });
});

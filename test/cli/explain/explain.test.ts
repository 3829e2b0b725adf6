import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { findFailure } from '../../../functions/cloudformation/history/find-failure.js';
import { describeStack } from '../../../functions/cloudformation/stack.js';
import { explain } from '../../../functions/guards/any-stack/explain.cli.js';
import { cdkPath, denied, logGroup, nested, queue, stackOf } from '../../scenarios/failures/rig.js';
import { failing } from '../../scenarios/support/failures.js';
import { secret, startRig } from '../rig.js';

const resultsOf = ({ resources }) =>
  Object.fromEntries(resources.map((one) => [one.logicalId, [one.result, ...one.properties].join(' ')]));

const section = readFileSync('docs/cli.md', 'utf8')
  .split(/^## /m)
  .find((part) => part.startsWith('explain'));
const documented = [...section.matchAll(/`((?:cloudformation|tag):\w+)`/g)].map(([, action]) => action);

describe('with no install', async () => {
  const rig = await startRig({ install: false });
  const { sandbox, user, create, update, failUpdate } = rig;
  const actions = new Set<string>();
  const run = (...args) => rig.run(['explain', ...args], { hook: ({ action }) => void actions.add(action) });

  test('a rollback: its cause, each resource, the names of what changed, and what to do', async () => {
    const Parameters = { Password: { Type: 'String', NoEcho: true } };
    const template = async (value, more) => ({
      Parameters,
      Resources: {
        Same: queue(0),
        Queue: queue(value),
        App: await nested(rig, { Inner: queue(value) }),
        ...more,
        Db: {
          Type: 'AWS::RDS::DBInstance',
          DependsOn: ['Queue', 'App', ...Object.keys(more)],
          Properties: { Engine: 'mysql', MasterUserPassword: { Ref: 'Password' } },
          ...cdkPath('Web/Db'),
        },
      },
    });
    await create('web', await template(1, {}), { parameters: { Password: `${secret}-old` } });
    sandbox.controls.failNext('update', 'web', 'Db', `${denied} with ${secret}-new`);
    await update('web', await template(2, { Logs: logGroup('/app/web'), New: queue(1) }), {
      parameters: { Password: `${secret}-new` },
    });

    const data = (await run('web', '--json')).json();
    expect(Object.keys(data)).toEqual(['stack', 'operation', 'cause', 'resources', 'nextSteps']);
    expect(data.cause).toMatchObject({
      kind: 'permission',
      resource: { logicalId: 'Db', path: 'Web/Db' },
      reason: `${denied} with ****`,
    });
    expect(resultsOf(data)).toEqual({
      Queue: 'reverted VisibilityTimeout',
      App: 'reverted TemplateURL',
      Inner: 'reverted VisibilityTimeout',
      Db: 'reverted MasterUserPassword',
      Logs: 'left-behind',
      New: 'removed',
    });
    expect(data.nextSteps.join('\n')).toContain(
      'with credentials for account 123456789012:\naws logs delete-log-group --log-group-name /app/web --region us-east-1',
    );

    const { stdout, stderr, status } = await run('web');
    expect(stdout).toMatch(
      /Cause: permission.*Web\/Db.*UPDATE_FAILED +Db.*UPDATE_ROLLBACK_COMPLETE.*Logs .*left-behind.*What to do/s,
    );
    expect([status, stderr]).toEqual([0, '']);
  });

  test('--operation counts failures back, past successes and retries', async () => {
    const template = (value) => stackOf({ First: queue(value), Second: queue(value, { DependsOn: 'First' }) });
    await create('jobs', template(1));
    expect((await run('jobs', '--json')).json()).toMatchObject({
      cause: null,
      resources: [{ result: 'applied' }, { result: 'applied' }],
    });
    await failUpdate('jobs', template(2));
    await update('jobs', template(3));
    sandbox.controls.failNext('update', 'jobs', 'Second', 'Rate exceeded');
    await update('jobs', template(4), { DisableRollback: true });
    await update('jobs', template(4), { DisableRollback: true });

    const last = (await run('jobs', '--json')).json();
    expect(last).toMatchObject({
      stack: { status: 'UPDATE_COMPLETE' },
      operation: { status: 'UPDATE_FAILED' },
      cause: { kind: 'try-later' },
    });
    expect(resultsOf(last)).toEqual({ First: 'applied VisibilityTimeout', Second: 'failed VisibilityTimeout' });
    expect(last.nextSteps.join()).not.toContain('rollback-stack');
    expect(resultsOf((await run('jobs', '--operation', '2', '--json')).json()).NeverSignalled).toBe('failed');
    expect(await run('jobs', '--operation', '3')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('2 failed operations'),
    });
    expect(await run('jobs', '--operation', '0')).toMatchObject({ status: 2, stdout: '' });
  });

  test('a failed rollback, and then what it skipped', async () => {
    await create('stuck', stackOf({ Queue: queue(1) }));
    sandbox.controls.failNext('rollback', 'stuck', 'Queue', denied);
    await failUpdate('stuck', stackOf({ Queue: queue(2) }));
    const data = (await run('stuck', '--json')).json();
    expect(data.cause).toMatchObject({ kind: 'permission', resource: { logicalId: 'Queue' } });
    expect(resultsOf(data).Queue).toBe('failed VisibilityTimeout');
    expect(data.nextSteps.join()).toContain('continue-update-rollback');
    await user.continueRollback('stuck', ['Queue']);
    await sandbox.settle();
    expect(resultsOf((await run('stuck', '--json')).json()).Queue).toBe('not-reverted VisibilityTimeout');
  });

  test('a stack that was deleted when its creation failed is found by its name', async () => {
    await user.createStack('gone', failing(stackOf({ Queue: queue(1) })), { OnFailure: 'DELETE' });
    await sandbox.settle();
    const data = (await run('gone', '--json')).json();
    expect(data).toMatchObject({
      operation: { action: 'create' },
      cause: { resource: { logicalId: 'NeverSignalled' } },
    });
    expect(resultsOf(data).Queue).toBe('removed');
    expect(await run('never')).toMatchObject({ status: 2, stderr: expect.stringContaining('There is no stack never') });
  });

  test('a change that a guard knows a rollback to keep is not-reverted', async () => {
    const template = (EngineVersion) =>
      stackOf({ Db: { Type: 'AWS::RDS::DBInstance', Properties: { EngineVersion } } });
    await create('db', template('8.0'));
    await failUpdate('db', template('8.4'));
    const aws = { client: (type) => sandbox.client(type) };
    const stack = await describeStack(aws, 'db');
    const keptByRollback = ({ before, after }) => (after.EngineVersion > before.EngineVersion ? ['EngineVersion'] : []);
    const { resources } = await explain(aws, {
      stack,
      ...(await findFailure(aws, stack.id, 1, sandbox.now())),
      keptByRollback,
    });
    expect(resources[0]).toMatchObject({ result: 'not-reverted', properties: ['EngineVersion'] });
  });

  test('a resource that was replaced is reverted, whatever a rollback would keep of a change in place', async () => {
    await create('renamed', stackOf({ Logs: logGroup('/blue', 'Delete') }));
    await failUpdate('renamed', stackOf({ Logs: logGroup('/green', 'Delete') }));
    const aws = { client: (type) => sandbox.client(type) };
    const stack = await describeStack(aws, 'renamed');
    const request = {
      stack,
      ...(await findFailure(aws, stack.id, 1, sandbox.now())),
      keptByRollback: () => ['LogGroupName'],
    };
    expect((await explain(aws, request)).resources[0]).toMatchObject({ result: 'reverted' });
  });

  test('it gives no command to delete what was left behind, once the stack holds a resource of that name', async () => {
    const next = stackOf({ Queue: queue(1), Logs: logGroup('/app/retried') });
    await create('retried', stackOf({ Queue: queue(1) }));
    await failUpdate('retried', next);
    await user.logs.deleteLogGroup({ logGroupName: '/app/retried' });
    expect(await update('retried', next)).toBe('UPDATE_COMPLETE');
    const { stdout } = await run('retried');
    expect(stdout).toMatch(/Logs .*left-behind/);
    expect(stdout).not.toMatch(/delete-log-group|still exists/);
  });

  test('in an operation that has not ended, what it waits for has no result', async () => {
    const template = (value) => stackOf({ First: queue(value), Slow: queue(value, { DependsOn: 'First' }) });
    await create('busy', template(1));
    sandbox.controls.failNext('update', 'busy', 'Slow', 'Too slow', 3_600_000);
    await user.updateStack('busy', template(2));
    await sandbox.advance(60_000);
    const { stdout } = await run('busy');
    expect(stdout).toMatch(/has not ended, and is waiting for Slow\..*First .* applied.*stackmend scan arn:/s);
    expect(stdout).not.toMatch(/^Slow /m);
  });

  test('all that made only reads, and just those that the manual lists', () => {
    expect([...actions].sort()).toEqual([...new Set(documented)].sort());
    expect(documented.filter((action) => !/:(Describe|Get|List)/.test(action))).toEqual([]);
  });
});

describe('with an install', async () => {
  const { sandbox, user, run, rolledBack, create } = await startRig({ start: Date.now() - 3_600_000 });

  test('it adds what Stackmend did, only reads, and works where the install may not be read', async () => {
    await rolledBack('web');
    const actions = new Set<string>();
    const { stdout } = await run(['explain', 'web'], { hook: ({ action }) => void actions.add(action) });
    expect(stdout).toMatch(/Stackmend's report .*repaired launch-template-failed-version/s);
    expect([...actions].filter((action) => !/:(Describe|Get|List|Query)/.test(action))).toEqual([]);

    const refused = await run(['explain', 'web'], { deny: ['tag:GetResources'] });
    expect(refused).toMatchObject({ status: 0, stderr: expect.stringContaining('What Stackmend did is not shown') });
    expect(refused.stdout).toContain('NeverSignalled');
  });

  test('wait prints the cause, and its exit code is as it was', async () => {
    await create('jobs', stackOf({ Queue: queue(1) }));
    sandbox.controls.failNext('update', 'jobs', 'Queue', denied);
    await user.updateStack('jobs', stackOf({ Queue: queue(2, { DependsOn: 'Logs' }), Logs: logGroup('/app/jobs') }));
    await sandbox.settle({ only: 'aws' });
    const failed = await run(['wait', 'jobs']);
    expect(failed).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/resource-left-behind.*cause: permission.*not authorized/s),
    });

    sandbox.controls.failNext('delete', 'jobs', 'Queue', 'Rate exceeded');
    await user.deleteStack('jobs');
    await sandbox.settle({ only: 'aws' });
    expect(await run(['wait', 'jobs'])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('cause: try-later'),
    });
  });
});

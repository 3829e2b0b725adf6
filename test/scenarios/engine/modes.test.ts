import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { expect, test } from 'vitest';
import { startScenario } from '../support/index.js';
import { operatorEngine } from './install.js';
import { planned, repaired, rollBack, versionsOf, web } from './web.js';

test('mode=observe plans and tells, with the command that applies the plan', async () => {
  const scenario = await startScenario({ context: { mode: 'observe' } });
  await rollBack(scenario);
  await scenario.sandbox.sweep();
  expect(await versionsOf(scenario)).toEqual([1, 2]);
  const [report, ...others] = scenario.reports();
  expect(others).toEqual([]);
  expect(report.findings).toMatchObject([
    {
      outcome: 'planned',
      nextSteps: ['To store and delete version 2:', `stackmend apply ${report.id} --region us-east-1`],
    },
  ]);
  scenario.assertHealthy();
});

test('a tag cannot raise observe to repair', async () => {
  const scenario = await startScenario({ context: { mode: 'observe' } });
  await rollBack(scenario, 'web', { tags: { 'stackmend:mode': 'repair' } });
  expect(await versionsOf(scenario)).toEqual([1, 2]);
});

test.each([
  [{ 'stackmend:mode': 'repair' }, [1], [repaired]],
  [{ ' StackMend:Mode ': ' Observe ' }, [1, 2], [planned]],
  [{ 'stackmend:mode': 'off' }, [1, 2], []],
  [{ 'stackmend:mode': 'observ' }, [1, 2], ['stack-tag-unknown reported', planned]],
  [{ 'stackmend:mode': 'off', 'Stackmend:mode': 'repair' }, [1, 2], ['stack-tag-unknown reported', planned]],
  [{ 'stackmend:beanstalk': 'mrege' }, [1, 2], ['stack-tag-unknown reported', planned]],
  [{ 'stackmend:mdoe': 'off' }, [1, 2], ['stack-tag-unknown reported', planned]],
  [{ 'stackmend:ignore': 'group-will-roll  launch-template-failed-version' }, [1, 2], []],
  [{ 'stackmend:ignore': 'group-will-roll' }, [1], [repaired]],
])('with the tags %j, a rollback leaves the versions %j', async (tags, versions, outcomes) => {
  const scenario = await startScenario();
  await rollBack(scenario, 'web', { tags });
  await scenario.sandbox.sweep();
  expect(await versionsOf(scenario)).toEqual(versions);
  expect(scenario.outcomes()).toEqual(outcomes);
  scenario.assertHealthy();
});

test('Metadata.stackmend.ignore leaves that resource alone', async () => {
  const scenario = await startScenario();
  const Metadata = { stackmend: { ignore: ['launch-template-failed-version'] } };
  await scenario.create('web', web(1, { Metadata }));
  await scenario.failUpdate('web', web(2, { Metadata }));
  expect(await versionsOf(scenario)).toEqual([1, 2]);
  expect(scenario.reports()).toEqual([]);
});

test.each(['observe', 'off'])('what happened under %s is not repaired once the tag says repair', async (mode) => {
  const scenario = await startScenario();
  await rollBack(scenario, 'web', { tags: { 'stackmend:mode': mode } });
  await scenario.update('web', web(1), { tags: { 'stackmend:mode': 'repair' } });
  await scenario.sandbox.sweep();
  expect(await versionsOf(scenario)).toEqual([1, 2]);

  await scenario.failUpdate('web', web(3));
  expect(await versionsOf(scenario)).toEqual([1, 2]);
  expect(scenario.outcomes()).toContain(repaired);
});

test('what was ignored is left to apply once the tag is taken off', async () => {
  const scenario = await startScenario();
  await rollBack(scenario, 'web', { tags: { 'stackmend:ignore': 'launch-template-failed-version group-will-roll' } });
  await scenario.update('web', web(1), { tags: { 'stackmend:ignore': 'group-will-roll' } });
  await scenario.sandbox.sweep();
  expect(await versionsOf(scenario)).toEqual([1, 2]);
  expect(scenario.findings()).toMatchObject([
    { outcome: 'planned', summary: expect.stringContaining('it was ignored earlier') },
  ]);
});

test('an unknown tag is told once, and once more when it is put right', async () => {
  const scenario = await startScenario();
  await scenario.create('web', web(1), { tags: { 'stackmend:mode': 'on' } });
  await scenario.update('web', web(2));
  await scenario.sandbox.sweep();
  await scenario.update('web', web(2), { tags: { 'stackmend:mode': 'repair' } });
  const [first, second, ...others] = scenario.reports();
  expect(first.findings[0].nextSteps).toEqual(['Use one of: repair, observe, off.']);
  expect(second).toMatchObject({ id: first.id, revision: 2, findings: [{ outcome: 'resolved', severity: 'info' }] });
  expect(others).toEqual([]);
});

test('include and exclude choose root stacks by name, and repairs chooses repairers', async () => {
  const scenario = await startScenario({ context: { include: 'prod-*', exclude: '*-db', repairs: 'beanstalk' } });
  for (const stack of ['prod-web', 'prod-db', 'dev-web']) await rollBack(scenario, stack);
  await scenario.sandbox.sweep();
  expect(scenario.reports().map(({ stack }) => stack.name)).toEqual(['prod-web']);
  expect(scenario.findings()[0].summary).toContain('the repairs setting leaves out launch-templates');
  expect(await versionsOf(scenario, 'prod-web')).toEqual([1, 2]);
  scenario.assertHealthy();
});

test("Beanstalk's own stacks are left alone", async () => {
  const scenario = await startScenario();
  await rollBack(scenario, 'awseb-e-abc-stack');
  await scenario.sandbox.sweep();
  expect(await versionsOf(scenario, 'awseb-e-abc-stack')).toEqual([1, 2]);
  expect(scenario.reports()).toEqual([]);
});

test('the record of a stack that is tagged off expires only once the stack is gone', async () => {
  const { sandbox, user, create } = await startScenario({ switches: { events: 'lost' } });
  await create('web', web(1), { tags: { 'stackmend:mode': 'off' } });
  const { StackId } = await user.describeStack('web');
  const { reportsTable: TableName } = (await operatorEngine(sandbox)).settings;
  async function expiryAfterSweep() {
    await sandbox.sweep();
    const { Item } = await sandbox
      .client(DynamoDB)
      .getItem({ TableName, Key: { pk: { S: 'stack' }, sk: { S: StackId } } });
    return Item.expiresAt;
  }
  expect(await expiryAfterSweep()).toBeUndefined();
  await user.deleteStack('web');
  await sandbox.settle();
  expect(await expiryAfterSweep()).toBeDefined();
});

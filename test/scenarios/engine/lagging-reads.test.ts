/** CloudFormation's reads can be behind its events, and behind each other. */
import { expect, test } from 'vitest';
import { failing, startScenario } from '../support/index.js';
import { repaired, versionsOf, web } from './web.js';

test('a stack that still reads as busy after its last event is repaired without a sweep', async () => {
  const scenario = await startScenario();
  const { sandbox, user } = scenario;
  await scenario.create('web', web(1));
  await user.updateStack('web', failing(web(2)));
  await sandbox.runUntil(async () => (await user.status('web')) === 'UPDATE_ROLLBACK_IN_PROGRESS');
  const busy = await user.describeStack('web');
  await sandbox.runUntil(async () => (await user.status('web')) === 'UPDATE_ROLLBACK_COMPLETE');
  const until = sandbox.now() + 15_000;
  sandbox.intercept(({ action }) =>
    action === 'cloudformation:DescribeStacks' && sandbox.now() < until ? { reply: { Stacks: [busy] } } : undefined,
  );
  await sandbox.settle();
  expect([await versionsOf(scenario), scenario.outcomes()]).toEqual([[1], [repaired]]);
});

test.each([
  ['none of the operation', 'CREATE_COMPLETE'],
  ['only its start', 'UPDATE_IN_PROGRESS'],
  ['not its rollback', 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS'],
])("a nested stack's events are waited for while they show %s", async (_, lastShown) => {
  const scenario = await startScenario();
  const { sandbox, user } = scenario;
  await user.createBucket('templates');
  async function parent(image) {
    const { url } = await user.putObject('templates', `child-${image}`, web(image));
    return { Resources: { Child: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: url } } } };
  }
  await scenario.create('web', await parent(1));
  const child = await user.physicalId('web', 'Child');
  await user.updateStack('web', failing(await parent(2)));
  await sandbox.runUntil(async () => (await user.status('web')) === 'UPDATE_ROLLBACK_COMPLETE');

  const events = await user.history(child);
  const last = events.findIndex((event) => event.PhysicalResourceId === child && event.ResourceStatus === lastShown);
  const reply = { StackEvents: events.slice(0, last + 1).reverse() };
  expect(reply.StackEvents[0].ResourceStatus).toBe(lastShown);
  const until = sandbox.now() + 15_000;
  sandbox.intercept(({ action, input }) =>
    action === 'cloudformation:DescribeStackEvents' && input.StackName === child && sandbox.now() < until
      ? { reply }
      : undefined,
  );
  await sandbox.settle();
  expect([await versionsOf(scenario, child), scenario.outcomes()]).toEqual([[1], [repaired]]);
});

test('a later page of events that lags behind the first is not taken for the whole history', async () => {
  const scenario = await startScenario();
  const { sandbox, user } = scenario;
  await scenario.create('web', web(1));
  await sandbox.settle();
  const before = (await user.history('web')).reverse();
  await user.updateStack('web', failing(web(2)));
  await sandbox.settle({ only: 'aws' });
  sandbox.controls.pageSizes.stackEvents = 6;
  const until = sandbox.now() + 15_000;
  sandbox.intercept(({ action, input }) =>
    action === 'cloudformation:DescribeStackEvents' && input.NextToken && sandbox.now() < until
      ? { reply: { StackEvents: before } }
      : undefined,
  );
  await sandbox.settle();
  expect([await versionsOf(scenario), scenario.outcomes()]).toEqual([[1], [repaired]]);
  expect(scenario.allFindings().at(-1)?.summary).toContain('The update failed on NeverSignalled');
});

test("a template's ignore still holds when the read of a failed deletion has waited for a page", async () => {
  const { sandbox, user, create, allFindings } = await startScenario();
  const Kept = { Type: 'AWS::SNS::Topic', Metadata: { stackmend: { ignore: ['deployment-failed'] } } };
  await create('web', { Resources: { Kept } });
  sandbox.controls.failNext('delete', 'web', 'Kept');
  sandbox.controls.pageSizes.stackEvents = 2;
  await user.cloudFormation.deleteStack({ StackName: 'web' });
  await sandbox.settle();
  expect([await user.status('web'), allFindings()]).toEqual(['DELETE_FAILED', []]);
});

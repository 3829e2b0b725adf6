/** Under the Immutable policy an update takes up to half an hour, and tells its kind only at its end. */
import { expect, test } from 'vitest';
import { failing } from '../support/index.js';
import { first, rotated, second, startShop, token } from './shop.js';
import { configured } from './templates.js';

const options = [{ Namespace: 'aws:elasticbeanstalk:command', OptionName: 'DeploymentPolicy', Value: 'Immutable' }];
const immutable = (declared, properties = {}) => configured(declared, { options, ...properties });
const start = (terms = {}) => startShop({ template: immutable(first), ...terms });

test.each(['prompt', 'late', 'lost'])('a wiped variable is restored, with %s events', async (events) => {
  const { user, seen, live, told, writes, reports } = await start({ events });
  await seen(user.updateStack('shop', immutable(second)));
  expect([live(), told(), writes().length]).toEqual([{ ...second, ...token }, ['lost repaired info'], 1]);
  expect(reports().map(({ findings }) => findings[0].summary)).toEqual([
    expect.stringMatching(/lost the variable TOKEN.*replaces every instance/),
    expect.stringMatching(/Restored TOKEN.*every instance was replaced/),
  ]);

  const { Events } = await user.beanstalk.describeEvents({ EnvironmentName: 'shop' });
  expect(Events.filter(({ Message }) => /^(Updating environment|Deploying new version)/.test(Message))).toEqual([]);
});

test('so it is after a rollback', async () => {
  const { user, seen, live, told } = await start();
  await seen(user.updateStack('shop', failing(immutable(second))));
  expect([live(), told()]).toEqual([{ ...first, ...token }, ['lost repaired info']]);
});

test('and after a stack update that also deploys a version, and so closes with both lines', async () => {
  const { user, seen, live, told } = await start();
  const { ApplicationName } = await user.environment('shop');
  await user.beanstalk.createApplicationVersion({ ApplicationName, VersionLabel: 'v1' });
  await seen(user.updateStack('shop', immutable(second, { VersionLabel: 'v1' })));
  expect([live(), told()]).toEqual([{ ...second, ...token }, ['lost repaired info']]);
});

test.each(['succeeds', 'fails'])('an application deployment that %s casts no doubt', async (ending) => {
  const { user, controls, seen, unseen, live, told } = await start();
  if (ending === 'fails') controls.revertNextChange('shop');
  await unseen(user.deployApplication('shop', 'v1'));
  await seen(user.updateStack('shop', immutable(second)));
  expect([live(), told()]).toEqual([{ ...second, ...token }, ['lost repaired info']]);
});

test('a change by hand that was never read holds the restore', async () => {
  const { user, seen, unseen, live, told } = await start();
  await unseen(user.setVariables('shop', rotated));
  await unseen(user.updateStack('shop', immutable(second)));
  await seen();
  expect([live(), told()]).toEqual([second, ['lost held critical']]);
});

test('a name that is removed by hand stays removed', async () => {
  const { user, seen, live, told } = await start();
  await seen(user.removeVariables('shop', ['TOKEN']));
  await seen(user.updateStack('shop', immutable(second)));
  expect([live(), told()]).toEqual([second, []]);
});

test("a deployment that fails late in the restore is owned up to, even while Beanstalk's events are denied", async () => {
  const { sandbox, user, writes, told, untilStack } = await start();
  await user.updateStack('shop', immutable(second));
  await sandbox.runUntil(() => writes().length === 1);
  await sandbox.advance(10 * 60_000);
  const allow = sandbox.intercept(({ action }) => (action === 'elasticbeanstalk:DescribeEvents' ? 'deny' : undefined));
  await user.updateStack('shop', immutable(first));
  await untilStack('UPDATE_ROLLBACK_COMPLETE');
  await sandbox.advance(60_000);
  allow();
  await sandbox.settle();
  expect(told()).toContain('repair-blocked-deployment reported warning');
});

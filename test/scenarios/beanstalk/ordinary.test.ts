import { describe, expect, test } from 'vitest';
import { failing, optionSettings } from '../support/index.js';
import { first, other, rotated, second, startAccount, startShop, token } from './shop.js';
import { configured } from './templates.js';

describe.each(['prompt', 'late', 'chaos', 'lost'])('with %s events', (events) => {
  test('every update and rollback that wipes a variable is repaired, with its latest value', async () => {
    const { user, seen, live, writes, told, reports, slack, sandbox } = await startShop({ events });
    expect(reports()).toEqual([]);

    await seen(user.updateStack('shop', configured(second)));
    expect(live()).toEqual({ ...second, ...token });
    await seen(user.setVariables('shop', rotated));
    await seen(user.updateStack('shop', failing(configured({ ...first, ...other }))));
    expect(await user.status('shop')).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(live()).toEqual({ ...second, ...rotated });

    await sandbox.sweep();
    expect(told()).toEqual(['lost repaired info', 'lost repaired info']);
    // A loss that only a sweep finds is over five minutes old, and is told before its repair.
    const sent = events === 'lost' ? ['planned', 'repaired', 'planned', 'repaired'] : ['repaired', 'repaired'];
    expect(reports().map(({ findings }) => findings[0].outcome)).toEqual(sent);
    expect(slack()).toHaveLength(sent.length);
    expect(writes()).toMatchObject([
      { change: { OptionSettings: [{ OptionName: 'TOKEN', Value: token.TOKEN }] }, stacksInProgress: [] },
      { change: { OptionSettings: [{ OptionName: 'TOKEN', Value: rotated.TOKEN }] }, stacksInProgress: [] },
    ]);
  });
});

test('a variable that was set before Stackmend was installed is restored', async () => {
  const { user, sandbox, seen, live, told } = await startShop({ install: false });
  await seen(sandbox.install());
  await seen(user.updateStack('shop', configured(second)));
  expect(live()).toEqual({ ...second, ...token });
  expect(told()).toEqual(['lost repaired info']);
});

test('a stack whose variables are all declared is created, updated, rolled back and deleted without a word', async () => {
  const { user, seen, reports, writes } = await startAccount();
  await seen(user.createStack('shop', failing(configured(first))));
  await seen(user.deleteStack('shop'));
  await seen(user.createStack('shop', configured(first)));
  await seen(user.updateStack('shop', configured({ ...second, ...other })));
  await seen(user.updateStack('shop', failing(configured(token))));
  await seen(user.updateStack('shop', configured(first)));
  await seen(user.deleteStack('shop'));
  expect([reports(), writes()]).toEqual([[], []]);
});

test("a first read masks a NoEcho value of the ConfigurationTemplate, while the environment's are unknown", async () => {
  const { sandbox, user, controls, seen, unseen, allFindings } = await startAccount({ install: false });
  const template = (more) => ({
    Parameters: { Level: { Type: 'String', NoEcho: true } },
    ...configured({ LEVEL: { Ref: 'Level' } }, more),
  });
  const parameters = { Level: first.LEVEL };
  await unseen(user.createStack('shop', template({}), { parameters }));
  await sandbox.advance(60_000);
  await sandbox.install();
  sandbox.intercept(({ action }) => (action.endsWith(':DescribeConfigurationSettings') ? 'deny' : undefined));
  controls.failNext('update', 'shop', 'Environment', `The value ${first.LEVEL} is not valid.`);
  await unseen(user.updateStack('shop', template({ OptionSettings: optionSettings(other) }), { parameters }));
  await seen();
  expect(allFindings().at(-1)?.summary).toContain('The value **** is not valid.');
});

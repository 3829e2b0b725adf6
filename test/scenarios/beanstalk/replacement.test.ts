/** A stack update replaces the environment, and more happens before Stackmend has read the new one. */
import { expect, test } from 'vitest';
import { failing, optionSettings } from '../support/index.js';
import { first, other, second, startAccount, startShop, token } from './shop.js';
import { configured, environment, node, python } from './templates.js';

const renamed = (declared, EnvironmentName = 'next') => configured(declared, { EnvironmentName });

async function startReplaced(assume = {}) {
  const shop = await startAccount({ assume });
  await shop.seen(shop.user.createStack('shop', configured(first)));
  await shop.unseen(shop.user.updateStack('shop', renamed(first)));
  return shop;
}

test('a replacement is quiet where nothing is lost, and what is set on the new environment is protected', async () => {
  const { user, seen, live, told } = await startReplaced();
  await seen(user.setVariables('next', token));
  expect(told()).toEqual([]);
  await seen(user.updateStack('shop', renamed(second)));
  expect([live('next'), told()]).toEqual([{ ...second, ...token }, ['lost repaired info']]);
});

test.each([
  ['wipes it', second, 'held', /lost the variables? [A-Z, ]*TOKEN/],
  ['declares it', { TOKEN: 's3cr3t-declared' }, 'reported', /overwrote the variable TOKEN/],
])('a value held as a possible leftover is named when the next update %s', async (_name, declared, outcome, words) => {
  const { user, controls, seen, unseen, live, told, findings, writes } = await startReplaced({
    historyProperties: 'absent',
  });
  await unseen(user.setVariables('next', token));
  controls.failNext('update', 'shop', 'Environment', 'No.');
  await seen(
    user.updateStack('shop', configured(first, { EnvironmentName: 'next', OptionSettings: optionSettings(other) })),
  );
  expect(live('next')).toMatchObject(token);
  expect(told()).toContain('leftover held warning');

  controls.assume.historyProperties = 'clear';
  await seen(user.updateStack('shop', renamed({ ...first, ...declared })));
  expect(findings()).toContainEqual(expect.objectContaining({ outcome, summary: expect.stringMatching(words) }));
  expect(writes()).toEqual([]);
});

test('a variable that is set on the new environment and wiped before any read is told as a possible loss', async () => {
  const { user, seen, unseen, told, findings } = await startReplaced();
  await unseen(user.setVariables('next', token));
  await seen(user.updateStack('shop', failing(renamed(second))));
  expect(told()).toEqual(['lost not-checked warning']);
  expect(findings()[0].summary).toContain('next may have lost variables that were never read');
});

test('so is an environment that came and went between two reads', async () => {
  const { user, seen, unseen, told } = await startReplaced();
  await unseen(user.setVariables('next', token));
  await seen(user.updateStack('shop', renamed(first, 'third')));
  expect(told()).toEqual(['lost not-checked warning']);
});

test('a new SolutionStackName replaces the environment, and what was set on the old one is named', async () => {
  const template = (SolutionStackName) => ({
    Resources: {
      Application: { Type: 'AWS::ElasticBeanstalk::Application' },
      Environment: environment({ SolutionStackName, EnvironmentName: undefined }),
    },
  });
  const { user, seen, told, findings, writes } = await startAccount();
  await seen(user.createStack('shop', template(node)));
  const name = await user.physicalId('shop', 'Environment');
  await seen(user.setVariables(name, token));
  await seen(user.updateStack('shop', template(python)));
  expect(await user.physicalId('shop', 'Environment')).not.toBe(name);
  expect([told(), writes()]).toEqual([['lost held critical'], []]);
  expect(findings()[0].summary).toMatch(/lost the variable TOKEN\. .*the environment was replaced/);
});

test.each([true, false])(
  'a wipe and a rollback are mended where templateKeepsName is %s',
  async (templateKeepsName) => {
    const { user, seen, live, told } = await startAccount({ assume: { templateKeepsName, rollbackWipes: false } });
    await seen(user.createStack('shop', configured(first)));
    const name = await user.physicalId('shop', 'Configuration');
    await seen(user.setVariables('shop', token));
    await seen(user.updateStack('shop', configured(second)));
    expect((await user.physicalId('shop', 'Configuration')) === name).toBe(templateKeepsName);
    expect([live(), told()]).toEqual([{ ...second, ...token }, ['lost repaired info']]);
    await seen(user.updateStack('shop', failing(configured({ ...first, ...other }))));
    expect(live()).toEqual({ ...second, ...token });
  },
);

test('a restore whose reply was lost, and whose environment was then replaced, is followed by a new finding', async () => {
  const { sandbox, user, seen, unseen, writes, told } = await startShop();
  sandbox.intercept(({ action }) => (action === 'elasticbeanstalk:UpdateEnvironment' ? 'lose-reply' : undefined));
  await user.updateStack('shop', configured(second));
  await sandbox.runUntil(() => writes().length === 1);
  await unseen();
  await seen(user.updateStack('shop', renamed(second)).then(() => sandbox.settle({ only: 'aws' })));
  expect(told()).toContain('lost held critical');
});

test('a loss is told although the first read comes while a replacement waits for its rollback', async () => {
  const { user, seen, unseen, told, findings } = await startAccount();
  await unseen(user.createStack('shop', configured(first)));
  await unseen(user.setVariables('shop', token));
  await unseen(user.updateStack('shop', configured(second)));
  await seen(user.updateStack('shop', failing(renamed(second)), { DisableRollback: true }));
  await seen(user.rollBack('shop'));
  expect(told()).toEqual(['lost not-checked warning']);
  expect(findings()[0].summary).toContain('shop may have lost variables that were never read');
});

test('a leftover that was told of the old environment is told again of the new one', async () => {
  const inline = (EnvironmentName, more) =>
    configured(first, { EnvironmentName, OptionSettings: optionSettings(more) });
  const { user, controls, seen, unseen, findings } = await startAccount({
    assume: { rollbackWipes: false, inlineUpdateWipes: false },
  });
  await seen(user.createStack('shop', inline('shop', { ...token, ...other })));
  await seen(user.updateStack('shop', inline('shop', token)));
  await unseen(user.updateStack('shop', inline('next', token)));
  await seen(user.updateStack('shop', failing(inline('next', { ...token, ...other }))));
  expect(controls.variables('next')).toMatchObject(other);
  expect(findings().map(({ outcome, summary }) => [outcome, summary.split(',')[0]])).toEqual([
    ['resolved', 'Environment shop still has the variable OTHER'],
    ['reported', 'Environment next still has the variable OTHER'],
  ]);
});

/** The ledger's rows, one by one. */
import { describe, expect, test } from 'vitest';
import { failing, optionSettings } from '../support/index.js';
import { day, first, other, rotated, second, startAccount, startShop, token } from './shop.js';
import { configured, inline, python } from './templates.js';

describe('a name that vanishes', () => {
  test('across several stack updates before one look is restored once', async () => {
    const { user, unseen, settle, live, told, writes } = await startShop();
    await unseen(user.updateStack('shop', configured(second)));
    await unseen(user.updateStack('shop', failing(configured(first))));
    await unseen(user.updateStack('shop', configured(other)));
    await settle();
    expect(live()).toEqual({ ...other, ...token });
    expect(told()).toEqual(['lost repaired info']);
    expect(writes()).toHaveLength(1);
  });

  test("by the user's hand is never restored, and nothing is said", async () => {
    const { user, seen, live, reports } = await startShop();
    await seen(user.removeVariables('shop', ['TOKEN']));
    await seen(user.updateStack('shop', configured(second)));
    expect(live()).toEqual(second);
    expect(reports()).toEqual([]);
  });

  test('across a stack update and an external one is held, told once, and resolved when it is set again', async () => {
    const { user, sandbox, seen, unseen, live, told, reports, writes } = await startShop();
    await unseen(user.updateStack('shop', configured(second)));
    // Unseen too: a read during this update would still show what the stack update left.
    await unseen(user.setVariables('shop', other));
    await seen();
    expect(told()).toEqual(['lost held critical']);

    await unseen(user.removeVariables('shop', ['OTHER']));
    await seen(user.setVariables('shop', other));
    await sandbox.sweep();
    expect(reports()).toHaveLength(1);

    await seen(user.setVariables('shop', rotated));
    expect(told()).toEqual(['lost resolved info']);
    expect([live(), writes()]).toEqual([{ ...second, ...other, ...rotated }, []]);
  });

  test("when Beanstalk's events no longer reach the last read is held", async () => {
    const { user, sandbox, seen, live, told, findings } = await startShop();
    await sandbox.advance(45 * day, { schedules: false });
    await seen(user.updateStack('shop', configured(second)));
    expect(live()).toEqual(second);
    expect(told()).toEqual(['lost held critical', 'lost not-checked warning']);
    expect(findings()[0].summary).toContain('no longer reach back');
  });

  test('with the platform is held', async () => {
    const { user, seen, told, findings, writes } = await startShop();
    await seen(user.updateStack('shop', configured(first, { platform: python })));
    expect([told(), writes()]).toEqual([['lost held critical'], []]);
    expect(findings()[0].summary).toMatch(/lost the variable TOKEN\. .*its platform changed/);
  });
});

describe("an external update and then CloudFormation's, with no read between,", () => {
  test('never brings the older value back', async () => {
    const { user, sandbox, seen, unseen, live, told, findings } = await startShop();
    await unseen(user.setVariables('shop', rotated));
    await unseen(user.updateStack('shop', configured(second)));
    await sandbox.sweep();
    await seen(user.updateStack('shop', configured(first)));
    expect(live()).toEqual(first);
    expect(told()).toEqual(['lost held critical']);
    expect(findings()[0].summary).toContain('may be stale');
  });

  test('is told even though no known name is missing', async () => {
    const { user, seen, unseen, told, writes } = await startShop({ byHand: first, events: 'lost' });
    await unseen(user.setVariables('shop', token));
    await seen(user.updateStack('shop', configured(second)));
    expect([told(), writes()]).toEqual([['lost not-checked warning'], []]);
  });
});

describe('a lost name that is set again wins silently', () => {
  test.each([
    ['by hand', (user) => user.setVariables('shop', rotated)],
    ['by the template', (user) => user.updateStack('shop', configured({ ...second, ...rotated }))],
  ])('%s', async (_name, set) => {
    const { user, sandbox, seen, untilStack, live, reports, writes } = await startShop();
    await user.updateStack('shop', configured(second));
    await untilStack('UPDATE_COMPLETE');
    await sandbox.advance(30_000);
    await seen(set(user));
    expect(live()).toEqual({ ...second, ...rotated });
    expect([reports(), writes()]).toEqual([[], []]);
  });
});

describe('a name that is taken out of the template', () => {
  test('is not restored when that wipes it, nor later', async () => {
    const { user, seen, live, told } = await startShop({ template: configured({ ...first, ...other }) });
    await seen(user.updateStack('shop', configured(first)));
    await seen(user.updateStack('shop', configured(second)));
    expect(live()).toEqual({ ...second, ...token });
    expect(told()).toEqual(['lost repaired info', 'lost repaired info']);
  });

  test('is reported while inline settings leave it set, and is never restored once gone', async () => {
    const { user, sandbox, seen, live, told, reports } = await startShop({
      template: configured(first, { OptionSettings: optionSettings(other) }),
    });
    await seen(user.updateStack('shop', configured(first)));
    await sandbox.sweep();
    expect(live()).toEqual({ ...first, ...other, ...token });
    expect([told(), reports().length]).toEqual([['leftover reported warning'], 1]);

    await seen(user.updateStack('shop', configured(second)));
    expect(live()).toEqual({ ...second, ...token });
    expect(told()).toEqual(['leftover resolved info', 'lost repaired info']);
  });

  test('is removed by the command in the report', async () => {
    const { user, seen, live, told, findings } = await startShop({ template: inline({ ...first, ...other }) });
    await seen(user.updateStack('shop', inline(first)));
    const command = /^aws elasticbeanstalk update-environment --environment-id (\S+) --options-to-remove '(.+)' /;
    const [, EnvironmentId, options] = command.exec(findings()[0].nextSteps[1]);
    await seen(user.beanstalk.updateEnvironment({ EnvironmentId, OptionsToRemove: JSON.parse(options) }));
    expect([live(), told()]).toEqual([{ ...first, ...token }, ['leftover resolved info']]);
  });
});

describe("a failed template's values", () => {
  const bad = { ...second, ...rotated, ...other };

  test.each([
    ['inline settings', inline, {}],
    ['a ConfigurationTemplate', configured, { rollbackWipes: false }],
  ])('in %s are put back or removed in one call', async (_name, template, assume) => {
    const { user, seen, live, told, writes } = await startShop({ template: template(first), assume });
    await seen(user.updateStack('shop', failing(template(bad))));
    expect(live()).toEqual({ ...first, ...token });
    expect(told().sort()).toEqual(['leftover repaired info', 'overwritten repaired info']);
    expect(writes()).toHaveLength(1);
  });

  test('are held where an external update follows the rollback', async () => {
    const { user, seen, unseen, live, told } = await startShop({ template: inline(first) });
    await unseen(user.updateStack('shop', failing(inline(bad))));
    await seen(user.setVariables('shop', other));
    expect(live()).toEqual({ ...first, ...rotated, ...other });
    expect(told().sort()).toEqual(['leftover held warning', 'overwritten held warning']);
  });
});

test('a declared name that replaces a hand-set value wins, and is reported once', async () => {
  const { user, sandbox, seen, live, told, reports } = await startShop();
  await seen(user.updateStack('shop', configured({ ...first, ...rotated })));
  await sandbox.sweep();
  expect(live()).toEqual({ ...first, ...rotated });
  expect([told(), reports().length]).toEqual([['overwritten reported warning'], 1]);
});

describe('UPDATE_ROLLBACK_FAILED', () => {
  test.each([
    { rollbackFailedTemplate: 'old', rollbackWipes: true },
    { rollbackFailedTemplate: 'new', rollbackWipes: false },
  ])('restores what was lost, and removes nothing until the rollback completes, given %j', async (assume) => {
    const { user, sandbox, controls, seen, live, outcomes, reports } = await startShop({ assume });
    controls.failNext('rollback', 'shop', 'Environment');
    await seen(user.updateStack('shop', failing(configured({ ...second, ...other }))));
    expect(await user.status('shop')).toBe('UPDATE_ROLLBACK_FAILED');
    expect(live()).toEqual({ ...second, ...other, ...token });
    expect(outcomes().sort()).toEqual([
      'beanstalk-variables-leftover planned',
      'beanstalk-variables-lost repaired',
      'rollback-failed reported',
    ]);

    await sandbox.advance(3 * day, { schedules: false });
    await seen(user.continueRollback('shop'));
    expect(live()).toEqual({ ...first, ...token });
    expect(outcomes().filter((one) => !/ (repaired|resolved)$/.test(one))).toEqual([]);
    expect(new Set(reports().map(({ id }) => id)).size).toBe(1);
  });

  test('puts the declared values back where the continued rollback skips the environment', async () => {
    const { user, controls, seen, live } = await startShop();
    controls.failNext('rollback', 'shop', 'Environment');
    await seen(user.updateStack('shop', failing(configured({ ...second, ...other }))));
    await seen(user.continueRollback('shop', ['Environment']));
    expect(live()).toEqual({ ...first, ...token });
  });

  test("a skipped environment's failed value is not taken for the declared one at the first look", async () => {
    const { user, sandbox, controls, seen, live, writes } = await startShop({
      template: inline(first),
      install: false,
    });
    controls.failNext('rollback', 'shop', 'Environment');
    await seen(user.updateStack('shop', failing(inline(second))));
    await seen(sandbox.install());
    await seen(user.continueRollback('shop', ['Environment']));
    await seen(user.updateStack('shop', failing(inline({ ...first, ...other }))));
    expect(live()).toMatchObject(first);
    expect(JSON.stringify(writes())).not.toContain(second.LEVEL);
  });
});

describe('UPDATE_FAILED', () => {
  const DisableRollback = true;

  test.each([
    ['retried', 'new', (user) => user.updateStack('shop', inline(second), { DisableRollback }), second],
    ['rolled back', 'old', (user) => user.rollBack('shop'), first],
  ])('is planned, and repaired once it is %s', async (_name, updateFailedTemplate, end, declared) => {
    const assume = { updateFailedTemplate, inlineUpdateWipes: true };
    const { user, sandbox, seen, live, told, reports } = await startShop({ template: inline(first), assume });
    const ours = () => told().filter((one) => one.startsWith('lost'));
    await seen(user.updateStack('shop', failing(inline(second)), { DisableRollback }));
    await sandbox.sweep();
    expect(await user.status('shop')).toBe('UPDATE_FAILED');
    expect([live(), ours()]).toEqual([second, ['lost planned warning']]);

    await seen(end(user));
    expect([live(), ours()]).toEqual([{ ...declared, ...token }, ['lost repaired info']]);
    expect(reports().map(({ revision }) => revision)).toEqual([1, 2]);
  });
});

test('a name that the template dropped and a user set again, all before the first read, is not lost in silence', async () => {
  const { user, seen, unseen, settle, told } = await startAccount({ assume: { historyProperties: 'masked' } });
  await unseen(user.createStack('shop', configured({ ...first, TOKEN: 's3cr3t-declared' })));
  await unseen(user.updateStack('shop', configured(first)));
  await unseen(user.setVariables('shop', token));
  await settle();
  await seen(user.updateStack('shop', configured(second)));
  expect(told()).toContain('lost held critical');
});

test('a value set by hand, which one failed try replaced with the declared one and the next wiped, is held', async () => {
  const { user, seen, told } = await startShop({ byHand: { LEVEL: 's3cr3t-by-hand' } });
  for (const declared of [{ ...first, OTHER: 's3cr3t-new' }, {}]) {
    await seen(user.updateStack('shop', failing(configured(declared)), { DisableRollback: true }));
  }
  expect(told().filter((one) => one.startsWith('lost'))).toEqual(['lost held critical']);
});

test("a stack update that brings the result of a repair that was never sent is not taken for Stackmend's", async () => {
  const shop = await startShop({ byHand: first, assume: { rollbackWipes: false } });
  const { sandbox, user, seen, unseen, settle, live } = shop;
  let isKilled = false;
  sandbox.intercept(({ action }) => {
    if (!action.endsWith(':UpdateEnvironment') || isKilled) return undefined;
    isKilled = true;
    return 'kill-before';
  });
  await user.updateStack('shop', failing(configured({ ...first, ...token })));
  await sandbox.runUntil(() => isKilled);
  await unseen(user.updateStack('shop', failing(configured({ ...first, ...other })), { DisableRollback: true }));
  await settle();
  await seen(user.rollBack('shop'));
  expect(live()).toEqual(first);
});

test.each(['clear', 'absent'])(
  "a first read that takes a failing update's template still finds what that left, with %s history",
  async (historyProperties) => {
    const shop = await startShop({
      install: false,
      byHand: first,
      assume: { rollbackWipes: false, historyProperties },
    });
    const { sandbox, user, seen, settle, told } = shop;
    const next = failing(configured({ ...first, ...other }));
    let isEarly = true;
    sandbox.intercept(({ action }) =>
      isEarly && action.endsWith(':GetTemplate') ? { reply: { TemplateBody: JSON.stringify(next) } } : undefined,
    );
    await sandbox.install();
    await settle();
    await sandbox.sweep();
    isEarly = false;
    await seen(user.updateStack('shop', next));
    expect(told()).toEqual(['leftover held warning']);
  },
);

test('a name that a failed try dropped, and a user set before the retry, is not lost in silence', async () => {
  const shop = await startShop({ template: configured({ ...first, TOKEN: 's3cr3t-declared' }), byHand: first });
  const { user, seen, told } = shop;
  await seen(user.updateStack('shop', failing(configured(first)), { DisableRollback: true }));
  await seen(user.setVariables('shop', token));
  await seen(user.updateStack('shop', configured(first), { DisableRollback: true }));
  await seen(user.updateStack('shop', configured(second)));
  expect(told().at(-1)).toBe('lost held critical');
});

test('a removal that follows a restore whose reply was lost is told at once, not when the report expires', async () => {
  const { sandbox, user, seen, unseen, writes, told } = await startShop();
  sandbox.intercept(({ action }) => (action === 'elasticbeanstalk:UpdateEnvironment' ? 'lose-reply' : undefined));
  await user.updateStack('shop', configured(second));
  await sandbox.runUntil(() => writes().length === 1);
  await unseen();
  // The read-back is the last read before the removal.
  let reads = 0;
  const stop = sandbox.intercept(({ action }) =>
    action === 'elasticbeanstalk:DescribeConfigurationSettings' && ++reads > 1 ? 'deny' : undefined,
  );
  await sandbox.runUntil(() => told().includes('lost repaired info'));
  await unseen(user.removeVariables('shop', ['TOKEN']));
  stop();
  await seen();
  await sandbox.sweep();
  expect(told()).toContain('lost held critical');
  expect(writes()).toHaveLength(1);
});

test("a name is not restored because the read after a rollback got the next update's template, which drops it", async () => {
  const shop = await startShop({
    template: configured({ ...first, ...other }),
    assume: { historyProperties: 'absent' },
  });
  const { sandbox, user, seen, live } = shop;
  const next = configured(first);
  const stop = sandbox.intercept(({ action }) =>
    action.endsWith(':GetTemplate') ? { reply: { TemplateBody: JSON.stringify(next) } } : undefined,
  );
  shop.controls.assume.rollbackWipes = false;
  await seen(user.updateStack('shop', failing(configured({ ...second, ...other }))));
  stop();
  await seen(user.updateStack('shop', next));
  expect(live()).not.toHaveProperty('OTHER');
});

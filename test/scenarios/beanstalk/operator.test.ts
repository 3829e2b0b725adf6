/** What is left to a person: by the stack's tag, by a doubt, or to take back. */
import { describe, expect, test } from 'vitest';
import { perform, propose } from '../../../functions/engine/repair/operator.js';
import { operatorEngine } from '../engine/install.js';
import { failing } from '../support/index.js';
import { first, other, rotated, second, startShop, token } from './shop.js';
import { configured, inline } from './templates.js';

/** Runs the command on the newest report, and gives what the operator was shown. */
async function run({ sandbox, reports }, command) {
  const engine = await operatorEngine(sandbox);
  const report = await engine.store.archive.read(reports().at(-1).id);
  const proposals = await propose(engine, command, report);
  await perform(engine, command, report, proposals, 'operator');
  await sandbox.settle();
  return proposals.map(({ description }) => description);
}

const tagged = (value) => ({ tags: { 'stackmend:beanstalk': value } });

describe('the tag stackmend:beanstalk', () => {
  test('merge restores', async () => {
    const { user, seen, live, told } = await startShop({ stack: tagged(' Merge ') });
    await seen(user.updateStack('shop', configured(second)));
    expect([live(), told()]).toEqual([{ ...second, ...token }, ['lost repaired info']]);
  });

  test('warn plans and tells, and the name is remembered through further updates until it is applied', async () => {
    const shop = await startShop({ stack: tagged('warn') });
    const { user, seen, live, told, reports } = shop;
    await seen(user.updateStack('shop', configured(second)));
    await seen(user.updateStack('shop', configured(first), tagged('merge')));
    expect([live(), told(), reports().length]).toEqual([first, ['lost planned critical'], 1]);

    expect(await run(shop, 'apply')).toEqual(['Restore TOKEN in environment shop, which restarts the application.']);
    expect([live(), told()]).toEqual([{ ...first, ...token }, ['lost repaired info']]);
  });

  test('a plan that falls into doubt becomes held, and is not called resolved', async () => {
    const { sandbox, user, seen, unseen, told } = await startShop({ stack: tagged('warn') });
    await seen(user.updateStack('shop', configured(second)));
    await unseen(user.setVariables('shop', rotated));
    await unseen(user.removeVariables('shop', ['TOKEN']));
    await sandbox.settle();
    expect(told()).toEqual(['lost held critical']);
  });

  test('reset restores nothing and says nothing, even once the tag is gone', async () => {
    const { user, seen, live, reports } = await startShop();
    await seen(user.updateStack('shop', configured(second), tagged('reset')));
    await seen(user.updateStack('shop', configured(first), tagged('merge')));
    expect([live(), reports()]).toEqual([first, []]);
  });
});

describe('a replaced environment', () => {
  const renamed = configured(first, { EnvironmentName: 'store' });

  test('is held, gets its variables through apply, and is protected from then on', async () => {
    const shop = await startShop();
    const { user, seen, live, told, findings } = shop;
    await seen(user.updateStack('shop', renamed));
    expect([live('store'), told()]).toEqual([first, ['lost held critical']]);
    expect(findings()[0].summary).toContain('the environment was replaced');

    await run(shop, 'apply');
    await seen(user.setVariables('store', other));
    await seen(user.updateStack('shop', configured(second, { EnvironmentName: 'store' })));
    expect(live('store')).toEqual({ ...second, ...token, ...other });
    expect(told()).toEqual(['lost repaired info', 'lost repaired info']);
  });

  test('that is rolled back loses nothing, and the old one is still protected', async () => {
    const { user, seen, live, told } = await startShop();
    await seen(user.updateStack('shop', failing(renamed)));
    expect(told()).toEqual([]);
    await seen(user.updateStack('shop', configured(second)));
    expect([live(), told()]).toEqual([{ ...second, ...token }, ['lost repaired info']]);
  });

  test('under the same name, in a stack made again, gets nothing of the old one', async () => {
    const { user, seen, live, reports } = await startShop();
    await seen(user.deleteStack('shop'));
    await seen(user.createStack('shop', configured(first)));
    await seen(user.updateStack('shop', configured(second)));
    expect([live(), reports()]).toEqual([second, []]);
  });
});

test('a restore that Beanstalk reverted can be applied again', async () => {
  const shop = await startShop();
  const { user, controls, unseen, settle, live, told } = shop;
  await unseen(user.updateStack('shop', configured(second)));
  controls.revertNextChange('shop');
  await settle();
  await run(shop, 'apply');
  expect([live(), told()]).toEqual([{ ...second, ...token }, ['lost repaired info']]);
});

describe('undo', () => {
  test('of a restore is not repaired again, by a sweep or after the next update', async () => {
    const shop = await startShop();
    const { user, sandbox, seen, live, told, writes } = shop;
    await seen(user.updateStack('shop', configured(second)));
    expect(await run(shop, 'undo')).toEqual(['Remove TOKEN in environment shop, which restarts the application.']);
    await sandbox.sweep();
    await seen(user.updateStack('shop', configured(first)));
    expect([live(), told(), writes().length]).toEqual([first, ['lost reported info'], 1]);
  });

  test("brings back a failed template's values, which then stay", async () => {
    const shop = await startShop({ template: inline(first) });
    const { user, sandbox, seen, live, writes } = shop;
    await seen(user.updateStack('shop', failing(inline({ ...first, ...rotated, ...other }))));
    expect(live()).toEqual({ ...first, ...token });
    await run(shop, 'undo');
    await sandbox.sweep();
    await seen(user.updateStack('shop', inline(second)));
    expect([live(), writes().length]).toEqual([{ ...second, ...rotated, ...other }, 1]);
  });

  test('is refused once the variable has a newer value', async () => {
    const shop = await startShop();
    const { user, seen, live } = shop;
    await seen(user.updateStack('shop', configured(second)));
    await seen(user.setVariables('shop', rotated));
    await shop.sandbox.sweep();
    await expect(run(shop, 'undo')).rejects.toThrow('has changed since: TOKEN');
    expect(live()).toEqual({ ...second, ...rotated });
  });
});

describe('a doubt that the finding does not show', () => {
  async function shown({ sandbox, reports }) {
    const engine = await operatorEngine(sandbox);
    const report = await engine.store.archive.read(reports().at(-1).id);
    const proposals = await propose(engine, 'apply', report);
    return { proposals, confirm: () => perform(engine, 'apply', report, proposals, 'operator') };
  }

  test('stops an apply, if it arises while the operator decides', async () => {
    const shop = await startShop({ stack: tagged('warn') });
    await shop.seen(shop.user.updateStack('shop', configured(second)));
    const { proposals, confirm } = await shown(shop);
    expect(proposals).toMatchObject([{ hold: undefined }]);
    await shop.seen(shop.user.removeVariables('shop', ['TOKEN']));
    await expect(confirm()).rejects.toThrow('Live state has changed');
    await shop.settle();
    expect(shop.live()).toEqual(second);
  });

  test("is shown before a failed update's variable is removed while that update may still be retried", async () => {
    const shop = await startShop({ template: inline(first), byHand: first });
    const template = failing(inline({ ...first, ...token }));
    await shop.seen(shop.user.updateStack('shop', template, { DisableRollback: true }));
    expect(shop.told()).toEqual(['leftover planned warning']);
    expect((await shown(shop)).proposals).toMatchObject([{ hold: expect.stringContaining('A retry') }]);
  });

  test('is shown before a failed repair is applied again', async () => {
    const shop = await startShop();
    await shop.user.updateStack('shop', configured(second));
    await shop.untilStack('UPDATE_COMPLETE');
    await shop.seen(shop.controls.revertNextChange('shop'));
    await shop.seen(shop.user.removeVariables('shop', ['TOKEN']));
    expect(shop.told()).toEqual(['lost failed critical']);
    expect((await shown(shop)).proposals).toMatchObject([{ hold: expect.stringContaining('may have meant this') }]);
  });
});

test('a failed repair that is applied again names the environment that has replaced the first', async () => {
  const shop = await startShop();
  await shop.user.updateStack('shop', configured(second));
  await shop.untilStack('UPDATE_COMPLETE');
  await shop.seen(shop.controls.revertNextChange('shop'));
  const { id } = shop.reports().at(-1);
  await shop.seen(shop.user.updateStack('shop', configured(second, { EnvironmentName: 'next' })));
  const reports = () => shop.reports().filter((report) => report.id === id);
  await run({ ...shop, reports }, 'apply');
  expect(shop.live('next')).toEqual({ ...second, ...token });
  expect(reports().at(-1).findings).toMatchObject([
    { outcome: 'resolved', resource: { physicalId: 'shop' } },
    { outcome: 'repaired', resource: { physicalId: 'next' } },
  ]);
});

test('a repair that failed is not undone once a later one has brought its result', async () => {
  const shop = await startShop({ template: inline(first), byHand: first });
  const leave = (variables) => shop.user.updateStack('shop', failing(inline({ ...first, ...variables })));
  await leave(token);
  await shop.untilStack('UPDATE_ROLLBACK_COMPLETE');
  await shop.seen(shop.controls.revertNextChange('shop'));
  expect(shop.told()).toEqual(['leftover failed critical']);
  const { id } = shop.reports().at(-1);
  await shop.seen(leave(rotated));
  const reports = () => shop.reports().filter((report) => report.id === id);
  expect([shop.live(), await run({ ...shop, reports }, 'undo')]).toEqual([first, []]);
});

test('the tag reset forgets no loss in a failed state, since an update that was not read may have removed it', async () => {
  const { user, seen, unseen, live } = await startShop({ stack: tagged('reset') });
  await unseen(user.updateStack('shop', configured(first), tagged('merge')));
  await unseen(user.updateStack('shop', failing(configured(second)), { DisableRollback: true }));
  await seen();
  await seen(user.rollBack('shop'));
  expect(live()).toEqual({ ...first, ...token });
});

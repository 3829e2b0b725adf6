/** Updates that follow each other closely, and deployments whose `.ebextensions` set variables. */
import { describe, expect, test } from 'vitest';
import { failing } from '../support/index.js';
import { first, minute, second, startShop, token } from './shop.js';
import { configured } from './templates.js';

const setMaxSize = ({ user }, Value) =>
  user.beanstalk.updateEnvironment({
    EnvironmentName: 'shop',
    OptionSettings: [{ Namespace: 'aws:autoscaling:asg', OptionName: 'MaxSize', Value }],
  });

function deploy({ user, controls }, label, variables) {
  controls.bundleVariables(label, variables);
  return user.deployApplication('shop', label);
}

async function wipe({ user, untilStack }) {
  await user.updateStack('shop', configured(second));
  await untilStack('UPDATE_COMPLETE');
}

describe('a change of another option', () => {
  test.each([0, 5, 25])('that ends %d s before the wipe does not hold the restore', async (seconds) => {
    const shop = await startShop();
    await setMaxSize(shop, '3');
    await shop.untilReady();
    await shop.sandbox.advance(seconds * 1000);
    await shop.seen(shop.user.updateStack('shop', configured(second)));
    expect([shop.live(), shop.told()]).toEqual([{ ...second, ...token }, ['lost repaired info']]);
  });

  test('while the variable is missing does not hold it either', async () => {
    const shop = await startShop();
    await wipe(shop);
    await shop.seen(setMaxSize(shop, '3'));
    expect([shop.live(), shop.told()]).toEqual([{ ...second, ...token }, ['lost repaired info']]);
  });

  test('that only reorders a list holds it', async () => {
    const shop = await startShop();
    const setSubnets = (Value) =>
      shop.user.beanstalk.updateEnvironment({
        EnvironmentName: 'shop',
        OptionSettings: [{ Namespace: 'aws:ec2:vpc', OptionName: 'Subnets', Value }],
      });
    await shop.seen(setSubnets('subnet-a,subnet-b'));
    await wipe(shop);
    await shop.seen(setSubnets('subnet-b, subnet-a'));
    expect([shop.live(), shop.told()]).toEqual([second, ['lost held critical']]);
  });

  test('to the value that it had holds it: that update may have been to remove the variable', async () => {
    const shop = await startShop();
    await shop.seen(setMaxSize(shop, '3'));
    await wipe(shop);
    await shop.seen(setMaxSize(shop, '3'));
    expect([shop.live(), shop.told()]).toEqual([second, ['lost held critical']]);
  });
});

test('an update that changed nothing is read while the wipe that follows it is running', async () => {
  const shop = await startShop();
  await shop.user.setVariables('shop', token);
  await shop.untilReady();
  await shop.sandbox.advance(5_000);
  await shop.seen(shop.user.updateStack('shop', configured(second)));
  expect([shop.live(), shop.told()]).toEqual([{ ...second, ...token }, ['lost repaired info']]);
});

test("an update made while the rollback hangs on the environment is not taken for CloudFormation's", async () => {
  const shop = await startShop();
  shop.controls.failNext('rollback', 'shop', 'Environment', 'No.', 60 * minute);
  await shop.user.updateStack('shop', failing(configured(second)));
  await shop.untilStack('UPDATE_ROLLBACK_IN_PROGRESS');
  await shop.sandbox.advance(10 * minute);
  await shop.seen(shop.user.removeVariables('shop', ['TOKEN']));
  expect(await shop.user.status('shop')).toBe('UPDATE_ROLLBACK_FAILED');
  expect([shop.live(), shop.writes()]).toEqual([second, []]);
  expect(shop.told()).toContain('lost held critical');
});

describe("a deployment's .ebextensions", () => {
  const preset = { TOKEN: 's3cr3t-preset' };
  const build = { BUILD: 's3cr3t-build' };

  test('that fill the place of a lost variable hold its restore: either value may be meant', async () => {
    const shop = await startShop();
    await wipe(shop);
    await shop.seen(deploy(shop, 'v1', preset));
    expect([shop.live(), shop.writes()]).toEqual([{ ...second, ...preset }, []]);
    expect(shop.told().at(-1)).toBe('overwritten held warning');
  });

  test("are not taken for a new value of the user's where it is unclear whose update uncovered them", async () => {
    const shop = await startShop();
    await shop.seen(deploy(shop, 'v1', preset));
    await shop.user.updateStack('shop', configured(second));
    await shop.sandbox.runUntil(async () => (await shop.user.environment('shop')).Status === 'Updating');
    await shop.user.cancelUpdate('shop');
    await shop.unseen(shop.controls.revertNextChange('shop'));
    await shop.settle();
    expect(shop.live().TOKEN).toBe(preset.TOKEN);
    expect(shop.told()).toContain('overwritten held warning');
  });

  test("do not hide that a wipe took a value which may have been the user's", async () => {
    const shop = await startShop({ byHand: first, assume: { historyProperties: 'absent' } });
    await shop.seen(deploy(shop, 'v1', preset));
    await shop.unseen(shop.user.updateStack('shop', failing(configured(second))));
    await shop.unseen(shop.user.setVariables('shop', token));
    await shop.settle();
    await shop.unseen(shop.user.updateStack('shop', configured(second)));
    await shop.unseen(deploy(shop, 'v2', preset));
    await shop.settle();
    expect(shop.live().TOKEN).toBe(preset.TOKEN);
    expect(shop.told()).toContain('overwritten held warning');
  });

  test("that show once a failed update's variable is removed do not make that repair a failure", async () => {
    const shop = await startShop({ byHand: first, assume: { rollbackWipes: false } });
    await shop.user.updateStack('shop', failing(configured({ ...first, ...token })));
    await shop.untilStack('UPDATE_ROLLBACK_COMPLETE');
    await shop.seen(deploy(shop, 'v1', preset));
    expect([shop.live(), shop.told()]).toEqual([{ ...first, ...preset }, ['leftover repaired info']]);
  });

  test('whose value a removal uncovered do not have their next value overwritten with it', async () => {
    const shop = await startShop();
    await shop.seen(deploy(shop, 'v1', preset));
    await shop.seen(shop.user.removeVariables('shop', ['TOKEN']));
    expect(shop.live()).toEqual({ ...first, ...preset });
    await shop.unseen(deploy(shop, 'v2', { TOKEN: 's3cr3t-newer' }));
    await shop.unseen(shop.user.updateStack('shop', configured(second)));
    await shop.settle();
    expect([shop.live().TOKEN, shop.writes()]).toEqual(['s3cr3t-newer', []]);
  });

  describe('in a version that the stack deploys together with its settings', () => {
    async function deployWithStack(shop, label, declared, edit = (template) => template) {
      const { ApplicationName } = await shop.user.environment('shop');
      await shop.user.beanstalk.createApplicationVersion({ ApplicationName, VersionLabel: label });
      const template = structuredClone(configured(declared));
      template.Resources.Environment.Properties.VersionLabel = label;
      await shop.seen(shop.user.updateStack('shop', edit(template)));
    }

    test('do not get back a variable that they dropped', async () => {
      const shop = await startShop({ byHand: first });
      await shop.seen(deploy(shop, 'v1', build));
      await deployWithStack(shop, 'v2', second);
      expect([shop.live(), shop.told()]).toEqual([second, ['lost held critical']]);
    });

    test('do not close the loss of a variable where a rollback leaves their value in its place', async () => {
      const shop = await startShop({ stack: { tags: { 'stackmend:beanstalk': 'warn' } } });
      await shop.seen(shop.user.updateStack('shop', configured(second)));
      shop.controls.bundleVariables('v1', preset);
      await deployWithStack(shop, 'v1', { ...second, TOKEN: 's3cr3t-failed' }, failing);
      expect(shop.live()).toEqual({ ...second, ...preset });
      expect(shop.told()).toContain('overwritten held warning');
    });

    test('do not hold a variable that was seen to be set by hand', async () => {
      const shop = await startShop();
      await deployWithStack(shop, 'v1', second);
      expect([shop.live(), shop.told()]).toEqual([{ ...second, ...token }, ['lost repaired info']]);
    });

    test('do not hold one from before the install, once it has been restored', async () => {
      const shop = await startShop({ install: false });
      await shop.sandbox.install();
      await shop.settle();
      await shop.seen(shop.user.updateStack('shop', configured(second)));
      await deployWithStack(shop, 'v1', first);
      expect([shop.live(), shop.told()]).toEqual([{ ...first, ...token }, Array(2).fill('lost repaired info')]);
    });
  });

  test('are no proof that another update, read together with them, left the lost variable alone', async () => {
    const shop = await startShop();
    await wipe(shop);
    await shop.sandbox.advance(10_000);
    await shop.unseen(deploy(shop, 'v1', build));
    await shop.unseen(shop.user.removeVariables('shop', ['TOKEN']));
    await shop.settle();
    expect([shop.live(), shop.told()]).toEqual([{ ...second, ...build }, ['lost held critical']]);
  });

  test('that drop a variable just before a wipe do not get it back, though nobody saw it come', async () => {
    const shop = await startShop({ install: false });
    await shop.seen(deploy(shop, 'v1', build));
    await shop.sandbox.install();
    await shop.settle();
    await shop.unseen(deploy(shop, 'v2', {}));
    await shop.unseen(shop.user.updateStack('shop', configured(second)));
    await shop.settle();
    expect([shop.live(), shop.told()]).toEqual([second, ['lost held critical']]);
  });

  test('that no longer have a wiped variable do not get it back', async () => {
    const shop = await startShop({ byHand: first, assume: { wipeKeepsBundleVariables: false } });
    await shop.seen(deploy(shop, 'v1', build));
    await wipe(shop);
    await shop.seen(deploy(shop, 'v2', {}));
    expect([shop.live(), shop.told()]).toEqual([second, ['lost held critical']]);
  });
});

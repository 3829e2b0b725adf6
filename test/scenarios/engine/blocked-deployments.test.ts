import { describe, expect, test } from 'vitest';
import { AwsError } from '../../sandbox/index.js';
import { first, minute, second, startShop, token } from '../beanstalk/shop.js';
import { configured } from '../beanstalk/templates.js';
import { web } from '../launch-templates/templates.js';
import { startScenario } from '../support/index.js';

const rule = 'repair-blocked-deployment';
const blocked = ({ findings }) => findings().filter((finding) => finding.rule === rule);

/** Starts an update some seconds after the last one ended, and gives the status in which it ends. */
async function deploy({ sandbox, user }, seconds, declared) {
  await sandbox.advance(seconds * 1000, { schedules: true });
  await user.updateStack('shop', configured(declared));
  await sandbox.runUntil(async () => !(await user.status('shop')).endsWith('_IN_PROGRESS'));
  return user.status('shop');
}

async function collided(options) {
  const shop = await startShop(options);
  expect(await deploy(shop, 0, second)).toBe('UPDATE_COMPLETE');
  expect(await deploy(shop, 90, first)).toBe('UPDATE_ROLLBACK_COMPLETE');
  return shop;
}

describe('a deployment that starts during a restore', () => {
  test.each([0, 30, 65, 90, 150, 200, 300, 600, 1800, 3600])(
    'succeeds when it is retried after %d s',
    async (delay) => {
      const shop = await collided();
      expect(await deploy(shop, delay, first)).toBe('UPDATE_COMPLETE');
      await shop.settle();
      expect(shop.live()).toEqual({ ...first, ...token });
      expect(blocked(shop)).toMatchObject([{ severity: 'warning', resource: { logicalId: 'Environment' } }]);
      expect(blocked(shop)[0].summary).toContain('Restore TOKEN in environment shop');
      expect(blocked(shop)[0].nextSteps).toContain('stackmend wait shop --region us-east-1');
      expect(shop.slack().join()).toContain(rule);
    },
  );

  test('is given way to, though the loss that it causes is found by the repairer as it reads its restore back', async () => {
    const shop = await startShop({ context: { quietPeriod: '0s' } });
    expect(await deploy(shop, 0, second)).toBe('UPDATE_COMPLETE');
    // Until the repairer has begun to read back, the observer cannot.
    let isReadingBack = false;
    shop.sandbox.intercept(({ function: caller, action }) => {
      if (shop.writes().length === 0 || isReadingBack || !action.startsWith('elasticbeanstalk:')) return undefined;
      isReadingBack = caller.includes('Repairer') && isRolledBack;
      return isReadingBack ? undefined : new AwsError('Throttling', 'Rate exceeded');
    });
    let isRolledBack = false;
    expect(await deploy(shop, 30, first)).toBe('UPDATE_ROLLBACK_COMPLETE');
    await shop.sandbox.advance(2_000);
    isRolledBack = true;
    await shop.sandbox.advance(20 * minute);
    expect([isReadingBack, shop.writes().length]).toEqual([true, 1]);
    await shop.settle();
    expect(shop.live()).toEqual({ ...second, ...token });
  });

  test('is the only one to fail, in a pipeline that goes on at that pace', async () => {
    const shop = await collided();
    for (const round of [1, 2, 3, 4])
      expect(await deploy(shop, 90, { LEVEL: `s3cr3t-${round}` })).toBe('UPDATE_COMPLETE');
    await shop.settle();
    expect(shop.live()).toEqual({ LEVEL: 's3cr3t-4', ...token });
  });

  test('is given way to aloud, and the variables come back though no retry does', async () => {
    const shop = await collided();
    await shop.sandbox.advance(2 * minute);
    expect(shop.live()).toEqual(second);
    expect(shop.slack().at(-1)).toMatch(/lost the variable TOKEN.*after the deployment's retry.*stackmend apply/s);
    await shop.sandbox.advance(35 * minute);
    expect(shop.live()).toEqual({ ...second, ...token });
  });

  test('is given way to where its rule is ignored', async () => {
    const shop = await collided({ stack: { tags: { 'stackmend:ignore': rule } } });
    expect(await deploy(shop, 90, first)).toBe('UPDATE_COMPLETE');
    await shop.settle();
    expect(blocked(shop)).toEqual([]);
  });

  test("is not blamed on Stackmend where someone else's update was running", async () => {
    const shop = await startShop();
    await shop.seen(shop.user.updateStack('shop', configured(second)));
    await shop.user.deployApplication('shop', 'v1');
    expect(await deploy(shop, 0, first)).toBe('UPDATE_ROLLBACK_COMPLETE');
    await shop.settle();
    expect([blocked(shop), shop.live()]).toEqual([[], { ...second, ...token }]);
  });
});

test.each(['clear', 'absent'])(
  'a deployment that asks for the deleted version is told, with a way out that works (properties %s)',
  async (historyProperties) => {
    const scenario = await startScenario({ switches: { getAtt: 'cached' } });
    const { create, failUpdate, update, sandbox } = scenario;
    Object.assign(sandbox.controls.assume, { historyProperties });
    const bigger = (image) => {
      const template = web(image);
      template.Resources.Group.Properties.MaxSize = '3';
      return template;
    };
    await create('web', web('ami-1'));
    await failUpdate('web', web('ami-2'), { RoleARN: 'arn:aws:iam::123456789012:role/deployer' });
    expect(await update('web', bigger('ami-1'))).toBe('UPDATE_ROLLBACK_COMPLETE');
    await sandbox.sweep();
    expect(blocked(scenario)).toMatchObject([{ severity: 'warning', resource: { logicalId: 'Lt' } }]);
    expect(blocked(scenario)[0].summary).toMatch(/failed on Group.*Delete version 2/);
    expect(blocked(scenario)[0].nextSteps[0]).toContain('Edit the launch template Lt');
    expect(await update('web', bigger('ami-3'))).toBe('UPDATE_COMPLETE');
    expect(await failUpdate('web', bigger('ami-4'))).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(blocked(scenario)).toHaveLength(1);
  },
);

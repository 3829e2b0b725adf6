/** Until its update has succeeded, a setting may stop writes, but it erases no snapshot and silences no loss. */
import { expect, test } from 'vitest';
import { first, second, startShop, token } from '../beanstalk/shop.js';
import { configured } from '../beanstalk/templates.js';
import { failing } from '../support/index.js';

const tagged = [
  ['stackmend:beanstalk', 'reset'],
  ['stackmend:mode', 'off'],
  ['stackmend:mode', 'observe'],
  ['stackmend:ignore', 'beanstalk-variables-lost'],
];

test.each(tagged)('%s=%s in an update that stops and is rolled back loses nothing', async (key, value) => {
  const { user, seen, live, told } = await startShop();
  await seen(user.updateStack('shop', failing(configured(second)), { DisableRollback: true, tags: { [key]: value } }));
  expect(told()).toEqual(['lost planned warning']);
  await seen(user.rollBack('shop'));
  expect(live()).toEqual({ ...first, ...token });
});

test("nor does a rule that such an update's template ignores", async () => {
  const { user, seen, live } = await startShop();
  const template = configured(second);
  template.Resources.Environment.Metadata = { stackmend: { ignore: 'beanstalk-variables-lost' } };
  await seen(user.updateStack('shop', failing(template), { DisableRollback: true }));
  await seen(user.rollBack('shop'));
  expect(live()).toEqual({ ...first, ...token });
});

test('a tag takes effect once the retry has succeeded', async () => {
  const { user, seen, live, writes } = await startShop();
  const options = { DisableRollback: true, tags: { 'stackmend:beanstalk': 'reset' } };
  await seen(user.updateStack('shop', failing(configured(second)), options));
  await seen(user.updateStack('shop', configured(second), options));
  expect([live(), writes()]).toEqual([second, []]);
});

test('a tag that an unread update removed silences nothing while the next update is failed', async () => {
  const stack = { tags: { 'stackmend:ignore': 'beanstalk-variables-lost' } };
  const { user, seen, unseen, told } = await startShop({ stack });
  await unseen(user.updateStack('shop', configured(second), { tags: { team: 'shop' } }));
  await seen(user.updateStack('shop', failing(configured(first)), { DisableRollback: true }));
  expect(told()).toEqual(['lost planned warning']);
});

test('a tag that an unread update set forbids a repair, even if the failed update after it hides the tag', async () => {
  const { sandbox, user, controls, seen, unseen, told, writes } = await startShop();
  await unseen(user.updateStack('shop', configured(second), { tags: { 'stackmend:mode': 'observe' } }));
  controls.failNext('rollback', 'shop', 'Environment');
  await unseen(user.updateStack('shop', failing(configured(first)), { tags: { team: 'shop' } }));
  const reply = { Stacks: [{ ...(await user.describeStack('shop')), Tags: [{ Key: 'team', Value: 'shop' }] }] };
  sandbox.intercept(({ action }) => (action === 'cloudformation:DescribeStacks' ? { reply } : undefined));
  await seen();
  expect([told(), writes()]).toEqual([expect.arrayContaining(['lost planned critical']), []]);
});

test('a reset tag that an unread update removed, and a failed one set again, loses nothing', async () => {
  const tags = { 'stackmend:beanstalk': 'reset' };
  const { user, seen, unseen, live } = await startShop({ stack: { tags } });
  await unseen(user.updateStack('shop', configured(second), { tags: { team: 'shop' } }));
  await seen(user.updateStack('shop', failing(configured(first)), { DisableRollback: true, tags }));
  await seen(user.rollBack('shop'));
  expect(live()).toEqual({ ...second, ...token });
});

import { expect, test } from 'vitest';
import { web } from '../../scenarios/engine/web.js';
import { startRig } from '../rig.js';

const { run, sandbox, user, create, failUpdate, findings, wiped, slack } = await startRig({
  context: { mode: 'observe', pagerDutySecret: 'pagerduty' },
});

test('a critical finding that purge closes leaves no incident open, fails no wait, and is not told again', async () => {
  const statuses = () => sandbox.pagerDuty.incidents.map(({ status }) => status);
  await wiped('shop');
  const told = slack();
  expect([statuses(), told.length]).toEqual([['triggered'], 1]);

  expect((await run(['purge', 'shop', '--yes', '--json'])).json().closedFindings).toBe(1);
  await sandbox.settle();
  expect([statuses(), slack()]).toEqual([['resolved'], told]);
  expect((await run(['wait', 'shop', '--fail-on', 'critical'])).status).toBe(0);
});

test("a repair that purge closes is not found again in an unfinished operation's events, once its report expires", async () => {
  await create('web', web(1));
  await failUpdate('web', web(2), { DisableRollback: true });
  expect((await run(['purge', 'web', '--yes', '--json'])).json().closedFindings).toBe(1);
  const versions = () => findings('web').filter(({ rule }) => rule === 'launch-template-failed-version');
  const told = versions();
  await sandbox.advance(400 * 86_400_000);
  await user.rollBack('web');
  await sandbox.settle();
  expect([told.length, versions()]).toEqual([1, told]);
});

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

test("a repair that an unfinished operation's events show again stays open", async () => {
  await create('web', web(1));
  await failUpdate('web', web(2), { DisableRollback: true });
  expect((await run(['purge', 'web', '--yes', '--json'])).json().closedFindings).toBe(0);
  await user.updateStack('web', web(3), { DisableRollback: true });
  await sandbox.settle();
  expect(findings('web').find(({ rule }) => rule === 'launch-template-failed-version').summary).not.toContain('purged');
});

import { expect, test } from 'vitest';
import { AwsError } from '../../sandbox/index.js';
import { failing, startScenario } from '../support/index.js';
import { versionsOf, web } from './web.js';

/** The mean virtual time between the observer's CloudFormation calls for a rollback, leaving out the first. */
async function meanGap(throttlesFirst) {
  const scenario = await startScenario({ bundles: true });
  const { sandbox, user } = scenario;
  await scenario.create('web', web(1));
  const times = [];
  sandbox.intercept(({ function: caller, action }) => {
    if (!caller.includes('Observer') || !action.startsWith('cloudformation:')) return undefined;
    return times.push(sandbox.now()) === 1 && throttlesFirst ? new AwsError('Throttling', 'Rate exceeded') : undefined;
  });
  await user.updateStack('web', failing(web(2)));
  await sandbox.settle();
  expect(await versionsOf(scenario)).toEqual([1]);
  return (times.at(-1) - times[1]) / (times.length - 2);
}

test("once CloudFormation has throttled a call, the function's next calls keep under half of five a second", async () => {
  expect(await meanGap(false)).toBeLessThan(100);
  expect(await meanGap(true)).toBeGreaterThan(400);
});

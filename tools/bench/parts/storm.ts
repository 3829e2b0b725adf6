import { AwsError, type Runtime } from '../../../test/sandbox/index.js';
import { workerRuntime } from '../../../test/sandbox/runtime/worker-runtime.js';
import { currentPlatform, shopTemplate } from '../../../test/scenarios/incidents/beanstalk.js';
import { failing } from '../../../test/scenarios/support/failures.js';
import { deniedCalls } from '../../../test/scenarios/support/health.js';
import { openScenario, type Scenario } from '../../../test/scenarios/support/scenario.js';
import { Allowance, callsPerSecond } from '../allowance.js';
import { atMost, type Figure, number, type Part } from '../figure.js';
import { deletedVersions, restoredEnvironments } from '../repairs.js';
import { numbered, stackOf } from '../templates.js';

const webs = numbered('web', 900);
const shops = numbered('shop', 100);
const total = webs.length + shops.length;
const minute = 60_000;
const patience = 6 * 60 * minute;
const handSet = ['COUNTRY', 'NEW_ZEALAND'] as const;

async function setUp({ sandbox, user }: Scenario, platform: string): Promise<void> {
  for (const name of webs) await user.createStack(name, stackOf({ launchTemplates: 1 }, 1));
  for (const name of shops) await user.createStack(name, shopTemplate(platform, { LOG_LEVEL: 'info' }));
  await sandbox.settle();
  for (const name of shops) await user.setVariables(name, Object.fromEntries([handSet]));
  await sandbox.settle();
  await sandbox.install();
  await sandbox.settle();
  await sandbox.sweep();
}

async function weather(scenario: Scenario): Promise<Figure[]> {
  const { sandbox, user } = scenario;
  const platform = await currentPlatform(user);
  await setUp(scenario, platform);

  const start = sandbox.now();
  const repaired = (): number => deletedVersions(scenario) + restoredEnvironments(scenario, handSet, start);
  const allowance = new Allowance(start);
  sandbox.intercept(({ action }) => {
    const throttled = action.startsWith('cloudformation:') && !allowance.admit(sandbox.now());
    return throttled ? new AwsError('Throttling', 'Rate exceeded') : undefined;
  });
  for (const name of webs) await user.updateStack(name, failing(stackOf({ launchTemplates: 1 }, 2)));
  for (const name of shops) await user.updateStack(name, failing(shopTemplate(platform, { LOG_LEVEL: 'debug' })));
  do await sandbox.advance(minute);
  while (repaired() < total && sandbox.now() < start + patience);
  const minutes = (sandbox.now() - start) / minute;
  const unrepaired = total - repaired();
  await sandbox.settle();

  const percent = (share: number): string => `${number(share * 100, 1)}%`;
  const { calls, throttled, failed } = allowance.user;
  return [
    atMost('Stacks left unrepaired', unrepaired, 0),
    atMost('Calls that a policy denied', deniedCalls(sandbox).length, 0),
    atMost('Dead letters', sandbox.deadLetters().length, 0),
    atMost("Stackmend's share of the allowance in its busiest minute", allowance.busiestMinute(), 0.5, percent),
    atMost(`The user's calls that failed after three tries, of ${number(calls)}`, failed, 0),
    { what: "The user's calls that needed a second try", measured: percent(throttled / calls) },
    { what: "Stackmend's CloudFormation calls that were accepted", measured: number(allowance.ours.length) },
    atMost('Minutes from the updates to the last repair', minutes, 75),
  ];
}

/**
 * The sandbox runs one function at a time, so a wait for a retry holds back all the workers, which is too kind.
 * Dividing each wait by their number presses as they all would, but is too harsh on one that works alone.
 */
export function storm(workers: number): Part {
  const runtime: Runtime = (host) => workerRuntime({ ...host, sleep: (wait) => host.sleep(wait / workers) });
  return {
    title: `${number(total)} stacks roll back at once`,
    method: `${webs.length} launch templates and ${shops.length} Beanstalk environments; the real bundles, with the SDK's waits divided by ${workers}; CloudFormation takes ${callsPerSecond} calls a second, of which a user asks for half.`,
    async measure() {
      const scenario = await openScenario({ bundles: true, install: false, runtime });
      return weather(scenario).finally(() => scenario.sandbox.close());
    },
  };
}

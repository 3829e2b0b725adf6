/** How often a variable that was set by hand comes back without a person, and how long it is gone. */
import { seededRandom } from '../../../test/sandbox/random.js';
import { currentPlatform, shopTemplate } from '../../../test/scenarios/incidents/beanstalk.js';
import { failing } from '../../../test/scenarios/support/failures.js';
import type { Scenario } from '../../../test/scenarios/support/scenario.js';
import { type Figure, number, type Part } from '../figure.js';
import { median } from '../median.js';
import { withScenario } from '../with-scenario.js';

const name = 'shop';
const handSet = { COUNTRY: 'NEW_ZEALAND' };
const [histories, steps, longestGap] = [200, 6, 120_000];

const hasVariable = ({ sandbox }: Scenario): boolean => sandbox.controls.variables(name).COUNTRY === handSet.COUNTRY;

function untilIdle({ sandbox, user }: Scenario): Promise<void> {
  return sandbox.runUntil(
    async () => (await user.status(name)).endsWith('_COMPLETE') && (await user.environment(name)).Status === 'Ready',
  );
}

/** The variable is set by hand. Six steps follow, of which at least one is a stack update. */
export function isRestored(seed: number): Promise<boolean> {
  return withScenario({ switches: { seed } }, async (scenario) => {
    const { sandbox, user } = scenario;
    const random = seededRandom(seededRandom(seed)() * 2 ** 32);
    const platform = await currentPlatform(user);
    await scenario.create(name, shopTemplate(platform, { LOG_LEVEL: 'first' }));
    await user.setVariables(name, handSet);

    const certainUpdate = Math.floor(random() * steps);
    for (let step = 0; step < steps; step++) {
      await untilIdle(scenario);
      await sandbox.advance(Math.floor(random() * longestGap));
      const kind = step === certainUpdate ? 0 : Math.floor(random() * 3);
      // A stack update collides with a restore. Beanstalk refuses the other two, so they wait for it.
      if (kind > 0) await untilIdle(scenario);
      const option = { Namespace: 'aws:autoscaling:asg', OptionName: 'MaxSize', Value: String(step + 2) };
      if (kind === 0) await user.updateStack(name, shopTemplate(platform, { LOG_LEVEL: `level-${step}` }));
      else if (kind === 1) await user.deployApplication(name, `build-${step}`);
      else await user.beanstalk.updateEnvironment({ EnvironmentName: name, OptionSettings: [option] });
    }
    await sandbox.settle();
    if (hasVariable(scenario)) return true;
    if (scenario.findings().some(({ outcome }) => outcome === 'held' || outcome === 'not-checked')) return false;
    throw new Error(`History ${seed} lost its variable, and no finding says so.`);
  });
}

/** From the end of the Beanstalk update that wiped it, to the end of the one that restores it. */
function secondsWithout(seed: number, fails: boolean): Promise<number> {
  return withScenario({ switches: { seed } }, async (scenario) => {
    const { sandbox, user } = scenario;
    const platform = await currentPlatform(user);
    await scenario.create(name, shopTemplate(platform, { LOG_LEVEL: 'info' }));
    await user.setVariables(name, handSet);
    await sandbox.settle();
    const next = shopTemplate(platform, { LOG_LEVEL: 'debug' });
    await user.updateStack(name, fails ? failing(next) : next);
    await sandbox.runUntil(() => !hasVariable(scenario));
    const wiped = sandbox.now();
    await sandbox.runUntil(() => hasVariable(scenario));
    const restored = sandbox.now();
    await sandbox.settle();
    return (restored - wiped) / 1000;
  });
}

async function timeWithout(what: string, fails: boolean): Promise<Figure> {
  const seconds: number[] = [];
  for (let seed = 1; seed <= 9; seed++) seconds.push(await secondsWithout(seed, fails));
  const range = `${number(Math.min(...seconds))} to ${number(Math.max(...seconds))} s`;
  return {
    what: `Without the variable, ${what}: median of 9, from ${range}`,
    measured: `${number(median(seconds))} s`,
  };
}

export const restores: Part = {
  title: 'Variables that were set by hand',
  method: `Default settings, no faults. Each step of a history begins 0 to ${longestGap / 1000} s after the last has ended.`,
  async measure() {
    let restored = 0;
    for (let seed = 1; seed <= histories; seed++) restored += Number(await isRestored(seed));
    return [
      {
        what: `Restored without a person: ${restored} of ${histories} histories`,
        measured: `${number((100 * restored) / histories, 1)}%`,
        target: { text: 'at least 90%', met: restored >= 0.9 * histories },
      },
      await timeWithout('after a good update', false),
      await timeWithout('after a rollback', true),
    ];
  },
};

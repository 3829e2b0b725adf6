/** The seeds of the fault simulation in which today's code is deployed over the release. */
import { expect, test } from 'vitest';
import { currentAssembly, releasedBuild } from '../../tools/simulation/bundle/builds.js';
import { loadSimulation } from '../../tools/simulation/bundle/load.js';
import { configOf } from '../../tools/simulation/config.js';
import { describeFailure } from '../../tools/simulation/summary.js';

test('an upgrade amid users and faults keeps every invariant', async () => {
  const simulate = await loadSimulation({ assembly: await currentAssembly(), release: await releasedBuild() });
  const seeds = Array.from({ length: 200 }, (_, index) => index + 1).filter((seed) => configOf(seed).upgradeAfter);
  const outcomes = [];
  for (const seed of seeds) outcomes.push(await simulate(seed));
  expect(outcomes.filter(({ failure }) => failure).map((outcome) => describeFailure(outcome))).toEqual([]);
  expect(outcomes.filter(({ counts }) => counts['users: upgrade Stackmend'] === 1).length).toBeGreaterThan(10);
});

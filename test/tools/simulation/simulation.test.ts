import { expect, test } from 'vitest';
import { currentAssembly } from '../../../tools/simulation/bundle/builds.js';
import { loadSimulation } from '../../../tools/simulation/bundle/load.js';
import { mutatedSources, mutations } from '../../../tools/simulation/bundle/mutations.js';
import { configOf } from '../../../tools/simulation/config.js';
import { addCounts, describeFailure } from '../../../tools/simulation/summary.js';

const builds = { assembly: await currentAssembly() };
const simulate = await loadSimulation(builds);
/** Those that upgrade need git history, and are run by `npm run test:upgrade`. */
const seedsUpTo = (last) =>
  Array.from({ length: last }, (_, index) => index + 1).filter((seed) => !configOf(seed).upgradeAfter);

test('the first 100 seeds keep every invariant, through repairs and faults', async () => {
  const counts = {};
  const failures = [];
  for (const seed of seedsUpTo(100)) {
    const outcome = await simulate(seed);
    addCounts(counts, outcome.counts);
    if (outcome.failure) failures.push(describeFailure(outcome));
  }
  expect(failures).toEqual([]);
  expect(Object.keys(counts)).toEqual(
    expect.arrayContaining([
      ...['variables restored', 'variables removed', 'versions deleted'].map((name) => `repairs: ${name}`),
      ...['apply', 'undo', 'pause', 'purge', 'recover'].map((name) => `users: stackmend ${name}`),
      ...['stackset-wrong-template', 'rollback-artifact-missing', 'rollback-failed'].map(
        (rule) => `problems told: ${rule}`,
      ),
      "users: a pipeline's retry",
      'deployments failed by a repair: during a restore',
      ...['late', 'doubled', 'shuffled', 'lost'].map((name) => `faults: event ${name}`),
      ...['kill-before', 'kill-after', 'lose-reply', 'throttle', '5xx', 'denied', 'lag'].map(
        (name) => `faults: ${name}`,
      ),
      ...['two workers on one stack', 'expired lease taken over', 'clock skew'].map((name) => `faults: ${name}`),
    ]),
  );
});

test('a seed replays call for call', async () => {
  const seed = seedsUpTo(100).find((one) => configOf(one).users.runCommands);
  const first = await simulate(seed, { verbose: true });
  expect(await simulate(seed, { verbose: true })).toEqual(first);
});

// Any change to the product's calls moves the faults, so the seed that catches a mutation is searched for.
test.each([...mutations])('without the safeguard %s, an invariant breaks', async (_name, mutation) => {
  const simulateWithout = await loadSimulation(builds, mutation);
  let caught = 0;
  for (const seed of seedsUpTo(400)) {
    if ((await simulateWithout(seed)).failure?.invariant) caught = seed;
    if (caught) break;
  }
  expect(caught).toBeGreaterThan(0);
  expect((await simulate(caught)).failure).toBeUndefined();
});

test('a mutation that matches nothing is an error', () => {
  const mutation = { folder: 'functions/engine', rule: { pattern: 'noSuchFunction($$$)' }, replacement: 'true' };
  expect(() => mutatedSources(mutation)).toThrow('The mutation no longer applies');
});

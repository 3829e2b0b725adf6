/** `npm run bench -- [NAME…]`: each budget's figure beside its target. It fails only where it cannot measure. */

import { cpus } from 'node:os';
import { goOffline } from '../../test/support/offline.js';
import { type Part, render } from './figure.js';
import { calls } from './parts/calls.js';
import { cost } from './parts/cost.js';
import { hub } from './parts/hub.js';
import { latency } from './parts/latency.js';
import { lint } from './parts/lint.js';
import { load } from './parts/load.js';
import { restores } from './parts/restores.js';
import { scaling } from './parts/scaling.js';
import { scan } from './parts/scan.js';
import { storm } from './parts/storm.js';
import { wipes } from './parts/wipes.js';
import { historyRows, launchTemplates, resources, stacks, versions } from './workloads.js';

const parts = new Map<string, Part>([
  ['calls', calls],
  ['wipes', wipes],
  ['restores', restores],
  ['latency', latency],
  ['load', load],
  ['cost', cost],
  ['check', lint],
  ['versions', scaling(versions)],
  ['rows', scaling(historyRows)],
  ['resources', scaling(resources)],
  ['repairs', scaling(launchTemplates)],
  ['stacks', scaling(stacks)],
  ['scan', scan()],
  ['hub', hub(1000)],
  ['storm', storm(1)],
  // Lambda runs two at once of the observer and of each repairer.
  ['pressure', storm(6)],
]);

async function run(names: readonly string[]): Promise<void> {
  console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0]?.model}. AWS is the sandbox.`);
  const verdicts: boolean[] = [];
  for (const [name, { title, method, measure }] of [...parts].filter(([name]) => names.includes(name))) {
    console.log(`\n${title} (npm run bench -- ${name})\n  ${method}`);
    try {
      const figures = await measure();
      console.log(figures.map(render).join('\n'));
      verdicts.push(...figures.flatMap(({ target }) => target?.met ?? []));
    } catch (error) {
      console.error(`  Not measured: ${error instanceof Error ? error.message : error}`);
      process.exitCode = 1;
    }
  }
  console.log(`\n${verdicts.filter(Boolean).length} of ${verdicts.length} targets met.`);
}

goOffline();
const names = process.argv.slice(2);
const unknown = names.find((name) => !parts.has(name));
if (unknown === undefined) {
  await run(names.length > 0 ? names : [...parts.keys()]);
} else {
  console.error(`There is no part named ${JSON.stringify(unknown)}. The parts: ${[...parts.keys()].join(', ')}.`);
  process.exitCode = 2;
}

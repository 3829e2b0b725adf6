/** A child process that runs the seeds it is sent, one at a time. */
import { loadSimulation } from './bundle/load.js';
import { mutations } from './bundle/mutations.js';

const [builds = '', without] = process.argv.slice(2);
const loading = loadSimulation(JSON.parse(builds), mutations.get(without ?? ''));

process.on('message', async (seed) => {
  const outcome = await (await loading)(Number(seed));
  process.send?.(outcome.failure ? outcome : { ...outcome, trace: [] });
});

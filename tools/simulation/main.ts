/** `npm run simulate`. */
import { Command, InvalidArgumentError, Option } from 'commander';
import { goOffline } from '../../test/support/offline.js';
import { currentAssembly, releasedBuild } from './bundle/builds.js';
import { mutations } from './bundle/mutations.js';
import { type Batch, runHere, runInChild } from './jobs.js';
import type { Outcome } from './run.js';
import { addCounts, describeCounts, describeFailure } from './summary.js';
import type { Counts } from './trace-log.js';

interface Options {
  readonly runs: number;
  readonly seed: number;
  readonly jobs: number;
  readonly without?: string;
  readonly assembly?: string;
  readonly trace?: boolean;
  readonly keepGoing?: boolean;
}

function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1 to 999999999.');
}

const program = new Command('npm run simulate --')
  .option('--runs <n>', 'how many runs', wholeNumber, 200)
  .option('--seed <n>', "the first run's seed; each further run takes the next", wholeNumber, 1)
  .option('--jobs <n>', 'how many processes share the runs', wholeNumber, 1)
  .addOption(new Option('--without <safeguard>', 'take it out of a copy of the product').choices([...mutations.keys()]))
  .option('--keep-going', 'list every failing seed, without its trace, instead of stopping at the first')
  .addOption(new Option('--trace', "print each run's trace, with every call").conflicts('jobs'))
  .option('--assembly <folder>', "take the roles, rules and queues from this assembly instead of the project's app");
const { runs, seed, jobs, without, assembly, trace = false, keepGoing = false } = program.parse().opts<Options>();

const counts: Counts = {};
const failures: Outcome[] = [];
let done = 0;

function* seeds(): Generator<number> {
  for (let next = seed; next < seed + runs && (keepGoing || failures.length === 0); next++) yield next;
}

function onResult(outcome: Outcome): void {
  done += 1;
  addCounts(counts, outcome.counts);
  if (trace || (outcome.failure && !keepGoing)) console.log(outcome.trace.join('\n'));
  if (outcome.failure) console.log(describeFailure(outcome, without));
  if (outcome.failure) failures.push({ ...outcome, trace: [] });
  if (done % 1000 === 0 && done < runs) console.log(`${done} runs, ${failures.length} failed`);
}

goOffline();
const batch: Batch = {
  builds: { assembly: assembly ?? (await currentAssembly()), release: await releasedBuild() },
  without,
  verbose: trace,
  seeds: seeds(),
  onResult,
};
const started = performance.now();
await (jobs === 1 ? runHere(batch) : Promise.all(Array.from({ length: jobs }, () => runInChild(batch))));

if (keepGoing || failures.length === 0) console.log(describeCounts(counts));
console.log(
  `${done} runs from seed ${seed} in ${((performance.now() - started) / 1000).toFixed(0)} s: ${failures.length} failed.`,
);
process.exitCode = failures.length > 0 ? 1 : 0;

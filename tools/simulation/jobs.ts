import { fork } from 'node:child_process';
import type { Builds } from './bundle/builds.js';
import { loadSimulation } from './bundle/load.js';
import { mutations } from './bundle/mutations.js';
import type { Outcome } from './run.js';

export interface Batch {
  readonly builds: Builds;
  readonly without: string | undefined;
  readonly verbose: boolean;
  /** Shared by the jobs, each of which takes the next when it is free. */
  readonly seeds: Iterator<number> & Iterable<number>;
  onResult(outcome: Outcome): void;
}

export async function runHere({ builds, without, verbose, seeds, onResult }: Batch): Promise<void> {
  const simulate = await loadSimulation(builds, mutations.get(without ?? ''));
  for (const seed of seeds) onResult(await simulate(seed, { verbose }));
}

export function runInChild({ builds, without, seeds, onResult }: Batch): Promise<void> {
  const child = fork(new URL('worker.ts', import.meta.url), [JSON.stringify(builds), without ?? ''], {
    // Nearly all that a run allocates is short-lived.
    execArgv: [...process.execArgv, '--max-semi-space-size=128'],
  });
  const feed = (): unknown => {
    const next = seeds.next();
    return next.done ? child.disconnect() : child.send(next.value);
  };
  child.on('message', (outcome: Outcome) => {
    onResult(outcome);
    feed();
  });
  feed();
  return new Promise((resolve, reject) => {
    child.on('error', reject);
    child.on('exit', (code, signal) =>
      code === 0 ? resolve() : reject(new Error(`A job ended with ${signal ?? code}.`)),
    );
  });
}

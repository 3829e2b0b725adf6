/** Retries a command's step with backoff, and prints what it is waiting for. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isTransient, Refusal } from '../../functions/aws/errors.js';
import { say } from '../output/print.js';
import { explainFailure } from './explain-failure.js';
import { NotAllowed } from './not-allowed.js';

/** Long enough for a function to release its lease on the stack, or for an eventually consistent read to catch up. */
const defaultTimeout = 60_000;

/** CloudFormation's API quota is shared with the deployment that is being waited for. */
const longestSleep = 10_000;

/** Some CI systems end a job that has printed nothing for ten minutes. */
const longestSilence = 60_000;

export class TimedOut extends Refusal {
  constructor(readonly reason: string) {
    super(`${reason.replace(/\. Try again .*/, '')}. Try again in a few minutes.`);
  }
}

/** Tries the step until it no longer throws `RetryLater`, or a transient error. `label` says what is waited for. */
export async function withRetries<Result>(
  step: () => Promise<Result>,
  milliseconds = defaultTimeout,
  label?: string,
): Promise<Result> {
  const deadline = Date.now() + milliseconds;
  let said = { reason: '', at: 0 };
  for (let pause = 500; ; pause = Math.min(pause * 1.5, longestSleep)) {
    try {
      return await deferringSignals(step);
    } catch (error) {
      if (!isTransient(error) || error instanceof NotAllowed) throw error;
      const reason = explainFailure(error).replace(/\.$/, '');
      if (Date.now() >= deadline) throw new TimedOut(reason);
      if (reason !== said.reason || Date.now() >= said.at + longestSilence) {
        const waiting = reason === said.reason ? 'Still waiting' : 'Waiting';
        say([{ text: `${waiting}${label ? ` for ${label}` : ''}: ${reason}.`, tone: 'dim' }]);
        said = { reason, at: Date.now() };
      }
    }
    await sleep(Math.min(pause, Math.max(0, deadline - Date.now())));
  }
}

const signals = ['SIGINT', 'SIGTERM'] as const;

/** Defers Ctrl-C: a step that stopped halfway would hold its lease for minutes, or leave a claim with no write. */
async function deferringSignals<Result>(step: () => Promise<Result>): Promise<Result> {
  let received: NodeJS.Signals | undefined;
  const stopListening = (): void => {
    for (const signal of signals) process.off(signal, defer);
  };
  const defer = (signal: NodeJS.Signals): void => {
    received = signal;
    stopListening();
    say('', 'Stopping once the step in hand is done. Press Ctrl-C again to stop now.');
  };
  for (const signal of signals) process.on(signal, defer);
  try {
    return await step();
  } finally {
    stopListening();
    if (received) process.kill(process.pid, received);
  }
}

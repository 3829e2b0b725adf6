/**
 * Spaces CloudFormation calls evenly once one has been throttled. The rate limiter keeps the average low, but a
 * reconciliation's burst of calls can still empty the quota for long enough to fail a deployment's call and its retries.
 */
import { CloudFormationClient } from '@aws-sdk/client-cloudformation';
import { isThrottling } from '../../aws/errors.js';
import type { Engine } from '../engine.js';

/** How long pacing goes on after a call was throttled, or had to wait for its slot. */
const pacedMilliseconds = 2 * 60_000;

/** Well within the time for which the last checks before a write are trusted. */
const longestWaitMilliseconds = 4_000;

/** For a function. Each execution environment finds out by itself that the quota is short; the slots are shared. */
export function withPacedCalls(engine: Engine): Engine {
  const { aws, store, now } = engine;
  let pacedUntil = 0;

  async function waitForSlot(): Promise<void> {
    const asked = now();
    const furthest = asked + longestWaitMilliseconds;
    // A table that fails is no reason to give up the call.
    const slot = await store.rateLimiter.reserveCall(asked, furthest).catch(() => asked);
    if (slot === asked) return;
    pacedUntil = asked + pacedMilliseconds;
    await new Promise((resolve) => setTimeout(resolve, Math.max(0, (slot ?? furthest) - now())));
  }

  aws.client(CloudFormationClient).middlewareStack.addRelativeTo(
    <Input, Output>(next: (input: Input) => Promise<Output>) =>
      async (input: Input): Promise<Output> => {
        if (now() < pacedUntil) await waitForSlot();
        return next(input).catch((error: unknown) => {
          if (isThrottling(error)) pacedUntil = now() + pacedMilliseconds;
          throw error;
        });
      },
    // Inside the SDK's retries, so that each attempt takes a slot.
    { name: 'paceCalls', relation: 'after', toMiddleware: 'retryMiddleware', override: true },
  );
  return engine;
}

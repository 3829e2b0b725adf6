/**
 * Delivers reports to one destination. A report is first stored in the inbox. Its queue message is acknowledged only
 * once the inbox is empty or a wake-up (a delayed message to the notifier's own queue) is scheduled, so nothing is
 * lost if the function is killed.
 */
import { describeError, isTransient } from '../aws/errors.js';
import type { Report } from '../report.js';
import type { Runtime } from '../runtime.js';
import type { DestinationState, Priority } from './inbox/destination-record.js';
import { delaySecondsFor, maxAttempts, sendToSelf, type Wake } from './queue-messages.js';
import { backoffUntil, permanentFailure, rateLimitedUntil } from './rate-limit.js';
import type { Sender } from './senders/sender.js';

/** How long after the last baseline report is expected their digest is sent. */
const baselineDigestDelay = 120_000;

/** When the destination may next be tried. */
type NotBefore = typeof rateLimitedUntil;

type Pending = { readonly priority: Priority; readonly dueAt: number };

export class Dispatcher {
  constructor(
    private readonly runtime: Runtime,
    private readonly sender: Sender,
  ) {}

  async accept(report: Report): Promise<void> {
    await this.sender.inbox.add(report, this.runtime.now());
    // `doctor`'s test skips the backoff: it is run to see whether a failing destination works again.
    await this.dispatch(0, report.trigger === 'test' ? rateLimitedUntil : backoffUntil);
  }

  async wake({ dueAt, hop: attempt }: Wake): Promise<void> {
    await this.sender.inbox.state.clearWake(dueAt);
    await this.dispatch(attempt, rateLimitedUntil);
  }

  private async dispatch(attempt: number, notBefore: NotBefore): Promise<void> {
    const state = await this.sender.inbox.state.read();
    const freeAt = Math.max(state.lockedUntil, notBefore(state.history, this.sender.pace));
    if (freeAt > this.runtime.now()) return this.scheduleWake(attempt, notBefore);
    const next = await this.nextPending(state, attempt);
    if (next && next.dueAt <= this.runtime.now()) await this.deliver(next.priority, notBefore, attempt > 0);
    await this.scheduleWake(attempt, backoffUntil);
  }

  private async nextPending(state: DestinationState, attempt: number): Promise<Pending | undefined> {
    if (await this.sender.inbox.hasWaiting('prompt')) return { priority: 'prompt', dueAt: 0 };
    if (!(await this.sender.inbox.hasWaiting('first-looks'))) return undefined;
    // The wake-ups are about to run out, and an early digest is better than none.
    if (attempt >= maxAttempts - 1) return { priority: 'first-looks', dueAt: 0 };
    // Baselines can finish later than the sweep estimated, so each one that arrives postpones the digest.
    const endsAt = Math.max(await this.baselinesDueAt(), state.lastBaselineAt);
    return { priority: 'first-looks', dueAt: endsAt + baselineDigestDelay };
  }

  private async baselinesDueAt(): Promise<number> {
    try {
      return await this.sender.inbox.baselinesDueAt();
    } catch (error) {
      if (isTransient(error)) throw error;
      // Without the estimate, the digest is sent once baseline reports stop arriving.
      this.runtime.log.error('The last sweep could not be read', { cause: describeError(error) });
      return 0;
    }
  }

  private async deliver(priority: Priority, notBefore: NotBefore, isWake: boolean): Promise<void> {
    const { runtime, sender } = this;
    const lock = await sender.inbox.state.lock(runtime.now());
    if (!lock) return;
    try {
      if (notBefore(lock.history, sender.pace) <= runtime.now()) await sender.sendWaiting(lock, priority, isWake);
    } finally {
      await lock.release();
    }
  }

  private async scheduleWake(attempt: number, notBefore: NotBefore): Promise<void> {
    const { runtime } = this;
    const { inbox } = this.sender;
    const name = inbox.destination;
    const state = await inbox.state.read();
    const next = await this.nextPending(state, attempt);
    if (!next) return;
    const now = runtime.now();

    // Only a wake-up throws, never a report's message, so a broken destination makes one dead letter, not one a report.
    const cause = permanentFailure(state.history);
    if (cause && attempt > 0 && next.dueAt <= now) throw new Error(`Reports are waiting for ${name}. ${cause}`);

    // Whoever holds the lock schedules an earlier wake-up when it is done. This one is in case it is killed.
    const freeAt = Math.max(state.lockedUntil, notBefore(state.history, this.sender.pace));
    const delay = delaySecondsFor(Math.max(next.dueAt, freeAt) - now);
    const dueAt = now + delay * 1000;
    const isScheduled = state.wakeAt > now && state.wakeAt < dueAt + 1000;
    // A new report starts a fresh chain of wake-ups once the current one has used over half its attempts.
    if (isScheduled && (attempt > 0 || state.wakeAttempt <= maxAttempts / 2)) return;
    if (attempt >= maxAttempts) throw new Error(`Reports are still waiting for ${name} after ${attempt} wake-ups.`);
    const hop = attempt + 1;
    await sendToSelf(runtime, { formatVersion: 1, kind: 'notifier-wake', destination: name, hop, dueAt }, delay);
    await inbox.state.noteWake(dueAt, hop);
    // After a slow call it may have come and gone already, and a function whose clock is behind would still rely on it.
    if (runtime.now() >= dueAt) await inbox.state.clearWake(dueAt);
  }
}

import { setImmediate } from 'node:timers/promises';
import type { Platform } from '../../test/sandbox/platform/platform.js';

interface Task {
  readonly at: number;
  run(): unknown;
}

/** Far more than any run needs: beyond it, something is in a loop. */
const mostSteps = 30_000;

/**
 * The one thread of a run. AWS's steps, the users' actions and each single call by a function take turns in the order
 * of virtual time, and nothing else moves meanwhile. So any number of invocations overlap, and a seed still replays.
 */
export class Timeline {
  private readonly tasks: Task[] = [];
  private readonly errors: unknown[] = [];
  private steps = 0;

  constructor(private readonly platform: Platform) {}

  after(delay: number, run: () => unknown): void {
    const at = this.platform.clock.now() + delay;
    this.tasks.splice(this.tasks.findLastIndex((task) => task.at <= at) + 1, 0, { at, run });
  }

  /** Without a duration, until nothing is pending. Schedules fire only where asked, and that needs a duration. */
  async run(duration = Infinity, { schedules = false } = {}): Promise<void> {
    const { clock, bus, mappings, gateway } = this.platform;
    const until = clock.now() + duration;
    for (;;) {
      const [error] = [...this.errors, ...gateway.faults];
      if (error) throw error;
      if (++this.steps > mostSteps) throw new Error(`The run is still busy after ${mostSteps} steps.`);

      let next: Task | undefined = this.tasks[0];
      for (const mapping of mappings) {
        const at = mapping.dueAt();
        if (at < (next?.at ?? Infinity)) next = { at, run: () => void mapping.poll().catch(this.fail) };
      }
      for (const schedule of schedules ? bus.schedules : []) {
        if (schedule.dueAt < (next?.at ?? Infinity)) next = { at: schedule.dueAt, run: () => bus.fire(schedule) };
      }

      if (clock.next() < Infinity && clock.next() <= Math.min(until, next?.at ?? Infinity)) clock.runNext();
      else if (next && next.at <= until) await this.take(next);
      else break;
    }
    if (until < Infinity) clock.moveTo(until);
  }

  private async take(task: Task): Promise<void> {
    if (task === this.tasks[0]) this.tasks.shift();
    this.platform.clock.moveTo(task.at);
    await task.run();
    // By now, whatever this has woken has come to its next call, or to its end.
    await setImmediate();
  }

  /** For work in the background: the run ends with this error. */
  readonly fail = (error: unknown): void => void this.errors.push(error);
}

/** One run: users act while faults are injected, both stop, a sweep follows, and the invariants are checked. */

import { retention } from './config.js';
import { checkCovered } from './invariants/covered.js';
import { checkDeployments } from './invariants/deployments.js';
import { noteNeeds } from './invariants/earlier-state.js';
import { checkFindings } from './invariants/findings.js';
import { lossesIn } from './invariants/losses.js';
import { checkOutputForSecrets } from './invariants/secrets.js';
import { type Invariant, Violation } from './invariants/violation.js';
import type { Tables } from './record/tables.js';
import { Rng } from './rng.js';
import { createWorld, type Install, installStackmend, type Versions } from './setup.js';
import { day, hour, minute, second } from './time.js';
import type { Counts } from './trace-log.js';
import { Users } from './users/users.js';
import type { World } from './world.js';

export interface Outcome {
  readonly seed: number;
  /** Without an invariant, it is the run itself that broke. */
  readonly failure?: { readonly invariant?: Invariant; readonly message: string };
  readonly counts: Counts;
  readonly trace: readonly string[];
}

export async function simulate(versions: Versions, seed: number, { verbose = false } = {}): Promise<Outcome> {
  const world = createWorld(seed, verbose);
  const { log, platform } = world;
  const outcome = { seed, counts: log.counts, trace: log.lines };
  log.note('config', JSON.stringify(world.config));
  try {
    await play(world, versions);
    return outcome;
  } catch (error) {
    if (error instanceof Violation)
      return { ...outcome, failure: { invariant: error.invariant, message: error.message } };
    return { ...outcome, failure: { message: error instanceof Error ? String(error.stack) : String(error) } };
  } finally {
    await Promise.all(platform.functions.map((one) => one.stop()));
  }
}

async function play(world: World, versions: Versions): Promise<void> {
  const { timeline, log, config } = world;
  const users = new Users(world);
  if (config.installedLate) await prelude(world, users);
  const install = await installStackmend(world, versions, users);
  const { checker, tables } = install;
  if (!config.installedLate) await users.createStacks();
  await runWithFaults(world, users, install);

  world.faultsOn = false;
  log.note('run', 'the users and the faults stop');
  await timeline.run();
  // For five minutes, Stackmend leaves open what a lagging read may still show.
  await timeline.run(6 * minute);
  // An upload is given half an hour to be deployed, and code is looked for once a day.
  if (world.groundTruth.histories.some(({ first }) => first.set)) await timeline.run(30 * minute);
  if (world.groundTruth.histories.some(({ first }) => first.api)) await timeline.run(day);
  redriveNotifications(world);
  await sweep(world);
  const losses = lossesIn(world);
  checkCovered(world, losses, [...checker.effects, ...(await checkDeployments(world))]);
  await checkFindings(world);

  checker.expectsQuiet = true;
  await timeline.run(hour);
  await sweep(world);
  const checkNeeds = await noteNeeds(world, tables, losses);
  if (checkNeeds) {
    await idle(world, tables, retention + 2 * day);
    await sweep(world);
    await checkNeeds();
  }
  checkOutputForSecrets(world, users.commands?.output ?? []);
}

/** Stacks that were there before Stackmend, with variables that it has never seen being set. */
async function prelude({ timeline }: World, users: Users): Promise<void> {
  await users.createStacks();
  await timeline.run();
  await users.setVariables();
  await timeline.run(10 * minute);
}

async function runWithFaults(world: World, users: Users, { tables, upgrade }: Install): Promise<void> {
  const rng = new Rng(world.seed, 'pace');
  await world.timeline.run(rng.between(minute, 6 * minute), { schedules: true });
  for (let done = 0; done < world.config.actions; done++) {
    if (done === world.config.upgradeAfter) await upgrade();
    await users.act();
    const [least, most] = rng.weighted<[number, number]>([
      [14, [0, 20 * second]],
      [20, [20 * second, 150 * second]],
      [56, [150 * second, 12 * minute]],
      [8, [12 * minute, 70 * minute]],
      [1.5, [2 * day, 4 * day]],
      [0.5, [43 * day, 50 * day]],
    ]);
    const pause = rng.between(least, most);
    await (pause < day ? world.timeline.run(pause, { schedules: true }) : idle(world, tables, pause));
  }
}

/** Days with few sweeps: one for every hour of them would be most of a run's work. */
async function idle(world: World, tables: Tables, duration: number): Promise<void> {
  const { timeline, log, platform } = world;
  log.note('clock', `${Math.round(duration / day)} days pass`);
  await timeline.run(day / 2);
  redriveNotifications(world);
  if (world.faultsOn) await sweep(world);
  // The alarm is answered long before a dead letter expires.
  for (let left = duration - day / 2; left > 0; left -= day) {
    await timeline.run(Math.min(left, day));
    redriveNotifications(world);
  }
  // Work that was given up, such as reading a write back, would not in truth be left until its items expire.
  for (let sweeps = 0, givenUp = world.faultsOn; givenUp && sweeps < 5; sweeps++) {
    const logged = platform.logs.length;
    await sweep(world);
    givenUp = platform.logs
      .slice(logged)
      .some(({ message }) => /Left for the next sweep|A message failed/.test(message));
  }
  await tables.snapshots.expire();
  await tables.reports.expire();
}

async function sweep({ platform: { bus }, timeline, log }: World): Promise<void> {
  log.note('clock', 'a sweep');
  for (const schedule of bus.schedules) bus.fire(schedule);
  await timeline.run();
}

/** No sweep makes up for a report that the notifier gave up. Its dead letter raises the alarm, and someone redrives it. */
function redriveNotifications({ platform, log }: World): void {
  for (const queue of platform.queues.values()) {
    for (const { id, body, source } of queue.all()) {
      if (source) log.count('work', 'dead letters');
      if (!source?.name.includes('Notifier')) continue;
      queue.delete(id);
      source.send({ body });
      log.count('limits', "the notifier's dead letters were redriven");
    }
  }
}

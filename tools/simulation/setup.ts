/** Sets up one run: an empty account, its users, and the way to install Stackmend in it. */
import { type Installed, install } from '../../test/sandbox/assembly/install.js';
import { Platform } from '../../test/sandbox/platform/platform.js';
import { sendDirectly } from '../../test/sandbox/wire/attach.js';
import { createUser } from '../../test/scenarios/support/user/index.js';
import { isInternal, isRepair } from './call.js';
import { standIn } from './clients.js';
import { Commands } from './commands.js';
import { configOf } from './config.js';
import { deliveriesOf } from './faults/events.js';
import { type Listener, Network } from './faults/network.js';
import { runtimeFor } from './functions.js';
import { InvariantChecker } from './invariants/checker.js';
import { GroundTruth } from './record/ground-truth.js';
import { Table, type Tables } from './record/tables.js';
import { reportSentBy } from './record/told.js';
import { Rng } from './rng.js';
import { epoch, second } from './time.js';
import { Timeline } from './timeline.js';
import { TraceLog } from './trace-log.js';
import type { Users } from './users/users.js';
import type { Build, World } from './world.js';

export function createWorld(seed: number, verbose: boolean): World {
  const config = configOf(seed);
  // No socket is opened: the address only goes into queue URLs.
  const platform = new Platform('http://127.0.0.1:9', config.switches, epoch);
  const { controls, gateway, clock, bus } = platform;
  Object.assign(controls.assume, config.assume);
  if (config.smallPages)
    Object.assign(controls.pageSizes, { stackEvents: 9, environmentEvents: 4, launchTemplateVersions: 2 });

  const log = new TraceLog(clock.now, verbose);
  const groundTruth = new GroundTruth(controls, log, clock.now);
  const client: World['client'] = (type) =>
    standIn(type, (call) => sendDirectly(gateway, { ...call, accessKey: 'user', region: platform.world.region }));
  const timeline = new Timeline(platform);
  const world = {
    seed,
    config,
    platform,
    timeline,
    log,
    groundTruth,
    client,
    user: createUser({ client }),
    now: clock.now,
    faultsOn: true,
  };

  const rng = new Rng(seed, 'events');
  bus.delaysOf = (event) => {
    const delays = groundTruth.onEvent(event) ? deliveriesOf(world, rng) : [second];
    if (delays.length !== 1 || delays[0] !== second) log.note('fault', `that event comes after [${delays}] ms`);
    return delays;
  };
  return world;
}

export interface Versions {
  readonly current: Build;
  readonly released?: Build | undefined;
}

export interface Install {
  readonly checker: InvariantChecker;
  readonly tables: Tables;
  /** Deploys today's code over the release, whatever that is in the middle of. */
  upgrade(): Promise<void>;
}

export async function installStackmend(world: World, { current, released }: Versions, users: Users): Promise<Install> {
  const first = world.config.upgradeAfter === undefined ? current : released;
  if (!first) throw new Error('This seed upgrades an install, and needs a build of the release.');
  const rng = new Rng(world.seed, 'races');
  const listener: Listener = {
    // Left to chance, a user would hardly ever act between a check and its write.
    sent(call, delay, { name }) {
      if (!world.faultsOn || (isInternal(call) && delay < second)) return;
      const chance = isRepair(call) || delay >= second ? 0.15 : name.startsWith('repairer') ? 0.01 : 0.002;
      if (rng.chance(chance)) world.timeline.after(rng.between(0, delay), () => users.act());
    },
    arriving: (call) => checker.beforeCall(call),
    arrived(call) {
      const report = call.reply && users.commands && reportSentBy(call);
      if (report && world.faultsOn && rng.chance(0.6)) {
        const delay = rng.between(0, rng.pick([5, 90, 400]) * second);
        world.timeline.after(delay, () => world.faultsOn && users.respond(report.stack.id));
      }
      return checker.onCall(call);
    },
  };
  const network = new Network(world, listener);
  const { random } = new Rng(world.seed, 'ids');
  async function deploy({ product, stack }: Build, previous?: Installed): Promise<Installed> {
    const isRelease = product !== current.product;
    product.seedIds(random);
    world.groundTruth.currentSince = isRelease ? Infinity : previous ? world.now() : 0;
    if (!isRelease && world.config.users.runCommands) users.commands = new Commands(world, network, product);
    world.log.note('user', `${previous ? 'upgrade' : 'install'} Stackmend${isRelease ? ', as it was released' : ''}`);
    if (previous) world.log.count('users', 'upgrade Stackmend');
    return install(world.platform, stack, runtimeFor(world, network, product, isRelease), previous);
  }
  const installed = await deploy(first);
  const tables = {
    snapshots: new Table(world, installed, 'Snapshots'),
    reports: new Table(world, installed, 'Reports'),
  };
  const checker = new InvariantChecker(world, tables);
  return { checker, tables, upgrade: async () => void (await deploy(current, installed)) };
}

/** Runs the real `stackmend` commands as operators do: beside the functions, over the same faulty network. */
import { apply, undo } from '../../cli/commands/apply-undo.js';
import { pause, resume } from '../../cli/commands/pause-resume.js';
import { purge } from '../../cli/commands/purge.js';
import { recover } from '../../cli/commands/recover.js';
import { type Connection, type Options, withConnection } from '../../cli/install/connection.js';
import { printFailure, say } from '../../cli/output/print.js';
import type { Aws } from '../../functions/aws/clients.js';
import { arnOf } from '../../test/sandbox/account.js';
import { useMachine } from './bundle/operator-machine.js';
import type { Invocation } from './call.js';
import type { Network } from './faults/network.js';
import { awsOf, settingsFor } from './functions.js';
import { Rng } from './rng.js';
import { second } from './time.js';
import type { Product, World } from './world.js';

const commands = { apply, undo, pause, resume, purge, recover };
export type CommandName = keyof typeof commands;

/** `ok`: it did its work. Otherwise it failed, or was killed, at any point. `sent`: the operations that it called. */
export type OnEnd = (ok: boolean, sent: readonly string[]) => void;

export class Commands {
  /** All that the commands have printed. */
  readonly output: string[] = [];
  private readonly profiles = new Map<string, Aws>();
  private readonly accessKey: string;
  /** The command that has last had a reply. Only one thing moves at a time, so it is the one that prints or asks. */
  private active: Invocation | undefined;

  constructor(
    private readonly world: World,
    private readonly network: Network,
    private readonly product: Product,
  ) {
    const { platform, timeline, log, now } = world;
    const rng = new Rng(world.seed, 'operators');
    const sleep = (milliseconds: number): Promise<void> => {
      const sleeper = this.active;
      return new Promise((wake) =>
        timeline.after(Math.ceil(milliseconds), () => {
          this.active = sleeper;
          wake();
        }),
      );
    };
    this.accessKey = platform.gateway.issueSessionKey(arnOf('sts', 'assumed-role/operator/someone'));
    useMachine({
      now,
      sleep,
      print: (text) => {
        this.output.push(text);
        log.note(this.active?.name ?? 'operator', text.trim().replaceAll(/\s+/g, ' '));
        if (this.active?.command && text.includes('This overrides a hold')) this.active.command.overridesHold = true;
      },
      // Much can happen while someone reads what is about to change.
      ask: () => sleep(rng.pick([0, 5, 30, 200]) * second).then(() => 'y'),
      aws: (profile) => {
        const aws = this.profiles.get(profile ?? '');
        if (!aws) throw new Error(`No command runs under the profile ${profile}.`);
        return aws;
      },
    });
  }

  /** It goes on in the background. */
  start(name: CommandName, argument: string, options: Options = {}, onEnd: OnEnd = () => {}): void {
    const { log, config, timeline } = this.world;
    const profile = `operator ${this.profiles.size + 1}`;
    const command = { name, overridesHold: false };
    const invocation = { name: profile, stackId: undefined, skew: 0, deadline: Infinity, answered: [], command };
    const sent: string[] = [];
    let isAlive = true;
    const end = (how: string): void => {
      isAlive = false;
      log.note(profile, `${name} ${how}`);
      log.count('commands', `${name} ${how}`);
      onEnd(how === 'ran', sent);
    };
    const kill = (): unknown => isAlive && end('was killed');
    const caller = { accessKey: this.accessKey, invocation, kill, isAlive: () => isAlive };
    const aws = awsOf(this.product, (call, attempts) => {
      sent.push(call.operation);
      return this.network.send(caller, call, attempts).finally(() => {
        this.active = invocation;
      });
    });
    this.profiles.set(profile, aws);

    const run = ({ install, ...connection }: Connection) => {
      const settings = install.settings && settingsFor(install.settings, config);
      return commands[name]({ ...connection, install: { ...install, settings } }, argument);
    };
    withConnection({ ...options, profile }, run).then(
      ({ lines, notes = [] }) => {
        say(...notes, ...lines);
        end('ran');
      },
      async (error: unknown) => {
        if (error instanceof TypeError || error instanceof ReferenceError) timeline.fail(error);
        await printFailure(error);
        end('refused or failed');
      },
    );
  }
}

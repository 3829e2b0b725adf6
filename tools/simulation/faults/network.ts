/** Carries a function's calls to the sandbox, with injected faults and the retries that the SDK would make. */
import { ConnectionReset, type Verdict } from '../../../test/sandbox/gateway.js';
import { AwsError } from '../../../test/sandbox/index.js';
import { sendDirectly } from '../../../test/sandbox/wire/attach.js';
import { type Call, type Invocation, isRead, isRepair } from '../call.js';
import type { Outgoing } from '../clients.js';
import { second } from '../time.js';
import type { World } from '../world.js';
import { type Fault, FaultInjector } from './injector.js';
import { canLag, rewound } from './lag.js';

/** After this long without a reply, the functions' clients give a call up. */
export const socketTimeout = 20 * second;

export interface Caller {
  readonly accessKey: string;
  readonly invocation: Invocation;
  kill(): void;
  isAlive(): boolean;
}

export interface Listener {
  /** A call is on its way, and arrives after this delay. */
  sent(call: Outgoing, delay: number, invocation: Invocation): void;
  /** AWS is about to deal with it. */
  arriving(call: Outgoing): void;
  /** AWS has dealt with it, and nothing else has happened yet. */
  arrived(call: Call): Promise<void>;
}

type Result = { readonly reply: object } | { readonly error: unknown; readonly retryable: boolean };

const internalError = new AwsError('InternalFailure', 'We encountered an internal error.', 500);
const throttling = new AwsError('ThrottlingException', 'Rate exceeded');
const noReply: Result = { error: new ConnectionReset('socket hang up'), retryable: true };

export class Network {
  readonly injector: FaultInjector;
  private verdict: Verdict;

  constructor(
    private readonly world: World,
    private readonly listener: Listener,
  ) {
    this.injector = new FaultInjector(world);
    // Operators are users to the gateway. The simulated users' own calls find no verdict waiting.
    world.platform.gateway.intercept(() => this.takeVerdict(), true);
  }

  /** For a caller that is killed, it never ends. */
  async send(caller: Caller, call: Outgoing, attempts: number): Promise<object> {
    for (let attempt = 1; ; attempt++) {
      const backOff = this.injector.rng.between(0, 250 * (2 ** (attempt - 1) - 1));
      const result = await new Promise<Result>((answer) => this.attempt(caller, call, backOff, answer));
      if ('reply' in result) return result.reply;
      if (!result.retryable || attempt >= attempts) throw result.error;
    }
  }

  private takeVerdict(): Verdict {
    const { verdict } = this;
    this.verdict = undefined;
    return verdict;
  }

  private attempt(caller: Caller, outgoing: Outgoing, backOff: number, answer: (result: Result) => void): void {
    const { world, injector } = this;
    const { invocation } = caller;
    const fault = injector.faultFor(outgoing, invocation);
    const sentAt = world.now() + backOff;
    const stall = fault === 'stall' ? injector.rng.between(second, socketTimeout - second) : 0;
    const there = fault === 'hang' || !injector.rng.chance(0.5) ? 0 : stall;
    const back = fault === 'hang' ? socketTimeout : stall - there;
    const later = (delay: number, step: () => unknown): void =>
      world.timeline.after(Math.max(0, Math.min(delay, invocation.deadline - world.now())), () => {
        if (world.now() >= invocation.deadline - 10) caller.kill();
        return caller.isAlive() && step();
      });

    const delay = backOff + there + injector.rng.between(0, 20);
    this.listener.sent(outgoing, delay, invocation);
    later(delay, async () => {
      const { call, result } = await this.arrive(caller, outgoing, sentAt, fault);
      const receive = (): void => {
        if ('reply' in result && fault !== 'denied') invocation.answered.push(call);
        answer(result);
      };
      if (fault?.startsWith('kill')) caller.kill();
      else if (back > 0) later(back, receive);
      else receive();
    });
  }

  private async arrive({ accessKey, invocation }: Caller, outgoing: Outgoing, sentAt: number, fault?: Fault) {
    const { world, injector } = this;
    const { service, operation, input } = outgoing;
    const action = `${service}:${operation}`;
    // After a 5xx or a time-out, nobody knows whether AWS acted.
    const runs = fault === '5xx' || fault === 'hang' ? injector.rng.chance(0.5) : fault !== 'kill-before';
    const request = { service, operation, input, accessKey, region: world.platform.world.region };
    const send = (verdict: Verdict): Promise<Result> => {
      this.verdict = verdict;
      return sendDirectly(world.platform.gateway, request).then(
        (reply) => ({ reply }),
        (error: unknown) => ({ error, retryable: verdict instanceof AwsError }),
      );
    };

    this.listener.arriving(outgoing);
    const truth = runs ? await send(verdictFor(fault)) : undefined;
    const lag = canLag(action) ? injector.lagFor(outgoing, invocation) : 0;
    const [at, asOf] = [world.now(), world.now() - lag];
    const accepted = truth && 'reply' in truth ? truth.reply : undefined;
    const reply = accepted && lag > 0 ? rewound(action, accepted, asOf, world.groundTruth) : accepted;
    const call: Call = { service, operation, input, invocation, action, sentAt, at, asOf, reply };
    const lagged = lag > 0 && JSON.stringify(reply) !== JSON.stringify(accepted);
    this.note(call, lagged ? 'lag' : undefined, fault);
    await this.listener.arrived(call);

    if (fault === '5xx') return { call, result: await send(internalError) };
    if (!truth || fault === 'lose-reply' || fault === 'hang') return { call, result: noReply };
    return { call, result: reply ? { reply } : truth };
  }

  private note(call: Call, ...met: (string | undefined)[]): void {
    const { log } = this.world;
    const faults = met.filter((fault) => fault !== undefined);
    for (const fault of faults) log.count('faults', fault);
    if (isRepair(call)) for (const fault of faults) log.count('faults at a write', fault);
    if (faults.length === 0 && !isRepair(call) && !log.verbose) return;
    const outcome = call.reply ? (isRead(call) ? [] : ['accepted']) : ['not accepted'];
    const lag = call.asOf < call.at ? [`${call.at - call.asOf} ms behind`] : [];
    const input = isRepair(call) ? [JSON.stringify(call.input)] : [];
    log.note(call.invocation.name, [call.action, ...input, ...outcome, ...faults, ...lag].join(', '));
  }
}

function verdictFor(fault: Fault | undefined): Verdict {
  if (fault === 'denied') return 'deny';
  return fault === 'throttle' ? throttling : undefined;
}

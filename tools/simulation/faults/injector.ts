/** Decides what becomes of each call by a function. */
import { type Invocation, isInternal, isRead, isRepair } from '../call.js';
import type { Outgoing } from '../clients.js';
import type { CallFault, Outage } from '../config.js';
import { Rng } from '../rng.js';
import { hour, minute, second } from '../time.js';
import type { World } from '../world.js';

export type Fault = CallFault | Outage;

/** Settings carry no time, so only the clock can show that they may lag. Their lag and its error stay within this. */
const settingsLag = 29 * second;

export class FaultInjector {
  readonly rng: Rng;
  private outage: { kind: Outage; scope: string; until: number } | undefined;

  constructor(private readonly world: World) {
    this.rng = new Rng(world.seed, 'faults');
  }

  faultFor(call: Outgoing, invocation: Invocation): Fault | undefined {
    const { calls, callRate } = this.world.config.faults;
    if (!this.world.faultsOn) return undefined;
    const outage = this.outageFor(call, invocation);
    if (outage || calls.length === 0) return outage;
    // Few calls are near a write, and those matter most.
    const rate = isRepair(call) ? 0.35 : callRate * (invocation.name.startsWith('repairer') ? 2 : 1);
    return this.rng.chance(rate) ? this.rng.pick(calls) : undefined;
  }

  /** How far behind a read is. DynamoDB's consistent reads never are. */
  lagFor(call: Outgoing, { skew }: Invocation): number {
    const { lag } = this.world.config.faults;
    const lags = this.world.faultsOn && lag > 0 && isRead(call) && !isInternal(call) && this.rng.chance(0.4);
    const most = call.operation === 'DescribeConfigurationSettings' ? Math.max(0, settingsLag - Math.abs(skew)) : lag;
    return lags ? this.rng.between(0, Math.min(lag, most)) : 0;
  }

  /** Of a new execution environment's clock. */
  skew(): number {
    const { skew } = this.world.config.faults;
    return this.rng.between(-skew, skew);
  }

  /** An outage outlasts the SDK's retries, and some outlast Stackmend's. It takes one operation, or a whole service. */
  private outageFor(call: Outgoing, { isRelease, command }: Invocation): Outage | undefined {
    const { rng, world } = this;
    const { outages } = world.config.faults;
    if (outages.length === 0) return undefined;
    // The release multiplied its messages while SQS accepted them and answered 5xx.
    if (isRelease && call.service === 'sqs') return undefined;
    const fits = (kind: Outage): boolean => kind !== 'denied' || (isRead(call) && !isInternal(call) && !command);
    if (world.now() >= (this.outage?.until ?? 0) && rng.chance(isInternal(call) ? 0.001 : 0.015)) {
      const kind = rng.pick(outages);
      const scope = rng.chance(0.3) ? call.service : call.operation;
      const length = rng.pick([3 * second, minute, 10 * minute, 2 * hour]);
      if (fits(kind)) {
        this.outage = { kind, scope, until: world.now() + length };
        world.log.note('fault', `${scope}: ${kind} for ${length / second} s`);
      }
    }
    const { kind, scope, until = 0 } = this.outage ?? {};
    const struck = kind && world.now() < until && fits(kind) && (scope === call.service || scope === call.operation);
    return struck ? kind : undefined;
  }
}

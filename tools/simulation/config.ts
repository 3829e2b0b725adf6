/** What a seed decides before its run begins: how Stackmend is set up, how AWS behaves, and what goes wrong. */
import type { Assumptions } from '../../test/sandbox/aws/account.js';
import type { Switches } from '../../test/sandbox/index.js';
import { Rng } from './rng.js';
import { day, second } from './time.js';

const callFaults = ['kill-before', 'kill-after', 'lose-reply', 'throttle', '5xx', 'stall', 'hang'] as const;
export type CallFault = (typeof callFaults)[number];

const eventFaults = ['late', 'doubled', 'shuffled', 'lost'] as const;
export type EventFault = (typeof eventFaults)[number];

export const outages = ['throttle', '5xx', 'denied'] as const;
export type Outage = (typeof outages)[number];

export interface RunConfig {
  readonly switches: Switches;
  readonly assume: Partial<Assumptions>;
  readonly smallPages: boolean;
  readonly quietPeriod: number;
  readonly destinations: readonly ('slack' | 'email')[];
  /** Whether Stackmend comes to stacks that are there already. */
  readonly installedLate: boolean;
  readonly actions: number;
  /** The released commit is installed first, and today's code is deployed over it after this many actions. */
  readonly upgradeAfter: number | undefined;
  /** Whether the observer may read the content of StackSets' templates. */
  readonly readsTemplates: boolean;
  /** What users do in this run, beyond what they do in all. */
  readonly users: {
    readonly tag: boolean;
    readonly runCommands: boolean;
    /** Their applications' `.ebextensions` set variables. */
    readonly bundleVariables: boolean;
    readonly useImmutable: boolean;
  };
  readonly faults: {
    readonly calls: readonly CallFault[];
    readonly callRate: number;
    readonly events: readonly EventFault[];
    readonly eventRate: number;
    readonly outages: readonly Outage[];
    /** The most that a read is behind. */
    readonly lag: number;
    /** The most that a function's clock is off, either way. */
    readonly skew: number;
  };
}

/** One is versioned, and the install may read it. The other has no versioning. */
export const buckets = { versioned: 'templates', plain: 'plain' } as const;

/** The least that the setting allows, so that things do expire within a run. */
export const retention = day;

/** Each run has only some kinds of fault: with all of them at once, few repairs would get as far as their write. */
export function configOf(seed: number): RunConfig {
  const rng = new Rng(seed, 'config');
  const some = <Item>(items: readonly Item[]): Item[] => items.filter(() => rng.chance(0.45));
  const actions = rng.between(5, 14);
  const upgrades = rng.chance(0.12);
  return {
    switches: {
      rollback: rng.pick(['keep', 'copy']),
      getAtt: rng.pick(['live', 'cached']),
      events: 'prompt',
      clock: 'manual',
      seed,
    },
    assume: {
      rollbackWipes: rng.chance(0.6),
      inlineUpdateWipes: rng.chance(0.4),
      templateKeepsName: rng.chance(0.6),
      wipeKeepsBundleVariables: rng.chance(0.6),
      rollbackFollowsCopy: rng.chance(0.3),
      historyProperties: rng.pick(['clear', 'clear', 'clear', 'clear', 'clear', 'masked', 'masked', 'absent']),
      updateFailedTemplate: rng.pick(['new', 'old']),
      rollbackFailedTemplate: rng.pick(['new', 'old']),
    },
    smallPages: rng.chance(0.1),
    quietPeriod: rng.pick([0, 60, 60]) * second,
    destinations: rng.pick([['slack'], ['slack'], ['email'], ['email'], ['slack', 'email']]),
    installedLate: rng.chance(0.2),
    actions,
    upgradeAfter: upgrades ? rng.between(1, actions - 1) : undefined,
    readsTemplates: rng.chance(0.5),
    users: {
      tag: rng.chance(0.2),
      runCommands: rng.chance(0.35),
      // The release knew of neither, and no later code can make up for what it then stored.
      bundleVariables: !upgrades && rng.chance(0.3),
      useImmutable: !upgrades && rng.chance(0.15),
    },
    faults: {
      calls: some(callFaults),
      callRate: rng.pick([0.003, 0.01, 0.03]),
      events: some(eventFaults),
      eventRate: rng.pick([0.1, 0.4, 0.9]),
      outages: rng.chance(0.4) ? some(outages) : [],
      lag: rng.pick([0, 0, 0, 3, 20]) * second,
      skew: rng.pick([0, 0, 0, 2, 50, 280]) * second,
    },
  };
}

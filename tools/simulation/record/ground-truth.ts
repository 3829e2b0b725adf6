/** The simulator's own record: what the users asked for, and what AWS then did. Nothing here comes from Stackmend. */
import type { ConfigurationOptionSetting } from '@aws-sdk/client-elastic-beanstalk';
import { z } from 'zod';
import type { EnvironmentUpdate } from '../../../test/sandbox/aws/beanstalk/environments.js';
import type { Controls } from '../../../test/sandbox/aws/index.js';
import type { BusEvent } from '../../../test/sandbox/service.js';
import type { Invocation } from '../call.js';
import type { TraceLog } from '../trace-log.js';
import type { StackSpec } from '../users/stack-spec.js';
import { type Variables, variablesIn } from './variables.js';

/** An update of a root stack, with its retries and continued rollbacks. */
export interface Operation {
  readonly start: number;
  end: number;
  readonly before: StackSpec;
  /** What its newest try asked for. */
  wanted: StackSpec;
  status: string;
  /** What each try asked for. */
  readonly tries: StackSpec[];
}

/** What `DescribeStacks` shows from this time on. */
export interface Status {
  readonly time: number;
  readonly status: string;
  readonly updatedAt: number | undefined;
  readonly tags: StackSpec['tags'];
}

/** One root stack, from its creation on. */
export interface StackHistory {
  readonly name: string;
  id?: string;
  readonly first: StackSpec;
  /** What a rollback would go back to. */
  stable: StackSpec;
  /** What the users last sent. */
  sent: StackSpec;
  readonly statuses: Status[];
  readonly operations: Operation[];
  readonly envUpdates: ObservedUpdate[];
  /** When each `stackmend purge` ended, unless it failed before it could erase anything. */
  readonly purges: number[];
  /** Each time that Stackmend stored a read of it at rest, and whether it then took it to be tagged `off`. */
  readonly reads: { readonly time: number; readonly isOff: boolean; readonly isRelease: boolean }[];
  /** What the last successful operation that deployed its StackSet gave it. */
  goodTemplate?: string | undefined;
}

/** An update of an environment. Beanstalk runs one at a time. */
export interface ObservedUpdate {
  readonly update: Readonly<EnvironmentUpdate>;
  /** An `undo`, and an `apply` that overrides a hold, are the user's. */
  author: 'user' | 'cloudformation' | 'stackmend';
  /** Who sent it, where a function or a command did. */
  sender?: Invocation;
  readonly start: number;
  end: number;
  readonly settingsBefore: ConfigurationOptionSetting[];
  readonly before: Variables;
  after: Variables;
}

/** Something outside any stack that names a version by its number. */
export interface Pin {
  readonly holder: string;
  /** The read that shows it. */
  readonly shownBy: string;
  readonly templateId: string;
  readonly version: number;
  readonly since: number;
  until: number;
}

/** A time in which a stack's repairs were certainly paused. */
export interface PausedSpan {
  readonly stackName: string;
  readonly since: number;
  until: number;
}

const stackDetail = z.object({ 'stack-id': z.string(), 'status-details': z.object({ status: z.string() }) });
const environmentDetail = z.object({ Status: z.string(), EnvironmentName: z.string() });

export class GroundTruth {
  readonly histories: StackHistory[] = [];
  readonly pins: Pin[] = [];
  readonly pauses: PausedSpan[] = [];
  /** Of launch template versions. No user of the simulation deletes one. */
  readonly deletions: { readonly history: StackHistory; readonly time: number }[] = [];
  /** From when today's code is installed, and not the release's. */
  currentSince = 0;
  /** Each is called once, when its stack next comes to rest. */
  readonly atRest = new Map<StackHistory, (status: string) => void>();
  readonly defaults: Pick<Pin, 'templateId' | 'version' | 'since'>[] = [];

  constructor(
    private readonly controls: Controls,
    private readonly log: TraceLog,
    private readonly now: () => number,
  ) {}

  stack(id: string | undefined): StackHistory | undefined {
    return this.histories.find((history) => id !== undefined && history.id === id);
  }

  /** An environment's name begins with its stack's. */
  ownerOf(environment: string): StackHistory | undefined {
    return this.histories.findLast(({ name, id }) => id && environment.startsWith(`${name}-`));
  }

  /** The first update of an environment that had not ended by that time. */
  envUpdateAfter(environment = '', time: number): ObservedUpdate | undefined {
    return this.ownerOf(environment)?.envUpdates.find(
      ({ update, end }) => update.environmentName === environment && end > time,
    );
  }

  variables(environment: string): Variables {
    return { ...this.controls.variables(environment), ...this.controls.secrets(environment) };
  }

  /** Called as AWS emits the event, whatever then becomes of it. Says whether it is about the users' own things. */
  onEvent({ source, detail }: BusEvent): boolean {
    if (source === 'aws.elasticbeanstalk') return this.hearOfEnvironment(environmentDetail.parse(detail));
    const { 'stack-id': id, 'status-details': details } = stackDetail.parse(detail);
    const history = this.histories.findLast(({ name }) => name === id.split('/')[1]);
    if (history) this.hearOfStack(history, id, details.status);
    return history !== undefined;
  }

  private hearOfStack(history: StackHistory, id: string, status: string): void {
    const time = this.now();
    const begins = status === 'UPDATE_IN_PROGRESS';
    history.id = id;
    const last = history.statuses.at(-1);
    const tags = begins ? history.sent.tags : status.includes('ROLLBACK') ? history.stable.tags : last?.tags;
    history.statuses.push({
      time,
      status,
      updatedAt: begins ? time : last?.updatedAt,
      tags: tags ?? history.first.tags,
    });
    this.log.note('cloudformation', `${history.name} is ${status}`);
    if (begins && history.operations.at(-1)?.end !== Infinity) {
      history.operations.push({
        start: time,
        end: Infinity,
        before: history.stable,
        wanted: history.sent,
        status,
        tries: [],
      });
    }
    const operation = history.operations.at(-1);
    if (/^(CREATE|UPDATE)_COMPLETE$/.test(status)) this.noteStackSet(history, operation?.start ?? 0);
    if (!operation || !status.startsWith('UPDATE_')) return;
    operation.status = status;
    if (begins) operation.wanted = history.sent;
    if (begins) operation.tries.push(history.sent);
    if (status.endsWith('_COMPLETE')) operation.end = time;
    if (status === 'UPDATE_COMPLETE') history.stable = operation.wanted;
    if (status.endsWith('_IN_PROGRESS')) return;
    this.log.count('operations', status);
    const listener = this.atRest.get(history);
    this.atRest.delete(history);
    listener?.(status);
  }

  private noteStackSet(history: StackHistory, start: number): void {
    const stackSet = this.controls.stackSet(history.name);
    const deployed = stackSet?.operations.at(-1)?.CreationTimestamp?.getTime() ?? -1;
    if (deployed >= start) history.goodTemplate = stackSet?.body;
  }

  private hearOfEnvironment({ Status, EnvironmentName: name }: z.infer<typeof environmentDetail>): boolean {
    const update = this.controls.environmentUpdates().findLast(({ environmentName }) => environmentName === name);
    const history = this.ownerOf(name);
    if (!update || !history) throw new Error(`Beanstalk told of an update of ${name} that nobody made.`);
    const variables = this.variables(name);
    const running = history.envUpdates.find((envUpdate) => envUpdate.update === update);
    if (running) {
      Object.assign(running, { end: this.now(), after: variables });
      this.log.note('beanstalk', `${name}'s update ${update.outcome}: ${JSON.stringify(variables)}`);
      return true;
    }
    const { kind, callerArn } = update.origin;
    const author = kind !== 'user' ? 'cloudformation' : callerArn.includes(':assumed-role/') ? 'stackmend' : 'user';
    const state = { settingsBefore: this.controls.settings(name), before: variables, after: variables };
    history.envUpdates.push({ update, author, start: this.now(), end: Infinity, ...state });
    const sets = JSON.stringify(variablesIn(update.change.OptionSettings));
    this.log.note('beanstalk', `${name}: ${Status} by ${author}, ${update.change.wipes ? 'wiping, ' : ''}${sets}`);
    return true;
  }
}

export function statusOf({ statuses }: StackHistory): string {
  return statuses.at(-1)?.status ?? '';
}

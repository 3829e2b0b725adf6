import type { Outgoing } from './clients.js';

export interface Invocation {
  /** Such as `observer 12`. */
  readonly name: string;
  /** The root stack that its message is about, if it is about one. */
  readonly stackId: string | undefined;
  /** How far its clock is ahead. */
  readonly skew: number;
  readonly deadline: number;
  /** Those that it has had an answer to. */
  readonly answered: Call[];
  /** It runs the released commit's code. */
  readonly isRelease?: boolean;
  /** Present where it is no function's, but an operator's run of `stackmend`. */
  readonly command?: { readonly name: string; overridesHold: boolean };
}

/** One attempt at a call. All its times are true ones. */
export interface Call extends Outgoing {
  readonly invocation: Invocation;
  readonly action: string;
  readonly sentAt: number;
  /** When AWS dealt with it, and the earlier time that a lagging read shows. */
  readonly at: number;
  readonly asOf: number;
  /** Where AWS accepted it, whether or not the reply then arrived. */
  readonly reply: object | undefined;
}

export function isRead({ operation }: Outgoing): boolean {
  return /^(Describe|Get|Head|List|Query|Scan)/.test(operation);
}

/** Whether it goes to Stackmend's own tables, queues, topics or secret. */
export function isInternal({ service }: Outgoing): boolean {
  return ['dynamodb', 'sqs', 'sns', 'secretsmanager'].includes(service);
}

export function isRepair(call: Outgoing): boolean {
  return !isRead(call) && !isInternal(call);
}

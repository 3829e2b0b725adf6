/** What the observer and the repairers send each other. A message names a stack; the truth is read from AWS. */

import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import type { SQSRecord } from 'aws-lambda';
import * as z from 'zod/mini';
import { stackIdPattern } from '../../aws/arn.js';
import { describeError, isTransient, RetryLater } from '../../aws/errors.js';
import type { Runtime } from '../../runtime.js';
import { formatVersion, parseJson, parseStored, requireKnownFormat, UnknownFormat } from '../../store/format.js';
import type { Engine } from '../engine.js';

const stackIdSchema = z.string().check(z.regex(stackIdPattern));

/** The attempt: how many messages have led to this one. `hop`, `look` and `needsTurn` are stored names. */
const hop = z._default(z.number(), 0);

/** Limits the work to the resource that a wake event named. Otherwise each event would read all of a stack's. */
const resource = z.optional(z.object({ type: z.string(), physicalId: z.string() }));

const messageSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('sweep'), hop }),
  z.object({
    kind: z.literal('look'),
    hop,
    stackId: stackIdSchema,
    resource,
    /** When an event said that the stack came to rest. */
    eventTime: z.optional(z.number()),
    /** The stack as the sweep saw it. */
    listed: z.optional(z.object({ status: z.string(), updatedAt: z.number() })),
    /** It has yet to reserve a slot from the rate limiter. */
    needsTurn: z.optional(z.boolean()),
    notBefore: z.optional(z.number()),
    /** Needed only if an urgent finding still waits for its repair, untold. */
    reminder: z.optional(z.boolean()),
  }),
  z.object({ kind: z.literal('repair'), hop, stackId: stackIdSchema, resource, repairKind: z.string() }),
]);

export type Message = z.infer<typeof messageSchema>;
export type ReconcileMessage = Extract<Message, { kind: 'look' }>;
export type RepairMessage = Extract<Message, { kind: 'repair' }>;

export function parseBody(text: string): Record<string, unknown> {
  const body = z.record(z.string(), z.unknown()).safeParse(parseJson(text)).data;
  if (!body) throw new UnknownFormat('The message is not a JSON object.');
  return body;
}

export function parseMessage(data: Record<string, unknown>): Message {
  requireKnownFormat('The message', data.formatVersion);
  return parseStored('The message', messageSchema, data);
}

const longestDelaySeconds = 900;

/** A longer delay than a queue allows is cut short: the receiver sees that it is early. */
export async function send({ aws, settings }: Runtime, message: Message, delayMilliseconds = 0): Promise<void> {
  const command = new SendMessageCommand({
    QueueUrl: message.kind === 'repair' ? settings.repairQueueUrls[message.repairKind] : settings.observerQueueUrl,
    MessageBody: JSON.stringify({ formatVersion, ...message }),
    DelaySeconds: Math.min(longestDelaySeconds, Math.max(0, Math.ceil(delayMilliseconds / 1000))),
  });
  await aws.client(SQSClient).send(command);
}

/** For a function. Its failure is not transient, so nothing more is sent: SQS delivers the message in hand again. */
export async function sendNext(runtime: Runtime, message: Message, delayMilliseconds: number): Promise<void> {
  await send(runtime, message, delayMilliseconds).catch((error: unknown) => {
    throw new Error(`A message could not be queued. ${describeError(error)}`);
  });
}

/**
 * No function sleeps: work that must wait is sent again with a growing delay, for ten attempts and about an hour.
 * Lambda's loop detection stops a chain of about sixteen messages, and the notifier needs some of them.
 */
const delaysInSeconds = [5, 15, 30, 60, 120, 300, 600, 900, 900, 900];

export function isLastAttempt({ hop }: Message): boolean {
  return hop >= delaysInSeconds.length;
}

/** After the last attempt, the sweep starts anew. */
export async function requeue(runtime: Runtime, message: Message, cause: unknown): Promise<void> {
  // AWS's own words can quote a secret.
  const said = cause instanceof Error && !(cause instanceof RetryLater) ? cause.name : describeError(cause);
  const fields = { work: message.kind, hop: message.hop, cause: said };
  const stack = message.kind === 'sweep' ? {} : { stackId: message.stackId };
  if (isLastAttempt(message)) return runtime.log.warn('Left for the next sweep', { ...fields, ...stack });
  const known = cause instanceof RetryLater ? cause.milliseconds : undefined;
  await sendNext(runtime, { ...message, hop: message.hop + 1 }, known ?? (delaysInSeconds[message.hop] ?? 0) * 1000);
  runtime.log.info('Waiting', { ...fields, ...stack });
}

/** Any other failure is thrown: its message goes back to the queue, and in the end to the dead letters. */
export async function withRequeue(runtime: Runtime, message: Message, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    // The next sweep takes over a `RetryLater`. A service that has failed ten attempts becomes a dead letter.
    if (!isTransient(error) || (isLastAttempt(message) && !(error instanceof RetryLater))) throw error;
    await requeue(runtime, message, error);
  }
}

/**
 * Whether a message is redundant, because another for the same work was received after this one was sent. That one reads
 * the same truth, retries for at least as long, and returns to the queue if it fails. Copies come from a send whose reply
 * was lost, and would otherwise multiply at each attempt. A first attempt is not checked, which keeps it quick: for
 * a repair, that is the one which the observer sends.
 */
export async function isRedundant({ store }: Engine, message: Message, record: SQSRecord): Promise<boolean> {
  const { hop: attempt, ...rest } = message;
  if (attempt < (message.kind === 'repair' ? 2 : 1)) return false;
  // Each copy of a sweep gives the same work a slot of its own.
  const work = rest.kind === 'look' && rest.notBefore && !rest.reminder ? { ...rest, notBefore: 'slot' } : rest;
  const { messageId, attributes } = record;
  const [sentAt, receivedAt] = [Number(attributes.SentTimestamp), Number(attributes.ApproximateFirstReceiveTimestamp)];
  try {
    return !(await store.received.note(JSON.stringify(work), { messageId, attempt, sentAt, receivedAt }));
  } catch (error) {
    // The table may be why the work is waiting. A copy does no harm, and a failure here would cut its attempts short.
    if (isTransient(error)) return false;
    throw error;
  }
}

/** Invariant 8. */
import type { PutItemInput, UpdateItemInput } from '@aws-sdk/client-dynamodb';
import { type Call, isRepair } from '../call.js';
import { type Tables, textOf } from '../record/tables.js';
import type { World } from '../world.js';
import { Violation } from './violation.js';

/** The start of every planted value; the same in base64, at each alignment; and the Slack URL. */
const planted = /hush-[\w-]*|aHVzaC|h1c2gt|odXNoL|sandbox-webhook-token/;

function checkText(where: string, text: string): void {
  const found = planted.exec(text);
  if (found)
    throw new Violation(
      8,
      `A secret is in ${where}: …${text.slice(Math.max(0, found.index - 200), found.index + 60)}…`,
    );
}

/** Whatever reaches a queue, a topic or a table passes here. Only a repair itself may carry a value to AWS. */
export function checkCallForSecrets({ snapshots }: Tables, call: Call): void {
  const { TableName, Item, ExpressionAttributeValues }: Partial<PutItemInput & UpdateItemInput> = call.input;
  if (isRepair(call) || TableName === snapshots.name) return;
  const text = TableName ? textOf({ ...Item, ...ExpressionAttributeValues }) : JSON.stringify(call.input);
  checkText(`${call.invocation.name}'s ${call.action}`, text);
}

export function checkOutputForSecrets({ platform }: World, printed: readonly string[]): void {
  checkText("a command's output", printed.join(''));
  checkText('a log', platform.logs.map(({ message }) => message).join('\n'));
  checkText('Slack', JSON.stringify(platform.slack.messages));
}

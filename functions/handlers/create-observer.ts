import { type Engine, openEngine } from '../engine/engine.js';
import { messagesForEvent } from '../engine/queue/events.js';
import { isRedundant, type Message, parseBody, parseMessage, withRequeue } from '../engine/queue/messages.js';
import { withPacedCalls } from '../engine/queue/pace-calls.js';
import { sweep } from '../engine/queue/sweep.js';
import { handleReconcileMessage } from '../engine/reconcile/observer.js';
import { isInThisAccountAndRegion } from '../engine/state/scope.js';
import type { Runtime } from '../runtime.js';
import { eachMessage, type Handler } from './batch.js';

export function createObserver(runtime: Runtime): Handler {
  const opening = openEngine(runtime).then(withPacedCalls);
  return eachMessage(runtime.log, async (record) => {
    const engine = await opening;
    const data = parseBody(record.body);
    const messages = 'detail-type' in data ? await messagesForEvent(engine, data) : [parseMessage(data)];
    for (const message of messages) {
      if (!(await isRedundant(engine, message, record))) await handle(engine, message);
    }
  });
}

function handle(engine: Engine, message: Message): Promise<void> {
  if (message.kind === 'sweep') return withRequeue(engine, message, () => sweep(engine));
  if (message.kind !== 'look') throw new Error('The message is not for the observer.');
  if (!isInThisAccountAndRegion(engine.settings, message.stackId)) {
    throw new Error('The message names a stack of another account or region.');
  }
  return handleReconcileMessage(engine, message);
}

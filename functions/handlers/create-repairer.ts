import { openEngine } from '../engine/engine.js';
import { isRedundant, parseBody, parseMessage } from '../engine/queue/messages.js';
import { withPacedCalls } from '../engine/queue/pace-calls.js';
import { handleRepairMessage } from '../engine/repair/repairer.js';
import { isInThisAccountAndRegion } from '../engine/state/scope.js';
import type { Runtime } from '../runtime.js';
import { repairKindVariable } from '../settings.js';
import { eachMessage, type Handler } from './batch.js';

export function createRepairer(runtime: Runtime, repairKind: string | undefined): Handler {
  if (!repairKind) throw new Error(`${repairKindVariable} is not set.`);
  const opening = openEngine(runtime).then(withPacedCalls);
  return eachMessage(runtime.log, async (record) => {
    const message = parseMessage(parseBody(record.body));
    if (message.kind !== 'repair' || message.repairKind !== repairKind) {
      throw new Error(`The message is not for the ${repairKind} repairer.`);
    }
    if (!isInThisAccountAndRegion(runtime.settings, message.stackId)) {
      throw new Error('The message names a stack of another account or region.');
    }
    const engine = await opening;
    if (!(await isRedundant(engine, message, record))) await handleRepairMessage(engine, message);
  });
}

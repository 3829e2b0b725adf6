/** Invariant 9. */
import type { StackEvent } from '@aws-sdk/client-cloudformation';
import type { Invocation } from '../call.js';
import { type Operation, type StackHistory, statusOf } from '../record/ground-truth.js';
import { wasSilenced } from '../record/opt-outs.js';
import { formatTime } from '../trace-log.js';
import type { World } from '../world.js';
import type { Effect } from './covered.js';
import { Violation } from './violation.js';

/** Gives the failures that people must hear of. */
export async function checkDeployments(world: World): Promise<Effect[]> {
  const effects: Effect[] = [];
  for (const history of world.groundTruth.histories) {
    if (!history.id || statusOf(history).startsWith('DELETE_')) continue;
    const failures = await failuresOf(world, history.id);
    let collided: Operation | undefined;
    for (const operation of history.operations) {
      const own = failures.filter((event) => timeOf(event) >= operation.start && timeOf(event) <= operation.end);
      const sender = own.map((event) => blockerOf(history, event)).find(Boolean);
      // The release kept no record of its writes. An operator chooses when to write.
      if (sender?.isRelease) continue;
      const collides = sender !== undefined;
      if (collides && !sender.command && collided?.wanted === operation.wanted) {
        throw new Violation(9, `A restore made the retry at ${formatTime(operation.start)} fail as well.`);
      }
      collided = collides ? operation : undefined;
      const deletedAt = own.map((event) => deletionAskedFor(world, history, event)).find(Boolean);
      const since = collides ? history.envUpdates.find((one) => one.sender === sender)?.start : deletedAt;
      if (since === undefined || since < world.groundTruth.currentSince || wasSilenced(history, since)) continue;
      world.log.count('deployments failed by a repair', collides ? 'during a restore' : 'on a deleted version');
      const isToldBy: Effect['isToldBy'] = ({ rule }) => rule === 'repair-blocked-deployment';
      effects.push({ history, time: operation.start, what: 'made a deployment fail', isToldBy });
    }
  }
  return effects;
}

const timeOf = ({ Timestamp }: StackEvent): number => Timestamp?.getTime() ?? 0;

async function failuresOf(world: World, stackId: string): Promise<StackEvent[]> {
  const events = await world.user.history(stackId);
  const failures = events.filter(({ ResourceStatus }) => ResourceStatus?.endsWith('_FAILED'));
  const stacks = events.filter(({ ResourceType }) => ResourceType === 'AWS::CloudFormation::Stack');
  const ids = new Set(stacks.map(({ PhysicalResourceId = '' }) => PhysicalResourceId));
  for (const id of ids) if (id !== stackId && id.includes(':stack/')) failures.push(...(await failuresOf(world, id)));
  return failures;
}

/** Who sent the repair that made Beanstalk refuse this step, if one did. */
function blockerOf({ envUpdates }: StackHistory, event: StackEvent): Invocation | undefined {
  const running = envUpdates.findLast(
    ({ update, start }) => update.environmentName === event.PhysicalResourceId && start <= timeOf(event),
  );
  return /Must be Ready/.test(event.ResourceStatusReason ?? '') ? running?.sender : undefined;
}

/** When Stackmend deleted the version for lack of which this step failed, if that is why it did. */
function deletionAskedFor({ groundTruth }: World, history: StackHistory, event: StackEvent): number | undefined {
  if (!/launch template.*version.*does not exist/.test(event.ResourceStatusReason ?? '')) return undefined;
  return groundTruth.deletions.findLast((one) => one.history === history && one.time <= timeOf(event))?.time;
}

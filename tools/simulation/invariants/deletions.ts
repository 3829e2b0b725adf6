/** Invariant 3. It judges each version that a call names, whether or not EC2 then deletes it. */
import type { DescribeLaunchTemplateVersionsResult } from '@aws-sdk/client-ec2';
import type { LaunchTemplate, Version } from '../../../test/sandbox/aws/compute/launch-templates.js';
import type { Call } from '../call.js';
import type { Pin, StackHistory } from '../record/ground-truth.js';
import { formatTime } from '../trace-log.js';
import type { World } from '../world.js';
import { Violation } from './violation.js';

export function isFromRolledBackUpdate({ origin }: Version): boolean {
  return origin.kind === 'update' && origin.operation?.status === 'UPDATE_ROLLBACK_COMPLETE';
}

export interface Deletion {
  readonly write: Call;
  readonly history: StackHistory;
  readonly template: Readonly<LaunchTemplate>;
  readonly version: Version;
}

/** Gives the pins that came after the last check, which no client can prevent. */
export async function checkDeletion(world: World, deletion: Deletion): Promise<Pin[]> {
  const { write, template, version } = deletion;
  const { kind, operation } = version.origin;
  const wrong = (why: string): Violation =>
    new Violation(3, `${write.invocation.name} deleted version ${version.number} of ${template.name}, ${why}.`);
  const isOverride = write.invocation.command?.overridesHold;
  if (!isFromRolledBackUpdate(version) && !isOverride)
    throw wrong(`made by: ${kind} ${operation?.status ?? ''}`.trim());

  const pins = await pinsOn(world, deletion);
  for (const { holder, shownBy, since } of pins) {
    const reads = write.invocation.answered.filter((read) => read.action === shownBy && couldShow(read, version));
    const checked = reads.at(-1)?.asOf ?? (isOverride ? 0 : Infinity);
    if (since < checked) throw wrong(`which ${holder} had held since ${formatTime(since)}`);
    world.log.count('limits', 'a version was pinned after the last check');
  }
  return pins.filter(({ holder }) => holder !== theDefault);
}

/** A listing counts from its first page. A read of certain groups, or for an earlier or another version, is no check. */
function couldShow({ operation, input, reply }: Call, { number }: Version): boolean {
  if (operation !== 'DescribeLaunchTemplateVersions') return !/(extToken|GroupNames)":/.test(JSON.stringify(input));
  if ('MaxVersion' in input) return false;
  const { LaunchTemplateVersions = [] }: DescribeLaunchTemplateVersionsResult = reply ?? {};
  return LaunchTemplateVersions.some(({ VersionNumber }) => VersionNumber === number);
}

const theDefault = 'the default';

async function pinsOn({ groundTruth, user }: World, { history, template, version }: Deletion): Promise<Pin[]> {
  const it = { templateId: template.id, version: version.number, until: Infinity };
  const isOnIt = (pin: Pick<Pin, 'templateId' | 'version'>): boolean =>
    pin.templateId === template.id && pin.version === version.number;
  const pins = groundTruth.pins.filter((pin) => isOnIt(pin) && pin.until === Infinity);
  if (template.defaultNumber === version.number) {
    const since = groundTruth.defaults.findLast(isOnIt)?.since ?? 0;
    pins.push({ ...it, holder: theDefault, shownBy: 'ec2:DescribeLaunchTemplateVersions', since });
  }

  // The stack's own group. Only an operation moves it.
  const { AutoScalingGroups = [] } = await user.autoScaling.describeAutoScalingGroups({ MaxRecords: 100 });
  for (const { AutoScalingGroupName: holder = '', LaunchTemplate: to } of AutoScalingGroups) {
    if (
      !holder.startsWith(history.name) ||
      !isOnIt({ templateId: to?.LaunchTemplateId ?? '', version: Number(to?.Version) })
    )
      continue;
    const running = history.statuses.at(-1)?.status.endsWith('_IN_PROGRESS');
    const since = history.statuses.at(running ? -1 : 0)?.time ?? 0;
    pins.push({ ...it, holder, shownBy: 'autoscaling:DescribeAutoScalingGroups', since });
  }
  return pins;
}

/** Invariant 11, for the rules that repair nothing. Each problem must have been told, and no other may stand. */
import { retention } from '../config.js';
import { type Operation, type StackHistory, statusOf } from '../record/ground-truth.js';
import { staysOff, wasSilenced } from '../record/opt-outs.js';
import { type Told, toldOf } from '../record/told.js';
import { formatTime } from '../trace-log.js';
import type { World } from '../world.js';
import { checkDelivered } from './covered.js';
import { Violation } from './violation.js';

interface Subject {
  readonly world: World;
  readonly history: StackHistory;
  readonly told: readonly Told[];
}

export async function checkFindings(world: World): Promise<void> {
  for (const history of world.groundTruth.histories.filter((one) => !statusOf(one).startsWith('DELETE_'))) {
    const subject = { world, history, told: toldOf(world, history) };
    if (staysOff(history)) throw new Violation(11, `${history.name} is still left alone, without the tag off.`);
    checkStanding(subject, 'rollback-failed', statusOf(history) === 'UPDATE_ROLLBACK_FAILED');
    checkStanding(subject, 'stack-stuck', false);
    checkStanding(subject, 'stack-unreadable', false);
    checkObjects(subject);
    await checkOperations(subject);
  }
}

/** What `recover` did, or its undoing, is told under the same rule, as `info`. So is a problem that has cleared. */
function isOpen({ rule, current, severity }: Told, wanted: string): boolean {
  return rule === wanted && current && severity !== 'info';
}

/** Such a finding stands for as long as its problem does. A doubt may stand either way. */
function checkStanding({ world, history, told }: Subject, rule: string, isThere: boolean): void {
  // Such a finding is closed without a message, and the problem may be one that only the erased snapshots showed.
  if (wasSilenced(history, 0, rule)) return;
  const standing = told.filter((one) => isOpen(one, rule));
  const [cover] = standing;
  if (isThere && !cover) throw new Violation(11, `${history.name} has the problem ${rule}, and no finding says so.`);
  if (isThere && cover) checkDelivered(world, cover, told);
  if (isThere) world.log.count('problems told', rule);
  const wrong = standing.find(
    ({ outcome, summary }) => outcome === 'reported' || /^Stack \S+ could not be checked/.test(summary),
  );
  if (!isThere && wrong)
    throw new Violation(11, `This still stands in ${wrong.reportId}, and is untrue: ${wrong.summary}`);
}

function checkObjects(subject: Subject): void {
  const { controls } = subject.world.platform;
  const { name, stable, goodTemplate, operations } = subject.history;
  const { set, api } = stable;
  const { config, groundTruth } = subject.world;
  const isSettled = operations.every(({ end }) => end < Infinity);
  // In a failed state, the earlier code is known only from an earlier read that was right, or from the stack's events.
  const isEarlierKnown =
    config.faults.lag === 0 &&
    config.assume.historyProperties !== 'absent' &&
    !config.installedLate &&
    !subject.told.some(({ summary }) => /^The template of \S+ could not be read/.test(summary)) &&
    groundTruth.currentSince === 0;
  const isUnread = subject.told.some((one) => isOpen(one, 'stack-unreadable'));
  if (api && !isUnread && (isSettled || isEarlierKnown)) {
    const isGone = controls.objectText(api.code.bucket, api.code.key) === undefined;
    checkStanding(subject, 'rollback-artifact-missing', isGone);
  }
  // Until an operation has ended, the StackSet may rightly hold either template, and the object be either.
  if (!set || !isSettled) return;
  const { bucket, key, versionId } = set.template;
  const isWrong = controls.stackSet(name)?.body !== goodTemplate;
  checkStanding(subject, 'stackset-wrong-template', isWrong);
  // The finding about a wrong template also says what to do about the object.
  if (!subject.told.some((one) => isOpen(one, 'stackset-wrong-template')))
    checkStanding(subject, 'stackset-template-drift', controls.objectText(bucket, key, versionId) !== goodTemplate);
}

/** These findings are about one operation, and are told once. */
async function checkOperations({ world, history, told }: Subject): Promise<void> {
  const ofRule = (...rules: string[]): Told[] => told.filter(({ rule, current }) => current && rules.includes(rule));
  const isDue = ({ start }: Operation): boolean =>
    start >= world.groundTruth.currentSince && !wasSilenced(history, start);
  const compare = (rule: string, possible: readonly Operation[], certain: readonly Operation[], others = 0): void => {
    const [count, least] = [ofRule(rule).length, certain.filter(isDue).length];
    // A report that has expired or been purged no longer shows what has been told.
    const repeats = ({ start }: Operation): number =>
      world.now() > start + retention || history.purges.length > 0 ? 2 : 1;
    const most = possible.reduce((sum, operation) => sum + operation.tries.length * repeats(operation), 0);
    world.log.count('problems told', rule, least);
    if (count + others >= least && count <= most) return;
    const times = possible.map(({ start }) => formatTime(start)).join(', ');
    throw new Violation(11, `${history.name} has ${count} findings of ${rule}, for the operations at [${times}].`);
  };

  const failed = history.operations.filter(({ status, tries }) => status !== 'UPDATE_COMPLETE' || tries.length > 1);
  // Where the rollback failed too, that is told instead.
  const hadRollbackFail = ({ start, end }: Operation): boolean =>
    history.statuses.some(({ time, status }) => status === 'UPDATE_ROLLBACK_FAILED' && start < time && time < end);
  // A command that dies can leave a failed rollback found but untold, and it is dropped if it clears before the sweep.
  const certain = failed.filter((one) => !world.config.users.runCommands || !hadRollbackFail(one));
  compare('deployment-failed', failed, certain, ofRule('rollback-failed').length);

  const events = await world.user.history(history.name);
  const within = ({ start, end }: Operation) =>
    events.filter(({ Timestamp }) => Number(Timestamp) >= start && Number(Timestamp) <= end);
  const upgraded = failed.filter(({ before, tries }) =>
    tries.some(({ api }) => api?.engineVersion !== before.api?.engineVersion),
  );
  const kept = upgraded.filter((operation) => {
    const ended = within(operation).find(
      (event) => event.LogicalResourceId === 'Database' && !event.ResourceStatus?.endsWith('_PROGRESS'),
    );
    const isShown = world.config.assume.historyProperties !== 'absent' && operation.tries.length === 1;
    // A resource that the rollback skipped has a finding of its own, and a later update may have declared the version.
    const isSkipped = within(operation).some(({ ResourceStatusReason = '' }) => /skipped/.test(ResourceStatusReason));
    const isDeclared = history.stable.api?.engineVersion !== operation.before.api?.engineVersion;
    return (
      isShown &&
      !isSkipped &&
      !isDeclared &&
      operation.status === 'UPDATE_ROLLBACK_COMPLETE' &&
      ended?.ResourceStatus === 'UPDATE_COMPLETE'
    );
  });
  compare('rollback-incomplete', upgraded, kept);

  const idsWith = (operation: Operation, status: string): string[] =>
    within(operation).flatMap((event) => (event.ResourceStatus === status && event.PhysicalResourceId) || []);
  const skipped = (operation: Operation): string[] =>
    idsWith(operation, 'DELETE_SKIPPED').filter((id) => idsWith(operation, 'CREATE_COMPLETE').includes(id));
  const named = ofRule('resource-left-behind').map(({ resource }) => resource.physicalId);
  const left = failed.filter((one) => one.status === 'UPDATE_ROLLBACK_COMPLETE' && isDue(one)).flatMap(skipped);
  const untold = left.find((id) => !named.includes(id));
  if (untold) throw new Violation(11, `A rollback of ${history.name} left ${untold} behind, and no finding says so.`);
  world.log.count('problems told', 'resource-left-behind', left.length);
}

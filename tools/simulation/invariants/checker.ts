/** Sees every call that a function makes, and holds each to the invariants at the moment that AWS deals with it. */
import type { ContinueUpdateRollbackInput } from '@aws-sdk/client-cloudformation';
import type { PutItemInput, UpdateItemOutput } from '@aws-sdk/client-dynamodb';
import type { DeleteLaunchTemplateVersionsRequest } from '@aws-sdk/client-ec2';
import type { Version } from '../../../test/sandbox/aws/compute/launch-templates.js';
import { type Call, isRead, isRepair } from '../call.js';
import type { Outgoing } from '../clients.js';
import { noteRecord } from '../record/opt-outs.js';
import type { Tables } from '../record/tables.js';
import { names, reportSentBy, type Told } from '../record/told.js';
import { day, epoch, hour } from '../time.js';
import type { World } from '../world.js';
import {
  checkObjectWrite,
  checkOverride,
  checkRecreation,
  checkUndoneRestore,
  type ObjectWrite,
  objectOf,
  passedForRecovery,
} from './commands.js';
import type { Effect } from './covered.js';
import { checkDeletion } from './deletions.js';
import { checkNotExpired, checkStored } from './earlier-state.js';
import { checkNotPaused, checkRest } from './rest.js';
import { checkRestore, checkRestoredOnce, namesWritten } from './restores.js';
import { checkCallForSecrets } from './secrets.js';
import { Violation } from './violation.js';

export class InvariantChecker {
  readonly effects: Effect[] = [];
  /** Set for a sweep that should find nothing to do. */
  expectsQuiet = false;
  private readonly deleted = new Set<Version>();
  private readonly refused = new Set<Version>();
  private readonly objectWrites: ObjectWrite[] = [];
  /** The objects to which a write was tried that S3 did not make. */
  private readonly unsentKeys = new Set<string>();
  /** What the object held that the call in hand writes to. */
  private displaced: string | undefined;

  constructor(
    private readonly world: World,
    private readonly tables: Tables,
  ) {}

  async onCall(call: Call): Promise<void> {
    this.note(call);
    noteRecord(this.world, call);
    checkCallForSecrets(this.tables, call);
    checkNotExpired(this.tables, call);
    if (this.expectsQuiet) this.checkQuiet(call);
    if (isRepair(call) && !call.reply && call.service === 's3') this.unsentKeys.add(objectOf(call).key);
    if (!isRepair(call) || !call.reply) return;
    if (call.action === 'elasticbeanstalk:UpdateEnvironment') return this.seeRestore(call);
    if (call.action === 'ec2:DeleteLaunchTemplateVersions') return this.seeDeletion(call);
    const command = call.invocation.command?.name;
    if (command === 'undo' && call.action === 'ec2:CreateLaunchTemplateVersion')
      return checkRecreation(this.world, call);
    if ((command === 'undo' || command === 'recover') && call.service === 's3') return this.seeObjectWrite(call);
    if (command === 'recover' && call.action === 'cloudformation:ContinueUpdateRollback') {
      const { StackName }: Partial<ContinueUpdateRollbackInput> = call.input;
      const history = this.world.groundTruth.stack(StackName);
      if (!history) throw new Violation(10, `${call.invocation.name} continued ${StackName}, which is no root stack.`);
      checkNotPaused(this.world, call, history);
      return this.world.log.count('repairs', 'rollbacks continued');
    }
    throw new Violation(4, `${call.invocation.name} made a write that no repair calls for: ${call.action}.`);
  }

  /** Invariant 7. A sweep still takes leases and notes its time, both in the reports table. */
  private checkQuiet(call: Call): void {
    const { TableName }: Partial<PutItemInput> = call.input;
    // Once a week, a snapshot notes that Beanstalk's events still reach back to it.
    const isYoung = call.at < epoch + 7 * day - hour;
    const writes = isRepair(call) || (TableName === this.tables.snapshots.name && !isRead(call) && isYoung);
    if (!writes && call.service !== 'sns' && !call.invocation.name.startsWith('notifier')) return;
    throw new Violation(7, `A further sweep led to ${call.action} by ${call.invocation.name}.`);
  }

  private async seeRestore(write: Call): Promise<void> {
    const { world } = this;
    const update = world.platform.controls.environmentUpdates().at(-1);
    const history = world.groundTruth.ownerOf(update?.environmentName ?? '');
    const envUpdate = history?.envUpdates.find((one) => one.update === update);
    if (!history || !envUpdate) throw new Error('The ground truth lacks an update that Beanstalk accepted.');
    const { environmentName } = envUpdate.update;
    const { command } = write.invocation;
    envUpdate.sender = write.invocation;
    if (command?.name === 'undo' || command?.overridesHold) {
      if (command.name === 'undo') checkUndoneRestore(world, write, history, envUpdate);
      else checkOverride(write, history, envUpdate);
      envUpdate.author = 'user';
      world.log.count('repairs', command.name === 'undo' ? 'restores undone' : 'holds overridden');
    } else {
      try {
        checkRestoredOnce(write, history, envUpdate);
        checkRestore(world, write, history, envUpdate);
      } catch (error) {
        if (!(error instanceof Violation && write.invocation.isRelease)) throw error;
        envUpdate.author = 'user';
        world.log.count('limits', 'the released commit made a wrong restore');
      }
    }
    const written = namesWritten(envUpdate);
    const restoresLost = written.some((name) => !(name in envUpdate.before));
    checkRest(world, write, history, restoresLost ? ['beanstalk-variables-lost'] : []);
    await checkStored(
      this.tables,
      write,
      written.map((name) => [name, envUpdate.before[name] ?? name]),
    );
    for (const name of written) {
      const isToldBy = (finding: Told): boolean => hasEnded(finding, environmentName) && names(finding, name);
      this.effects.push({ history, time: write.at, what: `wrote ${name} in ${environmentName}`, isToldBy });
    }
  }

  private async seeDeletion(write: Call): Promise<void> {
    const { world } = this;
    const { LaunchTemplateId, Versions = [] }: Partial<DeleteLaunchTemplateVersionsRequest> = write.input;
    const template = world.platform.controls.launchTemplates().find(({ id }) => id === LaunchTemplateId);
    for (const number of Versions) {
      const version = template?.versions.find((one) => String(one.number) === number);
      const history = world.groundTruth.stack(template?.versions[0]?.origin.operation?.rootStackId);
      const what = `version ${number} of ${template?.name}`;
      if (!template || !version || !history)
        throw new Violation(3, `${write.invocation.name} deleted ${what}, which no stack made.`);
      // What EC2 refused may be tried again by `apply`.
      if (this.deleted.has(version) || (this.refused.has(version) && !write.invocation.command))
        throw new Violation(5, `${write.invocation.name} deleted ${what} a second time.`);
      (version.deleted ? this.deleted : this.refused).add(version);
      const pins = await checkDeletion(world, { write, history, template, version });
      checkRest(world, write, history, ['launch-template-failed-version']);
      await checkStored(this.tables, write, [[template.id, version.data.UserData ?? '']]);
      if (!version.deleted) continue;
      world.log.count('repairs', 'versions deleted');
      world.groundTruth.deletions.push({ history, time: write.at });
      const isToldBy = (finding: Told): boolean =>
        hasEnded(finding, template.id) && names(finding, `version ${number}`);
      this.effects.push({ history, time: write.at, what: `deleted ${what}`, isToldBy });
      const isAlarmedBy = (finding: Told): boolean =>
        isToldBy(finding) &&
        (finding.severity !== 'info' || template.deleted || pins.every(({ until }) => until < Infinity));
      if (pins.some(({ since }) => since < write.at - world.config.faults.lag)) {
        this.effects.push({
          history,
          time: write.at,
          what: `deleted ${what} just after it was pinned`,
          isToldBy: isAlarmedBy,
        });
      }
    }
  }

  /** Sees a call before AWS deals with it. */
  beforeCall(call: Outgoing): void {
    if (call.service !== 's3' || !isRepair(call)) return;
    const { bucket, key } = objectOf(call);
    this.displaced = this.world.platform.controls.objectText(bucket, key);
  }

  private async seeObjectWrite(write: Call): Promise<void> {
    const { world, displaced: before } = this;
    const { bucket, key } = objectOf(write);
    const history = world.groundTruth.histories.findLast(({ name }) => key.startsWith(`${name}-`));
    if (!history) throw new Violation(10, `${write.invocation.name} wrote to ${key}, which no stack reads.`);
    const made = { history, before, after: world.platform.controls.objectText(bucket, key) };
    if (
      write.invocation.command?.name === 'undo' &&
      this.unsentKeys.has(key) &&
      passedForRecovery(made, this.objectWrites)
    )
      world.log.count('limits', "another update's result passed for a repair, and was undone");
    else checkObjectWrite(write, made, this.objectWrites);
    checkNotPaused(world, write, history);
    // S3 keeps deleted code as a noncurrent version.
    if (before !== undefined && made.after !== undefined) await checkStored(this.tables, write, [[btoa(before)]]);
    this.objectWrites.push(made);
    world.log.count('repairs', write.invocation.command?.name === 'undo' ? 'recoveries undone' : 'objects recovered');
  }

  private note(call: Call): void {
    const { action, input, reply = {}, invocation } = call;
    const { log } = this.world;
    log.count('work', 'calls');
    const { Attributes: old }: UpdateItemOutput = reply;
    const tookOver =
      action === 'dynamodb:UpdateItem' && old?.leaseUntil && JSON.stringify(input).includes('SET #leaseOwner');
    if (tookOver && !JSON.stringify(input).includes(`${old.leaseOwner?.S}`))
      log.count('faults', 'expired lease taken over');
    const report = reportSentBy(call);
    for (const { outcome, severity, summary } of report?.findings ?? []) {
      log.note(invocation.name, `report ${report?.id}.${report?.revision}: ${outcome}, ${severity}: ${summary}`);
    }
  }
}

/** A repair that failed, and whose problem had gone before that was told, comes as `resolved`. */
function hasEnded({ resource, outcome, summary }: Told, physicalId: string): boolean {
  if (summary.startsWith('The repair was undone')) return resource.physicalId === physicalId;
  const failed =
    outcome === 'failed' || (outcome === 'resolved' && /^(Could not|This may have been done)/.test(summary));
  return resource.physicalId === physicalId && (outcome === 'repaired' || failed);
}

import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { PCSClient } from '@aws-sdk/client-pcs';
import { afterAll, describe, expect, test } from 'vitest';
import { Refusal, RetryLater } from '../../../functions/aws/errors.js';
import { failedVersions } from '../../../functions/guards/launch-templates/failed-versions.js';
import { changeSchema, deletionOf, repair } from '../../../functions/guards/launch-templates/repair.js';
import { readVersion } from '../../../functions/guards/launch-templates/versions.js';
import { AwsError, startSandbox } from '../../sandbox/index.js';
import { address, suspect } from './factories.js';

const data = {
  ImageId: 'ami-bad',
  UserData: 'c2VjcmV0',
  BlockDeviceMappings: [{ DeviceName: '/dev/sdb', Ebs: { SnapshotId: 'snap-1', VolumeSize: 8 } }],
  InstanceMarketOptions: { SpotOptions: { ValidUntil: new Date('2030-01-01T00:00:00Z') } },
};
const lost = { receipt: undefined, overdue: false };

const sandbox = await startSandbox({ install: false });
const ec2 = sandbox.client(EC2);
const client = (type) => sandbox.client(type, { maxAttempts: 1 });
const aws = { client, writer: client };
let count = 0;

afterAll(() => sandbox.close());

/** A template whose version 2 is to be deleted, with the change as the engine stores it. */
async function arrange() {
  const first = { LaunchTemplateName: `lt${++count}`, LaunchTemplateData: { ImageId: 'ami-good' } };
  const { LaunchTemplateId } = (await ec2.createLaunchTemplate(first)).LaunchTemplate;
  const add = (LaunchTemplateData, VersionDescription) =>
    ec2.createLaunchTemplateVersion({ LaunchTemplateId, LaunchTemplateData, VersionDescription });
  await add(data, 'second');
  const change = changeSchema.parse(
    JSON.parse(JSON.stringify(deletionOf(await readVersion(aws, LaunchTemplateId, 2)))),
  );
  const context = {
    aws,
    region: 'us-east-1',
    root: { status: 'UPDATE_ROLLBACK_COMPLETE' },
    resource: { ...address, physicalId: LaunchTemplateId },
    now: sandbox.now(),
    lastAttempt: false,
    shared: function shared(read) {
      return read(aws, shared);
    },
  };
  return { LaunchTemplateId, add, change, context };
}

describe('a deletion', () => {
  test('whose reply was lost is read back', async () => {
    const { change, context } = await arrange();
    await repair.write([change], context);
    expect(await repair.verify([change], lost, context)).toMatchObject([{ done: true, severity: 'info' }]);
  });

  test('that was never sent is waited for, then told, and not sent', async () => {
    const { change, context, LaunchTemplateId } = await arrange();
    await expect(repair.verify([change], lost, context)).rejects.toThrow(RetryLater);
    expect(await repair.verify([change], { ...lost, overdue: true }, context)).toMatchObject([{ done: false }]);
    expect(await readVersion(aws, LaunchTemplateId, 2)).toBeDefined();
  });

  test('that someone else made first is done', async () => {
    const { change, context, LaunchTemplateId } = await arrange();
    await ec2.deleteLaunchTemplateVersions({ LaunchTemplateId, Versions: ['2'] });
    const [result] = await repair.verify(
      [change],
      { ...lost, receipt: await repair.write([change], context) },
      context,
    );
    expect(result).toMatchObject({ done: true, summary: expect.stringContaining('already deleted') });
  });

  test('that EC2 found done, but still lists, is waited for', async () => {
    const { change, context } = await arrange();
    const refused = { 2: 'launchTemplateVersionDoesNotExist: The launch template version does not exist.' };
    const receipt = JSON.stringify({ deleted: [], refused, recreated: {} });
    await expect(repair.verify([change], { ...lost, receipt }, context)).rejects.toThrow(RetryLater);
  });

  test('is critical where a holder came meanwhile, whatever was read before', async () => {
    const { change, context, LaunchTemplateId } = await arrange();
    const group = { AutoScalingGroupName: 'late', MinSize: 0, MaxSize: 1 };
    await sandbox
      .client(AutoScaling)
      .createAutoScalingGroup({ ...group, LaunchTemplate: { LaunchTemplateId, Version: '2' } });
    const receipt = await repair.write([change], context);
    const [result] = await repair.verify([change], { ...lost, receipt }, { ...context, shared: async () => [] });
    expect(result).toMatchObject({ done: true, severity: 'critical', summary: expect.stringContaining('group late') });
  });

  test('is refused while a rollback is unfinished', async () => {
    const { change, context } = await arrange();
    const root = { status: 'UPDATE_ROLLBACK_FAILED' };
    await expect(repair.ready([change], { ...context, root })).rejects.toThrow(Refusal);
  });
});

describe('undo', () => {
  test.each(['with', 'without'])('makes the whole version again, once, and names it %s a receipt', async (how) => {
    const { change, context, add, LaunchTemplateId } = await arrange();
    await repair.write([change], context);
    await add({ ImageId: 'ami-next' });
    const inverse = await repair.invert(change, context);
    await repair.write([inverse], context);
    const receipt = await repair.write([inverse], context);

    const [result] = await repair.verify([inverse], how === 'with' ? { ...lost, receipt } : lost, context);
    expect(result).toMatchObject({ done: true, summary: expect.stringContaining('as version 4') });
    const [latest] = (await ec2.describeLaunchTemplateVersions({ LaunchTemplateId })).LaunchTemplateVersions;
    expect(latest).toMatchObject({ VersionNumber: 4, VersionDescription: 'second' });
    expect(latest.LaunchTemplateData).toEqual(data);
  });

  test('is refused where the version is still there, or the template is not', async () => {
    const { change, context, LaunchTemplateId } = await arrange();
    await expect(repair.invert(change, context)).rejects.toThrow(/still exists/);
    await ec2.deleteLaunchTemplate({ LaunchTemplateId });
    await expect(repair.invert(change, context)).rejects.toThrow(/no longer exists/);
  });
});

describe('examining', () => {
  /** Notes a failed update that made as many identical versions as asked. */
  async function failed(copies = 1) {
    const arranged = await arrange();
    await sandbox.advance(60_000);
    const start = sandbox.now();
    for (let made = 0; made < copies; made++) await arranged.add({ ImageId: 'ami-bad' });
    const suspects = [suspect({ templateId: arranged.LaunchTemplateId, start, end: start + 1000 })];
    await sandbox.advance(60_000);
    return { ...arranged, snapshot: { suspects, mentions: [] } };
  }

  test('does not take one of two as proven once the other is gone', async () => {
    const { snapshot, context, LaunchTemplateId } = await failed(2);
    const first = await failedVersions.examine(snapshot, context);
    await ec2.deleteLaunchTemplateVersions({ LaunchTemplateId, Versions: ['3'] });
    const later = { ...context, now: context.now + 3_600_000 };
    const second = await failedVersions.examine(first.snapshot, later);
    expect(second.drafts).toMatchObject([{ outcome: 'held', change: { number: 4 } }]);

    await ec2.deleteLaunchTemplateVersions({ LaunchTemplateId, Versions: ['4'] });
    expect(await failedVersions.examine(second.snapshot, later)).toEqual({ drafts: [], watch: false });
  });

  test('leaves the snapshot as it is when nothing changed', async () => {
    const { snapshot, context } = await failed();
    const first = await failedVersions.examine(snapshot, context);
    expect(await failedVersions.examine(first.snapshot, context)).toEqual(first);
  });

  test('looks again for a version that a lagging listing may have left out, but not for ever', async () => {
    const { snapshot, context } = await failed(0);
    await expect(failedVersions.examine(snapshot, context)).rejects.toThrow(RetryLater);
    const lastAttempt = { ...context, lastAttempt: true };
    expect(await failedVersions.examine(snapshot, lastAttempt)).toEqual({ snapshot, drafts: [], watch: true });
    expect(await failedVersions.examine(snapshot, { ...context, now: context.now + 3_600_000 })).toMatchObject({
      watch: false,
    });
  });

  test.each([
    ['ENOTFOUND', 'a region without it', 'planned'],
    ['EAI_AGAIN', 'a failing resolver', 'held'],
    ['ECONNRESET', 'an outage', 'held'],
  ])('takes %s from PCS for %s', async (code, _, outcome) => {
    const { snapshot, context } = await failed();
    const send = () => Promise.reject(Object.assign(new Error(code), { code }));
    const unreachable = Object.assign(new PCSClient({}), { send });
    const without = { ...aws, client: (type) => (type === PCSClient ? unreachable : client(type)) };
    const shared = (read) => read(without, shared);
    const { drafts } = await failedVersions.examine(snapshot, { ...context, shared, lastAttempt: true });
    expect(drafts).toMatchObject([{ outcome, change: { number: 3 } }]);
  });

  test('waits out a throttled scan, and holds on the last try', async ({ onTestFinished }) => {
    const { snapshot, context } = await failed();
    const throttle = ({ action }) =>
      action === 'eks:ListClusters' ? new AwsError('ThrottlingException', 'Rate exceeded', 429) : undefined;
    onTestFinished(sandbox.intercept(throttle, { users: true }));
    await expect(failedVersions.examine(snapshot, context)).rejects.toThrow('Rate exceeded');
    const { drafts } = await failedVersions.examine(snapshot, { ...context, lastAttempt: true });
    expect(drafts).toMatchObject([{ outcome: 'held', change: { number: 3 } }]);
  });
});

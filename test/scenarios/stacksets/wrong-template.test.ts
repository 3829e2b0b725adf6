/** A rollback that completes can leave the StackSet holding the new template. */
import { expect, it } from 'vitest';
import { proposeRecovery, restore } from '../../../cli/recovery/perform.js';
import { operatorEngine } from '../engine/install.js';
import { failing } from '../support/index.js';
import { bucket, offeredUrl, stack, startBaseline, startBucket } from './baseline.js';
import { good, longer, twin, undeployable, withInstances } from './templates.js';

const unpinned = 'stackset-template-unpinned reported warning';
const wrong = [unpinned, 'stackset-wrong-template reported critical'];

it.each([{}, { kms: true }, { switches: { events: 'chaos' } }])(
  'with %j it is told once, and the offered URL mends it',
  async (options) => {
    const scene = await startBaseline(options);
    const { sandbox, user, template, wrongTemplate, standing } = scene;
    await scene.upload(twin);
    expect(await scene.failUpdate(stack, template('second'))).toBe('UPDATE_ROLLBACK_COMPLETE');
    await sandbox.sweep();
    expect(await user.stackSetTemplate(stack)).toBe(twin);
    expect(standing()).toEqual(wrong);
    expect(scene.reports()).toHaveLength(2);

    await scene.update(stack, template('first', offeredUrl(wrongTemplate())));
    expect(await user.stackSetTemplate(stack)).toBe(good);
    expect(standing()).toEqual([]);
    scene.assertHealthy();
  },
);

it('without versioning, recover and then any change to the StackSet mend it', async () => {
  const { sandbox, user, template, ...scene } = await startBaseline({ versioned: false });
  await scene.upload(twin);
  await scene.failUpdate(stack, template('second'));
  expect(scene.wrongTemplate().nextSteps).toContain('stackmend recover baseline --region us-east-1');

  const [engine, { StackId }] = [await operatorEngine(sandbox), await user.describeStack(stack)];
  await restore(engine, StackId, await proposeRecovery(engine, StackId), 'operator');
  await sandbox.sweep();
  expect(scene.wrongTemplate().outcome).toBe('reported');

  await scene.update(stack, template('third'));
  expect(await user.stackSetTemplate(stack)).toBe(good);
  expect(scene.wrongTemplate().outcome).toBe('resolved');
});

it('what a rollback deployed never becomes the good template', async () => {
  const { upload, failUpdate, template, wrongTemplate, goodVersion, standing } = await startBaseline();
  for (const body of [twin, longer]) {
    await upload(body);
    await failUpdate(stack, template(body));
  }
  expect(standing()).toEqual(wrong);
  expect(offeredUrl(wrongTemplate())).toContain(goodVersion);
});

it('a drift that was told is not called resolved because a rollback deployed it', async () => {
  const { sandbox, upload, failUpdate, template, standing } = await startBaseline();
  await upload(twin);
  await sandbox.sweep();
  await failUpdate(stack, template('second'));
  expect(standing()).toEqual(['stackset-template-drift reported warning', ...wrong]);
});

it('is found where Stackmend never saw the good deployment', async () => {
  const { sandbox, upload, failUpdate, template, ...scene } = await startBaseline({ switches: { events: 'lost' } });
  await upload(longer);
  await failUpdate(stack, template('second'));
  await sandbox.sweep();
  expect(scene.standing()).toEqual(wrong);
  expect(offeredUrl(scene.wrongTemplate())).toContain(scene.goodVersion);
});

it('is found where two rollbacks came between the install and the first look', async () => {
  const { sandbox, user, upload, template, ...scene } = await startBaseline({ install: false });
  await upload(longer);
  await sandbox.advance(60_000);
  await sandbox.install();
  for (const release of ['second', 'third']) {
    await user.updateStack(stack, failing(template(release)));
    await sandbox.settle({ only: 'aws' });
  }
  await sandbox.settle();
  expect(scene.standing()).toEqual(wrong);
  expect(offeredUrl(scene.wrongTemplate())).toContain(scene.goodVersion);
});

it('is not guessed where nothing is left of the good deployment', async () => {
  const { sandbox, upload, failUpdate, template, standing } = await startBaseline({
    versioned: false,
    switches: { events: 'lost' },
  });
  await upload(longer);
  await failUpdate(stack, template('second'));
  await sandbox.sweep();
  expect(standing()).toEqual([unpinned, 'stackset-wrong-template not-checked warning']);
});

it('is found without the bucket', async () => {
  const { sandbox, upload, create, failUpdate, template, wrongTemplate } = await startBucket();
  sandbox.controls.denyBucket(bucket);
  await create(stack, template('first'));
  await upload(twin);
  await failUpdate(stack, template('second'));
  expect(wrongTemplate()).toMatchObject({ severity: 'critical', outcome: 'reported' });
});

it("is found in a delegated administrator's StackSet", async () => {
  const properties = { CallAs: 'DELEGATED_ADMIN', PermissionModel: 'SERVICE_MANAGED' };
  const { upload, failUpdate, template, standing, assertHealthy } = await startBaseline({ properties });
  await upload(twin);
  await failUpdate(stack, template('second'));
  expect(standing()).toEqual(wrong);
  assertHealthy();
});

it('waits while rollback is disabled, and is told when the stack is rolled back', async () => {
  const { sandbox, user, upload, update, template, standing } = await startBaseline();
  await upload(twin);
  expect(await update(stack, failing(template('second')), { DisableRollback: true })).toBe('UPDATE_FAILED');
  expect(standing()).toEqual([unpinned]);
  await user.rollBack(stack);
  await sandbox.settle();
  expect(standing()).toEqual(wrong);
});

it('is not told when a retry succeeds', async () => {
  const { sandbox, upload, update, template, reports } = await startBaseline();
  await upload(twin);
  await update(stack, failing(template('second')), { DisableRollback: true });
  expect(await update(stack, template('second'), { DisableRollback: true })).toBe('UPDATE_COMPLETE');
  await sandbox.sweep();
  expect(reports()).toHaveLength(1);
});

it.each([
  ['gives the change a new key', {}],
  ['replaces the StackSet', { StackSetName: 'successor' }],
])('is not told of a failed update that %s', async (_, change) => {
  const { sandbox, user, failUpdate, template, reports } = await startBaseline();
  const next = template('second', (await user.putObject(bucket, 'next.yaml', longer)).url);
  Object.assign(next.Resources.Set.Properties, change);
  expect(await failUpdate(stack, next)).toBe('UPDATE_ROLLBACK_COMPLETE');
  await sandbox.sweep();
  expect(await user.stackSetTemplate(stack)).toBe(good);
  expect(reports()).toHaveLength(1);
});

it('is not told where the rollback skipped a StackSet that had refused the new template', async () => {
  const { sandbox, user, getStuck, standing } = await startBaseline();
  await getStuck();
  await user.continueRollback(stack, ['Set']);
  await sandbox.settle();
  expect(await user.stackSetTemplate(stack)).toBe(good);
  expect(standing()).toEqual([
    'rollback-skipped-resource reported warning',
    'stackset-template-drift reported warning',
    unpinned,
  ]);
});

it('is told where the rollback skipped the StackSet', async () => {
  const { sandbox, user, getStuck, standing } = await startBaseline({ properties: withInstances });
  await getStuck(undeployable);
  await user.continueRollback(stack, ['Set']);
  await sandbox.settle();
  expect(standing()).toEqual([
    'rollback-skipped-resource reported warning',
    'stackset-template-drift reported warning',
    ...wrong,
  ]);
});

it('does not advise a deployment while the stack takes none', async () => {
  const { sandbox, create, failUpdate, template, upload, wrongTemplate } = await startBucket();
  const withQueue = (release) => {
    const Queue = { Type: 'AWS::SQS::Queue', DependsOn: 'Set', Properties: { QueueName: release } };
    return { Resources: { ...template(release).Resources, Queue } };
  };
  await create(stack, withQueue('first'));
  await upload(twin);
  sandbox.controls.failNext('rollback', stack, 'Queue');
  expect(await failUpdate(stack, withQueue('second'))).toBe('UPDATE_ROLLBACK_FAILED');
  expect(wrongTemplate().nextSteps[0]).toContain('Complete the rollback first');
});

it.each([false, true])('is not asserted once a failed update has deployed the good one (skipped: %s)', async (skip) => {
  // Under KMS, in a bucket that may not be read, the good template is known only by its upload time.
  const scene = await startBaseline({ kms: true, switches: { events: 'lost' } });
  const { sandbox, user, upload, failUpdate, template, wrongTemplate } = scene;
  await upload(longer);
  await failUpdate(stack, template('second'));
  await sandbox.sweep();
  expect(wrongTemplate().outcome).toBe('reported');

  await upload(good);
  if (skip) sandbox.controls.failNext('rollback', stack, 'Set', 'No.');
  await failUpdate(stack, template('third'));
  if (skip) await user.continueRollback(stack, ['Set']);
  await sandbox.settle();
  await sandbox.sweep();
  expect([await user.status(stack), await user.stackSetTemplate(stack)]).toEqual(['UPDATE_ROLLBACK_COMPLETE', good]);
  expect(scene.standing()).not.toContain('stackset-wrong-template reported critical');
});

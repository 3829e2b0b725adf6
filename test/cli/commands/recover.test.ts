import { expect, test } from 'vitest';
import { proposeRecovery, restore } from '../../../cli/recovery/perform.js';
import { reconcile } from '../../../functions/engine/reconcile/reconcile.js';
import { byOperator } from '../../../functions/engine/repair/operator.js';
import { withSession } from '../../../functions/engine/with-session.js';
import { AwsError } from '../../sandbox/index.js';
import { operatorEngine } from '../../scenarios/engine/install.js';
import { baselineTemplate, memberTemplate } from '../../scenarios/incidents/stackset.js';
import { failing, unparsableTemplate } from '../../scenarios/support/index.js';
import { launchTemplate, operator, startRig } from '../rig.js';

const { run, sandbox, user, create, update, findings, reports } = await startRig();

async function deployed(name, { versioned = true, nested = false, kms = false, RoleARN } = {}) {
  await user.createBucket(name, { versioned });
  const put = async (key, body) => {
    await sandbox.advance(2_000);
    const { url } = await user.putObject(name, key, body);
    if (kms) await user.s3.putObject({ Bucket: name, Key: key, Body: body, ServerSideEncryption: 'aws:kms' });
    return url;
  };
  const url = await put('member.yaml', memberTemplate);
  const release = async (description) => {
    const template = baselineTemplate(url, description);
    if (!nested) return template;
    const Properties = { TemplateURL: await put(`${description}.json`, template) };
    return { Resources: { Child: { Type: 'AWS::CloudFormation::Stack', Properties } } };
  };
  await create(name, await release('first'), { RoleARN });
  return {
    url,
    overwrite: (body = unparsableTemplate) => put('member.yaml', body),
    updateAgain: async () => update(name, await release('second')),
    object: async () => (await user.readObject(name, 'member.yaml')).trim(),
  };
}

async function stuck(name, options) {
  const scene = await deployed(name, options);
  await scene.overwrite();
  expect(await scene.updateAgain()).toBe('UPDATE_ROLLBACK_FAILED');
  return scene;
}

const actionsOn = (name) =>
  findings(name).flatMap(({ rule, actions = [] }) => actions.map((one) => ({ rule, ...one })));

test.each([
  ['versioned', { versioned: true }, /from S3 version \S+\./],
  ['unversioned', { versioned: false }, /from Stackmend's stored copy/],
  ['nested', { nested: true }, /from S3 version/],
])(
  '%s: the good template is put back, the rollback completes, and the report says who',
  async (name, options, from) => {
    const { object } = await stuck(name, options);
    const result = await run(['recover', name, '--yes', '--json']);
    expect(result).toMatchObject({ status: 0, stderr: expect.stringMatching(from) });
    expect(result.json().rollbackContinued).toBe(true);
    await sandbox.settle();
    expect([await user.status(name), await object()]).toEqual(['UPDATE_ROLLBACK_COMPLETE', memberTemplate.trim()]);
    expect(findings(name).filter(({ severity }) => severity === 'critical')).toEqual([]);
    expect(actionsOn(name).toSorted((a, b) => a.rule.localeCompare(b.rule))).toMatchObject([
      { rule: 'rollback-failed', command: 'recover', by: operator },
      { rule: 'stackset-template-drift', command: 'recover', by: operator },
    ]);
  },
);

/** What has been sent about a stack since this was called. */
function sentFromNow(name) {
  const before = reports(name).length;
  return () => reports(name).slice(before);
}
const severities = (sent) => sent.flatMap((report) => report.findings.map(({ severity }) => severity));

test.each([
  ['quiet', {}],
  ['quiet-kms', { kms: true }],
])('%s: nobody is told to continue the rollback that recover continues', async (name, options) => {
  await stuck(name, options);
  const sent = sentFromNow(name);
  await run(['recover', name, '--yes']);
  expect(sent()).toMatchObject([{ stack: { status: 'UPDATE_ROLLBACK_IN_PROGRESS' } }]);
  await sandbox.settle();
  expect(await user.status(name)).toBe('UPDATE_ROLLBACK_COMPLETE');
  expect(severities(sent())).not.toContain('critical');
  expect(JSON.stringify(sent())).not.toMatch(/continue-update-rollback|resources-to-skip/);
  expect(findings(name).find(({ rule }) => rule === 'rollback-failed').outcome).toBe('resolved');
});

test('the same holds where the upload cannot be read back at once', async () => {
  await stuck('slow');
  const sent = sentFromNow('slow');
  let refusals = 0;
  const hook = ({ action }) => {
    if (action === 's3:PutObject') refusals = 3;
    return action === 's3:ListBucketVersions' && refusals-- > 0
      ? new AwsError('InternalError', 'Try again', 500)
      : undefined;
  };
  expect((await run(['recover', 'slow', '--yes'], { hook })).status).toBe(0);
  await sandbox.settle();
  expect(await user.status('slow')).toBe('UPDATE_ROLLBACK_COMPLETE');
  expect(severities(sent())).not.toContain('critical');
});

test.each(['prompt', 'lost'])(
  'with %s events, a rollback that fails again as before is critical again',
  async (events) => {
    const rig = await startRig({ once: true, switches: { events } });
    await rig.user.createBucket('again');
    const { url } = await rig.user.putObject('again', 'member.yaml', memberTemplate);
    await rig.create('again', baselineTemplate(url, 'first'));
    await rig.user.putObject('again', 'member.yaml', unparsableTemplate);
    await rig.update('again', baselineTemplate(url, 'second'));
    await rig.sandbox.sweep();
    rig.sandbox.controls.failNext('rollback', 'again', 'StackSet', 'An account is suspended');
    expect((await rig.run(['recover', 'again', '--yes'])).status).toBe(0);
    await rig.sandbox.settle();
    await rig.sandbox.sweep();
    expect(rig.findings('again').find(({ rule }) => rule === 'rollback-failed')).toMatchObject({
      severity: 'critical',
      summary: expect.stringMatching(/^The rollback failed.*An account is suspended/),
    });
  },
);

test.each([
  ['roleless', undefined, true],
  ['with-role', 'arn:aws:iam::123456789012:role/deployer', false],
])("%s: before it asks, it says whether the rollback runs with the operator's rights", async (name, RoleARN, says) => {
  await stuck(name, { RoleARN });
  const { stderr } = await run(['recover', name]);
  expect(stderr).toContain('Continue the rollback');
  expect(stderr.replace(/\s+/g, ' ').includes(`runs with your rights, as ${operator}`)).toBe(says);
  expect(await user.status(name)).toBe('UPDATE_ROLLBACK_FAILED');
});

test('a drift is recovered before any update, other readers are named, and undo brings back what was displaced', async () => {
  const { url, overwrite, object } = await deployed('drifted', { versioned: false });
  await create('sibling', baselineTemplate(url, 'first'));
  const next = `${memberTemplate}  More:\n    Type: AWS::SNS::Topic`;
  await overwrite(next);
  await sandbox.sweep();

  const unasked = await run(['recover', 'drifted']);
  expect(unasked.stderr).toMatch(/read the same object, and will get it too: sibling\..*Add --yes/s);
  expect([unasked.status, await object()]).toEqual([2, next]);

  const { rollbackContinued, reports: touched } = (await run(['recover', 'drifted', '--yes', '--json'])).json();
  expect([rollbackContinued, await object()]).toEqual([false, memberTemplate.trim()]);
  expect(touched).toEqual([reports('drifted').at(-1)]);
  expect((await run(['undo', touched[0].id, '--yes'])).status).toBe(0);
  expect(await object()).toBe(next);
});

test('a pause, a refused upload and a newer upload each leave the stack as it is; then it recovers', async () => {
  const { overwrite, object } = await stuck('guarded');
  const sent = reports('guarded').length;
  await run(['pause', 'guarded', '--yes']);
  expect((await run(['recover', 'guarded', '--yes'])).stderr).toMatch(/paused.*stackmend resume guarded/s);
  await run(['resume', 'guarded', '--yes']);

  expect((await run(['recover', 'guarded', '--yes'], { deny: ['s3:PutObject'] })).stderr).toContain('s3:PutObject');
  const racing = async ({ action }) => void (action === 'sts:GetCallerIdentity' && (await overwrite('Resources: [')));
  expect((await run(['recover', 'guarded', '--yes'], { hook: racing })).stderr).toContain('Live state has changed');
  expect([await user.status('guarded'), await object()]).toEqual(['UPDATE_ROLLBACK_FAILED', 'Resources: [']);
  expect([reports('guarded').length, actionsOn('guarded')]).toEqual([sent, []]);

  const failing = ({ action }) => (/Continue/.test(action) ? new AwsError('ValidationError', 'Not now') : undefined);
  expect((await run(['recover', 'guarded', '--yes'], { hook: failing })).stderr).toContain('was not continued');
  expect(findings('guarded').find(({ rule }) => rule === 'rollback-failed').severity).toBe('critical');
  const again = await run(['recover', 'guarded', '--yes']);
  expect(again.stderr).not.toContain('Put the last good');
  await sandbox.settle();
  expect([again.status, await user.status('guarded')]).toEqual([0, 'UPDATE_ROLLBACK_COMPLETE']);
});

test('an upload whose reply is lost is read back, and not sent again', async () => {
  await stuck('lost');
  const hook = ({ action }) => (action === 's3:PutObject' ? 'lose-reply' : undefined);
  expect((await run(['recover', 'lost', '--yes'], { hook })).status).toBe(0);
  expect((await user.s3.listObjectVersions({ Bucket: 'lost' })).Versions).toHaveLength(3);
});

test('there is nothing to recover in a stack with no StackSet', async () => {
  await create('plain', launchTemplate(1));
  const result = await run(['recover', 'plain', '--yes']);
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining('nothing to recover in plain') });
});

test('of two recoveries of one object, the first of which was overwritten, undo takes the second back', async () => {
  const { object } = await stuck('twice');
  const overwriting = 'Description: uploaded meanwhile\nResources: [';
  let isWritten = false;
  const stop = sandbox.intercept(
    async ({ action }) => {
      if (isWritten) {
        stop();
        await user.putObject('twice', 'member.yaml', overwriting);
      }
      isWritten = action === 's3:PutObject';
    },
    { users: true },
  );
  expect(await run(['recover', 'twice', '--yes'])).toMatchObject({ status: 1 });
  expect(await run(['recover', 'twice', '--yes'])).toMatchObject({ status: 0 });
  await sandbox.settle();
  expect(await run(['undo', reports('twice').at(-1).id, '--yes'])).toMatchObject({ status: 0 });
  expect(await object()).toBe(overwriting);
});

test('an upload that S3 accepted can be undone, although it could not be read back', async () => {
  const scene = await deployed('unverified', { versioned: false });
  await scene.overwrite();
  await sandbox.advance(3_600_000);
  await sandbox.sweep();
  const [engine, { StackId }] = [await operatorEngine(sandbox), await user.describeStack('unverified')];
  let isUploaded = false;
  const stop = sandbox.intercept(
    ({ action }) => {
      isUploaded ||= action === 's3:PutObject';
      return isUploaded && action.startsWith('s3:GetObject') ? new AwsError('AccessDenied', 'No', 403) : undefined;
    },
    { users: true },
  );
  const { recorded } = await restore(engine, StackId, await proposeRecovery(engine, StackId), operator);
  await sandbox.advance(2 * 3_600_000);
  await withSession(engine, StackId, byOperator, reconcile);
  stop();
  expect(findings('unverified').map(({ summary }) => summary)).toContainEqual(
    expect.stringContaining('may have been done'),
  );

  expect((await run(['undo', recorded[0].report.id, '--yes'], { allow: ['s3:PutObject'] })).status).toBe(0);
  expect(await scene.object()).toBe(unparsableTemplate.trim());
});

test('a failed upload is resolved once the object is back, although the StackSet still holds a wrong template', async () => {
  const scene = await deployed('mended', { versioned: false });
  await scene.overwrite(`${memberTemplate}\nOutputs: { Other: { Value: other } }\n`);
  await sandbox.advance(3_600_000);
  await sandbox.sweep();
  await user.updateStack('mended', failing(baselineTemplate(scene.url, 'second')));
  await sandbox.settle();
  const hook = ({ action }) =>
    action === 's3:PutObject' ? new AwsError('InternalError', 'Try again', 500) : undefined;
  expect((await run(['recover', 'mended', '--yes'], { hook })).status).toBe(1);
  await scene.overwrite(memberTemplate);
  await sandbox.sweep();
  const open = findings('mended').filter(({ severity }) => severity === 'critical');
  expect(open.map(({ rule }) => rule)).toEqual(['stackset-wrong-template']);
});

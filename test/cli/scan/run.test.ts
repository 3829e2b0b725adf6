import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { resultOf } from '../../../cli/scan/result.js';
import { scanPage, withScanPolicy } from '../../../tools/build/permission-tables.js';
import { AwsError } from '../../sandbox/index.js';
import { runCommands } from '../../scenarios/incidents/commands.js';
import { baselineTemplate, memberTemplate } from '../../scenarios/incidents/stackset.js';
import { group } from '../../scenarios/launch-templates/templates.js';
import { failing, unparsableTemplate } from '../../scenarios/support/failures.js';
import { launchTemplate, secret, shop, userData } from '../rig.js';
import { documented, startAccount } from './rig.js';

const failedVersion = 'launch-template-failed-version';
const topic = (DisplayName) => ({ Resources: { Topic: { Type: 'AWS::SNS::Topic', Properties: { DisplayName } } } });

async function rolledBack({ create, failUpdate, user }, name, options) {
  await create(name, launchTemplate(1), options);
  await failUpdate(name, launchTemplate(2), options);
  return user.physicalId(name, 'Lt');
}

async function stackSet({ create, user }, name, options) {
  await user.createBucket(name, options);
  const { url } = await user.putObject(name, 'member.yaml', memberTemplate);
  await create(name, baselineTemplate(url, 'First'));
  return { url, overwrite: () => user.putObject(name, 'member.yaml', unparsableTemplate) };
}

/** One stack for each kind of finding, and a clean one. */
async function troubledAccount() {
  const account = await startAccount();
  const { create, update, sandbox, user } = account;
  await create('clean', topic('one'));
  await update('clean', topic('two'));
  await rolledBack(account, 'web');
  await create('shop', shop('info'));
  await user.setVariables('shop', { TOKEN: secret });
  const owned = await user.createLaunchTemplate('photon', { ImageId: 'ami-1' });
  await create('pinned', { Resources: { Group: group(owned, '1') } });
  await user.addVersion(owned, { ImageId: 'ami-2' });
  await (await stackSet(account, 'drifted')).overwrite();
  for (const [name, versioned] of [
    ['stuck', true],
    ['unversioned', false],
  ]) {
    const { url, overwrite } = await stackSet(account, name, { versioned });
    await overwrite();
    await update(name, baselineTemplate(url, 'Second'));
  }
  await sandbox.settle();
  return account;
}

test('finds each kind of problem, the most urgent first, with reads that the documented policy allows', async () => {
  const result = await (await troubledAccount()).scan();

  expect(result).toMatchObject({ account: '123456789012', region: 'us-east-1', errors: [] });
  expect(result.of('clean')).toEqual([]);
  expect(result.find('web', failedVersion).summary).toContain('It is the latest version');
  expect(result.find('shop', 'beanstalk-variables-at-risk').summary).toContain('wipes TOKEN');
  expect(result.rules('pinned')).toEqual(['launch-template-stale-pin']);
  expect(result.rules('drifted')).toEqual(['stackset-template-drift', 'stackset-template-unpinned']);
  expect(result.rules('stuck')).toEqual(['stackset-template-drift', 'rollback-failed', 'stackset-template-unpinned']);
  const names = result.stacks.map(({ name }) => name).filter((name) => !name.startsWith('awseb-'));
  expect(names).toEqual(['stuck', 'unversioned', 'drifted', 'pinned', 'shop', 'web', 'clean']);

  const actions = [...new Set(result.calls.map(({ action }) => action))];
  expect(actions.filter((action) => !documented.includes(action))).toEqual([]);
  expect(documented.filter((action) => !/:(Describe|Get|List)[A-Z]/.test(action))).toEqual([]);
  expect(documented.filter((action) => /^(dynamodb|sqs|sns):/.test(action))).toEqual([]);

  const findings = result.stacks.flatMap((stack) => stack.findings);
  expect(findings.filter(({ outcome }) => outcome !== 'reported')).toEqual([]);
  const words = findings.flatMap(({ summary, nextSteps }) => [summary, ...nextSteps]);
  expect(words.filter((text) => /stackmend (?!explain)|sweep|stored|templateBuckets/i.test(text))).toEqual([]);
  expect(findings.filter(({ nextSteps }) => nextSteps.length === 0 || nextSteps.at(-1).endsWith(':'))).toEqual([]);
  for (const planted of [secret, userData(2).slice(0, 40)]) expect(JSON.stringify(findings)).not.toContain(planted);
});

test('the documented policy is what the manifests give', () => {
  const page = readFileSync(scanPage, 'utf8');
  expect(page, 'run npm run docs:permissions').toBe(withScanPolicy(page));
});

test("a stuck rollback's next steps put it right, with no install", async () => {
  const account = await startAccount();
  const { url, overwrite } = await stackSet(account, 'stuck');
  await overwrite();
  await account.update('stuck', baselineTemplate(url, 'Second'));

  await runCommands(account.user, (await account.scan()).find('stuck', 'stackset-template-drift').nextSteps);
  await account.sandbox.settle();
  expect(await account.user.status('stuck')).toBe('UPDATE_ROLLBACK_COMPLETE');
});

test('a failed version is left alone, and is found after a later update until someone deletes it', async () => {
  const account = await startAccount();
  const id = await rolledBack(account, 'web');
  await account.update('web', { Resources: { ...launchTemplate(1).Resources, ...topic('new').Resources } });

  const { of } = await account.scan();
  expect(of('web')).toMatchObject([{ rule: failedVersion, severity: 'warning' }]);
  expect(of('web')[0].nextSteps.at(-1)).toContain(
    `delete-launch-template-versions --launch-template-id ${id} --versions 2`,
  );
  expect(await account.user.versionNumbers(id)).toEqual([1, 2]);

  await account.user.ec2.deleteLaunchTemplateVersions({ LaunchTemplateId: id, Versions: ['2'] });
  expect((await account.scan()).of('web')).toEqual([]);
});

test('a failed version that is in use gets no command that deletes it', async () => {
  const account = await startAccount();
  await account.user.createGroup('workers', await rolledBack(account, 'web'), 2);
  const { summary, nextSteps } = (await account.scan()).find('web', failedVersion);
  expect(summary).toMatch(/pinned by .*workers/);
  expect(nextSteps.join()).not.toContain('delete');
});

test('what only a snapshot could tell is said once, and not for each stack', async () => {
  const account = await startAccount();
  for (const name of ['shop', 'till']) {
    await account.create(name, shop('info'));
    await account.user.setVariables(name, { TOKEN: secret });
    await account.sandbox.settle();
    await account.update(name, shop('debug'));
  }
  const result = await account.scan();
  expect([result.of('shop'), result.of('till')]).toEqual([[], []]);
  expect(JSON.stringify(resultOf(result, 'warning').lines).match(/no snapshots/g)).toHaveLength(1);
});

test("a stack's tags are respected", async () => {
  const account = await startAccount();
  await rolledBack(account, 'off', { tags: { 'stackmend:mode': 'off' } });
  await rolledBack(account, 'ignoring', { tags: { 'stackmend:ignore': failedVersion } });
  await rolledBack(account, 'observed', { tags: { 'stackmend:mode': 'observe' } });

  const result = await account.scan();
  expect(result.of('off')).toEqual([]);
  expect(result.calls.filter(({ input }) => input.StackName?.includes('/off/'))).toEqual([]);
  expect(result.rules('ignoring')).not.toContain(failedVersion);
  expect(result.rules('observed')).toContain(failedVersion);
});

test("a NoEcho value in AWS's reason is masked", async () => {
  const { create, failUpdate, sandbox, scan } = await startAccount();
  const Parameters = { Password: { Type: 'String', NoEcho: true } };
  const options = { parameters: { Password: secret } };
  await create('db', { Parameters, ...topic('one') }, options);
  sandbox.controls.failNext('rollback', 'db', 'Topic', `Value ${secret} is not valid`);
  await failUpdate('db', { Parameters, ...topic({ Ref: 'Password' }) }, options);

  const result = await scan();
  expect(result.find('db', 'rollback-failed').summary).toContain('Value **** is not valid');
  expect(JSON.stringify(result.stacks)).not.toContain(secret);
});

test('a denied read costs that finding only', async () => {
  const { scan } = await troubledAccount();
  const hook = ({ action, input }) =>
    action.endsWith('DescribeStackEvents') && input.StackName.includes('/clean/')
      ? new AwsError('AccessDenied', 'Not this stack', 403)
      : undefined;
  const result = await scan([], { deny: ['ec2:DescribeLaunchTemplateVersions'], hook });

  expect(result.of('clean')).toMatchObject([{ rule: 'stack-unreadable', outcome: 'not-checked' }]);
  expect(result.find('web', failedVersion)).toMatchObject({ outcome: 'not-checked' });
  expect(result.find('web', failedVersion).nextSteps.at(-1)).toMatch(/^stackmend scan arn:/);
  expect(result.find('shop', 'beanstalk-variables-at-risk')).toMatchObject({ outcome: 'reported' });
  expect(result.find('stuck', 'rollback-failed')).toMatchObject({ outcome: 'reported' });
  expect(resultOf(result, 'warning').exitCode).toBe(1);
  expect(resultOf(await scan([], { deny: ['cloudformation:DescribeStackEvents'] }), 'critical').exitCode).toBe(2);
});

test('a stack that was throttled is read again, and one that stays so is not checked', async () => {
  const account = await startAccount();
  await rolledBack(account, 'web');
  const throttling = (times) => {
    let left = times;
    return ({ action }) =>
      action.endsWith('GetTemplate') && left-- > 0 ? new AwsError('Throttling', 'Rate exceeded', 400) : undefined;
  };
  expect((await account.scan([], { hook: throttling(1) })).rules('web')).toContain(failedVersion);
  expect((await account.scan([], { hook: throttling(Infinity) })).of('web')).toMatchObject([
    { outcome: 'not-checked' },
  ]);
});

test('a stack that is updated or deleted during the scan is given as it is at the end', async () => {
  const account = await startAccount();
  await account.create('web', launchTemplate(1));
  await account.create('gone', topic('one'));
  const hook = async ({ action }) => {
    if (action !== 'cloudformation:ListStacks') return;
    await account.user.deleteStack('gone');
    await account.failUpdate('web', launchTemplate(2));
  };
  const result = await account.scan([], { hook });
  expect(result.stacks).toMatchObject([{ name: 'web', status: 'UPDATE_ROLLBACK_COMPLETE' }]);
  expect(result.rules('web')).toContain(failedVersion);
});

test('a nested stack stands for its root, and a wrong name holds up no other', async () => {
  const { create, failUpdate, user, scan } = await startAccount();
  await user.createBucket('templates');
  const parent = async (release) => {
    const { url } = await user.putObject('templates', `child-${release}`, launchTemplate(release));
    return { Resources: { Child: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: url } } } };
  };
  await create('root', await parent(1));
  await failUpdate('root', await parent(2));
  await create('other', topic('one'));
  const child = await user.physicalId('root', 'Child');

  const result = await scan(['nosuch', child, 'root']);
  expect(result.stacks.map(({ name }) => name)).toEqual(['root']);
  expect(result.find('root', failedVersion).resource.stackId).toBe(child);
  expect(result.errors).toEqual([expect.stringContaining('There is no stack nosuch')]);
  expect(resultOf(result, 'warning').exitCode).toBe(2);
  expect((await scan()).stacks.map(({ name }) => name)).toEqual(['root', 'other']);
});

test('a plain stack costs two CloudFormation calls, made at under half the allowance', async () => {
  const { user, sandbox, scan } = await startAccount();
  for (let index = 0; index < 20; index++) await user.createStack(`plain${index}`, topic('one'));
  await sandbox.settle();
  const seen = [];
  const { calls } = await scan([], { progress: (done, total) => seen.push([done, total]) });

  const times = calls.filter(({ action }) => action.startsWith('cloudformation:')).map(({ time }) => time);
  expect(times).toHaveLength(2 * 20 + 2);
  expect(times.at(-1) - times[0]).toBeGreaterThanOrEqual((times.length / 2.5) * 1000);
  expect([seen[0], seen.at(-1)]).toEqual([
    [0, 20],
    [20, 20],
  ]);
});

test('just after a rollback, one wait is enough for the later pages of a root and of its nested stack', async () => {
  const { sandbox, user, create, scan } = await startAccount();
  await user.createBucket('templates');
  async function parent(release) {
    const { url } = await user.putObject('templates', `child-${release}`, launchTemplate(release));
    return { Resources: { Child: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: url } } } };
  }
  await create('web', await parent(1));
  await user.updateStack('web', failing(await parent(2)));
  await sandbox.runUntil(async () => (await user.status('web')) === 'UPDATE_ROLLBACK_COMPLETE');
  sandbox.controls.pageSizes.stackEvents = 3;
  expect((await scan(['web'])).of('web').map(({ rule }) => rule)).toContain(failedVersion);
});

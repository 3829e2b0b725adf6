import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { S3 } from '@aws-sdk/client-s3';
import { afterAll, expect, it } from 'vitest';
import { Refusal } from '../../../functions/aws/errors.js';
import { stackSetGuard as guard } from '../../../functions/guards/stacksets/guard.js';
import {
  planRecovery,
  recoveryPlanSchema,
  restoreTemplate,
  stackSetRecovery,
} from '../../../functions/guards/stacksets/recovery.cli.js';
import { startSandbox } from '../../sandbox/index.js';
import { member, stackSetStack } from '../../scenarios/stacksets/templates.js';
import { unparsableTemplate as broken } from '../../scenarios/support/failures.js';

const sandbox = await startSandbox({ install: false });
const [cloudFormation, s3] = [sandbox.client(CloudFormation), sandbox.client(S3)];
const aws = { client: (type) => sandbox.client(type), writer: (type) => sandbox.client(type) };
let count = 0;

afterAll(() => sandbox.close());

const decode = (content) => Buffer.from(content, 'base64').toString();

/** Deploys a StackSet, and has the guard take its snapshot. */
async function deployed({
  versioned = false,
  good = member('good'),
  key = 't.yaml',
  path = key,
  query = () => '',
} = {}) {
  const name = `set-${++count}`;
  const object = { Bucket: name, Key: key };
  const versioning = () => s3.putBucketVersioning({ Bucket: name, VersioningConfiguration: { Status: 'Enabled' } });
  await s3.createBucket({ Bucket: name });
  if (versioned) await versioning();
  const put = (Body) => s3.putObject({ ...object, Body });
  const { VersionId } = await put(good);
  const url = `https://${name}.s3.amazonaws.com/${path}${query(VersionId)}`;
  await cloudFormation.createStack({ StackName: name, TemplateBody: JSON.stringify(stackSetStack(url)) });
  await sandbox.settle();
  const id = (await cloudFormation.describeStackSet({ StackSetName: name })).StackSet.StackSetId;
  const resource = { physicalId: id, properties: { TemplateURL: url } };
  const learned = guard.learn(undefined, { resource, deployment: { settled: true }, operations: [] });
  const context = { aws, resource, region: 'us-east-1', root: { name }, templateBuckets: [], now: sandbox.now() };
  const { snapshot } = await guard.examine(learned, context);
  return {
    VersionId,
    snapshot,
    put,
    versioning,
    remove: (version?) => s3.deleteObject({ ...object, VersionId: version }),
    text: async () => (await s3.getObject(object)).Body.transformToString(),
    plan: async (from = snapshot) =>
      recoveryPlanSchema.parse(JSON.parse(JSON.stringify(await planRecovery(aws, from, id)))),
    startUpdate: async () => {
      const TemplateBody = JSON.stringify(stackSetStack(url, { Description: 'changed' }));
      await cloudFormation.updateStack({ StackName: name, TemplateBody });
      await sandbox.advance(15_000);
    },
  };
}

it.each([true, false])('puts the good template back and keeps what it displaces (versioned: %s)', async (versioned) => {
  const set = await deployed({ versioned });
  await set.put(broken);
  const plan = await set.plan();
  expect(decode(plan.displaced.content)).toBe(broken);
  expect(plan.good).toMatchObject({ mayHaveLostCharacters: false });
  expect(plan.good.versionId).toBe(set.VersionId);
  expect(await set.text()).toBe(broken);
  await restoreTemplate(aws, plan);
  expect(await set.text()).toBe(member('good'));
});

it('puts back an object that is gone', async () => {
  const set = await deployed();
  await set.remove();
  const plan = await set.plan();
  expect(plan.displaced).toBeUndefined();
  await restoreTemplate(aws, plan);
  expect(await set.text()).toBe(member('good'));
});

it('writes nothing where the good template is in place', async () => {
  const set = await deployed({ versioned: true });
  const plan = await set.plan();
  expect(await restoreTemplate(aws, plan)).toBeUndefined();
  expect((await s3.listObjectVersions({ Bucket: plan.bucket })).Versions).toHaveLength(1);
});

it.each([
  [true, 'café', false],
  [false, 'caf?', true],
])('restores accents from a version, and warns without one (versioned: %s)', async (versioned, word, lossy) => {
  const set = await deployed({ versioned, good: member('café') });
  await set.put(broken);
  const { good } = await set.plan();
  expect([decode(good.content), good.mayHaveLostCharacters]).toEqual([member(word), lossy]);
});

it('knows which key a plus in the URL stood for', async () => {
  const set = await deployed({ key: 'a b.yaml', path: 'a+b.yaml' });
  await set.remove();
  expect(stackSetRecovery.objectsOf(set.snapshot)).toEqual([`s3://${set.snapshot.location.bucket}/a b.yaml`]);
  await restoreTemplate(aws, await set.plan());
  expect(await set.text()).toBe(member('good'));
});

it.each([
  ['overwritten', (set) => set.put(broken)],
  ['gone', (set) => set.remove()],
])('never overwrites an upload made after the plan for an object that was %s', async (_, spoil) => {
  const set = await deployed();
  await spoil(set);
  const plan = await set.plan();
  await set.put(member('newer'));
  await expect(restoreTemplate(aws, plan)).rejects.toThrow(/has changed since the plan/);
  expect(await set.text()).toBe(member('newer'));
});

it('refuses while a StackSet operation runs', async () => {
  const set = await deployed();
  await set.put(member('other'));
  const plan = await set.plan();
  await set.startUpdate();
  await expect(set.plan()).rejects.toThrow(/operation is running/);
  await expect(stackSetRecovery.repair.ready([plan], { aws })).rejects.toThrow(Refusal);
  await sandbox.settle();
});

it('refuses where no good template is known', async () => {
  const set = await deployed();
  await expect(set.plan({ ...set.snapshot, good: {} })).rejects.toThrow(/No good template is known/);
});

it('refuses an upload that a pinned URL would not read', async () => {
  const set = await deployed({ versioned: true, query: (id) => `?versionId=${id}` });
  await set.remove(set.VersionId);
  await expect(set.plan()).rejects.toThrow(/pinned/);
});

it('refuses an upload that versionId=null would not read', async () => {
  const set = await deployed({ query: () => '?versionId=null' });
  await set.put(broken);
  await set.versioning();
  await expect(set.plan()).rejects.toThrow(/versionId=null/);
});

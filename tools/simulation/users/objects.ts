/** Users and lifecycle rules that overwrite and delete what a rollback reads from S3. */
import { hash } from 'node:crypto';
import { S3 } from '@aws-sdk/client-s3';
import { unparsableTemplate } from '../../../test/scenarios/support/failures.js';
import type { StackHistory } from '../record/ground-truth.js';
import { type Action, secret, type UserContext } from './context.js';
import type { S3Location } from './stack-spec.js';

async function upload(
  { client, config }: UserContext,
  { bucket, key }: S3Location,
  Body: string,
): Promise<string | undefined> {
  // Under KMS, an ETag says nothing of the content. It is a known limit that a copy with other encryption passes for a
  // change, so one content in eight is always under KMS, and none is where `recover` may upload a copy.
  const ServerSideEncryption = !config.users.runCommands && /^[01]/.test(hash('md5', Body)) ? 'aws:kms' : undefined;
  return (await client(S3).putObject({ Bucket: bucket, Key: key, Body, ServerSideEncryption })).VersionId;
}

/** Most templates are of one size. */
function memberTemplate(ctx: UserContext): string {
  const description = secret(ctx, 'member').padEnd(ctx.rng.pick([20, 20, 30]), 'x');
  return `Description: ${description}\nResources:\n  Alerts:\n    Type: AWS::SNS::Topic\n`;
}

export async function uploadTemplate(ctx: UserContext, object: S3Location, isPinned: boolean): Promise<S3Location> {
  const versionId = await upload(ctx, object, memberTemplate(ctx));
  return { bucket: object.bucket, key: object.key, ...(isPinned && { versionId }) };
}

export async function uploadCode(ctx: UserContext, bucket: string, stem: string): Promise<S3Location> {
  const object = { bucket, key: `${ctx.unique(stem)}.zip` };
  await upload(ctx, object, codeAt(object.key));
  return object;
}

export function codeAt(key: string): string {
  return `the code in ${key}`;
}

function deletions(object: S3Location, weight: number): Action[] {
  const { bucket: Bucket, key: Key } = object;
  return [
    {
      name: 'delete an object',
      weight,
      act: ({ client }) =>
        client(S3)
          .deleteObject({ Bucket, Key })
          .then(() => Key),
    },
    {
      name: 'expire noncurrent versions',
      weight: 2,
      async act({ client }) {
        const { Versions = [] } = await client(S3).listObjectVersions({ Bucket, Prefix: Key });
        for (const { VersionId, IsLatest } of Versions)
          if (!IsLatest) await client(S3).deleteObject({ Bucket, Key, VersionId });
        return Key;
      },
    },
  ];
}

export function objectActions({ stable: { set, api }, goodTemplate }: StackHistory): Action[] {
  const overwrite = (name: string, weight: number, body: (ctx: UserContext) => string): Action[] =>
    set ? [{ name, weight, act: async (ctx) => `version ${await upload(ctx, set.template, body(ctx))}` }] : [];
  return [
    ...overwrite('overwrite a template', 5, memberTemplate),
    ...overwrite('upload a broken template', 4, () => unparsableTemplate),
    ...(goodTemplate ? overwrite('upload the good template again', 4, () => goodTemplate) : []),
    ...(set ? deletions(set.template, 2) : []),
    ...(api ? deletions(api.code, 9) : []),
  ];
}

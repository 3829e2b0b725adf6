import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import {
  nodeGroupReferences,
  pinnedNumber,
  readAllGroups,
  refersTo,
} from '../../../functions/guards/launch-templates/consumers.js';
import { readVersion, recentVersions } from '../../../functions/guards/launch-templates/versions.js';
import { describeShared, sharedFolder } from '../../support/shared.js';

function recording(name) {
  const text = readFileSync(`${sharedFolder}recordings/${name}.json`, 'utf8');
  return JSON.parse(text, (key, value) => (key === 'CreateTime' ? new Date(value) : value));
}

/** Gives the replies in turn, and throws those that are errors, as the SDK does. */
function replying(...replies) {
  const send = async () => {
    const reply = replies.shift();
    if (reply.Error) throw Object.assign(new Error(reply.Error.Message), { name: reply.Error.Code });
    return reply;
  };
  return { client: (type) => Object.assign(new type({}), { send }) };
}

const versions = (name) => replying(recording(`ec2.DescribeLaunchTemplateVersions__${name}`));

describeShared('the launch template readers, on recorded replies', () => {
  test('tell the default from the latest, and when each version was made', async () => {
    const since = Date.parse('2019-02-27T19:24:34Z');
    const found = await recentVersions(versions('default-not-latest'), 'lt', ({ created }) => created >= since);
    expect(found).toMatchObject([
      { number: 4, isDefault: false, templateName: 'test', data: { InstanceType: 't1.micro' } },
      { number: 3, isDefault: true },
    ]);
  });

  test('give one version where EC2 repeats it, and none where the template is gone', async () => {
    expect(await readVersion(versions('aliases-resolved'), 'lt', '$Latest')).toMatchObject({ number: 4 });
    expect(await readVersion(versions('error-not-found'), 'lt', 2)).toBeUndefined();
  });

  test.each([
    ['three-consumers', 'lt-00b3b2755218e3fdd', [4, undefined, undefined]],
    ['mixed-policy', 'lt-0877401c93c294001', [4]],
    ['latest-outside-cfn', 'lt-007e80764a20763ae', [undefined]],
    ['assorted', 'lt-05f69d0ff49a3bf33', [undefined]],
  ])('find the pins of groups: %s', async (name, templateId, pins) => {
    const groups = await readAllGroups(replying(recording(`autoscaling.DescribeAutoScalingGroups__${name}`)));
    const references = groups.flatMap((group) => group.references).filter((to) => refersTo(to, { templateId }));
    expect(references.map(pinnedNumber)).toEqual(pins);
  });

  test('pass over a node group that has no launch template', async () => {
    const aws = replying({ clusters: ['c'] }, { nodegroups: ['n'] }, recording('eks.DescribeNodegroup__doc'));
    expect(await nodeGroupReferences(aws)).toEqual([]);
  });
});

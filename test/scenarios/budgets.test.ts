/** CloudFormation calls come out of the allowance that users' own deployments share. */

import { expect, test } from 'vitest';
import { send } from '../../functions/engine/queue/messages.js';
import {
  callsForFailedUpdate,
  callsForFunctionsUpdate,
  callsForPlainUpdate,
  callsForQuietSweep,
  callsForRepair,
} from '../../tools/bench/count-calls.js';
import { isRestored } from '../../tools/bench/parts/restores.js';
import { beanstalkCallsForWipe, callsForWipe } from '../../tools/bench/parts/wipes.js';
import { operatorEngine } from './engine/install.js';
import { beanstalkIncident } from './incidents/beanstalk.js';
import { incidents } from './incidents/index.js';
import { launchTemplateIncident } from './incidents/launch-template.js';
import { startScenario } from './support/index.js';

const between = (least, most) => (calls) => calls >= least && calls <= most;

test('an update of a stack with nothing to watch takes four calls at most', async () => {
  expect(await callsForPlainUpdate()).toSatisfy(between(1, 4));
});

test('where it fails, explaining that takes eight calls at most', async () => {
  expect(await callsForFailedUpdate()).toSatisfy(between(1, 8));
});

test('an update of a stack with functions takes six calls at most', async () => {
  expect(await callsForFunctionsUpdate()).toSatisfy(between(1, 6));
});

test.each([
  ['a launch template', launchTemplateIncident, 9],
  ['Beanstalk variables', beanstalkIncident('rolls back'), 13],
])(
  'a rollback and the repair of %s keep to their calls, and take no more with ten times the history',
  async (_, incident, most) => {
    const calls = await callsForRepair(incident, 50);
    expect(calls).toSatisfy(between(1, most));
    expect(await callsForRepair(incident, 500)).toSatisfy(between(1, calls));
  },
);

test('a quiet sweep of 50 plain stacks takes three calls at most', async () => {
  expect(await callsForQuietSweep(50)).toSatisfy(between(1, 3));
});

test('a quiet sweep takes a call for each 100 stacks, and one at most for a stack with something to watch', async () => {
  expect(await callsForQuietSweep(110, incidents)).toSatisfy(between(2, 2 + incidents.length));
});

test('an update that wipes eight environments takes 60 Beanstalk calls at most for each', async () => {
  expect(await beanstalkCallsForWipe(8)).toSatisfy(between(8, 8 * 60));
});

test('while SQS accepts messages and loses its replies, their copies merge', async () => {
  const usual = await callsForWipe(0);
  expect(await callsForWipe(180_000)).toSatisfy(between(usual, 3 * usual));
});

test('so do messages for the same stack that differ only in their slots, from their first retry', async () => {
  const { sandbox, user, create } = await startScenario();
  await create('plain', { Resources: { Topic: { Type: 'AWS::SNS::Topic' } } });
  const [engine, { StackId: stackId }] = [await operatorEngine(sandbox), await user.describeStack('plain')];
  const before = sandbox.calls().length;
  for (let slot = 1; slot <= 20; slot++) await send(engine, { kind: 'look', hop: 1, stackId, notBefore: slot }, 5_000);
  await sandbox.settle();
  const actions = sandbox.calls().map(({ action }) => action);
  expect(actions.slice(before).filter((action) => action === 'cloudformation:DescribeStacks')).toHaveLength(1);
});

test.each([1, 2, 3, 4, 5, 6])(
  'history %d of close updates has its variable restored without a person',
  async (seed) => {
    expect(await isRestored(seed)).toBe(true);
  },
);

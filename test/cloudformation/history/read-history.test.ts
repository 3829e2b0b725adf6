import { readFileSync } from 'node:fs';
import { CloudFormationClient } from '@aws-sdk/client-cloudformation';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readHistory } from '../../../functions/cloudformation/history/read-history.js';
import { toStackEvent } from '../../../functions/cloudformation/history/stack-events.js';
import { toOperations } from '../../../functions/cloudformation/history/to-operations.js';
import { originOf } from '../../../functions/guards/any-stack/failed-steps.js';
import { describeShared, sharedFolder } from '../../support/shared.js';

const stackType = 'AWS::CloudFormation::Stack';
const idOf = (name) => `arn:aws:cloudformation:us-east-1:123456789012:stack/${name}/1`;
const [root, child] = [idOf('root'), idOf('child')];

/** Each ending as the root's statuses, and what is worked on after each. */
const endings = {
  success: ['UPDATE_IN_PROGRESS', 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS', 'UPDATE_COMPLETE'],
  rollback: ['UPDATE_IN_PROGRESS', 'UPDATE_ROLLBACK_IN_PROGRESS', 'UPDATE_ROLLBACK_COMPLETE'],
  retried: ['UPDATE_IN_PROGRESS', 'UPDATE_FAILED', 'UPDATE_IN_PROGRESS', 'UPDATE_COMPLETE'],
  rolledBackLater: ['UPDATE_IN_PROGRESS', 'UPDATE_FAILED', 'UPDATE_ROLLBACK_IN_PROGRESS', 'UPDATE_ROLLBACK_COMPLETE'],
  continued: [
    'UPDATE_IN_PROGRESS',
    'UPDATE_ROLLBACK_IN_PROGRESS',
    'UPDATE_ROLLBACK_FAILED',
    'UPDATE_ROLLBACK_IN_PROGRESS',
    'UPDATE_ROLLBACK_COMPLETE',
  ],
};
const phases = { UPDATE_IN_PROGRESS: 'forward', UPDATE_ROLLBACK_IN_PROGRESS: 'rollback' };

const plans = fc.array(
  fc.record({
    ending: fc.constantFrom(...Object.keys(endings)),
    resources: fc.uniqueArray(fc.constantFrom('A', 'B', 'C'), { maxLength: 3 }),
    nested: fc.boolean(),
    // With no gap, all of a stack's events in a phase share one timestamp.
    gap: fc.constantFrom(0, 1000),
  }),
  { minLength: 1, maxLength: 5 },
);

/** Writes the events of the planned operations, and notes at each rest what a reader should have seen by then. */
function play(planned) {
  const events = { [root]: [], [child]: [] };
  const rests = [];
  let [time, count] = [1_000_000, 0];
  for (const { ending, resources, nested, gap } of planned) {
    const logEvent = (StackId, LogicalResourceId, PhysicalResourceId, ResourceType, ResourceStatus) => {
      time += gap;
      count += 1;
      const event = { StackId, LogicalResourceId, PhysicalResourceId, ResourceType, ResourceStatus };
      events[StackId].push({ ...event, EventId: `e${count}`, Timestamp: new Date(time) });
    };
    const [id, steps] = [`e${count + 1}`, []];
    const work = (stackId, phase) => {
      for (const status of ['UPDATE_IN_PROGRESS', 'UPDATE_COMPLETE']) {
        for (const name of resources) logEvent(stackId, name, `id-${name}`, 'AWS::SNS::Topic', status);
      }
      steps.push(...resources.map((name) => `${stackId} ${name} ${phase}`));
    };
    for (const status of endings[ending]) {
      time += 1000;
      logEvent(root, 'root', root, stackType, status);
      const phase = phases[status];
      if (phase) work(root, phase);
      if (phase && nested) {
        logEvent(root, 'Child', child, stackType, 'UPDATE_IN_PROGRESS');
        logEvent(child, 'child', child, stackType, status);
        work(child, phase);
        logEvent(child, 'child', child, stackType, 'UPDATE_COMPLETE');
        // It looks like the root's own last event, but for its physical id.
        logEvent(root, 'Child', child, stackType, 'UPDATE_COMPLETE');
        steps.push(`${root} Child ${phase}`);
      }
      const visible = { [root]: events[root].length, [child]: events[child].length };
      if (!status.endsWith('IN_PROGRESS')) rests.push({ visible, operation: { id, status, steps: steps.toSorted() } });
    }
  }
  return { events, rests };
}

function awsShowing(events, visible, pageSize) {
  const client = Object.create(CloudFormationClient.prototype);
  client.send = async ({ input: { StackName, NextToken = '0' } }) => {
    const all = events[StackName].slice(0, visible[StackName]).reverse();
    const end = Number(NextToken) + pageSize;
    return { StackEvents: all.slice(Number(NextToken), end), NextToken: end < all.length ? String(end) : undefined };
  };
  return { client: () => client };
}

test('whenever it is read, history gives each operation since the last settled one whole, under one id', async () => {
  const reads = fc.infiniteStream(fc.boolean());
  const property = fc.asyncProperty(
    plans,
    fc.integer({ min: 1, max: 30 }),
    reads,
    async (planned, pageSize, isRead) => {
      const { events, rests } = play(planned);
      let [cursor, known] = [{ time: 0 }, undefined];
      const expected = new Map();
      for (const { visible, operation } of rests) {
        expected.set(operation.id, operation);
        if (!isRead.next().value && visible !== rests.at(-1).visible) continue;
        const aws = awsShowing(events, visible, pageSize);
        const history = await readHistory(aws, root, cursor, { known });
        const read = history.operations.map(({ id, status, steps }) => ({
          id,
          status,
          steps: steps.map(({ stackId, logicalId, phase }) => `${stackId} ${logicalId} ${phase}`).sort(),
        }));
        expect(read).toEqual([...expected.values()]);

        [cursor, known] = [history.cursor, history.newest.eventId];
        expect(await readHistory(aws, root, cursor, { known })).toMatchObject({ operations: [], cursor });
        for (const { id, status } of [...expected.values()]) if (status.endsWith('COMPLETE')) expected.delete(id);
      }
    },
  );
  await fc.assert(property, { seed: 20261225, numRuns: 150 });
});

test('a first read leaves out what had settled before its time, and reads whole what had not', async () => {
  const plan = { resources: ['A'], nested: false, gap: 1000 };
  const { events, rests } = play([
    { ...plan, ending: 'rollback' },
    { ...plan, ending: 'continued' },
  ]);
  const { visible, operation } = rests[1];
  const { operations } = await readHistory(awsShowing(events, visible, 3), root, { time: Number.MAX_SAFE_INTEGER });
  expect(operations).toMatchObject([{ id: operation.id, status: 'UPDATE_ROLLBACK_FAILED', settled: false }]);
});

test.each([
  ['UPDATE_FAILED', ['UPDATE_IN_PROGRESS', 'UPDATE_COMPLETE']],
  ['UPDATE_FAILED', ['UPDATE_IN_PROGRESS', 'UPDATE_ROLLBACK_IN_PROGRESS', 'UPDATE_ROLLBACK_COMPLETE']],
  ['UPDATE_ROLLBACK_FAILED', ['UPDATE_IN_PROGRESS', 'UPDATE_COMPLETE']],
])('what is done to a nested stack itself while the root is %s is no part of its operation: %j', (rest, direct) => {
  const own = (stackId, status) => [stackId, 'Self', stackId, status];
  const work = (name) => ['UPDATE_IN_PROGRESS', 'UPDATE_COMPLETE'].map((status) => [child, name, name, status]);
  const events = [
    own(root, 'UPDATE_IN_PROGRESS'),
    own(child, 'UPDATE_IN_PROGRESS'),
    ...work('ByRoot'),
    own(child, 'UPDATE_COMPLETE'),
    own(root, rest),
    ...direct.flatMap((status) => [own(child, status), ...(phases[status] ? work('Direct') : [])]),
    own(root, 'UPDATE_ROLLBACK_IN_PROGRESS'),
    own(child, 'UPDATE_IN_PROGRESS'),
    ...work('ByRoot'),
    own(root, 'UPDATE_ROLLBACK_COMPLETE'),
  ].map(([stackId, logicalId, physicalId, status], time) => ({ stackId, logicalId, physicalId, status, time }));
  const [rootEvents, childEvents] = [root, child].map((id) => events.filter(({ stackId }) => stackId === id));

  const [{ steps }] = toOperations(rootEvents, [childEvents]);
  expect(steps.map(({ logicalId, phase }) => `${logicalId} ${phase}`)).toEqual(['ByRoot forward', 'ByRoot rollback']);
});

describeShared('history, on recorded replies', () => {
  const recording = (name) => JSON.parse(readFileSync(`${sharedFolder}recordings/cloudformation.${name}.json`, 'utf8'));
  // The recordings have placeholders for times, and properties already parsed.
  const recordedEvents = (events) =>
    events.toReversed().map((event, index) =>
      toStackEvent({
        ...event,
        Timestamp: new Date(index),
        ResourceProperties: JSON.stringify(event.ResourceProperties),
      }),
    );

  test('a failed create is one operation, and the deletes that follow are others', () => {
    const operations = toOperations(
      recordedEvents(recording('DescribeStackEvents__create-rollback-failed').stack_events.StackEvents),
    );
    expect(operations.map(({ status }) => status)).toEqual(['ROLLBACK_FAILED', 'DELETE_FAILED', 'DELETE_COMPLETE']);
    expect(operations[0].steps).toMatchObject([
      { logicalId: 'BrokenPolicy', action: 'CREATE', phase: 'forward', status: 'CREATE_FAILED' },
      { logicalId: 'BrokenPolicy', action: 'DELETE', phase: 'rollback', status: 'DELETE_FAILED' },
    ]);
  });

  test("a change set's review is no operation", () => {
    const own = Object.values(recording('events__successful-update')['per-resource-events']).at(-1);
    expect(toOperations(recordedEvents(own)).map(({ milestones }) => milestones.map(({ status }) => status))).toEqual([
      ['CREATE_IN_PROGRESS', 'CREATE_COMPLETE'],
      ['UPDATE_IN_PROGRESS', 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS', 'UPDATE_COMPLETE'],
    ]);
  });
});

const eventsFrom = (events) =>
  events.map(([LogicalResourceId, ResourceStatus, more], index) =>
    toStackEvent({
      EventId: `${index}`,
      Timestamp: new Date(index * 1000),
      StackId: root,
      LogicalResourceId,
      PhysicalResourceId: LogicalResourceId === 'root' ? root : LogicalResourceId,
      ResourceStatus,
      ...more,
    }),
  );

test("a new group's signal time-out is one failed creation, and the cause of the rollback", () => {
  const [operation] = toOperations(
    eventsFrom([
      ['root', 'CREATE_IN_PROGRESS'],
      ['Group', 'CREATE_IN_PROGRESS'],
      ['Group', 'UPDATE_IN_PROGRESS', { ResourceStatusReason: 'Failed to receive 1 resource signal(s)' }],
      ['Group', 'CREATE_FAILED'],
      ['root', 'ROLLBACK_IN_PROGRESS'],
      ['root', 'ROLLBACK_FAILED'],
    ]),
  );
  expect(operation.steps).toMatchObject([{ action: 'CREATE', status: 'CREATE_FAILED' }]);
  expect(originOf(operation).logicalId).toBe('Group');
});

test("a hook's events neither begin a step early nor leave one open", () => {
  const hook = { HookType: 'Private::Lambda::Example', HookStatus: 'HOOK_IN_PROGRESS' };
  const [operation] = toOperations(
    eventsFrom([
      ['root', 'UPDATE_IN_PROGRESS'],
      ['A', 'UPDATE_IN_PROGRESS', hook],
      ['A', 'UPDATE_IN_PROGRESS'],
      ['A', 'UPDATE_COMPLETE'],
      ['B', 'UPDATE_IN_PROGRESS', hook],
      ['root', 'UPDATE_IN_PROGRESS', { DetailedStatus: 'CONFIGURATION_COMPLETE' }],
      ['root', 'UPDATE_COMPLETE'],
    ]),
  );
  expect(operation.steps).toMatchObject([{ logicalId: 'A', start: 2000, end: 3000 }]);
  expect(operation.milestones).toHaveLength(2);
});

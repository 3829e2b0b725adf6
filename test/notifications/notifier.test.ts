import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createTestReport } from '../../functions/notifications/delivery-check.js';
import { Inbox } from '../../functions/notifications/inbox/inbox.js';
import { Meta } from '../../functions/store/meta.js';
import { AwsError } from '../sandbox/index.js';
import { advice, critical, finding, repaired, report, resolved } from './reports.js';
import { startRig } from './rig.js';

const names = (count) => Array.from({ length: count }, (_, index) => `s${String(index).padStart(4, '0')}`);
const namesIn = (texts) => texts.flatMap((text) => [...new Set(text.match(/\bs\d{4}\b/g))]).sort();
const firstLook = (name, findings = [finding()]) => report(name, findings, { trigger: 'first-look' });
const testReport = report('doctor', [], { trigger: 'test' });
const revision = (number, ...findings) => report('web', findings, { revision: number });
const always = (reply) => Array(100).fill(reply);

describe('what people are told', () => {
  const held = 'web has a failed version of launch template Lt';
  const mended = 'web is rid of a failed version of launch template Lt';
  const cleared = "web no longer has a failed update's version of Lt to deal with";
  const later = (...findings) => report('web', findings, { id: 'LATER', time: '2026-12-25T04:00:00Z' });

  test.each([
    ['a repair', [revision(1, repaired)], [mended]],
    ['a report with no trigger as an operation', [report('web', [repaired], { trigger: undefined })], [mended]],
    ['no advice alone', [revision(1, advice)], []],
    ['no empty report', [revision(1)], []],
    ['a repeated message once', [revision(1, finding()), revision(1, finding())], [held]],
    ['no older revision after a newer', [revision(2, repaired), revision(1, finding())], [mended]],
    ['no warning that was resolved before it came', [revision(2, resolved), revision(1, finding())], []],
    ['a change of outcome', [revision(1, finding()), revision(2, repaired)], [held, mended]],
    ['no revision without news', [revision(1, finding()), revision(2, finding(), advice)], [held]],
    ['a resolution once', [revision(1, finding()), revision(2, resolved), revision(3, resolved)], [held, cleared]],
    ['a resolution in a later report', [revision(1, finding()), later(resolved)], [held, cleared]],
    ['no end of advice never told', [revision(1, advice), revision(2, { ...advice, outcome: 'resolved' })], []],
    [
      'the end of advice that came with a repair',
      [revision(1, repaired, advice), revision(2, repaired, { ...advice, outcome: 'resolved' })],
      [mended, 'web no longer has an unpinned StackSet template'],
    ],
    [
      'a problem that comes back',
      [revision(1, finding()), revision(2, resolved), revision(3, finding()), revision(4, resolved)],
      [held, cleared, held, cleared],
    ],
    [
      'the end of each of two reports on one resource',
      [revision(1, finding()), later(finding()), { ...later(resolved), revision: 2 }, revision(2, resolved)],
      [held, held, cleared, cleared],
    ],
  ])('%s', async (_, reports, titles) => {
    const rig = await startRig();
    await rig.tell(...reports);
    expect(rig.slackTitles()).toEqual(titles);
    expect(rig.emails().map((text) => text.split(' (')[0])).toEqual(titles);
    expect(rig.sandbox.deadLetters()).toEqual([]);
  });

  test('each reminder once, with only the findings that it is for, and none after the resolution', async () => {
    const rig = await startRig();
    const reminder = (hour) => ({
      ...revision(1, finding(), { ...critical, reminder: true }),
      remindedAt: `2026-12-25T0${hour}:00:00.000Z`,
    });
    const ended = revision(2, { ...critical, severity: 'info', outcome: 'resolved' });
    await rig.tell(
      revision(1, finding(), critical),
      reminder(4),
      reminder(4),
      reminder(5),
      reminder(4),
      ended,
      reminder(6),
    );
    const stuck = 'Critical: web is stuck: its rollback failed';
    const again = `${stuck} (reminder)`;
    expect(rig.slackTitles()).toEqual([stuck, again, again, 'web has completed its rollback']);
    expect(rig.emails()[1]).toContain('stackmend ack WEB');
    expect(rig.emails()[1]).not.toContain(finding().summary);
  });

  test('a lone report goes out at once', async () => {
    const rig = await startRig();
    await rig.send(report('web'));
    await rig.sandbox.advance(900);
    expect([rig.slackTitles().length, rig.emails().length]).toEqual([1, 1]);
  });

  test('three reports at once are three messages, a second apart', async () => {
    const rig = await startRig();
    await rig.send(report('a'), report('b'), report('c'));
    await rig.sandbox.advance(10_000);
    expect(rig.slackTitles().map((title) => title[0])).toEqual(['a', 'b', 'c']);
    const [first, second, third] = rig.sandbox.slack.requests.map(({ time }) => time);
    expect(Math.min(second - first, third - second)).toBeGreaterThanOrEqual(1000);
  });

  test.each(['{', '[]', '{"schemaVersion":2}', '{"formatVersion":2,"kind":"notifier-wake"}'])(
    'the message %s becomes a dead letter and holds up nothing',
    async (body) => {
      const rig = await startRig();
      await rig.send(body, report('web'));
      await rig.sandbox.settle();
      expect(rig.sandbox.deadLetters().map((letter) => letter.body)).toEqual([body]);
      expect(rig.emails()).toHaveLength(1);
      expect(JSON.stringify(rig.sandbox.logs())).toContain('The message is not');
    },
  );

  test.each([
    ['id', { id: '' }],
    ['stack.id', { stack: { ...report('bad').stack, id: 'x'.repeat(2000) } }],
  ])('a report whose %s cannot be a key becomes a dead letter and holds up nothing', async (field, changes) => {
    const rig = await startRig();
    await rig.tell(report('bad', [finding()], changes), report('web'));
    expect([rig.slackTitles(), rig.emails().length, rig.sandbox.deadLetters().length]).toEqual([[held], 1, 1]);
    expect(JSON.stringify(rig.sandbox.logs())).toContain(`(${field})`);
  });
});

describe('bursts', () => {
  test('1,000 rollbacks on two concurrent invocations give at most ten messages a minute, and name every stack once', async () => {
    const rig = await startRig({ overlap: true });
    await rig.send(...names(1000).map((name) => report(name, [name === 's0700' ? critical : repaired])));
    await rig.sandbox.settle();

    const slackTimes = rig.sandbox.slack.requests.map(({ time }) => time);
    for (const times of [slackTimes, rig.sandbox.published().map(({ time }) => time)]) {
      for (const start of times) {
        expect(times.filter((time) => time >= start && time <= start + 60_000).length).toBeLessThanOrEqual(10);
        expect(times.filter((time) => time >= start && time < start + 1000)).toHaveLength(1);
      }
    }
    expect(namesIn(rig.emails())).toEqual(names(1000));
    const counts = rig
      .slackTitles()
      .map((title) => Number(/(\d+) repaired/.exec(title)?.[1] ?? title.includes(' is rid of ')));
    expect(counts.reduce((sum, count) => sum + count)).toBe(999);
    const digest = rig.sandbox.notifications().slack.find(({ text }) => text.includes('1 critical'));
    expect(digest.blocks[2].text.text).toMatch(/^Critical: s0700 .*\nThe rollback failed/);
    expect(rig.sandbox.deadLetters()).toEqual([]);
  });
});

describe('baselines', () => {
  const sweepUntil = (rig, firstLooksUntil) =>
    new Meta(rig.table).setLastSweep({ finishedAt: rig.sandbox.now(), firstLooksUntil });

  test('a pause in the baselines does not release the digest before the sweep said they would end', async () => {
    const rig = await startRig();
    await sweepUntil(rig, rig.sandbox.now() + 1_800_000);
    await rig.send(firstLook('web'));
    await rig.sandbox.advance(1_700_000);
    await rig.tell(firstLook('api'));
    expect(rig.slackTitles()).toEqual(['First look at 2 stacks: 2 need you']);
  });

  test('a sweep that cannot be read does not hold the digest back', async () => {
    const rig = await startRig();
    const denial = new AwsError('AccessDeniedException', 'No.', 400);
    rig.sandbox.intercept(({ input }) => (input.Key?.pk.S === 'meta' ? denial : undefined));
    await rig.send(firstLook('web'), firstLook('api'));
    await rig.sandbox.settle();
    expect(rig.slackTitles()).toEqual(['First look at 2 stacks: 2 need you']);
    expect(JSON.stringify(rig.sandbox.logs())).toContain('The last sweep could not be read');
  });

  test('800 stacks, looked at over 47 minutes, give one digest that other reports do not wait for', async () => {
    const rig = await startRig();
    await sweepUntil(rig, rig.sandbox.now() + 800 * 3500);
    for (const name of names(800)) {
      await rig.send(firstLook(name), ...(name === 's0400' ? [report('web')] : []));
      await rig.sandbox.advance(3500);
    }
    expect(rig.slackTitles()).toEqual(['web has a failed version of launch template Lt']);
    await rig.sandbox.settle();
    expect(rig.slackTitles().slice(1)).toEqual(['First look at 800 stacks: 800 need you']);
    expect(namesIn(rig.emails().slice(1))).toEqual(names(800));
    expect(rig.emails()).toHaveLength(2);
  });

  test('a sweep that keeps moving its end, for longer than one chain lasts, still gives one digest', async () => {
    const rig = await startRig();
    for (const name of names(30)) {
      await sweepUntil(rig, rig.sandbox.now() + 600_000);
      await rig.send(firstLook(name));
      await rig.sandbox.advance(590_000);
    }
    await rig.sandbox.settle();
    expect(rig.slackTitles()).toEqual(['First look at 30 stacks: 30 need you']);
  });

  test('a sweep that never ends delays its digest by ten hops at most', async () => {
    const rig = await startRig();
    await sweepUntil(rig, rig.sandbox.now() + 86_400_000);
    await rig.send(firstLook('web'));
    await rig.sandbox.advance(10 * 900_000);
    expect(rig.slackTitles()).toEqual(['web has a failed version of launch template Lt']);
    expect(rig.sandbox.deadLetters()).toEqual([]);
  });

  test('a problem that clears while the digest is held is left out', async () => {
    const rig = await startRig();
    await rig.send(firstLook('web'), firstLook('api'), report('web', [resolved], { revision: 2, trigger: 'watch' }));
    await rig.sandbox.settle();
    expect(rig.slackTitles()).toEqual(['api has a failed version of launch template Lt']);
  });
});

describe('a function that is killed', () => {
  // Dying at a read leaves the same behind as dying after the write before it.
  const isWrite = ({ action }) => !/:(Get|Query)/.test(action);

  test.each(['kill-before', 'kill-after', 'lose-reply'])('loses nothing, at any write (%s)', async (verdict) => {
    for (let target = 1, reached = true; reached; target += 1) {
      const rig = await startRig();
      let calls = 0;
      rig.sandbox.intercept((call) => (isWrite(call) && ++calls === target ? verdict : undefined));
      await rig.send(report('s0000'), firstLook('s0001'), firstLook('s0002'));
      await rig.sandbox.settle();
      await rig.tell(report('s0000', [resolved], { revision: 2 }));
      reached = calls >= target;

      for (const texts of [rig.emails(), rig.sandbox.notifications().slack.map((one) => JSON.stringify(one))]) {
        expect([...new Set(namesIn(texts))], `call ${target}`).toEqual(names(3));
        expect(texts.join(), `call ${target}`).toMatch(/1 resolved|Resolved: s0000/);
        expect(texts.length, `call ${target}`).toBeLessThanOrEqual(4);
      }
      expect(rig.sandbox.deadLetters(), `call ${target}`).toEqual([]);
    }
  });

  test('does not repeat a digest that it was recording', async () => {
    const rig = await startRig();
    let receipts = 0;
    const isReceipt = ({ Item }) => Item?.pk.S.endsWith('#receipts');
    rig.sandbox.intercept(({ input }) => (isReceipt(input) && ++receipts === 10 ? 'kill-before' : undefined));
    await rig.send(...names(20).map((name) => firstLook(name)));
    await rig.sandbox.settle();
    expect(JSON.stringify(rig.sandbox.logs())).toContain('Killed');
    expect([rig.slackTitles().length, rig.emails().length]).toEqual([1, 1]);
  });
});

describe('two concurrent invocations', () => {
  const fault = fc.constantFrom('kill-before', 'kill-after', 'lose-reply', new AwsError('Internal', '', 500));
  const arrival = fc.record({ name: fc.constantFrom(...names(12)), gap: fc.constantFrom(0, 0, 0, 50, 1000, 20_000) });
  const arrivals = fc.array(arrival, { minLength: 15, maxLength: 30 });

  test.each([0, 3])('with doubled reports and %i faults lose none, and repeat one message a fault at most', (count) => {
    const faults = fc.array(fc.tuple(fc.integer({ min: 1, max: 200 }), fault), { minLength: count, maxLength: count });
    const property = fc.asyncProperty(arrivals, faults, async (sent, planned) => {
      const rig = await startRig({ overlap: true });
      const faultAt = new Map(planned);
      let calls = 0;
      rig.sandbox.intercept(() => faultAt.get(++calls));
      for (const { name, gap } of sent) {
        await rig.send(name < 's0003' ? firstLook(name) : report(name));
        if (gap > 0) await rig.sandbox.advance(gap);
      }
      await rig.sandbox.settle();

      for (const texts of [rig.emails(), rig.sandbox.notifications().slack.map((one) => JSON.stringify(one))]) {
        expect(new Set(namesIn(texts))).toEqual(new Set(sent.map(({ name }) => name)));
        const isRepeat = (text, index) => namesIn([text]).some((name) => texts.slice(0, index).join().includes(name));
        expect(texts.filter(isRepeat).length).toBeLessThanOrEqual(count);
      }
      expect(rig.sandbox.deadLetters()).toEqual([]);
    });
    return fc.assert(property, { seed: 5, numRuns: 8 });
  });
});

describe('a failing destination', () => {
  test("Slack's Retry-After is kept to", async () => {
    const rig = await startRig();
    rig.sandbox.slack.script({ status: 429, retryAfter: 40 });
    await rig.send(report('web'), testReport);
    await rig.sandbox.settle();
    const [refused, next] = rig.sandbox.slack.requests;
    expect(next.time - refused.time).toBeGreaterThanOrEqual(40_000);
    expect(rig.slackTitles()).toEqual(['Test message', 'web has a failed version of launch template Lt']);
  });

  test.each([[{ status: 500 }], [{ status: 429 }], ['hang'], [{ status: 400, body: 'invalid_blocks' }]])(
    'Slack answering %j once delays its message only',
    async (reply) => {
      const rig = await startRig();
      rig.sandbox.slack.script(reply);
      await rig.tell(report('web'));
      expect([rig.slackTitles().length, rig.emails().length, rig.sandbox.deadLetters().length]).toEqual([1, 1, 0]);
    },
  );

  test('blocks that Slack refuses are sent again as plain text', async () => {
    const rig = await startRig();
    rig.sandbox.slack.script({ status: 400, body: 'invalid_blocks' });
    await rig.tell(report('web'));
    expect(rig.sandbox.notifications().slack).toEqual([{ text: expect.stringContaining('Kept'), mrkdwn: false }]);
  });

  test('a digest whose blocks Slack refuses follows as plain text within seconds', async () => {
    const rig = await startRig();
    rig.sandbox.slack.script({ status: 400, body: 'invalid_blocks' });
    await rig.send(firstLook('web'), firstLook('api'));
    await rig.sandbox.settle();
    const [refused, accepted] = rig.sandbox.slack.requests;
    expect([accepted.status, accepted.time - refused.time < 10_000]).toEqual([200, true]);
  });

  test.each([
    [{ status: 404, body: 'no_service' }, 'Slack answered 404 (no_service).'],
    [{ status: 403, body: '/services/T0000/B0000/sandbox-webhook-token' }, 'Slack answered 403.'],
    [{ status: 302 }, 'Slack answered 302.'],
    [
      { status: 200, body: '\n<!DOCTYPE html><p>sandbox-webhook-token' },
      "The Slack secret's URL answered 200 with a web page, so it is not a webhook.",
    ],
    [{ status: 503 }, 'Slack answered 503.'],
    ['hang', 'Slack did not answer in time.'],
  ])('Slack answering %j for good ends in one dead letter, which delivers what was missed', async (reply, cause) => {
    const rig = await startRig();
    rig.sandbox.slack.script(...always(reply));
    await rig.send(...names(20).map((name) => report(name)));
    await rig.sandbox.settle();
    expect(rig.sandbox.deadLetters()).toHaveLength(1);
    expect(await rig.deliveries('S0007')).toEqual([
      { destination: 'email', state: 'delivered' },
      { destination: 'slack', state: 'failed', cause },
    ]);
    expect(JSON.stringify([rig.sandbox.logs(), rig.sandbox.deadLetters()])).not.toContain('sandbox-webhook-token');

    rig.sandbox.slack.script();
    await rig.redrive();
    expect(rig.slackTitles()).toEqual(['20 reports on 20 stacks: 20 need you']);
    expect(namesIn(rig.emails())).toEqual(names(20));
    expect(rig.sandbox.deadLetters()).toEqual([]);
  });

  test('e-mail that is refused neither blocks nor repeats Slack', async () => {
    const rig = await startRig();
    const mend = rig.sandbox.intercept(({ action }) =>
      action === 'sns:Publish' ? new AwsError('AuthorizationError', 'No.', 403) : undefined,
    );
    await rig.tell(report('web'));
    expect([rig.slackTitles().length, rig.emails().length, rig.sandbox.deadLetters().length]).toEqual([1, 0, 1]);
    mend();
    await rig.redrive();
    expect([rig.slackTitles().length, rig.emails().length, rig.sandbox.deadLetters().length]).toEqual([1, 1, 0]);
  });

  test('a missing secret is named, and a new one counts at once', async () => {
    const rig = await startRig();
    const secrets = rig.aws.client(SecretsManager);
    await rig.tell(report('before'));
    await secrets.deleteSecret({ SecretId: 'slack' });
    await rig.tell(report('web'));
    expect((await rig.deliveries('WEB'))[1].cause).toContain('ResourceNotFoundException');

    await secrets.createSecret({ Name: 'slack', SecretString: JSON.stringify({ url: rig.sandbox.slack.triggerUrl }) });
    await rig.redrive();
    expect(rig.sandbox.slack.requests.map(({ path }) => path.split('/')[1])).toEqual(['services', 'triggers']);
    expect(rig.sandbox.notifications().slack[1].title).toBe('⚠️ web has a failed version of launch template Lt');
  });
});

describe("doctor's test", () => {
  test('is pending, then delivered', async () => {
    const rig = await startRig();
    const probe = createTestReport(rig.settings, rig.sandbox.now());
    const states = async () => (await rig.deliveries(probe.id)).map(({ state }) => state);
    await rig.send(probe);
    expect(await states()).toEqual(['pending', 'pending']);
    await rig.sandbox.advance(900);
    expect(await states()).toEqual(['delivered', 'delivered']);
    expect([rig.slackTitles(), rig.emails().length]).toEqual([['Test message'], 1]);
  });

  test('says how each destination is now, whatever earlier tests found', async () => {
    const rig = await startRig();
    const run = async () => {
      const probe = createTestReport(rig.settings, rig.sandbox.now());
      await rig.send(probe);
      await rig.sandbox.advance(3_000);
      return (await rig.deliveries(probe.id)).map(({ state, cause }) => cause ?? state);
    };
    expect(await run()).toEqual(['delivered', 'delivered']);
    rig.sandbox.slack.script({ status: 404, body: 'no_service' });
    expect(await run()).toEqual(['delivered', 'Slack answered 404 (no_service).']);
    expect(await run()).toEqual(['delivered', 'delivered']);
  });

  test('that comes straight after a failed attempt waits for the pace only', async () => {
    const rig = await startRig();
    rig.sandbox.slack.script(...Array(4).fill({ status: 500 }));
    await rig.send(report('web'));
    await rig.sandbox.runUntil(() => rig.sandbox.slack.requests.length === 4);
    await rig.send(testReport);
    await rig.sandbox.advance(17_000);
    expect(rig.slackTitles()[0]).toBe('Test message');
  });

  test('does not wait for a failing destination to be tried again', async () => {
    const rig = await startRig();
    rig.sandbox.slack.script(...Array(4).fill({ status: 500 }));
    await rig.send(report('web'));
    await rig.sandbox.advance(100_000);
    await rig.send(testReport);
    await rig.sandbox.advance(900);
    expect(rig.slackTitles()).toEqual(['Test message']);
  });
});

describe('alarms', () => {
  const alarm = (NewStateValue, OldStateValue) => ({ AlarmName: 'Dead letters', NewStateValue, OldStateValue });

  test('are told in Slack only, as they are raised and cleared, even with the table out of reach', async () => {
    const rig = await startRig();
    rig.sandbox.intercept(({ action }) => (action.startsWith('dynamodb') ? new AwsError('Internal', '', 500) : null));
    rig.sandbox.slack.script({ status: 500 });
    await rig.tell(alarm('OK', 'INSUFFICIENT_DATA'), alarm('ALARM', 'OK'), alarm('OK', 'ALARM'));
    expect(rig.slackTitles()).toEqual(['Critical: Stackmend itself needs you', "Stackmend's alarm has cleared"]);
    expect(rig.emails()).toEqual([]);
  });

  test.each([
    [404, 1],
    [500, 5],
  ])('never become dead letters when Slack answers %i', async (status, attempts) => {
    const rig = await startRig();
    rig.sandbox.slack.script(...always({ status }));
    await rig.tell(alarm('ALARM', 'OK'));
    expect(rig.sandbox.slack.requests).toHaveLength(attempts);
    expect(rig.sandbox.deadLetters()).toEqual([]);
  });
});

test('a wake-up that came before it was noted is not left on record', async () => {
  const { sandbox, aws, settings, tell, slackTitles } = await startRig();
  const stop = sandbox.intercept(async ({ input }) => {
    if (!JSON.stringify(input).includes('wakeHop')) return;
    stop();
    await sandbox.advance(60_000);
  });
  sandbox.slack.script({ status: 500 });
  await tell(revision(1, repaired));
  const { wakeAt } = await new Inbox({ aws, settings }, 'slack').state.read();
  expect([slackTitles().length, wakeAt]).toEqual([1, 0]);
});

import { describe, expect, test } from 'vitest';
import { secretsIn } from '../../../functions/guards/beanstalk/snapshot.js';
import { day } from './environment-double.js';
import { Rig } from './rig.js';

const city = { CITY: 'Oslo' };
const both = { ...city, COUNTRY: 'Norway' };
const failedRollback = { status: 'UPDATE_ROLLBACK_FAILED' };
const failedUpdate = { status: 'UPDATE_FAILED' };

/** CITY is declared, COUNTRY is set by hand, and both have been read. */
async function started() {
  const rig = new Rig(city);
  await rig.look();
  rig.set({ COUNTRY: 'Norway' });
  await rig.look();
  return rig;
}

const brief = ({ rule, outcome, awaits, change }) =>
  [rule.replace('beanstalk-variables-', ''), outcome, awaits, change?.edits.map(({ name }) => name).join('+')]
    .filter(Boolean)
    .join(' ');

// What happened; what the guard then says; the variables once the engine has acted on that.
const cases = [
  ['a successful update wipes an undeclared name', (rig) => rig.update(city), ['lost planned COUNTRY'], both],
  ['a rolled-back update wipes it', (rig) => rig.rollBack({ CITY: 'Bergen' }), ['lost planned COUNTRY'], both],
  [
    'a read falls between the update and its rollback',
    (rig) => rig.rollBack({ CITY: 'Bergen', NEW: 'x' }, { between: () => rig.capture() }),
    ['lost planned COUNTRY'],
    both,
  ],
  [
    'it is remembered through further stack updates',
    async (rig) => {
      await rig.update(city);
      await rig.look();
      await rig.rollBack({ CITY: 'Rome' });
      await rig.update({ CITY: 'Bergen' });
    },
    ['lost planned COUNTRY'],
    { CITY: 'Bergen', COUNTRY: 'Norway' },
  ],
  [
    'applications are deployed just before, during and just after',
    async (rig) => {
      rig.deploy();
      await rig.update(city, { during: () => rig.deploy() });
      rig.deploy();
    },
    ['lost planned COUNTRY'],
    both,
  ],
  ['an update wipes nothing', (rig) => rig.update(city, { wipes: false }), [], both],
  [
    'it is removed by hand, and the stack is updated later',
    async (rig) => {
      rig.set({ COUNTRY: null });
      await rig.capture();
      await rig.update(city);
    },
    [],
    city,
  ],
  [
    'it vanishes across a stack update and then an external one',
    async (rig) => {
      await rig.update(city);
      rig.set({ OTHER: '1' });
    },
    ['lost held COUNTRY'],
    { ...city, OTHER: '1' },
  ],
  [
    'an external update follows the read that found it lost',
    async (rig) => {
      await rig.update(city);
      await rig.capture();
      rig.set({ OTHER: '1' });
    },
    ['lost planned COUNTRY'],
    { ...both, OTHER: '1' },
  ],
  [
    'a lost name may have been set and removed between two reads',
    async (rig) => {
      await rig.update(city);
      await rig.look();
      rig.set({ COUNTRY: 'Peru' });
      rig.set({ COUNTRY: null });
    },
    ['lost held COUNTRY'],
    city,
  ],
  [
    'a lost name may have been set and wiped between two reads',
    async (rig) => {
      await rig.update(city);
      await rig.look();
      rig.set({ COUNTRY: 'Peru' });
      await rig.update(city);
    },
    ['lost held COUNTRY'],
    city,
  ],
  [
    'history does not reach the last read',
    async (rig) => {
      rig.environment.now += 50 * day;
      await rig.update(city);
    },
    ['lost held COUNTRY', 'lost not-checked'],
    city,
  ],
  [
    'the environment is quiet for months, but swept',
    async (rig) => {
      for (let week = 0; week < 20; week++) {
        rig.environment.now += 7 * day;
        await rig.look();
      }
      await rig.update(city);
    },
    ['lost planned COUNTRY'],
    both,
  ],
  [
    'the platform is replaced',
    (rig) => rig.update(city, { during: () => Object.assign(rig.environment, { platform: 'platform/2' }) }),
    ['lost held COUNTRY'],
    city,
  ],
  [
    'the environment is replaced',
    async (rig) => {
      await rig.update(city, { during: () => rig.environment.replace() });
      rig.environment.merge(city);
    },
    ['lost held COUNTRY'],
    city,
  ],
  [
    "an external update, then CloudFormation's, with no read between",
    async (rig) => {
      rig.set({ COUNTRY: 'Peru' });
      await rig.update(city);
    },
    ['lost held COUNTRY'],
    city,
  ],
  [
    'the same, and the events expire before it is told',
    async (rig) => {
      rig.set({ UNSEEN: '1' });
      await rig.update(city);
      await rig.capture();
      rig.environment.now += 50 * day;
    },
    ['lost held COUNTRY', 'lost not-checked'],
    city,
  ],
  [
    'a name is set and wiped before any read sees it',
    async (rig) => {
      rig.set({ COUNTRY: null });
      await rig.look();
      rig.set({ UNSEEN: '1' });
      await rig.update(city);
    },
    ['lost not-checked'],
    city,
  ],
  [
    "two configuration updates start inside CloudFormation's step",
    (rig) => rig.update(city, { wipes: false, during: () => rig.set({ COUNTRY: null }) }),
    ['lost held COUNTRY', 'lost not-checked'],
    city,
  ],
  [
    "the step failed because someone else's update was running",
    (rig) => rig.update(city, { ...failedUpdate, reason: 'Must be Ready.', during: () => rig.set({ COUNTRY: null }) }),
    ['lost held COUNTRY'],
    city,
  ],
  [
    "Beanstalk's clock puts CloudFormation's update just before its step",
    (rig) => rig.update(city, { skew: 3000 }),
    ['lost held COUNTRY'],
    city,
  ],
  [
    'an update of unknown kind removes it',
    (rig) => rig.environment.update('unknown', () => rig.environment.merge({ COUNTRY: null })),
    [],
    city,
  ],
  ['it vanishes across a deployment', (rig) => rig.deploy({ COUNTRY: null }), ['lost held COUNTRY'], city],
  [
    'a lost name is set again by hand',
    async (rig) => {
      await rig.update(city);
      await rig.look();
      rig.set({ COUNTRY: 'Peru' });
    },
    [],
    { ...city, COUNTRY: 'Peru' },
  ],
  [
    'it is set again before any read finds it missing',
    async (rig) => {
      await rig.update(city);
      rig.set({ COUNTRY: 'Peru' });
    },
    [],
    { ...city, COUNTRY: 'Peru' },
  ],
  [
    'a lost name is set again as a secret',
    async (rig) => {
      await rig.update(city);
      await rig.look();
      rig.set({ COUNTRY: 'arn:secret' });
    },
    [],
    { ...city, COUNTRY: 'arn:secret' },
  ],
  [
    'a lost name is set again by the template',
    async (rig) => {
      await rig.update(city);
      await rig.look();
      await rig.update({ ...city, COUNTRY: 'Peru' });
    },
    [],
    { ...city, COUNTRY: 'Peru' },
  ],
  [
    'a name is taken out of the template and wiped',
    (rig) => rig.update({}),
    ['lost planned COUNTRY'],
    { COUNTRY: 'Norway' },
  ],
  [
    'a name is taken out of the template and stays',
    (rig) => rig.update({}, { wipes: false }),
    ['leftover reported'],
    both,
  ],
  [
    'a name is taken out of the template and uncovers a preset',
    (rig) => {
      rig.environment.presets = { CITY: 'preset' };
      return rig.update({});
    },
    ['lost planned COUNTRY'],
    { CITY: 'preset', COUNTRY: 'Norway' },
  ],
  [
    'a later update wipes the name that was taken out',
    async (rig) => {
      await rig.update({}, { wipes: false });
      await rig.look();
      await rig.update({});
    },
    ['lost planned COUNTRY'],
    { COUNTRY: 'Norway' },
  ],
  [
    'a name that was taken out is set by hand, then wiped',
    async (rig) => {
      await rig.update({}, { wipes: false });
      await rig.look();
      rig.set({ CITY: 'Lima' });
      await rig.look();
      await rig.update({});
    },
    ['lost planned CITY+COUNTRY'],
    { CITY: 'Lima', COUNTRY: 'Norway' },
  ],
  [
    'a name that was taken out is set by hand, and the events expire before any read',
    async (rig) => {
      await rig.update({}, { wipes: false });
      await rig.look();
      rig.set({ CITY: 'Lima' });
      rig.environment.now += 50 * day;
      await rig.look();
      await rig.update({});
    },
    ['lost planned CITY+COUNTRY'],
    { CITY: 'Lima', COUNTRY: 'Norway' },
  ],
  [
    'a name may have been set by hand before or after it was taken out',
    async (rig) => {
      rig.set({ CITY: 'Lima' });
      await rig.update({}, { wipes: false });
      rig.set({ COUNTRY: 'Norway' });
      await rig.look();
      await rig.update({});
    },
    ['lost held CITY', 'lost planned COUNTRY'],
    { COUNTRY: 'Norway' },
  ],
  [
    'a name is declared and taken out, and an external update follows, before any read',
    async (rig) => {
      await rig.update({ ...city, NEW: 'x' }, { wipes: false });
      await rig.update(city, { wipes: false });
      rig.set({ COUNTRY: 'Norway' });
      await rig.look();
      await rig.update(city);
    },
    ['lost planned COUNTRY', 'lost held NEW'],
    both,
  ],
  [
    "a rollback leaves the failed template's value",
    (rig) => rig.rollBack({ ...city, COUNTRY: 'Peru' }, { wipes: false }),
    ['overwritten planned COUNTRY'],
    both,
  ],
  [
    "a rollback leaves the failed template's value in the other namespace",
    (rig) => rig.rollBack({ ...city, COUNTRY: 'arn:secret' }, { wipes: false }),
    ['overwritten planned COUNTRY'],
    both,
  ],
  [
    'a rollback leaves a name that had no value',
    (rig) => rig.rollBack({ ...city, NEW: 'x' }, { wipes: false }),
    ['leftover planned NEW'],
    both,
  ],
  [
    'an external update follows such a rollback',
    async (rig) => {
      await rig.rollBack({ ...city, NEW: 'x' }, { wipes: false });
      await rig.look();
      rig.set({ NEW: 'x' });
    },
    ['leftover held NEW'],
    { ...both, NEW: 'x' },
  ],
  [
    "the failed template's value is a dynamic reference",
    (rig) => rig.rollBack({ ...city, NEW: '{{resolve:x' }, { wipes: false }),
    ['leftover held NEW'],
    { ...both, NEW: 'x' },
  ],
  [
    'history does not show the failed template',
    (rig) => rig.rollBack({ ...city, NEW: 'x' }, { wipes: false, rows: false }),
    ['leftover held NEW'],
    { ...both, NEW: 'x' },
  ],
  [
    'history shows no properties, but the template does',
    (rig) => rig.update(city, { rows: false }),
    ['lost planned COUNTRY'],
    both,
  ],
  [
    'the ConfigurationTemplate is outside the deployment',
    (rig) => Object.assign(rig, { extra: { TemplateName: 'saved' } }).update(city),
    ['lost held COUNTRY'],
    city,
  ],
  [
    'a rollback skips the environment',
    async (rig) => {
      await rig.update({ CITY: 'Bergen' }, { ...failedRollback, wipes: false });
      await rig.finishRollback({ skips: true });
    },
    ['overwritten planned CITY'],
    both,
  ],
  [
    'a declared name is lost, and then dropped by a template that history does not show',
    async (rig) => {
      await rig.update({}, failedRollback);
      await rig.finishRollback({ skips: true });
      await rig.capture();
      await rig.update({}, { rows: false });
      await rig.update({});
    },
    ['lost held CITY+COUNTRY'],
    {},
  ],
  [
    'a lost name is declared by a template that history does not show, and dropped by the next',
    async (rig) => {
      await rig.update(city);
      await rig.look();
      await rig.update({ ...city, COUNTRY: 'Peru' }, { rows: false });
      await rig.update(city);
    },
    ['lost held COUNTRY'],
    city,
  ],
  [
    'a declared name is lost, gets a newer value, and is wiped again before any read',
    async (rig) => {
      await rig.update({}, failedRollback);
      await rig.finishRollback({ skips: true });
      await rig.capture();
      await rig.update({ CITY: 'Bergen' });
      await rig.update({}, failedRollback);
      await rig.finishRollback({ skips: true });
    },
    ['lost held CITY', 'lost planned COUNTRY'],
    { COUNTRY: 'Norway' },
  ],
  [
    'a declared name that was missing gets the value of a failed template',
    async (rig) => {
      rig.set({ CITY: null });
      await rig.look();
      await rig.update({ CITY: 'Rome' }, { ...failedRollback, wipes: false });
      await rig.finishRollback({ skips: true });
    },
    ['leftover held CITY'],
    { ...both, CITY: 'Rome' },
  ],
  [
    'a successful update comes before a rollback that skips the environment',
    async (rig) => {
      await rig.update({ CITY: 'Bergen' }, { wipes: false });
      await rig.capture();
      await rig.update({ CITY: 'Rome' }, { ...failedRollback, wipes: false });
      await rig.finishRollback({ skips: true });
    },
    ['overwritten planned CITY'],
    { ...both, CITY: 'Bergen' },
  ],
  [
    'a declared name replaces a hand-set value',
    (rig) => rig.update({ ...city, COUNTRY: 'Peru' }),
    ['overwritten reported'],
    { ...city, COUNTRY: 'Peru' },
  ],
  ['a hand-set value is declared as it is', (rig) => rig.update(both), [], both],
  ['a declared value changes', (rig) => rig.update({ CITY: 'Rome' }, { wipes: false }), [], { ...both, CITY: 'Rome' }],
  [
    'a wipe uncovers a preset that was overridden by hand',
    (rig) => {
      rig.environment.presets = { COUNTRY: 'preset' };
      return rig.update(city);
    },
    ['overwritten planned COUNTRY'],
    both,
  ],
  [
    'a wipe changes a value that nobody was seen to set',
    async (rig) => {
      rig.deploy({ PATH: 'mine' });
      await rig.look();
      rig.environment.presets = { PATH: 'preset', COUNTRY: 'Norway' };
      await rig.update(city);
    },
    ['overwritten held PATH'],
    { ...both, PATH: 'preset' },
  ],
  [
    'a deployment explains such a change',
    async (rig) => {
      rig.deploy({ PATH: 'old' });
      await rig.look();
      await rig.update(city, { wipes: false });
      rig.deploy({ PATH: 'new' });
    },
    [],
    { ...both, PATH: 'new' },
  ],
  [
    'a value that a deployment brought is missing after another deployment and a stack update',
    async (rig) => {
      rig.deploy({ PATH: 'old' });
      await rig.look();
      rig.deploy({ PATH: 'new' });
      await rig.update(city);
    },
    ['lost planned COUNTRY', 'lost held PATH'],
    both,
  ],
  [
    'a wipe uncovers a preset that was overridden by hand, and an external update follows',
    async (rig) => {
      rig.environment.presets = { PATH: 'preset', COUNTRY: 'Norway' };
      rig.deploy({ PATH: 'preset' });
      await rig.look();
      rig.set({ PATH: 'mine' });
      await rig.look();
      await rig.update(city);
      rig.set({ OTHER: '1' });
    },
    ['overwritten held PATH'],
    { ...both, PATH: 'preset', OTHER: '1' },
  ],
  [
    'a lost name is removed by hand',
    async (rig) => {
      await rig.update(city);
      await rig.look();
      rig.set({ COUNTRY: null });
    },
    ['lost held COUNTRY'],
    city,
  ],
  [
    'a lost name is removed by hand after a further stack update, with no read between',
    async (rig) => {
      await rig.update(city);
      await rig.look();
      await rig.update({ CITY: 'Rome' });
      rig.set({ COUNTRY: null });
    },
    ['lost held COUNTRY'],
    { CITY: 'Rome' },
  ],
  [
    "someone else's update starts inside a step that failed at once",
    (rig) =>
      rig.update(city, {
        ...failedRollback,
        reason: 'Invalid.',
        lasts: 3000,
        during: () => rig.set({ COUNTRY: null }),
      }),
    ['lost held COUNTRY'],
    city,
  ],
  [
    "someone else's update starts at once inside a step that then hangs",
    (rig) =>
      rig.update(city, {
        ...failedRollback,
        reason: 'Timed out.',
        lasts: 3_600_000,
        during() {
          rig.set({ COUNTRY: null });
          rig.environment.now += 3_600_000;
        },
      }),
    ['lost held COUNTRY'],
    city,
  ],
  [
    'what may be a leftover or set by hand is wiped',
    async (rig) => {
      await rig.rollBack({ ...city, NEW: 'x' }, { wipes: false });
      rig.set({ NEW: 'x' });
      await rig.look();
      await rig.update(city);
    },
    ['lost planned COUNTRY', 'lost held NEW'],
    both,
  ],
  [
    'what may be a failed value or set by hand falls back to its preset',
    async (rig) => {
      rig.environment.presets = { PATH: 'preset', COUNTRY: 'Norway' };
      rig.deploy({ PATH: 'preset' });
      await rig.look();
      await rig.rollBack(city, { wipes: false, rows: false });
      rig.set({ PATH: 'mine' });
      await rig.look();
      await rig.update(city);
    },
    ['overwritten held PATH'],
    { ...both, PATH: 'preset' },
  ],
  [
    'a wipe brings back the value that the template has just dropped, and a later one takes it',
    async (rig) => {
      rig.set({ CITY: 'Lima' });
      await rig.look();
      await rig.update({}, { wipes: false, during: () => rig.environment.merge(city) });
      await rig.look();
      await rig.update({});
    },
    ['lost planned COUNTRY'],
    { COUNTRY: 'Norway' },
  ],
  [
    'a declared name that was set by hand is wiped, read, and rolled back',
    async (rig) => {
      rig.set({ CITY: 'Lima' });
      await rig.look();
      await rig.rollBack({}, { between: () => rig.capture() });
    },
    ['lost planned COUNTRY', 'overwritten reported'],
    both,
  ],
  [
    'the rollback fails',
    (rig) => rig.update({ ...city, NEW: 'x' }, failedRollback),
    ['lost planned COUNTRY', 'leftover planned operation NEW'],
    { ...both, NEW: 'x' },
  ],
  [
    'the failed rollback is continued, and wipes again',
    async (rig) => {
      await rig.update(city, failedRollback);
      await rig.mend();
      rig.environment.now += 3 * day;
      await rig.finishRollback();
    },
    ['lost planned COUNTRY'],
    both,
  ],
  [
    'the update fails with rollback disabled',
    (rig) => rig.update(city, failedUpdate),
    ['lost planned operation COUNTRY'],
    city,
  ],
  [
    'the retry succeeds',
    async (rig) => {
      await rig.update({ NEW: 'x' }, failedUpdate);
      await rig.mend();
      await rig.update({ NEW: 'x' });
    },
    ['lost planned COUNTRY'],
    { COUNTRY: 'Norway', NEW: 'x' },
  ],
  [
    'the tag is warn',
    (rig) => Object.assign(rig, { tags: { beanstalk: 'warn' } }).update(city),
    ['lost planned operator COUNTRY'],
    city,
  ],
  [
    'the tag is reset, and later taken off',
    async (rig) => {
      await Object.assign(rig, { tags: { beanstalk: 'reset' } }).update(city);
      expect(await rig.look()).toEqual([]);
      rig.tags = {};
    },
    [],
    city,
  ],
];

describe('the ledger', () => {
  test.each(cases)('%s', async (_name, story, said, live) => {
    const rig = await started();
    await story(rig);
    const { drafts, verdicts } = await rig.mend();
    expect(drafts.map(brief)).toEqual(said);
    expect(verdicts.filter(({ done }) => !done)).toEqual([]);
    expect(rig.live).toEqual(live);
    expect(JSON.stringify([drafts.map(({ change, ...told }) => told), verdicts])).not.toMatch(/Norway|Oslo|Peru|arn:/);

    // What stands goes on standing under the same key, what was repaired or was news is gone, and then all is still.
    const standing = drafts.filter(({ once, outcome, awaits }) => !once && (outcome !== 'planned' || awaits));
    const again = await rig.look();
    expect(again.map(({ key }) => key)).toEqual(standing.map(({ key }) => key));
    const { snapshot } = rig;
    rig.environment.now += day;
    await rig.look();
    expect(rig.snapshot).toEqual(snapshot);
  });

  test('a held loss is critical, and belongs to the operation that caused it', async () => {
    const rig = await started();
    rig.set({ COUNTRY: 'Peru' });
    await rig.update(city);
    expect(await rig.look()).toMatchObject([
      { severity: 'critical', operation: { id: 'operation-1' }, summary: expect.stringContaining('may be stale') },
    ]);
  });

  test('a lost value from before the first read is held once an application is deployed', async () => {
    const rig = new Rig(city);
    rig.set({ COUNTRY: 'Norway' });
    await rig.look();
    await rig.update(city);
    expect((await rig.look()).map(brief)).toEqual(['lost planned COUNTRY']);
    rig.deploy();
    expect((await rig.look()).map(brief)).toEqual(['lost held COUNTRY']);
  });

  test('a value that a wipe may have uncovered is held once a deployment may have dropped it', async () => {
    const rig = await started();
    rig.set({ OTHER: '1' });
    rig.environment.presets = { COUNTRY: 'preset' };
    await rig.update(city);
    await rig.look();
    rig.environment.presets = {};
    rig.deploy();
    await rig.update(city);
    expect((await rig.look()).map(brief)).toEqual(['lost held COUNTRY']);
  });

  test('a possible leftover that is set by hand beside a further rollback, and then wiped, is named', async () => {
    const rig = new Rig(city);
    await rig.rollBack({ ...city, NEW: 'failed' }, { wipes: false });
    await rig.look();
    await rig.rollBack({ CITY: 'Rome' }, { rows: false, wipes: false });
    rig.set({ NEW: 'mine' });
    await rig.look();
    await rig.update(city);
    expect((await rig.look()).map(brief)).toContain('lost held NEW');
  });

  test('a loss stays the same problem however often it falls into doubt', async () => {
    const rig = await started();
    await rig.update(city);
    const [{ key }] = await rig.look();
    for (const value of ['1', '2']) {
      rig.set({ OTHER: value });
      rig.set({ OTHER: null });
      expect(await rig.look()).toMatchObject([{ key, outcome: 'held' }]);
    }
  });

  test('odd names and values come back as they were', async () => {
    const rig = await started();
    const odd = Object.fromEntries([
      ['__proto__', 'a,b=c'],
      ['constructor', `"it's"`],
      ['EMPTY', ''],
      ['KEY', 'arn:secret'],
    ]);
    rig.set(odd);
    await rig.look();
    await rig.update(city);
    await rig.mend();
    expect(rig.environment.values).toEqual(new Map(Object.entries({ ...both, ...odd })));
  });

  test('with no read before the first update, a change by hand is not passed over', async () => {
    const [touched, untouched] = [new Rig(city), new Rig(city)];
    touched.set({ COUNTRY: 'Norway' });
    for (const rig of [touched, untouched]) await rig.update(city);
    expect((await touched.look()).map(brief)).toEqual(['lost not-checked']);
    expect(await untouched.look()).toEqual([]);
  });

  test('a name whose first read came during the update is held, as the old template is unknown', async () => {
    const rig = new Rig(both);
    await rig.capture();
    await rig.update(city);
    expect((await rig.look()).map(brief)).toEqual(['lost held COUNTRY']);
  });

  test('a name that outlives an update from an unknown template is held when a later one wipes it', async () => {
    const rig = new Rig(both);
    await rig.update(city, { wipes: false });
    await rig.look();
    await rig.update(city);
    expect((await rig.look()).map(brief)).toEqual(['lost held COUNTRY']);
  });

  test('a name that is wiped again, unseen, after a repair whose reply was lost is a new problem', async () => {
    const rig = await started();
    await rig.update(city);
    const [{ key }] = (await rig.mend({ losesReceipt: true })).drafts;
    await rig.update(city);
    const drafts = await rig.look();
    expect(drafts.map(brief)).toEqual(['lost held COUNTRY']);
    expect(drafts[0].key).not.toBe(key);
  });

  test('so is one whose repair was read back as made, and is not in the next read', async () => {
    const rig = await started();
    await rig.update(city);
    const [{ key }] = (await rig.mend()).drafts;
    rig.environment.values.delete('COUNTRY');
    const drafts = await rig.look();
    expect(drafts.map(brief)).toEqual(['lost held COUNTRY']);
    expect(drafts[0].key).not.toBe(key);
  });

  test('a declared name that the first read finds missing after a rollback is held', async () => {
    const rig = new Rig(city);
    await rig.update({}, failedRollback);
    await rig.finishRollback({ skips: true });
    expect((await rig.look()).map(brief)).toEqual(['lost held CITY']);
  });

  test('a declared value that cannot be compared is no leftover when the first read follows a rollback', async () => {
    const declared = { ...city, KEY: '{{resolve:good' };
    const rig = new Rig(declared);
    await rig.rollBack({ ...declared, CITY: 'Rome' });
    expect(await rig.look()).toEqual([]);
  });

  test('a leftover in doubt is not put down to the failed update', async () => {
    const rig = new Rig(city);
    await rig.rollBack({ ...city, NEW: 'x' }, { wipes: false });
    const [{ summary, nextSteps }] = await rig.look();
    expect(summary).toContain('which the failed update may have added');
    expect(nextSteps.join()).toContain('remove all that are named');
  });

  test('a leftover that the first read finds is held, and is not restored once it is wiped', async () => {
    const rig = new Rig(city);
    await rig.rollBack({ ...city, NEW: 'x' }, { wipes: false });
    expect((await rig.look()).map(brief)).toEqual(['leftover held NEW']);
    await rig.update(city);
    expect(await rig.look()).toEqual([]);
  });

  test('a value from before the first read is not given up for a preset because of a deployment', async () => {
    const rig = new Rig(city);
    rig.environment.presets = { PATH: 'preset' };
    rig.set({ PATH: 'mine' });
    await rig.look();
    rig.deploy();
    await rig.update(city);
    expect((await rig.look()).map(brief)).toEqual(['overwritten held PATH']);
  });

  test('a declared name is a problem of its own, as the others may be repaired before it is evaluated', async () => {
    const rig = await started();
    await rig.update({ CITY: 'Rome', COUNTRY: 'Peru' }, failedRollback);
    const [{ key }] = await rig.look();
    await rig.finishRollback({ skips: true });
    const drafts = await rig.look();
    expect(drafts.map(brief)).toEqual(['overwritten planned CITY', 'overwritten planned COUNTRY']);
    expect(drafts.map((draft) => draft.key === key)).toEqual([false, true]);
  });

  test("a failed template's values can be masked for as long as its operation is unsettled", async () => {
    const rig = await started();
    await rig.update({ NEW: 'never-applied' }, { ...failedRollback, reason: 'Invalid.' });
    rig.set({ OTHER: '1' });
    await rig.look();
    expect(secretsIn(rig.snapshot)).toContain('never-applied');
  });

  test('a masked value that a rollback leaves changed is held', async () => {
    const rig = new Rig({ KEY: '{{resolve:good' });
    await rig.look();
    await rig.update({ KEY: '{{resolve:bad' }, failedRollback);
    await rig.finishRollback({ skips: true });
    expect((await rig.look()).map(brief)).toEqual(['overwritten held KEY']);
  });

  test('so is one that an unread update had added', async () => {
    const rig = new Rig(city);
    await rig.look();
    await rig.update({ ...city, KEY: '{{resolve:good' });
    await rig.update({ ...city, KEY: '{{resolve:bad' }, failedRollback);
    await rig.finishRollback({ skips: true });
    expect((await rig.look()).map(brief)).toEqual(['leftover held KEY']);
  });

  test('the snapshot does not grow with the number of updates', async () => {
    const rig = await started();
    const sizes = [];
    for (let round = 0; round < 8; round++) {
      await rig.update(city);
      await rig.mend();
      await rig.look();
      sizes.push(JSON.stringify(rig.snapshot).length);
    }
    expect(new Set(sizes).size).toBe(1);
  });
});

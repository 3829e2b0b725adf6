import { createHash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { isSameTemplate } from '../../../functions/guards/stacksets/content.js';
import { driftOf, isInGrace, templateAfterRollback } from '../../../functions/guards/stacksets/drift.js';
import {
  versionDuring,
  withObject,
  withReread,
  withStackSet,
} from '../../../functions/guards/stacksets/good-template.js';
import { parseTemplateUrl } from '../../../functions/guards/stacksets/template-url.js';

const minute = 60_000;
const [goodText, sameSize, longer] = ['Resources: {A: 1}\n', 'Resources: {B: 2}\n', 'Resources: {A: 1, B: 2}\n'];
const md5 = (text) => createHash('md5').update(text).digest('hex');
const version = (id, text, at, etag = md5(text)) => ({
  id,
  etag,
  size: Buffer.byteLength(text),
  modified: at * minute,
});
const marker = (at) => ({ id: 'marker', modified: at * minute });
const span = (start, end) => ({ start: start * minute, end: end * minute });

const v1 = version('v1', goodText, 0);
const encrypted = version('v1', goodText, 0, 'opaque-1');
const body = { text: goodText, exact: true };
const location = parseTemplateUrl('https://b.s3.amazonaws.com/t');
const pinned = parseTemplateUrl('https://b.s3.amazonaws.com/t?versionId=v1');
const snapshot = (good, rest = {}) => ({ delegated: false, location, good, ...rest });
const setback = (stage, reread?) => ({ operation: { id: 'op', start: 50 * minute }, stage, reread });

it.each([
  ['line breaks and ends', 'a: 1\nb: 2', '\uFEFFa: 1\r\nb: 2\r\n', true],
  ['one ? for a character', 'a: caf? ?', 'a: café 🚀', true],
  ['one ? for a byte', '???a: caf??', '\uFEFFa: café', true],
  ['JSON laid out otherwise', '{"a":["b c"]}', '{\n  "a": [ "b c" ]\n}', true],
  ['white space in a JSON string', '{"a":"b c"}', '{"a":"bc"}', false],
  ['YAML indentation', 'a:\n  b: 1', 'a:\nb: 1', false],
  ['an accent, where accents came through', 'a: café', 'a: cafè', false],
  ['a real question mark', 'a: b?', 'a: b??', false],
  ['a change beside an accent', 'a: caf? 1', 'a: café 2', false],
])('isSameTemplate: %s', (_, reported, object, same) => {
  expect(isSameTemplate(reported, object)).toBe(same);
});

describe('the version that the URL gave during a step', () => {
  it.each([
    ['the only one', [v1], 'v1'],
    ['not a newer upload', [version('v2', longer, 20), v1], 'v1'],
    ['the newest before it', [version('v2', longer, 5), v1], 'v2'],
    ['unknown, with an upload during it', [version('v2', longer, 11), v1], undefined],
    ['known, if that upload had the same bytes', [version('v2', goodText, 11), v1], 'v1'],
    ['unknown, once overwritten', [version('null', longer, 20)], undefined],
    ['unknown, if a null version may have been overwritten', [version('null', longer, 20), v1], undefined],
    ['unknown, after an upload in its first second', [version('v2', sameSize, 10), v1], undefined],
    ['unknown, behind a delete marker', [marker(5), v1], undefined],
  ])('is %s', (_, entries, id) => {
    expect(versionDuring(span(10, 12), entries)?.id).toBe(id);
  });
});

describe("the StackSet's own template", () => {
  const update = (status, at) => ({ action: 'UPDATE', status, created: at * minute });
  const create = (at) => ({ action: 'CREATE', status: 'SUCCEEDED', created: at * minute });

  it.each([
    ['good after the deployment', [update('SUCCEEDED', 11)], undefined, true],
    ['good after instances were added', [create(30), update('SUCCEEDED', 11)], undefined, true],
    ['not good after a failed operation', [update('FAILED', 11)], undefined, false],
    ["not good after somebody else's update", [update('SUCCEEDED', 30)], undefined, false],
    ['not good after a failed stack update', [update('SUCCEEDED', 11)], setback('rolled-back'), false],
  ])('is %s', (_, operations, since, kept) => {
    const good = withStackSet({ deployed: span(10, 12) }, { text: goodText, operations }, since);
    expect(good.body?.text).toBe(kept ? goodText : undefined);
  });

  it.each([
    [
      'its last good update before the failure',
      [update('SUCCEEDED', 51), update('FAILED', 9), update('SUCCEEDED', 7)],
      7,
    ],
    ['its first instances', [create(8), create(3)], 3],
  ])('was deployed, before the install, at %s', (_, operations, at) => {
    expect(withStackSet({}, { text: longer, operations }, setback('pending')).deployed).toEqual({
      ...span(at, at),
      estimated: true,
    });
  });
});

describe('the deployed version', () => {
  const deployed = span(10, 12);
  const reported = { text: goodText.trim(), exact: false };
  const unreadable = async () => undefined;
  const readable = async ({ id }) => (id === 'v1' ? goodText : longer);
  const racing = version('v2', longer, 11, 'opaque-2');

  it.each([
    ['by its ETag', { body: reported }, [version('v2', longer, 20), v1], unreadable, 'content', true],
    ['by reading it', { body: reported, deployed }, [racing, encrypted], readable, 'content', true],
    ['by time', { body: reported, deployed }, [encrypted], unreadable, 'time', false],
    ['by time, and then read', { deployed }, [version('v2', longer, 20), v1], readable, 'time', true],
  ])('is found %s', async (_, good, entries, read, foundBy, exact) => {
    expect(await withObject(good, entries, read)).toMatchObject({ version: { id: 'v1' }, foundBy, body: { exact } });
  });

  it.each([
    ['neither time nor content tells', [racing, encrypted], unreadable],
    ['content contradicts time', [version('v2', longer, 5)], readable],
  ])('stays unknown where %s', async (_, entries, read) => {
    expect((await withObject({ body: reported, deployed }, entries, read)).version).toBeUndefined();
  });
});

it.each([
  ['its size fits', goodText, 'v2'],
  ['its size does not fit', longer, undefined],
])('an estimated time names a version where %s', async (_, text, id) => {
  const good = { body, deployed: { ...span(10, 10), estimated: true } };
  const entries = [version('v2', text, 5, 'opaque-2'), encrypted];
  expect((await withObject(good, entries, async () => undefined)).version?.id).toBe(id);
});

it.each([
  ['the StackSet was updated from it', goodText, 61, 'v2'],
  ['no update ran in the step', goodText, 30, 'v1'],
  ['a changed accent would not show', 'a: caf?', 61, 'v1'],
])('the good version after a rollback that read another, where %s', (_, text, at, id) => {
  const held = { text, operations: [{ action: 'UPDATE', status: 'SUCCEEDED', created: at * minute }] };
  const entries = [version('v2', goodText, 20, 'opaque-2'), encrypted];
  expect(withReread({ body, version: encrypted }, held, span(60, 62), entries).version.id).toBe(id);
});

describe('drift', () => {
  const known = snapshot({ body, version: v1 });
  const kms = snapshot({ body, version: encrypted });
  const again = version('v2', goodText, 20, 'opaque-2');

  it.each([
    ['the same version', known, [v1], undefined, undefined],
    ['the same bytes again', known, [version('v2', goodText, 20), v1], undefined, undefined],
    ['the same bytes under KMS, read', kms, [again], goodText, undefined],
    ['the same bytes under KMS, not read', kms, [again], undefined, 'unsure listing'],
    ['the same size in parts', known, [version('v2', goodText, 20, 'abc-2')], undefined, 'unsure listing'],
    ['another size under KMS', kms, [version('v2', longer, 20, 'opaque-2')], undefined, 'changed listing'],
    ['another MD5', known, [version('v2', sameSize, 20)], undefined, 'changed listing'],
    ['other content', kms, [again], sameSize, 'changed content'],
    [
      'another size, the version unknown',
      snapshot({ body }),
      [version('null', longer, 20)],
      undefined,
      'changed listing',
    ],
    [
      'another size, but older than the last deployment',
      snapshot({ body, deployed: { ...span(30, 30), estimated: true } }),
      [version('v2', `${goodText}\n\n\n`, 20)],
      undefined,
      'unsure listing',
    ],
    ['nothing known', snapshot({}), [v1], goodText, 'unsure listing'],
    ['a delete marker', known, [marker(20), v1], undefined, 'gone listing'],
    ['no object', known, [], undefined, 'gone listing'],
    ['a pinned version', snapshot({}, { location: pinned }), [v1], undefined, undefined],
    ['a pinned version that was deleted', snapshot({}, { location: pinned }), [], undefined, 'gone listing'],
  ])('%s', (_, given, entries, text, expected) => {
    const drift = driftOf(given, entries, text);
    expect(drift && `${drift.state} ${drift.compared}`).toBe(expected);
  });

  it.each([
    ['29 minutes after the upload', {}, 'UPDATE_COMPLETE', 29, true],
    ['30 minutes after it', {}, 'UPDATE_COMPLETE', 30, false],
    ['a drift that stands already', { drift: { state: 'changed' } }, 'UPDATE_COMPLETE', 1, false],
    ['a stuck rollback that will read it', { setback: setback('pending') }, 'UPDATE_ROLLBACK_FAILED', 1, false],
    ['an update that may be retried', { setback: setback('pending') }, 'UPDATE_FAILED', 1, true],
  ])('grace: %s', (_, rest, status, age, expected) => {
    expect(isInGrace(snapshot({}, { ...rest, differsSince: 100 * minute }), status, (100 + age) * minute)).toBe(
      expected,
    );
  });
});

describe('after a rollback, the StackSet holds', () => {
  const reread = { setback: setback('rolled-back', span(60, 62)) };
  const newer = (text) => [version('v2', text, 20, 'opaque-2'), encrypted];

  it.each([
    ['the good body', snapshot({ body }, reread), goodText, [], 'good'],
    ['another body', snapshot({ body }, reread), sameSize, [], 'other'],
    ["the good version's MD5", snapshot({ version: v1 }, reread), goodText, undefined, 'good'],
    ['the good version, read again', snapshot({ version: encrypted }, reread), goodText, [encrypted], 'good'],
    ['a version of another size', snapshot({ version: encrypted }, reread), longer, newer(longer), 'other'],
    ['a version of the same size', snapshot({ version: encrypted }, reread), sameSize, newer(sameSize), 'unknown'],
    ['a pinned version', snapshot({}, { ...reread, location: pinned }), goodText, undefined, 'good'],
    ['what was never seen', snapshot({}, reread), goodText, [v1], 'unknown'],
  ])('%s', (_, given, held, entries, expected) => {
    expect(templateAfterRollback(given, held, entries)).toBe(expected);
  });
});

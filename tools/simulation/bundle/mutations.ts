/** Safeguards to take out of a copy of the product, to show that the simulation can fail. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Lang, type NapiConfig, parse } from '@ast-grep/napi';
import { projectFolder } from '../../../test/sandbox/assembly/folders.js';

type Rule = NapiConfig['rule'];

/** It matches syntax and names only exported functions, so that layout, local names and file names may change. */
export interface Mutation {
  readonly folder: string;
  /** An ast-grep rule. Everything that it matches in the folder is replaced. */
  readonly rule: Rule;
  readonly replacement: string;
}

function insideFunction(name: string): Rule {
  return { inside: { kind: 'function_declaration', has: { field: 'name', regex: `^${name}$` }, stopBy: 'end' } };
}

export const mutations: ReadonlyMap<string, Mutation> = new Map([
  // The claim is not stored before the write is sent.
  [
    'claim',
    {
      folder: 'functions/engine',
      rule: { pattern: '$SESSION.commit()', ...insideFunction('commitAndCheck') },
      replacement: 'undefined',
    },
  ],
  // A read of an environment is believed, whatever update it was in the middle of.
  [
    'trusted-read',
    {
      folder: 'functions/guards/beanstalk',
      rule: { kind: 'throw_statement', not: { pattern: 'throw new Refusal($$$);' }, ...insideFunction('trustedRead') },
      replacement: '{}',
    },
  ],
  // No pause is ever found.
  [
    'pause',
    {
      folder: 'functions/engine',
      rule: { pattern: '$ENGINE.store.pauses.covering($$$)' },
      replacement: 'Promise.resolve(undefined)',
    },
  ],
  // A tag never keeps a stack from being repaired.
  ['tags', { folder: 'functions/engine', rule: { pattern: 'whyOnlyObserved($TAGS)' }, replacement: 'undefined' }],
  // An object in S3 always passes for the good template.
  ['drift', { folder: 'functions/guards/stacksets', rule: { pattern: 'driftOf($$$)' }, replacement: 'undefined' }],
  // The scan finds no holder.
  [
    'holder-scan',
    {
      folder: 'functions/guards/launch-templates',
      rule: { pattern: 'refersTo($$$)', ...insideFunction('scanHolders') },
      replacement: 'false',
    },
  ],
]);

/** The new source of each file that the mutation changes, by path. */
export function mutatedSources({ folder, rule, replacement }: Mutation): Map<string, string> {
  const sources = new Map<string, string>();
  const files = readdirSync(join(projectFolder, folder), { recursive: true, encoding: 'utf8' });
  for (const file of files.filter((name) => name.endsWith('.ts'))) {
    const path = join(projectFolder, folder, file);
    const root = parse(Lang.TypeScript, readFileSync(path, 'utf8')).root();
    const edits = root.findAll({ rule }).map((node) => node.replace(replacement));
    if (edits.length > 0) sources.set(path, root.commitEdits(edits));
  }
  if (sources.size === 0) {
    throw new Error(`The mutation no longer applies: nothing in ${folder} matches ${JSON.stringify(rule)}.`);
  }
  return sources;
}

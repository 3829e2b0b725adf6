/** A root stack's `stackmend:*` tags. */
import { isDeepStrictEqual } from 'node:util';
import type { Operation } from '../../cloudformation/history/operation.js';
import type { Stack } from '../../cloudformation/stack.js';
import { isSettled } from '../../cloudformation/status.js';
import type { Draft } from '../../guards/guard.js';
import { manifests } from '../../guards/index.js';
import type { StackRecord } from '../../store/stack-record.js';
import { allRules, unknownTagRule } from '../rules.js';

export type Tags = Readonly<Record<string, string>>;

const prefix = 'stackmend:';

const choices: ReadonlyMap<string, readonly string[]> = new Map([
  ['mode', ['repair', 'observe', 'off']],
  ['ignore', allRules],
  ...manifests.flatMap(({ tags }) => Object.entries(tags ?? {})),
]);

/** Without the prefix, trimmed and in lower case. Keys that differ only in case are one tag with all their values. */
export function readTags(stackTags: Tags): Record<string, string> {
  const values = new Map<string, Set<string>>();
  for (const [key, value] of Object.entries(stackTags)) {
    const name = key.trim().toLowerCase();
    if (!name.startsWith(prefix)) continue;
    const short = name.slice(prefix.length).trim();
    values.set(short, (values.get(short) ?? new Set<string>()).add(value.trim().toLowerCase()));
  }
  return Object.fromEntries([...values].map(([name, set]) => [name, [...set].sort().join(' ')]));
}

/** An update's tags show on the stack before it has succeeded, and go again if it is rolled back. */
export function tagsInEffect(record: StackRecord, stack: Stack): Record<string, string> {
  const shown = readTags(stack.tags);
  return isSettled(stack.status) ? shown : whileUnsettled(record, record.tags, shown);
}

/** The tags, or the rules that a template ignores, while the stack shows those of an update that has not succeeded. */
export function whileUnsettled<Value>(
  record: StackRecord,
  stored: Record<string, Value>,
  shown: Record<string, Value>,
): Record<string, Value> {
  if (!hasSettledBefore(record)) return shown;
  if (!record.settingsUnread) return stored;
  return Object.fromEntries(Object.entries(stored).filter(([key, value]) => isDeepStrictEqual(value, shown[key])));
}

/** An update that succeeded may have changed the settings, and a failed one after it hides them until it has settled. */
export function noteUnreadSettings(record: StackRecord, stack: Stack, operations: readonly Operation[]): void {
  const hasSucceeded = operations.some(({ settled, status }) => settled && !status.includes('ROLLBACK'));
  const isUnread = record.settingsUnread || (hasSucceeded && hasSettledBefore(record));
  record.settingsUnread = (isUnread && !isSettled(stack.status)) || undefined;
}

/** Of a stack that is first seen in a failed state, what it shows is all that is known. */
export function hasSettledBefore({ cursor, dormant }: StackRecord): boolean {
  return cursor !== undefined || dormant === 'off';
}

export function ignoredRules(tags: Tags): string[] {
  return tags.ignore?.split(/\s+/).filter(Boolean) ?? [];
}

export function unknownTags(tags: Tags): Draft[] {
  return Object.entries(tags).flatMap(([name, value]) => {
    const known = choices.get(name);
    const wrong = (name === 'ignore' ? ignoredRules(tags) : [value]).filter((one) => !known?.includes(one));
    if (wrong.length === 0) return [];
    const fault = known
      ? `The tag ${prefix}${name} has the unknown value ${wrong.map((one) => JSON.stringify(one)).join(', ')}`
      : `The tag ${prefix}${name} is not one that Stackmend knows`;
    return {
      key: `${name}=${value}`,
      rule: unknownTagRule,
      severity: 'warning',
      outcome: 'reported',
      summary: `${fault}, so this stack is only observed.`,
      nextSteps: [`Use one of: ${(known ?? [...choices.keys()].map((key) => prefix + key)).join(', ')}.`],
    };
  });
}

/** Why the tags allow no automatic repair, if they do not. */
export function whyOnlyObserved(tags: Tags): string | undefined {
  if (unknownTags(tags).length > 0) return `the stack has a ${prefix} tag that it does not understand`;
  return tags.mode && tags.mode !== 'repair' ? `the stack's tag ${prefix}mode is ${tags.mode}` : undefined;
}

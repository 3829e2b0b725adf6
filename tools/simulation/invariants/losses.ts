/** What AWS's state still lacks of what the users meant. */
import { type ObservedUpdate, type StackHistory, statusOf } from '../record/ground-truth.js';
import { envUpdatesOf, intentOf, isFailedValue } from '../record/intent.js';
import { wasInNewBaseline, wasSilenced, wasTagged } from '../record/opt-outs.js';
import { names, type Told } from '../record/told.js';
import { declaredIn } from '../users/stack-spec.js';
import type { World } from '../world.js';
import { isFromRolledBackUpdate } from './deletions.js';

export interface Loss {
  readonly kind: 'variable' | 'version';
  readonly history: StackHistory;
  readonly what: string;
  readonly since: number;
  /** What a repair would put back. */
  readonly value?: string | undefined;
  /** Whether a finding is about the same resource, and whether it names what that lacks. */
  isAbout(finding: Told): boolean;
  isNamedBy(finding: Told): boolean;
}

export function lossesIn(world: World): Loss[] {
  const living = world.groundTruth.histories.filter((history) => statusOf(history) !== 'DELETE_COMPLETE');
  return living
    .flatMap((history) => [...lostVariables(world, history), ...leftVersions(world, history)])
    .filter((loss) => !isWaived(loss));
}

function isWaived({ kind, history, since }: Loss): boolean {
  if (kind === 'version') return wasSilenced(history, since, 'launch-template-failed-version');
  const isReset = wasTagged(history, since, (tags) => tags['stackmend:beanstalk'] === 'reset');
  return isReset || wasSilenced(history, since, 'beanstalk-variables-lost');
}

function lostVariables({ groundTruth, log }: World, history: StackHistory): Loss[] {
  const environment = history.stable.shop?.name;
  if (!environment) return [];
  const [intent, live] = [intentOf(history, environment), groundTruth.variables(environment)];
  const unfinished = history.operations.find(({ end }) => end === Infinity);

  return [...new Set([...intent.keys(), ...Object.keys(live)])].flatMap((name): Loss[] => {
    const { value, waived } = intent.get(name) ?? {};
    if (live[name] === value || waived) return [];
    if (value === undefined && !isFailedValue(history, intent, name, live[name])) return [];
    if (value === undefined && wasInNewBaseline(history, environment, name, live[name] ?? '')) return [];
    // What an operation that has not ended does to the names of its own templates may yet be right.
    if (unfinished && (live[name]?.includes('hush-template') || name in declaredIn(unfinished.before))) return [];
    const envUpdates = envUpdatesOf(history, environment).filter(({ before, after }) => before[name] !== after[name]);
    const first = envUpdates.findLast(({ before }) => before[name] === value);
    if (first && isUncoveredPreset(history, first, live[name])) {
      log.count('limits', "a preset passed for the user's new value");
      return [];
    }
    return [
      {
        kind: 'variable',
        history,
        what: `${name} of ${environment} is ${live[name] ?? 'not set'}, and is meant to be ${value ?? 'not set'}`,
        since: (first ?? (value === undefined ? undefined : envUpdates.at(-1)))?.start ?? 0,
        value,
        isAbout: (finding) => isAbout(finding, environment, `[Ee]nvironment ${environment}`),
        isNamedBy: (finding) => names(finding, name),
      },
    ];
  });
}

/** After a wipe and then a user's update, nothing in AWS tells a preset from a value that the user set again. */
function isUncoveredPreset(history: StackHistory, wipe: ObservedUpdate, live: string | undefined): boolean {
  const next = envUpdatesOf(history, wipe.update.environmentName).filter(({ start }) => start > wipe.start);
  return (
    live !== undefined &&
    !/hush-(?!bundle)/.test(live) &&
    next.some(({ author, update }) => author === 'user' && !update.change.VersionLabel)
  );
}

/** While a replacement is not final, a finding about the old resource stands under the new one. */
function isAbout(finding: Told, physicalId: string, words: string): boolean {
  return finding.resource.physicalId === physicalId || names(finding, `${words}(?!-)`);
}

function leftVersions({ platform }: World, history: StackHistory): Loss[] {
  const templates = platform.controls
    .launchTemplates()
    .filter(({ name, deleted }) => !deleted && name === history.stable.web?.name);
  return templates.flatMap(({ id, name, versions }) =>
    versions
      .filter((version) => !version.deleted && isFromRolledBackUpdate(version))
      .map(({ number, created }) => ({
        kind: 'version',
        history,
        what: `Version ${number} of ${name}, from a rolled-back update, is still there`,
        since: created.getTime(),
        isAbout: (finding) => isAbout(finding, id, `launch template ${name}`),
        isNamedBy: (finding) => names(finding, `version ${number}`),
      })),
  );
}

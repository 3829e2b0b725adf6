/** Turns an evaluation of the ledger into findings. They give the names of variables, never their values. */
import { commandLine } from '../../aws/command-line.js';
import type { Draft, OperationRef } from '../guard.js';
import type { Evaluation, Problem, RepairCandidate, UnreadLoss } from './decision.js';
import { type Change, changeOf, declareThem, disruption, fewNames, theVariables, tooLarge } from './repair.js';
import { rules } from './rules.js';
import type { Discrepancy, Doubt, Ledger, Read } from './snapshot.js';
import { type Edit, excessiveSize, named, namespaceOf } from './variables.js';

/** What a planned repair waits for: an operator's `apply`, or the end of the stack operation. */
export type Awaits = Draft['awaits'];

type Group<Item> = readonly [Item, ...Item[]];

const problems: Record<Problem, { rule: string; describe(names: string, doubted: boolean): string }> = {
  lost: { rule: rules.lost, describe: (names) => `lost ${names}` },
  dropped: { rule: rules.lost, describe: (names) => `lost ${names}, which the template declares` },
  'failed-value': { rule: rules.overwritten, describe: (names) => `still has the failed update's value for ${names}` },
  leftover: {
    rule: rules.leftover,
    describe: (names, doubted) => `still has ${names}, which the failed update ${doubted ? 'may have added' : 'added'}`,
  },
  preset: { rule: rules.overwritten, describe: (names) => `has had another value for ${names} since the stack update` },
};

/** The title and the resolution for each problem. A resolution also holds where the user has chosen another value. */
const titles: Record<Problem, (names: string) => Pick<Draft, 'title' | 'resolution'>> = {
  lost: (names) => ({ title: `lost ${names}`, resolution: `no longer needs ${names} put back` }),
  dropped: (names) => titles.lost(names),
  'failed-value': (names) => ({ ...titles.lost(names), title: `kept a failed update's value for ${names}` }),
  leftover: (names) => ({
    title: `still has ${names} after a rollback`,
    resolution: `no longer needs ${names} removed`,
  }),
  preset: (names) => ({ ...titles.lost(names), title: `had ${names} overwritten` }),
};

const doubts: Record<Doubt, string> = {
  both: 'someone else changed its configuration after the stack update, and may have meant this',
  stale:
    'someone changed its configuration before a stack update, with no read in between, so the stored values may be stale and other variables may be missing too',
  author: "CloudFormation's update of it cannot be told from someone else's",
  hidden: 'its configuration has since changed more than once between two reads, so the stored values may be stale',
  history: "Beanstalk's events no longer reach back to the last read",
  environment: 'the environment was replaced',
  platform: 'its platform changed, and platforms bring variables of their own',
  unexplained:
    'no configuration update explains it; an application deployment can do this, through env.yaml or .ebextensions',
  declaration: 'what the template declares, or declared, leaves the right value in doubt',
  incomparable: "the template's value is masked, a dynamic reference or missing from history, so it cannot be compared",
  preset: 'the earlier value may have come from the platform or from .ebextensions',
  deployment:
    'the earlier value may have come with an application deployment, and a later one may have changed or removed it',
  'deployed-value': 'an application deployment may have brought the present value, through .ebextensions',
  unread: 'there is no read of it from before the stack update',
};

const beforeRetry =
  "The stack is in a failed state. A retry that finds the environment already updated will not set the template's values again.";

export function draftsOf(evaluation: Evaluation, awaits: Awaits, region: string): Draft<Change>[] {
  const { read, candidates, replaced, unreadLosses, snapshot } = evaluation;
  const findings = groups(candidates, candidateKey);
  const certain = findings.flatMap((group) =>
    doubtOf(group) ? [] : group.map((candidate) => editOf(candidate, read)),
  );
  const size = excessiveSize(read.variables, certain);
  const isReported = ({ since }: UnreadLoss): boolean =>
    findings.some((group) => doubtOf(group) === 'stale' && group[0].discrepancy.since === since);
  return [
    ...findings.map((group) => repairDraft(group, read, size, awaits)),
    ...groups(replaced, causeOf).map((group) => replacedByTemplate(group, read)),
    ...groups(snapshot.ledger.retired, ({ operation }) => operation.id).map((group) => stillSet(group, read, region)),
    ...unreadLosses.filter((loss) => !isReported(loss)).map((loss) => unreadLossDraft(loss, read)),
  ];
}

function repairDraft(
  group: Group<RepairCandidate>,
  read: Read,
  size: number | undefined,
  awaits: Awaits,
): Draft<Change> {
  const [candidate] = group;
  const { problem, discrepancy } = candidate;
  const doubt = doubtOf(group);
  const edits = group.map((item) => editOf(item, read));
  const happened = `Environment ${read.environmentName} ${problems[problem].describe(theVariables(edits), doubt !== null)}.`;
  const draft = {
    key: candidateKey(candidate),
    ...titles[problem](fewNames(edits)),
    toApply: `To ${problem === 'leftover' ? 'remove' : 'restore'} ${edits.length > 1 ? 'them' : 'it'}, which ${disruption(read)}:`,
    rule: problems[problem].rule,
    change: changeOf(read, edits, doubt ? null : problem),
    withoutInstall: { summary: happened, nextSteps: ['If this was not meant, put the variables right yourself.'] },
    ...causedBy(discrepancy.operations.at(-1)),
  };
  const cost = read.immutable ? ` Under its Immutable policy, a change of variables ${disruption(read)}.` : '';
  const hold = (reason: string, ...nextSteps: string[]): Draft<Change> => ({
    ...draft,
    outcome: 'held',
    severity: draft.rule === rules.lost ? 'critical' : 'warning',
    summary: `${happened} Stackmend changed nothing: ${reason}.${cost}`,
    nextSteps,
  });
  if (doubt) {
    const risk =
      problem === 'leftover'
        ? 'remove all that are named, whoever set them'
        : 'put back what Stackmend last saw, which may be out of date';
    return hold(
      doubts[doubt],
      'If this was meant, silence it with stackmend ack.',
      `If not, put the variables right yourself. The repair would ${risk}.`,
    );
  }
  if (size && discrepancy.earlier) return hold(tooLarge(size), 'Shorten or remove other variables first.');

  const first = candidate.awaitsOperation ? 'operation' : awaits;
  const when = first === 'operation' ? ' once the stack is out of its failed state' : '';
  return {
    ...draft,
    outcome: 'planned',
    severity: 'warning',
    severityIfLeft: draft.rule === rules.lost ? 'critical' : 'warning',
    summary: `${happened}${cost} The earlier state is stored, and can be put back${when}.`,
    nextSteps: problem === 'lost' ? [declareThem] : [],
    ...(first && { awaits: first }),
    ...(first === 'operation' && (problem === 'leftover' || problem === 'failed-value') && { ifApplied: beforeRetry }),
  };
}

function replacedByTemplate(group: Group<Discrepancy>, read: Read): Draft {
  return {
    key: `replaced:${causeOf(group[0])}`,
    rule: rules.overwritten,
    outcome: 'reported',
    severity: 'warning',
    title: `had ${fewNames(group)} overwritten by its template`,
    summary: `A stack update overwrote ${theVariables(group)} in environment ${read.environmentName}, set outside CloudFormation. Stackmend changed nothing: what the template declares wins.`,
    nextSteps: ['If the other value was the right one, put it in the template.'],
    once: true,
    ...causedBy(group[0].operations.at(-1)),
  };
}

function stillSet(group: Group<Ledger['retired'][number]>, read: Read, region: string): Draft {
  const [{ operation }] = group;
  return {
    key: `retired:${operation.id}`,
    rule: rules.leftover,
    outcome: 'reported',
    severity: 'warning',
    title: `still has ${fewNames(group)}, which its template dropped`,
    resolution: `no longer has ${fewNames(group)} left over`,
    summary: `Environment ${read.environmentName} still has ${theVariables(group)}, which the template no longer declares.`,
    nextSteps: [
      `If none of it is needed, remove it, which ${disruption(read)}:`,
      commandLine(region, ...removal(read, group)),
      'Declare again whatever is still needed: if a stack update wipes it, it will not be restored.',
    ],
    operation,
  };
}

function removal({ environmentId, variables }: Read, names: readonly { readonly name: string }[]): string[] {
  const options = variables
    .filter(({ name }) => named(names, name))
    .map((variable) => ({ Namespace: namespaceOf(variable), OptionName: variable.name }));
  const update = ['aws', 'elasticbeanstalk', 'update-environment', '--environment-id', environmentId];
  return [...update, '--options-to-remove', JSON.stringify(options)];
}

function unreadLossDraft({ operation, since }: UnreadLoss, read: Read): Draft {
  return {
    key: `unseen:${operation.id}:${since}`,
    rule: rules.lost,
    outcome: 'not-checked',
    severity: 'warning',
    title: 'may have lost variables',
    summary: `Environment ${read.environmentName} may have lost variables that were never read: there is no read of it between its last change outside CloudFormation and the stack update.`,
    nextSteps: ['Check that the variables set outside CloudFormation are still there.', declareThem],
    lacksSnapshot: true,
    once: true,
    operation,
  };
}

function editOf({ discrepancy }: RepairCandidate, read: Read): Edit {
  return { name: discrepancy.name, from: named(read.variables, discrepancy.name), to: discrepancy.earlier };
}

/** One finding is one repair, so a doubt about any of its names holds them all. */
function doubtOf(group: Group<RepairCandidate>): Doubt | null {
  return group.find(({ discrepancy }) => discrepancy.laterDoubt)?.discrepancy.laterDoubt ?? group[0].doubt;
}

/** Includes the time of the read, so that a variable which is lost a second time gets a new finding. */
function causeOf({ operations, since }: Discrepancy): string {
  return `${operations.at(-1)?.id ?? 'none'}:${since}`;
}

/**
 * Declared variables get a finding of their own: they are only evaluated once the stack operation has settled, and the
 * undeclared ones may have been repaired by then.
 */
function candidateKey({ problem, doubt, discrepancy, declared }: RepairCandidate): string {
  return `${problem}:${causeOf(discrepancy)}:${doubt ?? 'certain'}${declared ? ':declared' : ''}`;
}

function causedBy(operation: OperationRef | undefined): Pick<Draft, 'operation'> {
  return operation ? { operation } : {};
}

function groups<Item>(items: readonly Item[], keyOf: (item: Item) => string): Group<Item>[] {
  const found = new Map<string, Group<Item>>();
  for (const item of items) {
    const group = found.get(keyOf(item));
    found.set(keyOf(item), group ? [...group, item] : [item]);
  }
  return [...found.values()];
}

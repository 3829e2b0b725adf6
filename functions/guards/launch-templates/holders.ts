/** Finds what is pinned to a template's versions, anywhere in the account and region. */
import type { Aws } from '../../aws/clients.js';
import { describeError, isTransient } from '../../aws/errors.js';
import type { Context } from '../guard.js';
import {
  batchReferences,
  fleetReferences,
  nodeGroupReferences,
  pcsReferences,
  pinnedNumber,
  type Reference,
  readAllGroups,
  refersTo,
  refreshReferences,
  spotFleetReferences,
  type TemplateIdentity,
} from './consumers.js';

export interface Scan {
  readonly references: readonly Reference[];
  /** The kinds of holder that could not be read. Pins that were found among the others still count. */
  readonly gaps: readonly { readonly what: string; readonly error: string }[];
}

/** A transient error is thrown, so that the engine retries. On the last attempt it becomes a gap. */
export async function scanHolders(
  template: TemplateIdentity,
  { shared, lastAttempt }: Pick<Context, 'shared' | 'lastAttempt'>,
): Promise<Scan> {
  const results = await shared(readHolders);
  const failures = results.filter((result) => 'error' in result);
  const transient = failures.find(({ error }) => isTransient(error));
  if (transient && !lastAttempt) throw transient.error;
  return {
    references: results.flatMap(({ references }) => references).filter((reference) => refersTo(reference, template)),
    gaps: failures.map(({ what, error }) => ({ what, error: describeError(error) })),
  };
}

/** Starts the reads that `scanHolders` will need, which do not depend on the template. */
export function beginScan({ shared }: Pick<Context, 'shared'>): void {
  void shared(readHolders);
}

/** Reads the holders of every launch template, so that one reconciliation needs one scan. */
async function readHolders(
  aws: Aws,
  shared: Context['shared'],
): Promise<{ what: string; references: Reference[]; error?: unknown }[]> {
  const groups = shared(readAllGroups);
  const reads: Record<string, Promise<Reference[]>> = {
    'Auto Scaling groups': groups.then((all) => all.flatMap((group) => group.references)),
    'instance refreshes': groups.then((all) => refreshReferences(aws, all)),
    fleets: fleetReferences(aws),
    'Spot fleets': spotFleetReferences(aws),
    'EKS node groups': nodeGroupReferences(aws),
    'Batch compute environments': batchReferences(aws),
    'PCS compute node groups': pcsReferences(aws),
  };
  return Promise.all(
    Object.entries(reads).map(([what, read]) =>
      read.then(
        (references) => ({ what, references }),
        (error: unknown) => ({ what, references: [], error }),
      ),
    ),
  );
}

export function holdersOf(number: number, { references }: Scan): string[] {
  return references.filter((reference) => pinnedNumber(reference) === number).map(({ holder }) => holder);
}

import { synthesise } from '../../../test/sandbox/assembly/synthesise.js';
import { buildRelease } from '../../../test/upgrade/release.js';
import { buckets } from '../config.js';

/** Where the simulation finds what it installs. */
export interface Builds {
  readonly assembly: string;
  /** Only a seed that upgrades needs it. */
  readonly release?: { readonly folder: string; readonly assembly: string };
}

const context = { templateBuckets: buckets.versioned };

export function currentAssembly(): Promise<string> {
  return synthesise(context);
}

/** The first time, it needs git history and the npm registry. */
export async function releasedBuild(): Promise<NonNullable<Builds['release']>> {
  const folder = await buildRelease();
  return { folder, assembly: await synthesise(context, folder) };
}

import type { StackHistory } from '../record/ground-truth.js';
import type { Rng } from '../rng.js';
import type { World } from '../world.js';

/** What a simulated user's action works with. */
export interface UserContext extends World {
  readonly rng: Rng;
  /** A word that no other thing in the run has. */
  unique(stem: string): string;
}

/** Something that a user can do to a stack as it stands. It gives the details for the trace. */
export interface Action {
  readonly name: string;
  readonly weight: number;
  act(ctx: UserContext, history: StackHistory): Promise<string>;
}

/** Every secret in a run is made here, and holds `hush`. */
export function secret(ctx: UserContext, source: 'template' | 'hand' | 'parameter' | 'bundle' | 'member'): string {
  return `${ctx.unique(`hush-${source}`)}x`;
}

export function userData(ctx: UserContext, boots = true): string {
  return `#!/bin/bash\n${boots ? 'true  ' : 'exit 1'}\n# ${ctx.unique('hush-boot')}x\n`;
}

import type { Stack } from '../../test/sandbox/assembly/assembly.js';
import type { Platform } from '../../test/sandbox/platform/platform.js';
import type { User } from '../../test/scenarios/support/user/index.js';
import type { RunConfig } from './config.js';
import type { GroundTruth } from './record/ground-truth.js';
import type { Timeline } from './timeline.js';
import type { TraceLog } from './trace-log.js';

export type Product = typeof import('./bundle/product.js');

/** One version of Stackmend: its functions' code, and the stack that deploys them. */
export interface Build {
  readonly product: Product;
  readonly stack: Stack;
}

/** What the parts of one run share. */
export interface World {
  readonly seed: number;
  readonly config: RunConfig;
  readonly platform: Platform;
  readonly timeline: Timeline;
  readonly log: TraceLog;
  readonly groundTruth: GroundTruth;
  readonly user: User;
  /** Stands in for the user of a service that `user` has no client for. */
  client<Client>(type: new (config: { region: string }) => Client): Client;
  now(): number;
  /** False once the faults have stopped. */
  faultsOn: boolean;
}

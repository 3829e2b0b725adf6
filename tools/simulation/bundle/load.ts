import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build, type Plugin } from 'esbuild';
import { cacheFolder, projectFolder } from '../../../test/sandbox/assembly/folders.js';
import type { Outcome } from '../run.js';
import type { Product } from '../world.js';
import type { Builds } from './builds.js';
import { type Mutation, mutatedSources } from './mutations.js';

export type Simulate = (seed: number, options?: { verbose?: boolean }) => Promise<Outcome>;

const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

/** The simulation, bundled with a copy of the product in which ids come from the seed and this mutation is made. */
export async function loadSimulation({ assembly, release }: Builds, mutation?: Mutation): Promise<Simulate> {
  const unread = mutation ? mutatedSources(mutation) : new Map<string, string>();
  const { readAssembly, simulate, product } = await load<typeof import('./entry.js')>('entry.ts', [
    seededIds(projectFolder),
    simulatedSources(unread),
  ]);
  for (const path of unread.keys()) throw new Error(`The mutation no longer applies: nothing loads ${path}.`);
  const current = { product, stack: readAssembly(assembly) };
  const released = release && {
    product: await load<Product>('product.ts', [seededIds(release.folder), functionsFrom(release.folder)]),
    stack: readAssembly(release.assembly),
  };
  return (seed, options) => simulate({ current, released }, seed, options);
}

function seededIds(root: string): Plugin {
  const isProduct = (path: string): boolean => ['functions', 'cli'].some((name) => path.startsWith(join(root, name)));
  return {
    name: 'seeded-ids',
    setup: ({ onResolve }) =>
      onResolve({ filter: /^node:crypto$/ }, ({ importer }) =>
        isProduct(importer) ? { path: here('seeded-crypto.ts') } : undefined,
      ),
  };
}

function functionsFrom(root: string): Plugin {
  return {
    name: 'release',
    setup: ({ onResolve }) =>
      onResolve({ filter: /\/functions\// }, ({ importer, path }) =>
        importer === here('product.ts') ? { path: join(root, path.replace(/^[./]+(.*)\.js$/, '$1.ts')) } : undefined,
      ),
  };
}

/** Takes each mutated source out of `unread` as it is loaded, and runs the CLI on a simulated machine. */
function simulatedSources(unread: Map<string, string>): Plugin {
  const isCli = (path: string): boolean => path.startsWith(join(projectFolder, 'cli'));
  const machine = here('operator-machine.ts');
  return {
    name: 'simulation',
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^node:timers\/promises$|\/(credentials|terminal)\.js$/ }, ({ importer }) =>
        isCli(importer) ? { path: machine } : undefined,
      );
      onLoad({ filter: /\.ts$/ }, ({ path }) => {
        let source = unread.get(path) ?? readFileSync(path, 'utf8');
        unread.delete(path);
        if (isCli(path)) {
          const imports = `import { process, simulatedNow } from ${JSON.stringify(machine)};`;
          source = imports + source.replaceAll('Date.now', 'simulatedNow');
        }
        return { contents: source.replaceAll('import.meta.url', JSON.stringify(pathToFileURL(path))), loader: 'ts' };
      });
    },
  };
}

async function load<Module>(entry: string, plugins: Plugin[]): Promise<Module> {
  mkdirSync(cacheFolder, { recursive: true });
  // Inside `node_modules`, from where the bundle finds its packages.
  const folder = mkdtempSync(join(cacheFolder, 'simulation-'));
  try {
    const outfile = join(folder, 'simulation.mjs');
    const shape = { bundle: true, packages: 'external', platform: 'node', format: 'esm' } as const;
    await build({ ...shape, entryPoints: [here(entry)], outfile, plugins, logLevel: 'silent' });
    return await import(pathToFileURL(outfile).href);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

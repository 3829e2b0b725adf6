import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { offlineEnvironment } from '../../support/offline.js';
import { cacheFolder, projectFolder } from './folders.js';
import { withLock } from './lock.js';

/** An empty or undefined value takes one of the sandbox's own defaults away. */
export type Context = Readonly<Record<string, string | undefined>>;

const defaults: Context = { emails: 'ops@example.com', slackWebhookSecret: 'slack' };
const sources = ['cli', 'functions', 'infra', join('tools', 'build')];
const app = join('dist', 'app.js');
const day = 86_400_000;
const folders = new Map<string, Promise<string>>();

/**
 * The folder of the project's own app, built if need be and synthesised with this context.
 * `build` is the folder of another build of the project, such as an earlier release's.
 * `cdk.json` is not read: it holds the settings of a user's real install, which must not change a test or the demo.
 */
export function synthesise(given: Context, build = projectFolder): Promise<string> {
  const entries = Object.entries({ ...defaults, ...given }).filter(([key, value]) => value || !(key in defaults));
  const context = JSON.stringify(Object.fromEntries(entries.sort()));
  const folder = folders.get(build + context) ?? withLock(join(cacheFolder, 'lock'), () => prepare(context, build));
  folders.set(build + context, folder);
  return folder;
}

async function prepare(context: string, build: string): Promise<string> {
  const built = statSync(join(projectFolder, app), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (sources.flatMap((name) => filesUnder(join(projectFolder, name))).some((file) => statSync(file).mtimeMs > built))
    await execute('npm', ['run', 'build']);

  const hash = createHash('sha256').update(context);
  for (const file of filesUnder(join(build, 'dist'))) hash.update(readFileSync(file));
  const folder = join(cacheFolder, `assembly-${hash.digest('hex').slice(0, 16)}`);
  if (existsSync(folder)) return folder;

  removeOldAssemblies();
  const draft = join(cacheFolder, 'draft');
  rmSync(draft, { recursive: true, force: true });
  await execute(process.execPath, [join(build, app)], {
    CDK_OUTDIR: draft,
    CDK_CONTEXT_JSON: context,
    CDK_VALIDATION: 'false',
  });
  renameSync(draft, folder);
  return folder;
}

function removeOldAssemblies(): void {
  const assemblies = readdirSync(cacheFolder).filter((name) => name.startsWith('assembly-'));
  const newest = statSync(cacheFolder).mtimeMs;
  for (const folder of assemblies.map((name) => join(cacheFolder, name))) {
    if (statSync(folder).mtimeMs < newest - day) rmSync(folder, { recursive: true });
  }
}

function filesUnder(folder: string): string[] {
  const paths = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return paths
    .sort()
    .map((path) => join(folder, path))
    .filter((path) => statSync(path).isFile());
}

function execute(command: string, values: string[], variables: Record<string, string> = {}): Promise<void> {
  const env = { ...process.env, ...offlineEnvironment(), ...variables };
  return new Promise((resolve, reject) => {
    execFile(command, values, { cwd: projectFolder, env }, (error, output) =>
      error ? reject(new Error(`${error.message}${output}`)) : resolve(),
    );
  });
}

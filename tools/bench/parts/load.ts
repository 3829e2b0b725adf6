import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { projectFolder } from '../../../test/sandbox/assembly/folders.js';
import type { Host, Runtime } from '../../../test/sandbox/index.js';
import { inProcess } from '../../../test/scenarios/support/in-process.js';
import { present } from '../../../test/scenarios/support/user/present.js';
import { offlineEnvironment } from '../../../test/support/offline.js';
import { atMost, type Figure, number, type Part, times } from '../figure.js';
import { median } from '../median.js';
import { stackOf } from '../templates.js';
import { withScenario } from '../with-scenario.js';

const names = ['observer', 'repairer', 'notifier'];
const rounds = 15;

/** The process ends once the guards have loaded. The CommonJS bundle is required, as Lambda does: importing it would cost it more. */
const timer = `
  const file = process.argv[1];
  (async () => {
    const start = process.cpuUsage();
    const { handler } = file.startsWith('file:') ? await import(file) : require(file);
    if (typeof handler !== 'function') throw new Error('There is no handler.');
    await new Promise((resolve) => process.once('beforeExit', resolve));
    const { user, system } = process.cpuUsage(start);
    console.log((user + system) / 1000);
  })();`;

function loadMilliseconds(file: string, { environment }: Host): number {
  const env = { ...environment, ...offlineEnvironment() };
  const target = file.endsWith('.mjs') ? pathToFileURL(file).href : file;
  return Number(execFileSync(process.execPath, ['-e', timer, target], { env, encoding: 'utf8' }));
}

/** A repair starts each function once, which shows its deployed code and environment. */
async function deployedFunctions(): Promise<Host[]> {
  const hosts: Host[] = [];
  const runtime: Runtime = (host) => {
    hosts.push(host);
    return inProcess(host);
  };
  await withScenario({ runtime }, async ({ create, failUpdate }) => {
    await create('web', stackOf({ launchTemplates: 1 }, 1));
    await failUpdate('web', stackOf({ launchTemplates: 1 }, 2));
  });
  return hosts;
}

/** Has `NodejsFunction` itself bundle the handler. */
async function bundleByDefault(name: string, outdir: string): Promise<string> {
  const { App, Stack, aws_lambda, aws_lambda_nodejs } = await import('aws-cdk-lib');
  const stack = new Stack(new App({ outdir }), 'Baseline');
  const { node } = new aws_lambda_nodejs.NodejsFunction(stack, name, {
    entry: join(projectFolder, 'functions', 'handlers', `${name}.ts`),
    runtime: aws_lambda.Runtime.NODEJS_24_X,
    bundling: { bundleAwsSDK: true, logLevel: aws_lambda_nodejs.LogLevel.ERROR },
  });
  const asset = node.findChild('Code');
  if (!('assetPath' in asset)) throw new Error('NodejsFunction made no asset.');
  return join(outdir, String(asset.assetPath), 'index.js');
}

function compare(name: string, host: Host, baseline: string): Figure[] {
  const bundle = join(host.codeFolder, 'index.mjs');
  // They alternate, so that other load falls on both.
  const pairs = Array.from({ length: rounds }, () => [bundle, baseline].map((file) => loadMilliseconds(file, host)));
  const [ours = 0, theirs = 0] = [0, 1].map((side) => median(pairs.flatMap((pair) => pair[side] ?? [])));
  const chunks = readdirSync(host.codeFolder).filter((file) => file.endsWith('.mjs'));
  const size = chunks.reduce((sum, file) => sum + statSync(join(host.codeFolder, file)).size, 0);
  // The notifier's baseline has few clients, so there is less to leave out.
  const mostRatio = name === 'notifier' ? 0.6 : 0.3;
  const megabytes = (bytes: number): string => `${number(bytes / 1e6, 2)} MB`;
  return [
    atMost(`The ${name}'s load time: ${number(ours)} ms against ${number(theirs)} ms`, ours / theirs, mostRatio, times),
    atMost(`  its size (against ${megabytes(statSync(baseline).size)})`, size, 1_500_000, megabytes),
  ];
}

export const load: Part = {
  title: 'Load time',
  method: `CPU time to load the deployed bundle in a new process, against NodejsFunction's with bundleAwsSDK; medians of ${rounds}.`,
  async measure() {
    const hosts = await deployedFunctions();
    const outdir = mkdtempSync(join(tmpdir(), 'stackmend-bench-'));
    try {
      const figures: Figure[] = [];
      for (const name of names) {
        const host = hosts.find(({ logicalId }) => logicalId.toLowerCase().includes(name));
        figures.push(...compare(name, present(host, name), await bundleByDefault(name, outdir)));
      }
      return figures;
    } finally {
      rmSync(outdir, { recursive: true });
    }
  },
};

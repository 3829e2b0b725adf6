/** Runs the product's handlers as the sandbox's functions, each with a clock of its own. */
import type { Aws, ClientClass, ClientConfig } from '../../functions/aws/clients.js';
import type { Handler } from '../../functions/handlers/batch.js';
import type { Log, Runtime } from '../../functions/runtime.js';
import { repairKindVariable, type Settings, settingsVariable } from '../../functions/settings.js';
import type { Handler as SandboxHandler, Runtime as SandboxRuntime } from '../../test/sandbox/runtime/runtime.js';
import type { Invocation } from './call.js';
import { type Outgoing, standIn } from './clients.js';
import { type RunConfig, retention } from './config.js';
import type { Network } from './faults/network.js';
import type { Product, World } from './world.js';

const sdkAttempts = 3;

export function runtimeFor(world: World, network: Network, product: Product, isRelease: boolean): SandboxRuntime {
  const { log } = world;
  const running = new Set<Invocation>();
  let invocations = 0;

  return (host) => {
    const repairKind = host.environment[repairKindVariable];
    const role = repairKind ? 'repairer' : host.logicalId.includes('Notifier') ? 'notifier' : 'observer';
    const ownSkew = network.injector.skew();
    let invocation: Invocation | undefined;

    const send = (call: Outgoing, attempts: number): Promise<object> => {
      // A call that outlives its invocation is frozen with the environment.
      if (!invocation) return new Promise(() => {});
      const own = invocation;
      const kill = (): void => {
        if (!running.delete(own)) return;
        if (world.now() >= own.deadline - 10) log.count('faults', 'function timed out');
        host.kill();
      };
      return network.send(
        { accessKey: host.accessKey, invocation, kill, isAlive: () => running.has(own) },
        call,
        attempts,
      );
    };
    const logAt =
      (level: string): Log['info'] =>
      (message, fields) => {
        host.log(JSON.stringify({ level, message, ...fields }));
        if (level !== 'INFO' || log.verbose || message === 'Waiting') {
          log.note(invocation?.name ?? role, `${message}: ${fields?.cause ?? JSON.stringify(fields)}`);
        }
      };
    const runtime: Runtime = {
      settings: settingsFor(product.parseSettings(host.environment[settingsVariable]), world.config),
      aws: awsOf(product, send),
      log: { info: logAt('INFO'), warn: logAt('WARN'), error: logAt('ERROR') },
      fetch: host.fetch,
      now: () => world.now() + (invocation?.skew ?? 0),
      measure: () => {},
    };
    const handler = handlerOf(product, role, runtime, repairKind);

    const invoke: SandboxHandler = async (event, context) => {
      const stackId =
        role === 'notifier' ? undefined : /arn:[^"]+:stack\/[^"]+/.exec(event.Records[0]?.body ?? '')?.[0];
      const skew = world.faultsOn ? ownSkew : 0;
      const deadline = world.now() + context.getRemainingTimeInMillis();
      if (skew !== 0) log.count('faults', 'clock skew');
      if (stackId && [...running].some((other) => other.stackId === stackId)) {
        log.count('faults', 'two workers on one stack');
      }
      const own = { name: `${role} ${++invocations}`, stackId, skew, deadline, answered: [], isRelease };
      if (log.verbose) log.note(own.name, `starts, ${skew} ms ahead: ${event.Records[0]?.body.slice(0, 600)}`);
      invocation = own;
      running.add(own);
      return handler(event).finally(() => running.delete(own));
    };
    return Object.assign(invoke, { stop: () => invocation && running.delete(invocation) });
  };
}

function handlerOf(
  { createNotifier, createObserver, createRepairer }: Product,
  role: string,
  runtime: Runtime,
  repairKind: string | undefined,
): Handler {
  if (repairKind) return createRepairer(runtime, repairKind);
  return role === 'notifier' ? createNotifier(runtime) : createObserver(runtime);
}

/** The assembly's settings, but for those that vary by seed: synthesising for each run would take seconds. */
export function settingsFor({ notifier, ...settings }: Settings, config: RunConfig): Settings {
  const { quietPeriod, destinations, readsTemplates } = config;
  return {
    ...settings,
    quietPeriodSeconds: quietPeriod / 1000,
    templateBuckets: readsTemplates ? settings.templateBuckets : [],
    retentionSeconds: retention / 1000,
    notifier: notifier && {
      queueUrl: notifier.queueUrl,
      ...(destinations.includes('email') && { emailTopicArn: notifier.emailTopicArn }),
      ...(destinations.includes('slack') && { slackWebhookSecret: notifier.slackWebhookSecret }),
    },
  };
}

/** The product configures its own clients, so it is the product that says which of them retry. */
export function awsOf({ createAws }: Product, send: (call: Outgoing, attempts: number) => Promise<object>): Aws {
  const own = createAws();
  const classes = new Map<unknown, unknown>();
  function standInFor<Client>(type: ClientClass<Client>): ClientClass<Client>;
  function standInFor(type: ClientClass<object>): unknown {
    const construct = (_: unknown, [{ maxAttempts = sdkAttempts }]: [ClientConfig]): object =>
      standIn(type, (call) => send(call, maxAttempts));
    if (!classes.has(type)) classes.set(type, new Proxy(type, { construct }));
    return classes.get(type);
  }
  return { client: (type) => own.client(standInFor(type)), writer: (type) => own.writer(standInFor(type)) };
}

import type { Aws } from '../../aws/clients.js';
import type { Address } from '../../cloudformation/deployment.js';
import type { Context } from '../../guards/guard.js';
import type { StackSession } from './session.js';

export function quietMilliseconds({ engine, options }: StackSession): number {
  return options.skipQuietPeriod ? 0 : engine.settings.quietPeriodSeconds * 1000;
}

/** Contexts for one round of reads. Their shared reads are made once, so a later round needs contexts of its own. */
export function contextsOf(session: StackSession): (resource: Address) => Context {
  const { engine, record, options } = session;
  const reads = new Map<unknown, Promise<unknown>>();
  function shared<Result>(read: (aws: Aws, shared: Context['shared']) => Promise<Result>): Promise<Result>;
  function shared(read: (aws: Aws, shared: Context['shared']) => Promise<unknown>): Promise<unknown> {
    const result = reads.get(read) ?? read(engine.aws, shared);
    reads.set(read, result);
    return result;
  }
  return (resource) => ({
    aws: engine.aws,
    region: engine.region,
    root: {
      id: session.stackId,
      name: session.stackName,
      status: record.status,
      express: record.express,
      tags: record.tags,
    },
    resource,
    templateBuckets: engine.settings.templateBuckets,
    notifyOnFailure: engine.settings.notifyOnFailure,
    quietMilliseconds: quietMilliseconds(session),
    now: engine.now(),
    lastAttempt: options.lastAttempt,
    isScan: options.scan !== undefined,
    shared,
  });
}

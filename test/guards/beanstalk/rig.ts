/** A stack with one environment, whose guard is driven as the engine drives it. Each move is one line of a story. */
import { variablesGuard as guard } from '../../../functions/guards/beanstalk/guard.js';
import { EnvironmentDouble, minute, optionsOf, type Values } from './environment-double.js';

export interface UpdateOptions {
  /** The root's status at the end. */
  readonly status?: string;
  /** Whether each of CloudFormation's updates drops the other variables, or only merges. */
  readonly wipes?: boolean;
  readonly rollbackWipes?: boolean;
  /** Whether history rows carry properties. */
  readonly rows?: boolean;
  /** Happens inside the forward step, after CloudFormation's own update. */
  readonly during?: () => unknown;
  /** Happens between the forward step and the rollback. */
  readonly between?: () => unknown;
  /** The step fails with this reason, and starts no update. */
  readonly reason?: string;
  /** How long the step takes, where it does not wait for what happens `during` it. */
  readonly lasts?: number;
  /** How far CloudFormation's clock is ahead of Beanstalk's. */
  readonly skew?: number;
}

const address = { stackId: 'stack', logicalId: 'Env', type: 'AWS::ElasticBeanstalk::Environment', physicalId: 'web' };
const propertiesOf = (values: Values) => ({ OptionSettings: optionsOf(Object.entries(values)) });
const resolved = (values: Values): Values =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, value?.replace('{{resolve:', '') ?? null]));

export class Rig {
  readonly environment = new EnvironmentDouble();
  snapshot;
  status = 'CREATE_COMPLETE';
  tags = {};
  lastAttempt = false;
  quietMilliseconds = 0;
  /** Properties that the environment has besides its options. */
  extra = {};
  private count = 0;
  private unlearned = [];
  private open;
  private readonly closedKeys = new Set();

  constructor(public declared: Values = {}) {
    this.environment.merge(resolved(declared));
  }

  get live(): Record<string, string> {
    return Object.fromEntries(this.environment.values);
  }

  get context() {
    const { environment, status, tags, lastAttempt, quietMilliseconds } = this;
    const root = { id: 'stack', name: 'web', status, tags };
    const { aws, now } = environment;
    return { aws, now, region: 'us-east-1', root, resource: address, lastAttempt, quietMilliseconds };
  }

  set(values: Values): void {
    this.environment.update('configuration', () => this.environment.merge(values));
  }

  deploy(values: Values = {}): void {
    this.environment.update('deployment', () => this.environment.merge(values));
  }

  /** A stack update to a template that declares these variables. From `UPDATE_FAILED`, it is the retry. */
  async update(declared: Values, options: UpdateOptions = {}): Promise<void> {
    const { status = 'UPDATE_COMPLETE', wipes = true, rollbackWipes = wipes, rows = true } = options;
    this.open ??= { id: `operation-${++this.count}`, start: ++this.environment.now, milestones: [], steps: [] };
    await this.step('forward', declared, { ...options, wipes, rows });
    await options.between?.();
    if (status === 'UPDATE_ROLLBACK_COMPLETE')
      await this.step('rollback', this.declared, { wipes: rollbackWipes, rows });
    if (status === 'UPDATE_COMPLETE') this.declared = declared;
    this.rest(status);
  }

  rollBack(declared: Values, options: UpdateOptions = {}): Promise<void> {
    return this.update(declared, { ...options, status: 'UPDATE_ROLLBACK_COMPLETE' });
  }

  /** Ends an unsettled operation with a rollback, which may skip the environment. */
  async finishRollback({ wipes = true, skips = false } = {}): Promise<void> {
    if (!skips) await this.step('rollback', this.declared, { wipes, rows: true });
    this.rest('UPDATE_ROLLBACK_COMPLETE');
  }

  async capture(): Promise<void> {
    this.store(await guard.capture(this.snapshot, this.context));
  }

  async look() {
    if (this.unlearned.length > 0 || !this.snapshot) {
      const properties = { ...propertiesOf(this.declared), ...this.extra };
      const resource = { ...address, declared: undefined, properties, fromHistory: false };
      const deployment = { stacks: [{ id: 'stack', resources: [resource] }], settled: !this.open };
      this.store(guard.learn(this.snapshot, { resource, deployment, operations: this.unlearned.splice(0) }));
    }
    const { snapshot, drafts } = await guard.examine(this.snapshot, this.context);
    this.store(snapshot);
    return drafts;
  }

  /** Looks, and carries out what the engine would: no key twice, and none that was ever held. */
  async mend({ losesReceipt = false } = {}) {
    const drafts = await this.look();
    const due = drafts.filter(
      ({ key, outcome, awaits }) => outcome === 'planned' && !awaits && !this.closedKeys.has(key),
    );
    for (const { key } of [...due, ...drafts.filter(({ outcome }) => outcome === 'held')]) this.closedKeys.add(key);
    const changes = due.map(({ change }) => change);
    const verdicts = due.length > 0 ? await this.write(changes, losesReceipt) : [];
    const made = changes.filter((_, index) => verdicts[index].done);
    if (made.length > 0) this.store(guard.repair.rememberReadBack(this.snapshot, made, this.environment.now));
    return { drafts, changes, verdicts };
  }

  async write(changes, losesReceipt = false) {
    await guard.repair.ready(changes, this.context);
    const receipt = await guard.repair.write(changes, this.context);
    if (!losesReceipt) this.store(guard.repair.remember(this.snapshot, changes, receipt));
    return guard.repair.verify(changes, { receipt: losesReceipt ? undefined : receipt, overdue: false }, this.context);
  }

  private store(snapshot): void {
    this.snapshot = snapshot && guard.snapshot.parse(JSON.parse(JSON.stringify(snapshot)));
  }

  private async step(
    phase: string,
    declared: Values,
    { wipes, rows, during, reason = '', lasts, skew = 0 }: UpdateOptions,
  ) {
    const { environment } = this;
    const start = ++environment.now + skew;
    if (!reason) {
      environment.update('configuration', () => {
        if (wipes) environment.wipe();
        environment.merge(resolved(declared));
      });
    }
    await during?.();
    const properties = rows ? { ...propertiesOf(declared), ...this.extra } : undefined;
    const [end, status] = [lasts ? start + lasts : ++environment.now, reason ? 'UPDATE_FAILED' : 'UPDATE_COMPLETE'];
    this.open.steps.push({ ...address, action: 'UPDATE', phase, start, end, status, reason, properties });
  }

  private rest(status: string): void {
    const settled = !status.endsWith('_FAILED');
    const operation = { ...this.open, steps: [...this.open.steps], end: this.environment.now, status, settled };
    this.unlearned = [...this.unlearned.filter(({ id }) => id !== operation.id), operation];
    this.status = status;
    this.environment.now += minute;
    if (settled) this.open = undefined;
  }
}

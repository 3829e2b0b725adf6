import type * as Beanstalk from '@aws-sdk/client-elastic-beanstalk';
import type { Account } from '../account.js';
import type { Stack, Stacks } from '../cloudformation/stacks.js';
import type { Origin } from '../origin.js';
import { type Applications, invalid } from './applications.js';
import {
  isImmutable,
  joinedVariables,
  merge,
  type Options,
  platformDefaults,
  withBundle,
  withoutVariables,
  withUncovered,
} from './options.js';

export interface Environment {
  readonly id: string;
  readonly name: string;
  readonly application: string;
  readonly tier: Beanstalk.EnvironmentTier;
  readonly created: Date;
  /** From AWS's source: Beanstalk runs a stack of its own for each environment. */
  readonly stack: Stack;
  readonly events: Beanstalk.EventDescription[];
  status: Beanstalk.EnvironmentStatus;
  updated: Date;
  platform: string | undefined;
  versionLabel: string | undefined;
  options: Options;
  /** The deployed version's `.ebextensions`. Where one of them is in effect, `options` holds the same object. */
  bundle: Options;
  /** The settings on their way, during a configuration update. */
  draft?: Options | undefined;
  /** It shows `Updating` until then, for a reason outside the model. */
  busyUntil: number;
  /** What a control has arranged for the next update. */
  next: { reverts?: boolean; duration?: number };
}

export interface Change
  extends Pick<Beanstalk.UpdateEnvironmentMessage, 'OptionSettings' | 'OptionsToRemove' | 'VersionLabel'> {
  readonly SolutionStackName?: string | undefined;
  /** Drops every variable that is neither a preset nor among `OptionSettings`. */
  readonly wipes?: boolean;
}

/** An update that Beanstalk accepted. */
export interface EnvironmentUpdate {
  readonly environmentId: string;
  readonly environmentName: string;
  readonly requestId: string;
  readonly origin: Origin;
  readonly change: Change;
  readonly time: Date;
  /** The names of the stacks that were not at rest when it was accepted, Beanstalk's own aside. */
  readonly stacksInProgress: readonly string[];
  outcome: 'running' | 'succeeded' | 'failed';
}

const SIZE_LIMIT = 4096;
const IMMUTABLE_START =
  'Immutable deployment policy enabled. Launching one instance with the new settings to verify health.';

/** The life of Beanstalk's environments, whether the API or CloudFormation drives it. */
export class Environments {
  readonly all: Environment[] = [];
  readonly updates: EnvironmentUpdate[] = [];
  readonly byId = new Map<string, Environment>();
  /** Recorded: a name can be used again once its environment has gone. */
  readonly byName = new Map<string, Environment>();

  constructor(
    private readonly account: Account,
    private readonly applications: Applications,
    private readonly stacks: Stacks,
  ) {}

  find({ EnvironmentId, EnvironmentName = '' }: Beanstalk.UpdateEnvironmentMessage): Environment | undefined {
    return EnvironmentId ? this.byId.get(EnvironmentId) : this.byName.get(EnvironmentName);
  }

  get(reference: Beanstalk.UpdateEnvironmentMessage): Environment {
    const environment = this.find(reference);
    if (environment) return environment;
    const field = reference.EnvironmentId ? 'EnvironmentId' : 'EnvironmentName';
    throw invalid(`No Environment found for ${field} = '${reference[field]}'.`);
  }

  statusOf({ status, busyUntil }: Environment): Beanstalk.EnvironmentStatus {
    return status === 'Ready' && this.account.world.now() < busyUntil ? 'Updating' : status;
  }

  arnOf({ application, name }: Pick<Environment, 'application' | 'name'>): string {
    return this.account.arn('elasticbeanstalk', `environment/${application}/${name}`);
  }

  create(input: Beanstalk.CreateEnvironmentMessage, requestId: string): Environment {
    const { ApplicationName: application = '', EnvironmentName: name = '', TemplateName } = input;
    if (this.byName.has(name)) throw invalid(`Environment ${name} already exists.`);
    this.applications.get(application);
    this.applications.requireVersion(application, input.VersionLabel);
    const template = TemplateName ? this.applications.template(application, TemplateName) : undefined;
    const platform = input.SolutionStackName ?? template?.platform;
    const id = `e-${this.account.hex(10)}`;
    const environment: Environment = {
      id,
      name,
      application,
      platform,
      tier: { Name: 'WebServer', Type: 'Standard', Version: '1.0', ...input.Tier },
      created: this.account.date(),
      updated: this.account.date(),
      stack: this.stacks.add(`awseb-${id}-stack`),
      events: [],
      status: 'Launching',
      versionLabel: input.VersionLabel,
      options: merge(platformDefaults(platform), [
        ...(template?.options.values() ?? []),
        ...(input.OptionSettings ?? []),
      ]),
      bundle: new Map(),
      busyUntil: 0,
      next: {},
    };
    this.all.push(environment);
    this.byId.set(id, environment);
    this.byName.set(name, environment);
    this.log(environment, requestId, 'createEnvironment is starting.');
    this.stacks.begin(environment.stack, 'CREATE_IN_PROGRESS');
    this.account.world.after(this.duration(), () => {
      if (environment.status !== 'Launching') return;
      this.stacks.setStatus(environment.stack, 'CREATE_COMPLETE');
      this.setStatus(environment, 'Ready');
      this.log(environment, requestId, `Successfully launched environment: ${name}`);
    });
    return environment;
  }

  /** Recorded: an update is asynchronous, and only its events say how it ended. */
  update(environment: Environment, change: Change, origin: Origin, requestId: string): EnvironmentUpdate {
    const { name, next } = environment;
    if (this.statusOf(environment) !== 'Ready') {
      throw invalid(`Environment named ${name} is in an invalid state for this operation. Must be Ready.`);
    }
    this.applications.requireVersion(environment.application, change.VersionLabel);
    const update: EnvironmentUpdate = {
      environmentId: environment.id,
      environmentName: name,
      requestId,
      origin,
      change,
      time: this.account.date(),
      stacksInProgress: this.stacks.inProgress(),
      outcome: 'running',
    };
    this.updates.push(update);
    const configures =
      !change.VersionLabel || change.OptionSettings?.length || change.OptionsToRemove?.length || change.wipes;
    environment.draft = configures ? this.draft(environment, change) : undefined;
    environment.next = {};
    this.setStatus(environment, 'Updating');
    this.log(environment, requestId, 'Environment update is starting.', 'Environment update started');
    this.account.world.after(this.account.between(3000, 8000), () => {
      if (environment.status !== 'Updating') return;
      const immutable = isImmutable(environment.options);
      if (immutable) {
        // Recorded: nothing tells the kind of an immutable update until its end.
        this.log(environment, requestId, IMMUTABLE_START);
        this.log(
          environment,
          requestId,
          `Created temporary auto scaling group awseb-${environment.id}-immutable-stack.`,
        );
      } else {
        // Documented: these two messages tell the kinds of update apart.
        if (configures) this.log(environment, requestId, `Updating environment ${name}'s configuration settings.`);
        if (change.VersionLabel) this.log(environment, requestId, 'Deploying new version to instance(s).');
      }
      if (configures) this.stacks.begin(environment.stack, 'UPDATE_IN_PROGRESS');
      const duration = next.duration ?? (immutable ? this.immutableDuration() : this.duration());
      if (duration < Infinity) this.account.world.after(duration, () => this.finish(environment, update, next.reverts));
    });
    return update;
  }

  terminate(environment: Environment, requestId: string): void {
    this.setStatus(environment, 'Terminating');
    this.log(environment, requestId, 'terminateEnvironment is starting.');
    this.stacks.begin(environment.stack, 'DELETE_IN_PROGRESS');
    this.account.world.after(this.duration(), () => {
      this.stacks.setStatus(environment.stack, 'DELETE_COMPLETE');
      this.setStatus(environment, 'Terminated');
      this.log(environment, requestId, 'terminateEnvironment completed successfully.');
      if (this.byName.get(environment.name) === environment) this.byName.delete(environment.name);
    });
  }

  private draft({ options, platform, bundle }: Environment, change: Change): Options {
    const presets = merge(
      platformDefaults(platform),
      this.account.assume.wipeKeepsBundleVariables ? bundle.values() : [],
    );
    const base = change.wipes ? merge(presets, withoutVariables(options).values()) : options;
    const settings = change.OptionSettings ?? [];
    const emptied = this.account.assume.emptyValueRemoves ? settings.filter(({ Value }) => !Value) : [];
    const merged = merge(merge(base, settings, change.OptionsToRemove), [], emptied);
    return withUncovered(merged, bundle, change.OptionsToRemove);
  }

  private finish(environment: Environment, update: EnvironmentUpdate, reverts = false): void {
    const { draft } = environment;
    environment.draft = undefined;
    update.outcome = 'failed';
    if (environment.status !== 'Updating') return;
    const log = (message: string, announced?: string, severity?: Beanstalk.EventSeverity) =>
      this.log(environment, update.requestId, message, announced, severity);
    // Recorded: too much is accepted, and fails later. Either way the environment is `Ready` again.
    const tooLarge = draft && Buffer.byteLength(joinedVariables(draft)) > SIZE_LIMIT;
    this.setStatus(environment, 'Ready');
    if (draft) this.stacks.setStatus(environment.stack, tooLarge ? 'UPDATE_ROLLBACK_COMPLETE' : 'UPDATE_COMPLETE');
    if (tooLarge || reverts) {
      if (tooLarge) log(`Parameter EnvironmentVariables is longer than ${SIZE_LIMIT} bytes.`, undefined, 'ERROR');
      log(`Failed to deploy ${draft ? 'configuration' : 'application'}.`, 'Environment update failed', 'ERROR');
      if (draft && reverts) log('The environment was reverted to the previous configuration setting.');
      return;
    }
    update.outcome = 'succeeded';
    environment.options = draft ?? environment.options;
    if (update.change.VersionLabel) {
      const bundle = this.applications.bundles.get(update.change.VersionLabel) ?? new Map();
      environment.options = withBundle(environment.options, environment.bundle, bundle);
      Object.assign(environment, { bundle, versionLabel: update.change.VersionLabel });
    }
    environment.platform = update.change.SolutionStackName ?? environment.platform;
    if (draft) log('Successfully deployed new configuration to environment.');
    if (update.change.VersionLabel) log('New application version was deployed to running EC2 instances.');
    log('Environment update completed successfully.', 'Environment update successful');
  }

  /** Inferred: 90 seconds is about the least that an operation takes. */
  private duration(): number {
    return this.account.between(90_000, 120_000);
  }

  /** Recorded: every instance is replaced, and one such update took 27 minutes. */
  private immutableDuration(): number {
    return this.account.between(20 * 60_000, 30 * 60_000);
  }

  private setStatus(environment: Environment, status: Beanstalk.EnvironmentStatus): void {
    environment.status = status;
    environment.updated = this.account.date();
  }

  /** Documented: an event names no caller and no option, and what goes on the bus names no stack. */
  private log(
    environment: Environment,
    RequestId: string,
    Message: string,
    announcedAs?: string,
    Severity: Beanstalk.EventSeverity = 'INFO',
  ): void {
    const event = { ApplicationName: environment.application, EnvironmentName: environment.name, Message, Severity };
    environment.events.push({ ...event, RequestId, EventDate: this.account.date() });
    if (!announcedAs) return;
    this.account.world.emit({
      source: 'aws.elasticbeanstalk',
      detailType: 'Elastic Beanstalk resource status change',
      resources: [this.arnOf(environment)],
      detail: { Status: announcedAs, EventDate: this.account.world.now(), ...event },
    });
  }
}

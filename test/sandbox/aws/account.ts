import type { World } from '../service.js';

/** What AWS does where nobody knows. A test may change these at any time. */
export class Assumptions {
  /** Whether rolling an environment back to its old ConfigurationTemplate wipes its variables again. */
  rollbackWipes = true;
  /** Whether a change to an environment's own `OptionSettings` wipes variables that no template declared. */
  inlineUpdateWipes = false;
  /**
   * How a change to a ConfigurationTemplate's `OptionSettings` reaches its environment: the template is updated in
   * place and applied again, or it is replaced by one with a new name.
   */
  templateKeepsName = true;
  /** Whether a wipe leaves the variables of the deployed version's `.ebextensions`, or takes them too. */
  wipeKeepsBundleVariables = true;
  /** Whether setting a Beanstalk option to the empty string removes it. */
  emptyValueRemoves = false;
  /** With `rollback=copy`: whether a group rolls back to the copy, rather than to the version that it was on. */
  rollbackFollowsCopy = false;
  /** Whether express mode waits for a group's rolling update and its signals. */
  expressWaitsForSignals = true;
  /** `ResourceProperties` on history rows: in clear, with `NoEcho` values as `****`, or left out. */
  historyProperties: 'clear' | 'masked' | 'absent' = 'clear';
  /** Which template `GetTemplate` gives in each of the two failed states. */
  updateFailedTemplate: 'new' | 'old' = 'new';
  rollbackFailedTemplate: 'new' | 'old' = 'old';
  /** Whether a StackSet's `TemplateBody` keeps non-ASCII characters, which `GetTemplate` loses. */
  stackSetBodyIsExact = false;
}

/** The most that one reply holds, whatever the caller asks for. */
class PageSizes {
  stacks = 100;
  stackEvents = 100;
  stackResources = 100;
  stackSetOperations = 100;
  launchTemplates = 200;
  launchTemplateVersions = 200;
  instances = 1000;
  fleets = 1000;
  groups = 100;
  instanceRefreshes = 100;
  eks = 100;
  pcs = 100;
  computeEnvironments = 100;
  environmentEvents = 1000;
  objectVersions = 1000;
  layerVersions = 50;
  parameters = 50;
}

/** What every modelled service shares: the world, the assumptions, and seeded names. */
export class Account {
  readonly assume = new Assumptions();
  readonly pageSizes = new PageSizes();

  constructor(readonly world: World) {}

  date(): Date {
    return new Date(this.world.now());
  }

  wholeSecond(): Date {
    return new Date(Math.floor(this.world.now() / 1000) * 1000);
  }

  between(least: number, most: number): number {
    return least + Math.floor(this.world.random() * (most - least));
  }

  hex(length: number): string {
    let digits = '';
    while (digits.length < length) digits += (2 ** 24 + this.between(0, 2 ** 24)).toString(16).slice(1);
    return digits.slice(0, length);
  }

  uuid(): string {
    return this.hex(32).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  }

  arn(service: string, resource: string): string {
    return `arn:${this.world.partition}:${service}:${this.world.region}:${this.world.account}:${resource}`;
  }
}

import { AwsError } from '../../service.js';
import type { Options } from './options.js';

export interface ConfigurationTemplate {
  readonly platform: string | undefined;
  readonly options: Options;
  readonly created: Date;
}

export interface Application {
  readonly versions: Set<string>;
  readonly templates: Map<string, ConfigurationTemplate>;
}

export const invalid = (message: string): AwsError => new AwsError('InvalidParameterValue', message);

/** Beanstalk's applications, with their versions and ConfigurationTemplates. */
export class Applications {
  readonly byName = new Map<string, Application>();
  /** The settings in a version's `.ebextensions`, by its label. No source bundle is read: a control gives them. */
  readonly bundles = new Map<string, Options>();

  create(name: string): void {
    if (this.byName.has(name)) throw invalid(`Application ${name} already exists.`);
    this.byName.set(name, { versions: new Set(), templates: new Map() });
  }

  get(name = ''): Application {
    const application = this.byName.get(name);
    if (!application) throw invalid(`No Application named '${name}' found.`);
    return application;
  }

  template(application: string | undefined, name: string): ConfigurationTemplate {
    const template = this.get(application).templates.get(name);
    if (!template) throw invalid(`No Configuration Template named '${application}/${name}' found.`);
    return template;
  }

  requireVersion(application: string | undefined, label: string | undefined): void {
    if (label && !this.get(application).versions.has(label)) {
      throw invalid(`No Application Version named '${label}' found.`);
    }
  }
}

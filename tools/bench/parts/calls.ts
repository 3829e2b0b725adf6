import { beanstalkIncident } from '../../../test/scenarios/incidents/beanstalk.js';
import type { Incident } from '../../../test/scenarios/incidents/incident.js';
import { incidents } from '../../../test/scenarios/incidents/index.js';
import { launchTemplateIncident } from '../../../test/scenarios/incidents/launch-template.js';
import {
  callsForFailedUpdate,
  callsForFunctionsUpdate,
  callsForPlainUpdate,
  callsForQuietSweep,
  callsForRepair,
} from '../count-calls.js';
import { atMost, type Figure, type Part } from '../figure.js';

async function repair(what: string, incident: Incident, most: number): Promise<Figure[]> {
  const few = await callsForRepair(incident, 150);
  return [
    atMost(`A rollback and its repair: ${what}, 150 stack events`, few, most),
    atMost('  the same with 1,500 events', await callsForRepair(incident, 1500), few),
  ];
}

export const calls: Part = {
  title: 'CloudFormation calls',
  method: "Counted in the sandbox's record of the functions' calls, from the user's call until nothing is pending.",
  measure: async () => [
    atMost('An update of a stack with nothing to watch', await callsForPlainUpdate(), 4),
    atMost('  the same, where it fails and rolls back', await callsForFailedUpdate(), 8),
    atMost('An update of a stack with ten functions', await callsForFunctionsUpdate(), 6),
    ...(await repair('a launch template', launchTemplateIncident, 9)),
    ...(await repair('Beanstalk variables', beanstalkIncident('rolls back'), 13)),
    atMost('A quiet sweep of 50 plain stacks', await callsForQuietSweep(50), 3),
    atMost('A quiet sweep of 500 stacks, 3 with something to watch', await callsForQuietSweep(496, incidents), 5 + 3),
  ],
};

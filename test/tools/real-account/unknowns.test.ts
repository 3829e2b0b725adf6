import { expect, it } from 'vitest';
import { cleanUp } from '../../../tools/real-account/clean-up.js';
import { ask } from '../../../tools/real-account/run.js';
import { probes } from '../../../tools/real-account/unknowns/index.js';
import { AwsError } from '../../sandbox/index.js';
import { sandboxStage } from '../../scenarios/incidents/stage.js';
import { startScenario } from '../../scenarios/support/index.js';

async function answers(scenario) {
  const lines = [];
  for (const probe of probes) {
    await ask(probe, sandboxStage(scenario), probe.stack, (line) => lines.push(line));
    expect(await cleanUp(sandboxStage(scenario), probe.stack)).toEqual([]);
  }
  return lines.join('\n');
}

const usual = {
  emptyValueRemoves: false,
  expressWaitsForSignals: true,
  historyProperties: 'clear',
  inlineUpdateWipes: false,
  rollbackFailedTemplate: 'old',
  rollbackFollowsCopy: false,
  rollbackWipes: true,
  stackSetBodyIsExact: false,
  templateKeepsName: true,
  updateFailedTemplate: 'new',
};
const opposite = {
  emptyValueRemoves: true,
  expressWaitsForSignals: false,
  historyProperties: 'masked',
  inlineUpdateWipes: true,
  rollbackFailedTemplate: 'new',
  rollbackFollowsCopy: true,
  rollbackWipes: false,
  stackSetBodyIsExact: true,
  templateKeepsName: false,
  updateFailedTemplate: 'old',
};

it.each([
  [{ rollback: 'keep', getAtt: 'live' }, usual],
  [{ rollback: 'keep', getAtt: 'cached' }, opposite],
  [{ rollback: 'copy', getAtt: 'cached' }, usual],
  [{ rollback: 'copy', getAtt: 'live' }, opposite],
])('finds out every setting of the sandbox from outside: %j', async (switches, assumptions) => {
  const scenario = await startScenario({ install: false, switches });
  Object.assign(scenario.sandbox.controls.assume, assumptions);
  const text = await answers(scenario);

  const settings = Object.entries({ ...switches, ...scenario.sandbox.controls.assume })
    .filter(([name]) => name !== 'rollbackFollowsCopy' || switches.rollback === 'copy')
    // Asking this would take an application of our own, with its `.ebextensions`.
    .filter(([name]) => name !== 'wipeKeepsBundleVariables')
    .map(([name, value]) => `(${name}=${value})`);
  expect(text.match(/\(\w+=\w+\)/g).sort()).toEqual(settings.sort());
  expect(text).not.toContain('Not observed');
});

it('says why a question stays open, and asks the rest', async () => {
  const scenario = await startScenario({ install: false });
  const refuse = ({ action }) =>
    action.endsWith(':RollbackStack') ? new AwsError('ValidationError', 'No.') : undefined;
  scenario.sandbox.intercept(refuse, { users: true });
  const text = await answers(scenario);
  expect(text.match(/.*\n *Not observed.*/g)).toEqual([
    '  Does a rollback wipe the variables again?\n    Not observed. ValidationError: No.',
  ]);
});

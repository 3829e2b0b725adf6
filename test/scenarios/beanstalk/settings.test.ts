/** What variables hold, and the ways in which a template declares them. */
import { SSM } from '@aws-sdk/client-ssm';
import { describe, expect, test } from 'vitest';
import { failing, optionSettings, secretsNamespace, variablesNamespace } from '../support/index.js';
import { first, other, rotated, second, startAccount, startShop, token } from './shop.js';
import { configured, environment, inline, python } from './templates.js';

describe('values', () => {
  test('come back exactly, whatever they and their names hold', async () => {
    const byHand = Object.fromEntries([
      ['COMMAS', 's3cr3t,B=2,'],
      ['QUOTES', `"s3cr3t" 'it's' \\ <&> $HOME`],
      ['LINES', ' s3cr3t\nwöhl 🔑 '],
      ['REFERENCE', '{{resolve:ssm:s3cr3t}} ****'],
      ['EMPTY', ''],
      ['__proto__', '012'],
      ['with space.and-dot', 'true'],
    ]);
    const { user, seen, live, told } = await startShop({ byHand });
    await seen(user.updateStack('shop', configured(second)));
    expect(new Map(Object.entries(live()))).toEqual(new Map(Object.entries({ ...second, ...byHand })));
    expect(told()).toEqual(['lost repaired info']);
  });

  test('that are empty are told as failed where an empty value removes; a declared one is not missed', async () => {
    const template = configured({ ...first, BLANK: '' });
    const { user, controls, seen, live, told, findings } = await startShop({
      template,
      byHand: { ...token, EMPTY: '' },
    });
    controls.assume.emptyValueRemoves = true;
    await seen(user.updateStack('shop', configured({ ...second, BLANK: '' })));
    expect([live(), told()]).toEqual([{ ...second, ...token }, ['lost failed critical']]);
    expect(findings()[0].summary).toMatch(/^Could not restore EMPTY in .* only that to TOKEN\./);
  });

  test('that would exceed 4,096 bytes are held with the size, and no call is made', async () => {
    const { user, seen, told, findings, writes } = await startShop({ byHand: { BIG: 's3cr3t'.repeat(500) } });
    await seen(user.updateStack('shop', configured({ LEVEL: 'x'.repeat(1086) })));
    expect([told(), writes()]).toEqual([['lost held critical'], []]);
    expect(findings()[0].summary).toContain('4,097 bytes');
  });
});

describe('environmentsecrets', () => {
  const key = { KEY: 'arn:aws:secretsmanager:us-east-1:123456789012:secret:s3cr3t' };

  test('are restored to their own namespace, also where a name has moved there', async () => {
    const { user, controls, seen, live } = await startShop({ byHand: { ...token, KEY: 's3cr3t-plain' } });
    await seen(
      user.beanstalk.updateEnvironment({
        EnvironmentName: 'shop',
        OptionSettings: optionSettings(key, secretsNamespace),
        OptionsToRemove: [{ Namespace: variablesNamespace, OptionName: 'KEY' }],
      }),
    );
    await seen(user.updateStack('shop', configured(second)));
    expect([live(), controls.secrets('shop')]).toEqual([{ ...second, ...token }, key]);
  });

  test('that the template declares keep a plain variable of that name from coming back', async () => {
    const { user, controls, seen, live, told } = await startShop({ byHand: { KEY: 's3cr3t-plain' } });
    await seen(user.updateStack('shop', configured(first, { options: optionSettings(key, secretsNamespace) })));
    expect([live(), controls.secrets('shop'), told()]).toEqual([first, key, ['overwritten reported warning']]);
  });
});

test('a preset is left alone, unless a wipe uncovers it from under a value set by hand', async () => {
  const [mine, declared] = [{ PYTHONPATH: '/s3cr3t/mine' }, { PYTHONPATH: '/s3cr3t/declared' }];
  const template = (variables) => configured(variables, { platform: python });
  const { user, seen, live, told } = await startAccount();
  await seen(user.createStack('shop', template(declared)));
  await seen(user.updateStack('shop', template(first)));
  await seen(user.updateStack('shop', failing(template(second))));
  expect([live().PYTHONPATH, told()]).toEqual([expect.stringContaining('/var/app'), []]);

  await seen(user.setVariables('shop', mine));
  await seen(user.updateStack('shop', template(second)));
  expect([live(), told()]).toEqual([{ ...second, ...mine }, ['overwritten repaired info']]);
});

test.each([
  [false, []],
  [true, ['lost repaired info']],
])('a change to inline settings keeps the other variables, where inlineUpdateWipes is %s', async (wipes, said) => {
  const { user, seen, live, told } = await startShop({ template: inline(first), assume: { inlineUpdateWipes: wipes } });
  await seen(user.updateStack('shop', inline(second)));
  expect([live(), told()]).toEqual([{ ...second, ...token }, said]);
});

describe.each(['masked', 'absent'])('where history shows properties as %s', (historyProperties) => {
  const template = {
    Parameters: { Level: { Type: 'String', NoEcho: true } },
    Conditions: { Never: { 'Fn::Equals': ['a', 'b'] } },
    ...configured(
      { LEVEL: { Ref: 'Level' }, STORED: '{{resolve:ssm:/shop/stored}}' },
      { options: [{ 'Fn::If': ['Never', ...optionSettings(rotated), { Ref: 'AWS::NoValue' }] }] },
    ),
  };
  const given = ({ LEVEL }) => ({ parameters: { Level: LEVEL } });

  test('parameters, conditions and dynamic references do not stand in the way', async () => {
    const { sandbox, user, seen, live, told } = await startShop({
      template,
      stack: given(first),
      assume: { historyProperties },
    });
    await sandbox.client(SSM).putParameter({ Name: '/shop/stored', Value: 'stored' });
    const { STORED } = live();
    await seen(user.updateStack('shop', template, given(second)));
    await seen(user.updateStack('shop', failing(template), given(first)));
    expect(live()).toEqual({ ...second, ...token, STORED });
    expect(told()).toEqual(['lost repaired info', 'lost repaired info']);
  });
});

test('an environment in a nested stack is repaired from a ConfigurationTemplate in its parent', async () => {
  const { user, seen, live, told, reports } = await startAccount();
  const text = { Type: 'String' };
  await user.createBucket('templates');
  const { url } = await user.putObject('templates', 'child.json', {
    Parameters: { Application: text, Configuration: text },
    Resources: { Environment: environment({ TemplateName: { Ref: 'Configuration' } }) },
  });
  const Parameters = { Application: { Ref: 'Application' }, Configuration: { Ref: 'Configuration' } };
  const Environment = { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: url, Parameters } };
  const parent = (declared) => ({ Resources: { ...configured(declared).Resources, Environment } });

  await seen(user.createStack('root', parent({ ...first, ...other })));
  await seen(user.setVariables('shop', token));
  await seen(user.updateStack('root', parent(second)));
  expect(live()).toEqual({ ...second, ...token });
  await seen(user.setVariables('shop', rotated));
  await seen(user.updateStack('root', failing(parent(other))));
  expect(live()).toEqual({ ...second, ...rotated });

  expect(told()).toEqual(['lost repaired info', 'lost repaired info']);
  const stackId = await user.physicalId('root', 'Environment');
  const report = { stack: { name: 'root' }, findings: [{ resource: { physicalId: 'shop', stackId } }] };
  expect(reports()).toMatchObject([report, report]);
});

test('two environments of one stack each get their own variables back, in one report', async () => {
  const both = (declared) => {
    const Worker = environment({ EnvironmentName: 'worker', TemplateName: { Ref: 'Configuration' } });
    return { Resources: { ...configured(declared).Resources, Worker } };
  };
  const { user, seen, live, told, reports } = await startShop({ template: both(first), events: 'chaos' });
  await seen(user.setVariables('worker', rotated));
  await seen(user.updateStack('shop', both(second)));
  expect([live(), live('worker')]).toEqual([
    { ...second, ...token },
    { ...second, ...rotated },
  ]);
  expect([told(), reports().length]).toEqual([['lost repaired info', 'lost repaired info'], 1]);
});

test('the Cluster tier is told once as not checked, and never written to', async () => {
  const Tier = { Name: 'Cluster', Type: 'EKS' };
  const { user, sandbox, seen, told, reports, writes } = await startAccount();
  await seen(user.createStack('shop', configured(first, { Tier })));
  await seen(user.updateStack('shop', configured(second, { Tier })));
  await sandbox.sweep();
  expect([told(), reports().length, writes()]).toEqual([['lost not-checked warning'], 1, []]);
});

test('a restore that fails after the stack was tagged off is told all the same', async () => {
  const shop = await startShop();
  await shop.user.updateStack('shop', configured(second));
  await shop.untilStack('UPDATE_COMPLETE');
  shop.controls.revertNextChange('shop');
  await shop.sandbox.runUntil(() => shop.writes().length === 1);
  await shop.seen(shop.user.updateStack('shop', configured(second), { tags: { 'stackmend:mode': 'off' } }));
  expect(shop.findings()).toMatchObject([{ summary: expect.stringContaining('Could not restore TOKEN') }]);
});

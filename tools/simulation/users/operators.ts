/** Operators who run `stackmend` commands, mostly on what Stackmend has just told them. */
import type { CommandName, Commands } from '../commands.js';
import type { StackHistory } from '../record/ground-truth.js';
import { toldOf } from '../record/told.js';
import { minute } from '../time.js';
import type { Action, UserContext } from './context.js';

/** The stacks for which a `pause` or a `resume` is running. With two at once, nobody would know which came last. */
const changingPause = new WeakSet<StackHistory>();

function changePause(commands: Commands, name: 'pause' | 'resume'): Action['act'] {
  return async ({ rng, groundTruth, now }, history) => {
    const length = name === 'pause' ? rng.pick([undefined, 10 * minute, 60 * minute]) : undefined;
    const until = now() + (length ?? Infinity);
    for (const span of groundTruth.pauses)
      if (span.stackName === history.name) span.until = Math.min(span.until, now());
    changingPause.add(history);
    commands.start(name, history.name, { for: length, yes: true }, (ok) => {
      changingPause.delete(history);
      if (ok && name === 'pause') groundTruth.pauses.push({ stackName: history.name, since: now(), until });
    });
    return length ? `for ${length} ms` : '';
  };
}

/** What the reports on a stack offer. */
export function responses(history: StackHistory, ctx: UserContext, commands: Commands): Action[] {
  const offers = toldOf(ctx, history).filter(({ current }) => current);
  const offered = (name: CommandName, weight: number): Action => {
    const findings = offers.filter(({ nextSteps, outcome }) =>
      // Nothing keeps an operator from applying a repair that is about to be made anyway.
      name === 'apply' && outcome === 'planned' ? true : nextSteps.some((step) => step.includes(`stackmend ${name} `)),
    );
    return {
      name: `stackmend ${name}`,
      weight: findings.length > 0 ? weight : 0,
      async act({ rng }) {
        const { reportId } = rng.pick(findings);
        commands.start(name, reportId);
        return reportId;
      },
    };
  };
  const isRecoverable = offers.some(
    ({ rule, outcome }) =>
      /drift|wrong-template|artifact/.test(rule) && outcome !== 'resolved' && outcome !== 'repaired',
  );
  return [offered('apply', 20), offered('undo', 10), recover(history, commands, isRecoverable ? 20 : 0)];
}

function recover({ name }: StackHistory, commands: Commands, weight: number): Action {
  return {
    name: 'stackmend recover',
    weight,
    async act() {
      commands.start('recover', name);
      return '';
    },
  };
}

export function operatorActions(history: StackHistory, ctx: UserContext, commands: Commands): Action[] {
  const { name, stable } = history;
  const isPaused = ctx.groundTruth.pauses.some(({ stackName, until }) => stackName === name && until > ctx.now());
  const mayChangePause = Number(!changingPause.has(history));
  return [
    ...responses(history, ctx, commands),
    recover(history, commands, stable.set || stable.api ? 4 : 0),
    { name: 'stackmend pause', weight: 4 * mayChangePause, act: changePause(commands, 'pause') },
    { name: 'stackmend resume', weight: isPaused ? 15 * mayChangePause : 0, act: changePause(commands, 'resume') },
    {
      name: 'stackmend purge',
      weight: 2,
      async act({ groundTruth, now }) {
        commands.start('purge', name, {}, (ok, sent) => {
          if (!ok && !sent.some((operation) => /^(PutItem|DeleteItem|BatchWriteItem)$/.test(operation))) return;
          for (const one of groundTruth.histories) if (one.name === name) one.purges.push(now());
        });
        return '';
      },
    },
  ];
}

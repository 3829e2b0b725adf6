/** Invariant 2. */

import type { StackHistory } from '../record/ground-truth.js';
import { isBundled } from '../record/intent.js';
import { type Told, toldOf } from '../record/told.js';
import { formatTime } from '../trace-log.js';
import type { World } from '../world.js';
import type { Loss } from './losses.js';
import { Violation } from './violation.js';

/** Something that Stackmend did, and that people must hear of. */
export interface Effect {
  readonly history: StackHistory;
  readonly what: string;
  readonly time: number;
  isToldBy(finding: Told): boolean;
}

export function checkCovered(world: World, losses: readonly Loss[], effects: readonly Effect[]): void {
  for (const history of world.groundTruth.histories) {
    const told = toldOf(world, history);
    for (const loss of losses.filter((one) => one.history === history)) {
      const about = told.filter((one) => loss.isAbout(one) && (one.since >= loss.since || asksForRemoval(loss, one)));
      const cover =
        about.find((one) => stands(one) && loss.isNamedBy(one)) ?? about.find((one) => warnsOfUnread(loss, one));
      if (!cover && isBundled(loss.value)) {
        world.log.count('limits', 'a variable from .ebextensions was wiped before any read');
        continue;
      }
      if (!cover && told.some((one) => wasDisownedByRelease(world, loss, one))) {
        world.log.count('limits', "the released commit took a user's variable for a template's leftover");
        continue;
      }
      if (!cover) throw new Violation(2, `${loss.what}, since ${formatTime(loss.since)}, and no finding says so.`);
      world.log.count(
        'losses covered',
        `${loss.kind}, ${cover.outcome}${loss.isNamedBy(cover) ? '' : ', not by name'}`,
      );
      // A failed version that a good deployment has left behind is `info`, which goes to the topic and not to people.
      if (loss.kind !== 'version' || cover.severity !== 'info') checkDelivered(world, cover, told);
    }
    for (const effect of effects.filter((one) => one.history === history)) {
      const cover = told.find((one) => one.since >= effect.time && effect.isToldBy(one));
      if (!cover)
        throw new Violation(2, `Stackmend ${effect.what} at ${formatTime(effect.time)}, and no finding says so.`);
      // The notifier sends nothing of a failure that is resolved before people have heard of it.
      const isResolved = told.some(
        ({ reportId, summary, outcome }) =>
          outcome === 'resolved' && reportId === cover.reportId && summary === cover.summary,
      );
      if (!isResolved) checkDelivered(world, cover, told);
    }
    for (const { rule, outcome } of told.filter(({ current }) => current))
      world.log.count('findings', `${rule} ${outcome}`);
  }
}

function isUndeclared({ summary }: Told): boolean {
  return summary.includes('which the template no longer declares');
}

/** A finding that asks for a variable to be removed stays true when a failed update gives that another value. */
function asksForRemoval({ kind, value }: Loss, finding: Told): boolean {
  return kind === 'variable' && value === undefined && isUndeclared(finding);
}

function wasDisownedByRelease({ groundTruth }: World, loss: Loss, finding: Told): boolean {
  return (
    finding.since < groundTruth.currentSince &&
    isUndeclared(finding) &&
    loss.isAbout(finding) &&
    loss.isNamedBy(finding)
  );
}

function stands({ current, outcome }: Told): boolean {
  return current && outcome !== 'repaired' && outcome !== 'resolved';
}

/** A variable that was set and wiped between two reads cannot be named. Saying that there may be such ones will do. */
function warnsOfUnread({ kind }: Loss, finding: Told): boolean {
  if (kind !== 'variable' || finding.outcome === 'resolved') return false;
  return /may have lost variables|other variables may be missing/.test(finding.summary);
}

/** A finding that still stands must have been sent in its own words, unless its report went into a digest. */
export function checkDelivered({ platform, config }: World, cover: Told, told: readonly Told[]): void {
  const { reportId, place, outcome, summary, current } = cover;
  // A revision that is sent again may be in newer words.
  const wordings = told
    .filter((one) => one.current && one.reportId === reportId && one.place === place && one.outcome === outcome)
    .map((one) => JSON.stringify(one.summary).slice(1, -1));
  const tells = (message: unknown): boolean => {
    const text = JSON.stringify(message);
    const isDigest = /\d+ reports on |First look at /.test(text);
    return text.includes(reportId) && (!current || isDigest || wordings.some((words) => text.includes(words)));
  };
  const messages = { slack: platform.slack.messages, email: platform.topics.emails };
  const missed = config.destinations.find((destination) => !messages[destination].some(tells));
  if (missed) throw new Violation(2, `Report ${reportId} never reached ${missed}: ${summary}`);
}

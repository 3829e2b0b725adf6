/** A read of an environment's variables that shows each update either whole or not at all. */
import { isDeepStrictEqual } from 'node:util';
import { Refusal, RetryLater } from '../../aws/errors.js';
import type { Context } from '../guard.js';
import {
  type BeanstalkEvent,
  beginning,
  type Environment,
  eventsAfter,
  eventsBefore,
  isAboutUpdate,
  longestUpdate,
  markerOf,
  readEvents,
  readSettings,
  requireEnvironment,
  type Settings,
  type Update,
  updatesIn,
} from './environment.js';
import type { Read } from './snapshot.js';

const day = 86_400_000;
/** Beanstalk keeps events for six weeks. A day is left for the difference between clocks. */
const eventLife = 41 * day;
/** How long the last event of a finished update may take to be listed. */
const eventLag = 300_000;
/** How long the settings may still be given as they were before an update that has ended. */
const settingsLag = 30_000;
/** For this long, an update whose events show no end is taken to be running. Later, the events may only be lagging. */
const surelyRunning = 60_000;

/** The previous read, from which the events are listed. */
export interface Since extends Pick<Read, 'environmentId' | 'environmentName' | 'marker' | 'madeAfter'> {
  /** Whether the settings are the same as at that read, as far as the caller knows them. */
  isUnchanged(settings: Settings): boolean;
}

export function sinceRead(read: Read | null): Since | null {
  if (!read) return null;
  const isUnchanged = ({ variables, otherOptions }: Settings): boolean =>
    isDeepStrictEqual(variables, read.variables) && otherOptions === (read.otherOptions ?? otherOptions);
  return { ...read, isUnchanged };
}

/** Lets a read be made during an update. It then gives the variables from before that update. */
export interface Overlap {
  /** An update that began before this is waited for. */
  readonly after: number;
  /**
   * The kinds of update during which a read is worth making in any case. During any other it is made only if an earlier
   * update has not been read yet: this is the last chance to see what that one did by itself.
   */
  readonly during: 'any' | 'deployment' | 'none';
}

/** Throws `RetryLater` while the environment is busy, and `Refusal` where a reply cannot be right. */
export async function trustedRead(
  environment: Environment,
  previous: Since | null,
  { aws, now }: Pick<Context, 'aws' | 'now'>,
  overlap?: Overlap,
): Promise<Read> {
  const { id, name, status } = environment;
  if (status !== 'Ready' && !(overlap && status === 'Updating')) throw notReady(environment);
  const last = previous?.environmentId === id ? previous : null;
  const from = last?.marker ?? beginning;

  const { events: listed, whole } = await readEvents(aws, id, from.time);
  const unread = updatesIn(eventsAfter(from, listed));
  const running = status === 'Ready' ? undefined : unread.at(-1);
  const during = last && unread.length > 1 ? 'any' : overlap?.during;
  if (status !== 'Ready' && !mayOverlap(running, overlap && during && { ...overlap, during }, now))
    throw notReady(environment);
  if (listed.length === 0 && Math.max(environment.updated, from.time) > now - eventLife) {
    throw new Refusal(`Beanstalk gave no events for environment ${name}, which has some: a permission may be missing`);
  }
  const events = running ? eventsBefore(running, listed) : listed;
  const marker = markerOf(events) ?? from;
  const updates = updatesIn(eventsAfter(from, events));
  const age = now - (events.findLast(isAboutUpdate)?.time ?? 0);
  // A long update logs nothing for a while, so its end is dated by the environment.
  if (updates.at(-1)?.outcome === 'open' && Math.min(age, now - environment.updated) < eventLag) {
    throw new RetryLater(`Beanstalk has not yet told the end of an update of environment ${name}`);
  }

  const settings = await readSettings(aws, environment);
  const { variables, otherOptions, immutable, pending } = settings;
  // During a configuration update, only a pending set proves that the deployed settings are still the old ones.
  if (running && (pending ? during !== 'any' : running.kind === 'configuration')) throw notReady(environment);
  // `Math.abs`: a clock that is far behind Beanstalk's gives a negative age, and must not keep an operator waiting.
  if (Math.abs(age) < settingsLag && mayLag(updates, last?.isUnchanged(settings) ?? true)) {
    throw new RetryLater(`The settings of environment ${name} may not show its last update yet`, settingsLag - age);
  }
  const after = await requireEnvironment(aws, { id });
  if (!running && after.status !== 'Ready') throw notReady(after);
  // If the update has ended unseen, the deployed settings include it. `deploying` allows for that only in a deployment.
  const isDeploying = running?.kind === 'deployment' && !pending;
  if (running && !isDeploying && Math.max(now, after.updated) > running.start + surelyRunning) throw notReady(after);
  const newest = markerOf(listed) ?? from;
  const again = await readEvents(aws, id, newest.time);
  if (after.status !== status || !isDeepStrictEqual(markerOf(again.events) ?? from, newest)) {
    throw new RetryLater(`Environment ${name} changed while it was being read`);
  }

  const read = {
    environmentId: id,
    environmentName: name,
    platform: environment.platform,
    variables,
    otherOptions,
    marker,
    ...(immutable && { immutable }),
    ...(running && !pending && { deploying: true }),
  };
  if (last) {
    const complete = whole && reachesBack(listed, last, now);
    // `madeAfter` advances only weekly, so that a sweep which finds no change stores nothing.
    return { ...read, updates, complete, madeAfter: last.madeAfter > now - 7 * day ? last.madeAfter : now };
  }
  const complete = whole && environment.created > now - eventLife;
  if (!previous) return { ...read, updates, complete, madeAfter: now };
  const old = await readEvents(aws, previous.environmentId, previous.marker.time);
  const oldUpdates = updatesIn(eventsAfter(previous.marker, old.events));
  return {
    ...read,
    updates: [...oldUpdates.map((one) => ({ ...one, replacedEnvironment: previous.environmentName })), ...updates],
    complete: complete && old.whole && reachesBack(old.events, previous, now),
    madeAfter: now,
  };
}

function mayOverlap(update: Update | undefined, overlap: Overlap | undefined, now: number): boolean {
  if (!overlap || update?.outcome !== 'open') return false;
  if (overlap.during === 'none' || (overlap.during === 'deployment' && update.kind === 'configuration')) return false;
  return update.start >= overlap.after && update.start > now - longestUpdate;
}

/** Whether an environment that is not Ready is only busy: its update began too recently to be stuck. */
export async function isMakingProgress({ id }: Environment, { aws, now }: Context): Promise<boolean> {
  const { events } = await readEvents(aws, id, now - longestUpdate);
  return updatesIn(events).length > 0;
}

/** Whether no event since a read is missing. A later page, too, can come back empty without permission. */
function reachesBack(events: readonly BeanstalkEvent[], { marker, madeAfter }: Since, now: number): boolean {
  const expiredSince = marker.time <= now - eventLife && madeAfter > now - eventLife;
  return expiredSince || events[0]?.time === marker.time;
}

/**
 * Whether the settings may not show the last update yet. If a single update ran and they changed, they do show
 * it, and waiting would only risk losing them to the next wipe.
 */
function mayLag(updates: readonly Update[], unchanged: boolean): boolean {
  const changes = updates.filter(({ outcome }) => outcome !== 'failed');
  return changes.length > 0 && changes.at(-1) === updates.at(-1) && (unchanged || changes.length > 1);
}

function notReady({ name, status }: Environment): RetryLater {
  return new RetryLater(`Environment ${name} is ${status}, not Ready`);
}

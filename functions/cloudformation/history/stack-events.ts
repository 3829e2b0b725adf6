/** A stack's history, event by event. */
import {
  type StackEvent as ApiStackEvent,
  CloudFormationClient,
  paginateDescribeStackEvents,
} from '@aws-sdk/client-cloudformation';
import type { Aws } from '../../aws/clients.js';
import { RetryLater } from '../../aws/errors.js';
import { toValue, type Value } from '../template/value.js';
import type { StackEvent } from './operation.js';

function parseProperties(json: string | undefined): Value | undefined {
  try {
    return json ? toValue(JSON.parse(json)) : undefined;
  } catch {
    // How long properties may be is not documented. Truncated ones are treated as absent.
    return undefined;
  }
}

/**
 * Hook and detailed-status events repeat their target's status or have none, and can arrive with no operation running.
 */
function isAnnotation({ ResourceStatus, DetailedStatus, HookType, HookStatus }: ApiStackEvent): boolean {
  if (HookType || HookStatus) return !ResourceStatus?.endsWith('_FAILED');
  return DetailedStatus !== undefined && ResourceStatus?.endsWith('_IN_PROGRESS') === true;
}

/**
 * A control character in one reason makes CloudFormation refuse the whole page, every time. The error's code is not
 * known.
 */
export function isUnreadablePage(error: unknown): boolean {
  return error instanceof Error && /contains control characters/i.test(error.message);
}

export function toStackEvent(event: ApiStackEvent): StackEvent {
  return {
    eventId: event.EventId ?? '',
    time: event.Timestamp?.getTime() ?? 0,
    stackId: event.StackId ?? '',
    logicalId: event.LogicalResourceId ?? '',
    physicalId: event.PhysicalResourceId ?? '',
    type: event.ResourceType ?? '',
    status: isAnnotation(event) ? '' : (event.ResourceStatus ?? ''),
    reason: event.ResourceStatusReason ?? '',
    properties: parseProperties(event.ResourceProperties),
  };
}

/** How far one page is assumed to lag behind another, at most. Nothing would show that it lacks the events of that time. */
const pageLagMilliseconds = 30_000;
/** A clock that is further behind says nothing about an event's age, and must not keep an operator waiting. */
const clockErrorMilliseconds = 5 * 60_000;

/**
 * Newest first. A page is asked for only when the reader gets to it. A reader that must miss no event gives `now`, and
 * gets `RetryLater` while the next page could still lack some.
 */
export async function* readStackEvents(aws: Aws, stackId: string, now = Infinity): AsyncGenerator<StackEvent> {
  // An event that arrives between two pages can push an earlier one onto the next page as well.
  const seen = new Set<string | undefined>();
  const pages = paginateDescribeStackEvents({ client: aws.client(CloudFormationClient) }, { StackName: stackId });
  for await (const { StackEvents = [], NextToken } of pages) {
    for (const event of StackEvents) {
      if (!seen.has(event.EventId)) yield toStackEvent(event);
      seen.add(event.EventId);
    }
    const age = now - (StackEvents.at(-1)?.Timestamp?.getTime() ?? 0);
    if (NextToken && age < pageLagMilliseconds && age > -clockErrorMilliseconds) {
      // The whole time, so that the pages of nested stacks need no second wait.
      const wait = pageLagMilliseconds - Math.min(age, 0);
      throw new RetryLater("The next page of the stack's events may not be whole yet", wait);
    }
  }
}

export async function newestEvent(aws: Aws, stackId: string): Promise<StackEvent | undefined> {
  for await (const event of readStackEvents(aws, stackId)) return event;
  return undefined;
}

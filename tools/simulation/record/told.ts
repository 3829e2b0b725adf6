/** What Stackmend has said, read from the reports topic. */
import type { PublishInput } from '@aws-sdk/client-sns';
import { type Finding, type Report, reportSchema } from '../../../functions/report.js';
import { parseRecord } from '../../../test/sandbox/json.js';
import type { Call } from '../call.js';
import type { World } from '../world.js';
import type { StackHistory } from './ground-truth.js';

export interface Told extends Finding {
  readonly reportId: string;
  /** Its position among its report's findings. */
  readonly place: number;
  /** When it first reached the topic in these words. */
  readonly since: number;
  /** Whether its report's newest revision has it. */
  readonly current: boolean;
}

export function reportSentBy({ action, input }: Call): Report | undefined {
  const { Message }: Partial<PublishInput> = input;
  return action === 'sns:Publish' ? reportIn(Message) : undefined;
}

function reportIn(message: string | undefined): Report | undefined {
  const data = parseRecord(message ?? '');
  return data && 'schemaVersion' in data ? reportSchema.parse(data) : undefined;
}

export function toldOf({ platform }: World, history: StackHistory): Told[] {
  const sent = platform.topics.published.flatMap(({ message, time }) => {
    const report = message.includes(history.id ?? '') ? reportIn(message) : undefined;
    return report && report.stack.id === history.id ? { report, time } : [];
  });
  const told = new Map<string, Told>();
  for (const { report, time } of sent) {
    const isNewest = !sent.some((other) => other.report.id === report.id && other.report.revision > report.revision);
    for (const [place, finding] of report.findings.entries()) {
      const key = `${report.id} ${place} ${finding.outcome} ${finding.actions?.length} ${finding.summary}`;
      const known = told.get(key);
      told.set(key, {
        ...finding,
        reportId: report.id,
        place,
        since: known?.since ?? time,
        current: isNewest || known?.current === true,
      });
    }
  }
  return [...told.values()];
}

/** Whether it still waits for a person, or for the stack. An undo, even one that failed, ends with the retention. */
export function isOpen({ current, outcome, actions = [] }: Told): boolean {
  return (
    current && ['planned', 'held', 'failed'].includes(outcome) && !actions.some(({ command }) => command === 'undo')
  );
}

export function names({ summary }: Finding, words: string): boolean {
  return new RegExp(`\\b${words}\\b`).test(summary);
}

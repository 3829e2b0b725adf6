/** Stands for what the `stackmend` command takes from an operator's machine: its clock, terminal and credentials. */
import type { Aws } from '../../../functions/aws/clients.js';

export interface Machine {
  now(): number;
  sleep(milliseconds: number): Promise<void>;
  print(text: string): void;
  /** The answer to the question that has just been printed. */
  ask(): Promise<string>;
  aws(profile: string | undefined): Aws;
}

let current: Machine | undefined;

export function useMachine(machine: Machine): void {
  current = machine;
}

function machine(): Machine {
  if (!current) throw new Error('The run has no operator yet.');
  return current;
}

export const simulatedNow = (): number => machine().now();
export const setTimeout = (milliseconds: number): Promise<void> => machine().sleep(milliseconds);
export const hasTerminal = (): boolean => true;
export const ask = (): Promise<string> => machine().ask();
export const operatorAws = async ({ profile }: { profile?: string }): Promise<Aws> => machine().aws(profile);

const output = { isTTY: false, write: (text: string): void => machine().print(text) };
const ignoreSignals = (): void => {};
export const process = { stdout: output, stderr: output, env: {}, on: ignoreSignals, off: ignoreSignals };

export const invariants = {
  1: "Every restored value is the user's latest. A name removed on purpose never returns.",
  2: 'Once faults stop and a sweep has run, every loss is repaired or covered by a delivered finding.',
  3: 'Every deleted version came from a rolled-back update, and was neither the default nor pinned when last checked.',
  4: 'Every write has its earlier state stored, and nothing that an open finding needs has expired.',
  5: 'A repair makes at most one accepted write.',
  6: 'Every write follows a fresh check that the stack is at rest, and that no pause or tag forbids it.',
  7: 'At rest, a further sweep writes nothing and sends nothing.',
  8: 'Planted secrets appear only in the snapshot table.',
  9: 'No valid deployment fails twice in a row because of Stackmend, and the first such failure is told.',
  10: 'A command writes only what its operator asked for.',
  11: 'Once faults stop and a sweep has run, the findings about each stack agree with how it stands.',
} as const;

export type Invariant = keyof typeof invariants;

export class Violation extends Error {
  constructor(
    readonly invariant: Invariant,
    message: string,
  ) {
    super(message);
  }
}

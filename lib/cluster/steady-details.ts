import type { Clock } from '../runtime/clock.ts';

/** Each member adds this much to the time between two figures, so a cluster of any size has 40 changes a second. */
const MS_PER_MEMBER = 25;

/** A member's details as text. Every member reads every change, so figures that always waver are held for a while. */
export class SteadyDetails<Details extends object> {
  private last: { text: string; facts: string; at: number } | null = null;

  constructor(
    private readonly clock: Clock,
    /** The part of which a change must be told at once. */
    private readonly factsOf: (details: Details) => unknown,
  ) {}

  textOf(details: Details, members: number): string {
    const [facts, now] = [JSON.stringify(this.factsOf(details)), this.clock.now()];
    if (facts !== this.last?.facts || now >= this.last.at + members * MS_PER_MEMBER)
      this.last = { text: JSON.stringify(details), facts, at: now };
    return this.last.text;
  }
}

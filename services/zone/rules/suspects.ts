import type { Clock } from '../../../lib/runtime/clock.ts';
import type { GameCall } from './game-call.ts';

/** For this long after it was stopped, a rule is suspect. */
const SUSPECT_MS = 60_000;
/** After one of a suspect rule's calls is stopped, the others wait this long, so that it takes a tenth of the zone at most. */
const RULE_REST_MS = 500;
/** An entity's own rest doubles with each stop. */
const FIRST_REST_MS = 1000;
const LONGEST_REST_MS = 60_000;

interface Stops {
  stoppedAt: number;
  suspectUntil: number;
  restUntil: number;
  restMs: number;
}

/** The rules that have been stopped lately, and the entities whose every tick would be. */
export class Suspects {
  /** By a rule's name, and for a recurring call also by that and the entity. */
  private readonly stops = new Map<string, Stops>();

  constructor(private readonly clock: Clock) {}

  get any(): boolean {
    return this.stops.size > 0;
  }

  /** Whether a call should get only the short limit. */
  includes({ name, entityId }: GameCall): boolean {
    return this.isAhead('suspectUntil', name, entityId);
  }

  /** Whether a call should be put off, or left out if it recurs. */
  rests(name: string, entityId: number): boolean {
    return this.isAhead('restUntil', name, entityId);
  }

  /** One stop of a handler may be down to its payload, so it is suspect only from the second. */
  noteStop({ name, entityId, recurring }: GameCall, wasSuspect: boolean): void {
    const now = this.clock.now();
    const rule = this.stops.get(name);
    const until = recurring || rule ? now + SUSPECT_MS : 0;
    const suspectUntil = wasSuspect ? (rule?.suspectUntil ?? 0) : until;
    const restUntil = suspectUntil > now ? now + RULE_REST_MS : 0;
    this.stops.set(name, { stoppedAt: now, suspectUntil, restUntil, restMs: 0 });
    if (!recurring) return;
    const key = `${name} ${entityId}`;
    const restMs = Math.min(LONGEST_REST_MS, 2 * (this.stops.get(key)?.restMs ?? FIRST_REST_MS / 2));
    this.stops.set(key, { stoppedAt: now + restMs, suspectUntil: Infinity, restUntil: now + restMs, restMs });
  }

  /** Forgets whatever has behaved for a while. */
  prune(): void {
    const longAgo = this.clock.now() - SUSPECT_MS;
    for (const [key, { stoppedAt }] of this.stops) if (stoppedAt < longAgo) this.stops.delete(key);
  }

  private isAhead(moment: 'suspectUntil' | 'restUntil', name: string, entityId: number): boolean {
    const now = this.clock.now();
    return [name, `${name} ${entityId}`].some((key) => (this.stops.get(key)?.[moment] ?? 0) > now);
  }
}

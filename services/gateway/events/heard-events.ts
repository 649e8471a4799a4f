import { stampEvent } from '../../../lib/protocol/commands.ts';
import type { NearbyEvent } from '../../../proto/generated/link.ts';

/** Longer than a zone passes on a neighbour's late event. */
const REMEMBERED_TICKS = 64;

/** A nearby event, shared by every client of this gateway that hears it. */
export class HeardEvent {
  /** Those that have been given it. It can reach a seat through two zones, when one of the two changes region. */
  readonly seats = new Set<number>();
  private last: { tick: number; bytes: Uint8Array } | null = null;

  constructor(
    readonly from: number,
    readonly message: Uint8Array,
    /** The first tick whose snapshot shows the state that it came with. */
    readonly tick: number,
  ) {}

  stampedWith(tick: number): Uint8Array {
    if (this.last?.tick !== tick) this.last = { tick, bytes: stampEvent(this.message, tick) };
    return this.last.bytes;
  }
}

/** Knows a nearby event again, whichever link it comes by. */
export class HeardEvents {
  private recent = new Map<string, HeardEvent>();
  private older = new Map<string, HeardEvent>();
  private turnedTick = 0;

  take({ from, tick, serial, early, message }: NearbyEvent, frameTick: number): HeardEvent {
    if (Math.abs(frameTick - this.turnedTick) >= REMEMBERED_TICKS) {
      [this.older, this.recent] = [this.recent, new Map()];
      this.turnedTick = frameTick;
    }
    const key = `${from} ${tick} ${serial}`;
    const event = this.recent.get(key) ?? this.older.get(key) ?? new HeardEvent(from, message, tick + (early ? 1 : 0));
    this.recent.set(key, event);
    return event;
  }
}

import type { EmittedEvent } from '../../../lib/replication/nearby-event.ts';
import type { Emission } from '../region/effects.ts';
import type { Carry } from '../region/stored-shapes.ts';

type OwedEvent = NonNullable<Carry['events']>[number];

/** A region's nearby events of one tick. They wait for their emitter, and go with it, if it is not yet shown where it is. */
export class NearbyEvents {
  /** By index. */
  private owed = new Map<number, OwedEvent[]>();
  private events: { index: number; event: EmittedEvent }[] = [];

  get waiting(): boolean {
    return this.owed.size > 0;
  }

  /** Takes those that came with an entity. */
  owe(index: number, events: readonly OwedEvent[]): void {
    this.owed.set(index, [...(this.owed.get(index) ?? []), ...events]);
  }

  /** Starts a tick's events with those that were owed. `emitterOf` gives an entity's part in an event. */
  gather(
    emissions: readonly Emission[],
    tick: number,
    emitterOf: (index: number) => Pick<EmittedEvent, 'id' | 'region' | 'unseen'>,
  ): void {
    const add = (index: number, tick: number, serial: number, message: Uint8Array): void =>
      void this.events.push({ index, event: { ...emitterOf(index), message, tick, serial, early: false } });
    for (const [index, events] of this.owed) {
      for (const [tick, serial, text] of events) add(index, tick, serial, Buffer.from(text, 'base64'));
    }
    this.owed.clear();
    emissions.forEach(({ index, message, waits, follows }, serial) => {
      if (waits || follows) this.owe(index, [owedOf({ tick, serial, message })]);
      if (!waits) add(index, tick, serial, message);
    });
  }

  /** Makes what an entity has emitted in this tick heard at its destination too. */
  noteTeleport(index: number, tick: number): void {
    for (const each of this.events) {
      if (each.index !== index || each.event.tick !== tick) continue;
      each.event = { ...each.event, early: true };
      this.owe(index, [owedOf(each.event)]);
    }
  }

  /** What an entity takes along. */
  takeOwed(index: number): OwedEvent[] | undefined {
    const events = this.owed.get(index);
    this.owed.delete(index);
    return events;
  }

  take(): readonly { index: number; event: EmittedEvent }[] {
    return this.events.splice(0);
  }
}

function owedOf({ tick, serial, message }: Pick<EmittedEvent, 'tick' | 'serial' | 'message'>): OwedEvent {
  return [tick, serial, Buffer.from(message).toString('base64')];
}

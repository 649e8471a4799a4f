import type { OwedEvent, SceneEvent } from '../interest/scene-event.ts';
import type { Entity } from '../rules/entity.ts';

/** A region's nearby events of this tick. They go with their emitter if it is not yet shown where it is. */
export class RegionEvents {
  private events: SceneEvent[] = [];
  private serial = 0;

  add(entity: Entity, message: Uint8Array, tick: number): void {
    const event = { id: entity.id, message, tick, serial: this.serial++, unseen: entity.unseen };
    // A joining avatar's own player sees nothing until its first tick.
    if (entity.firstTick > tick) (entity.owedEvents ??= []).push(owed(event));
    else this.events.push(event);
  }

  addOwed(entity: Entity): void {
    for (const [tick, serial, text] of entity.owedEvents!) {
      this.events.push({ id: entity.id, message: Buffer.from(text, 'base64'), tick, serial, unseen: entity.unseen });
    }
    entity.owedEvents = null;
  }

  /** Makes what an entity has emitted in this tick heard at its destination too. */
  noteTeleport(entity: Entity, tick: number): void {
    for (const event of this.events) {
      if (event.id !== entity.id || event.tick !== tick) continue;
      event.early = true;
      (entity.owedEvents ??= []).push(owed(event));
    }
  }

  take(): SceneEvent[] {
    this.serial = 0;
    return this.events.splice(0);
  }
}

function owed({ tick, serial, message }: SceneEvent): OwedEvent {
  return [tick, serial, Buffer.from(message).toString('base64')];
}

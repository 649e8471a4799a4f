import type { Identity } from '../model/identity.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Named } from '../schema/layout.ts';
import type { GameEvent } from '../protocol/commands.ts';
import type { AnyEntity } from '../model/state.ts';
import { Emitter } from './emitter.ts';
import type { LeaveReason, Replica, ReplicaEvents } from './replica.ts';

/** An event that no drawing has reached by then is dropped, so a tab that was hidden does not replay what it missed. */
const MAX_WAIT_MS = 5000;
/** Beyond this many, the oldest is dropped. A game that draws has a few ticks' worth waiting. */
const MAX_WAITING = 4096;

export type DrawnEvents = Pick<ReplicaEvents, 'enter' | 'leave'>;
type EventListener = (payload: Named, from: Identity) => void;

interface Waiting {
  readonly event: GameEvent;
  readonly expiresAt: number;
  /** Whether its emitter was in view when it was released. */
  readonly inView: boolean;
  tick: number;
  /** The latest snapshot at its release. A drawing that has got there has had every chance to hold the emitter. */
  releasedIn: number;
}

/** The entities that `sample()` holds, and the listeners that are timed to them. */
export class Drawn {
  readonly entities = new Map<number, AnyEntity>();
  /** Listeners are being called, and so the drawing must stand still. */
  busy = false;
  private readonly listeners = new Emitter<DrawnEvents>();
  private eventListeners: Emitter<Record<string, EventListener>> | undefined;
  /** Why entities left the replica, for as long as the drawing may hold them. */
  private readonly departures = new Map<number, { tick: number; reason: LeaveReason }>();
  private readonly waiting: Waiting[] = [];
  /** Held already, but their turn to be told to the listeners has not come. */
  private readonly unannounced = new Set<AnyEntity>();

  constructor(
    private readonly clock: Clock,
    private readonly replica: Replica,
  ) {}

  on<Name extends keyof DrawnEvents>(name: Name, listener: DrawnEvents[Name]): () => void {
    const held = name === 'enter' ? [...this.entities.values()] : [];
    for (const entity of held) if (!this.unannounced.has(entity)) (listener as DrawnEvents['enter'])(entity);
    return this.listeners.on(name, listener);
  }

  onEvent(name: string, listener: EventListener): () => void {
    return (this.eventListeners ??= new Emitter()).on(name, listener);
  }

  /** Takes an event that has been released, and keeps it until the drawing reaches `tick`. */
  addEvent(event: GameEvent, tick: number): void {
    if (!this.eventListeners) return;
    const { waiting, replica } = this;
    const now = this.clock.now();
    const inView = replica.entities.has(event.from as number);
    waiting.push({ event, tick, inView, releasedIn: replica.tick, expiresAt: now + MAX_WAIT_MS });
    while (waiting.length > MAX_WAITING || waiting[0].expiresAt < now) waiting.shift();
  }

  /** The replica has a new snapshot. No drawing will go back before `oldestTick`. */
  noteSnapshot(oldestTick: number): void {
    const { departures, replica } = this;
    const { tick } = replica;
    for (const [entity, reason] of replica.left) departures.set(entity.id as number, { tick, reason });
    for (const [id, departure] of departures) {
      if (!this.entities.has(id) && (departure.tick <= oldestTick || departure.tick > tick)) departures.delete(id);
    }
    // Ticks go back only in a world that was started afresh, whose drawing would never reach the old ones.
    for (const each of this.waiting) if (each.releasedIn > tick) each.tick = each.releasedIn = -1;
  }

  /** Brings `entities` to the figures of a drawing at `tick`: enters, then events, then leaves. */
  show(figures: ReadonlyMap<number, { entity: AnyEntity }>, tick: number): void {
    const { entities, unannounced } = this;
    this.busy = true;
    for (const [id, { entity }] of figures) {
      if (entities.get(id) === entity) continue;
      // The id has come back as another kind.
      if (entities.has(id)) this.leave(id);
      entities.set(id, entity);
      unannounced.add(entity);
    }
    for (const entity of unannounced) {
      unannounced.delete(entity);
      this.listeners.emit('enter', entity);
    }

    const now = this.clock.now();
    for (const each of this.waiting.splice(0)) {
      const { name, payload } = each.event;
      // An address is in no view.
      const from = each.event.from as number;
      if (each.expiresAt < now) continue;
      const reached = each.tick <= tick;
      const inTurn = this.waiting.length === 0 && reached && (entities.has(from) || each.releasedIn <= tick);
      const lastChance = entities.has(from) && !figures.has(from) && (reached || !each.inView);
      if (inTurn || lastChance) this.eventListeners!.emit(name, payload, from);
      else this.waiting.push(each);
    }

    if (entities.size > figures.size) for (const id of entities.keys()) if (!figures.has(id)) this.leave(id);
    this.busy = false;
  }

  private leave(id: number): void {
    const entity = this.entities.get(id)!;
    this.entities.delete(id);
    this.listeners.emit('leave', entity, this.departures.get(id)?.reason ?? 'out-of-view');
  }
}

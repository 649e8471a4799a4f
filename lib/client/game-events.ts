import type { Identity } from '../model/identity.ts';
import type { Named } from '../schema/layout.ts';
import type { GameEvent } from '../protocol/commands.ts';
import type { Model } from '../model/model.ts';
import type { Drawn } from './drawn.ts';
import { Emitter } from './emitter.ts';
import type { Applied } from './history.ts';

/** For this many snapshots after a change of gateway, an event for everyone may be one that the last also sent. */
const OVERLAP_SNAPSHOTS = 20;
/** An event waits no longer for its emitter than this, once snapshots have reached its tick. */
const EMITTER_WAIT_MS = 2000;

type Listener = (payload: Named, from: Identity) => void;

/** Passes the game's events to their listeners, once each, and only when the state has caught up with them. */
export class GameEvents {
  private readonly listeners = new Emitter<Record<string, Listener>>();
  private held: GameEvent[] = [];
  /** Snapshots shown on the present connection. */
  private shown = 0;
  /** The latest snapshot, and the latest that held every emitter. */
  private tick = -1;
  private wholeTick = -1;
  /** Events are held from an earlier connection, whose emitters this gateway does not know to send first. */
  private inherited = false;
  private lastOwn = 0;
  private lastForEveryone = 0;

  constructor(
    private readonly model: Model,
    private readonly drawn: Drawn,
  ) {}

  on(name: string, listener: Listener): () => void {
    return this.listeners.on(name, listener);
  }

  receive(event: GameEvent): void {
    this.held.push(event);
    this.releaseDue();
  }

  reconnected(): void {
    this.shown = 0;
    this.inherited = this.held.length > 0;
  }

  noteSnapshot({ tick, partial, behind }: Applied): void {
    this.shown++;
    this.tick = tick;
    this.inherited &&= partial && this.held.length > 0;
    if (!behind && !this.inherited) this.wholeTick = tick;
    if (this.held.length > 0) this.releaseDue();
  }

  /** No more snapshots will come. What was promised, such as the reason for a kick, is told all the same. */
  close(): void {
    for (const event of this.held.splice(0)) if (event.number > 0 || this.isDue(event)) this.release(event);
  }

  /** The world has been started afresh, and counts its events and its ticks anew. */
  forget(): void {
    this.lastOwn = this.lastForEveryone = 0;
    this.wholeTick = -1;
    for (const event of this.held) event.tick = 0;
  }

  /** Events wait for a connection's second snapshot, by when the caller of `connect` has had its turn to subscribe. */
  private releaseDue(): void {
    if (this.shown < 2) return;
    // Each of the four sorts keeps its order.
    let blocked = 0;
    for (const event of this.held.splice(0)) {
      const sort = event.tick === undefined ? 8 : event.number === 0 ? 1 : event.everyone ? 2 : 4;
      if (!this.isDue(event)) blocked |= sort;
      if (blocked & sort) this.held.push(event);
      else this.release(event);
    }
  }

  private isDue({ number, everyone, tick = -1 }: GameEvent): boolean {
    // Every snapshot holds the client's own avatar.
    if (number > 0 && !everyone) return tick <= this.tick;
    return tick <= this.wholeTick || tick + this.model.ticksIn(EMITTER_WAIT_MS) <= this.tick;
  }

  private release(event: GameEvent): void {
    if (this.isRepeat(event)) return;
    this.drawn.addEvent(event, Math.min(event.tick ?? Infinity, this.tick));
    this.listeners.emit(event.name, event.payload, event.from);
  }

  private isRepeat({ number, everyone }: GameEvent): boolean {
    if (number === 0) return false;
    // Numbers for everyone go back when the store loses writes, so they are trusted only where repeats can occur.
    if (everyone ? number <= this.lastForEveryone && this.shown < OVERLAP_SNAPSHOTS : number <= this.lastOwn)
      return true;
    if (everyone) this.lastForEveryone = number;
    else this.lastOwn = number;
    return false;
  }
}

import type { Named } from '../schema/layout.ts';
import type { GameEvent } from '../wire/commands.ts';
import type { Drawn } from './drawn.ts';
import { Emitter } from './emitter.ts';
import type { Replica } from './replica.ts';

/** For this many snapshots after a change of gateway, an event for everyone may be one that the last also sent. */
const OVERLAP_SNAPSHOTS = 20;

/** Passes the game's events to their listeners, once each, whatever happens to the connection. */
export class GameEvents {
  /** Where released events go on to, and the state whose tick they take. */
  drawing: { drawn: Drawn; replica: Replica } | undefined;
  private readonly listeners = new Emitter<Record<string, (payload: Named, from: number) => void>>();
  private held: GameEvent[] = [];
  /** Snapshots shown on the present connection. */
  private shown = 0;
  private lastOwn = 0;
  private lastForEveryone = 0;

  on(name: string, listener: (payload: Named, from: number) => void): () => void {
    return this.listeners.on(name, listener);
  }

  receive(event: GameEvent): void {
    this.held.push(event);
    this.noteSnapshot(this.shown);
  }

  /** Events wait for a connection's second snapshot, by when the caller of `connect` has had its turn to subscribe. */
  noteSnapshot(shown: number): void {
    this.shown = shown;
    if (shown >= 2 && this.held.length > 0) this.release();
  }

  release(): void {
    for (const event of this.held.splice(0)) {
      if (this.isRepeat(event)) continue;
      this.drawing?.drawn.addEvent(event, this.drawing.replica.tick);
      this.listeners.emit(event.name, event.payload, event.from);
    }
  }

  /** The world has been started afresh, and numbers its events anew. */
  forget(): void {
    this.lastOwn = this.lastForEveryone = 0;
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

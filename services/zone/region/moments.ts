import type { Entities } from '../../../lib/model/entities.ts';
import type { Identity } from '../../../lib/model/identity.ts';
import type { EntityState } from '../../../lib/model/state.ts';
import type { Rulebook } from '../rules/rulebook.ts';
import type { WokenRecord } from './stored-shapes.ts';

/** A watched entity's write waits this long at most for a commit. */
const PROMPT_MS = 100;
/** Stamps follow the tick, so that they go on rising in an entity's next region. */
const STAMPS_PER_TICK = 65_536;

export interface Exit {
  readonly reason: 'moved' | 'offline' | 'despawned' | 'lost';
  readonly region?: number;
}

/** An entity as some call left it. */
export interface Moment {
  readonly identity: Identity;
  readonly stamp: number;
  readonly state: EntityState;
  /** What that call emitted to its watchers. */
  readonly event?: Uint8Array;
  /** All that a call emitted which reset a keyed entity, a stamp each. It is not for those whom only the defaults let in. */
  readonly lastWords?: readonly Uint8Array[];
  readonly exit?: Exit;
}

/**
 * What watchers may be told once the region's next commit is stored. Events and exits are kept even if nobody watches
 * yet, for a watcher who is following the entity from its last region.
 */
export class Moments {
  /** When a commit is due for their sake. */
  dueTick = Infinity;
  private readonly watched = new Set<number>();
  private readonly changed = new Set<number>();
  private list: Moment[] = [];
  private readonly lastWords: Uint8Array[] = [];
  private stamp = 0;

  constructor(
    private readonly rulebook: Rulebook,
    private readonly entities: Entities,
    private readonly woken: ReadonlyMap<number, WokenRecord>,
  ) {}

  get isEmpty(): boolean {
    return this.list.length + this.changed.size === 0;
  }

  get isAnyWatched(): boolean {
    return this.watched.size > 0;
  }

  isWatched(index: number): boolean {
    return this.watched.has(index);
  }

  /** The next commit brings its state. */
  watch(index: number): void {
    this.watched.add(index);
    this.changed.add(index);
    this.dueTick = 0;
  }

  unwatch(index: number): void {
    this.watched.delete(index);
    this.changed.delete(index);
  }

  /** A mere move matters only to `canWatch`, and goes with whatever commit comes next. */
  noteCall(index: number, edited: boolean, tick: number): void {
    if (this.watched.size === 0 || !this.watched.has(index)) return;
    this.changed.add(index);
    if (edited) this.dueTick = Math.min(this.dueTick, tick + Math.floor(PROMPT_MS / this.rulebook.model.tickMs));
  }

  noteEvent(index: number, event: Uint8Array, isReset: boolean, tick: number): void {
    if (isReset) this.lastWords.push(event);
    else this.note(index, tick, { event });
  }

  /** It comes after the events of the call that did it. */
  noteReset(index: number, tick: number): void {
    if (this.lastWords.length > 0) this.note(index, tick, { lastWords: this.lastWords.splice(0) });
  }

  noteExit(index: number, exit: Exit, tick: number): void {
    this.note(index, tick, { exit });
    this.unwatch(index);
  }

  take(tick: number): Moment[] {
    for (const index of this.changed) if (!this.woken.get(index)?.waking) this.note(index, tick);
    const { list } = this;
    this.list = [];
    this.dueTick = Infinity;
    return list;
  }

  private note(index: number, tick: number, more?: Pick<Moment, 'event' | 'lastWords' | 'exit'>): void {
    const { entities } = this;
    if (this.watched.has(index)) this.dueTick = 0;
    else if (!this.rulebook.kinds[entities.kindOf(index).index].canWatch) return;
    this.changed.delete(index);
    this.stamp = Math.max(this.stamp + 1, tick * STAMPS_PER_TICK) + (more?.lastWords?.length ?? 0);
    this.list.push({
      identity: entities.identityOf(index),
      stamp: this.stamp,
      state: entities.stateOf(index),
      ...more,
    });
  }
}

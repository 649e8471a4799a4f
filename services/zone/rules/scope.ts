import type { Letter, OutputEntry } from '../../../lib/cluster/entries.ts';
import type { Entities } from '../../../lib/model/entities.ts';
import type { AnyEntity, EntityState } from '../../../lib/model/state.ts';
import type { Point, Units } from '../../../lib/model/units.ts';
import type { GameEvent } from '../../../lib/protocol/commands.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import type { LookBack, Player } from '../../../lib/schema/rules.ts';
import type { Site, SpaceName } from '../../../lib/schema/spaces.ts';
import type { Values } from '../../../lib/schema/spec.ts';

/** What a rule knows of the player behind an avatar. */
export interface Actor {
  readonly player: Player;
  readonly input: Named;
  readonly viewTick: number;
  /** Its commands that wait for an answer, or whose answer its client may not have. */
  readonly askCount: number;
  /** The names of the targets. */
  readonly watches: readonly string[];
}

/** Where a call has sent its entity. `from` is where that stood, in world units. */
export interface Teleport extends SpaceName {
  readonly from: Site & Point;
}

/** A call, as a history names it. */
export interface Cause {
  readonly name: string;
  readonly letter: Letter | null;
  readonly payload: Named | null;
}

/** The region in which a call runs, as the call sees it. Entities go by their indices. No method throws. */
export interface Scope {
  readonly region: number;
  readonly entities: Entities;
  /** How many more effects it can take. */
  readonly room: number;

  actorOf(index: number): Actor | undefined;
  /** The main space, for a keyed entity. */
  siteOf(index: number): Site;
  unitsOf(index: number): Units;
  /** Whether it is in an instance that is closing, or has closed. */
  isClosed(index: number): boolean;
  /** With no `destination`, it stays in its space. */
  teleport(index: number, destination: Teleport | null, tick: number): void;
  closeSpace(): void;
  /** What a call that succeeded has done to its entity. It comes before the call's effects. */
  noteCall(index: number, wrote: 'fields' | 'position' | 'nothing', hasEffects: boolean, tick: number): void;

  /** Records what a call has done to audited fields. */
  audit(index: number, before: Values, cause: Cause, tick: number): void;
  send(index: number, letter: Letter, tick: number): void;
  setWatches(index: number, watches: readonly string[]): void;
  /** `isReset` says that the call has also put a keyed entity back to its defaults. */
  tellWatchers(index: number, message: Uint8Array, isReset: boolean, tick: number): void;
  tellPlayer(index: number, event: Omit<GameEvent, 'number'>, tick: number): void;
  /** One that `follows` its emitter is heard in the space that it goes to as well. */
  emitNearby(index: number, message: Uint8Array, follows: boolean, tick: number): void;
  broadcast(event: Omit<GameEvent, 'number'>): void;
  output(name: string, output: Omit<OutputEntry, 'id' | 'time'>, tick: number): void;
  spawn(state: EntityState, tick: number, site: Site): void;
  despawn(index: number, tick: number): void;
  kick(index: number, reason: string): void;
}

/** What a rule can see of other entities. */
export interface Senses {
  /** The nearest tick that can be looked at. */
  withinReach(tick: number): number;
  get(scope: Scope, index: number, id: number | null, options?: LookBack): AnyEntity | undefined;
  nearby(scope: Scope, index: number, radius: number, kind?: string, options?: LookBack): AnyEntity[];
}

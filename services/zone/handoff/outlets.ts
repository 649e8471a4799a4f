import type { Point } from '../../../lib/model/units.ts';
import type { EmittedEvent } from '../../../lib/replication/nearby-event.ts';
import type { Avatar } from '../region/avatar.ts';

/** Those who follow a region's published copies by where they are: its neighbours in other processes. */
export interface Neighbours {
  /** Notes where a copy is now, and whether it has been written. */
  place(copy: number, at: Point, written: boolean): void;
  /** Notes that a copy which has left the region has been written. */
  touch(copy: number): void;
  /** Notes an arrived entity's first move. A neighbour that it moves away from would otherwise never hear of it. */
  arrive(id: number, from: Point, to: Point): void;
  /** Takes a departed entity from the neighbours that its destination is out of reach of. Null is another space. */
  narrow(copy: number, destination: Point | null): void;
  remove(copy: number, despawned: boolean): void;
  /** An entity has ended in the tick of its arrival, and so never had a copy here. */
  bury(id: number): void;
  /** Comes after the rest of its tick's calls. `copy` is its emitter's, or NO_COPY. */
  tell(event: EmittedEvent, copy: number): void;
}

/** Those who see through a region's avatars. */
export interface Audience {
  /** The ids in an avatar's interest set. */
  sightOf(avatar: Avatar): readonly number[];
  /** Its inputs should go to the owner of this region from now on. */
  noteDeparture(avatar: Avatar, region: number): void;
  tell(event: EmittedEvent): void;
}

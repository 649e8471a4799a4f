import type { Model } from '../model/model.ts';
import type { Units } from '../model/units.ts';
import type { AnyEntity } from '../model/state.ts';
import type { Track } from '../replication/track.ts';
import type { Version } from '../replication/version.ts';
import { assignFields } from './fields.ts';

const PLACE = Symbol('place');
const INSPECT = Symbol.for('nodejs.util.inspect.custom');

/** An entity is wherever its track is at some clock's tick. */
export interface Place {
  track: Track;
  clock: { readonly tick: number; readonly units: Units };
}

export type LiveEntity = AnyEntity & { readonly [PLACE]: Place };

export function placeOfEntity(entity: LiveEntity): Place {
  return entity[PLACE];
}

function coordinate(read: (place: Place) => number): PropertyDescriptor {
  return {
    enumerable: true,
    get(this: LiveEntity): number {
      return read(this[PLACE]);
    },
  };
}

const COORDINATES = {
  x: coordinate(({ track, clock }) => clock.units.x.fromTrack(track.xAt(clock.tick))),
  y: coordinate(({ track, clock }) => clock.units.y.fromTrack(track.yAt(clock.tick))),
  z: coordinate(({ track, clock }) => clock.units.z.fromTrack(track.zAt(clock.tick))),
};

function plainCopy(this: LiveEntity): AnyEntity {
  return { ...this };
}

/**
 * An entity whose coordinates are worked out when they are read, so that a snapshot costs nothing for those that keep
 * to their tracks. They are its own properties, as spread and JSON need.
 */
export function liveEntity({ id, kind, track, values }: Version, clock: Place['clock'], { units }: Model): LiveEntity {
  const entity: AnyEntity = { id, kind: kind.name };
  // Configurable, so that a framework's reactive proxy may wrap it.
  Object.defineProperty(entity, PLACE, { value: { track, clock }, configurable: true });
  Object.defineProperty(entity, INSPECT, { value: plainCopy });
  for (const { name } of units.axes) Object.defineProperty(entity, name, COORDINATES[name]);
  assignFields(entity, kind.shown, values);
  return entity as LiveEntity;
}

import type { SortedMap } from '../schema/sorted-map.ts';
import type { Value, Values } from '../schema/spec.ts';
import { headOf, type Identity, type KeyAddress } from './identity.ts';
import { MapField, type MapHolder, mapLimits } from './map-field.ts';
import type { KindModel } from './model.ts';
import type { Point, Units } from './units.ts';

export type AnyEntity = Record<string, Value>;

/** One entity, outside any columns. Its position is in fine units. */
export interface EntityState extends Readonly<Point> {
  readonly id: number;
  readonly kind: KindModel;
  readonly values: Values;
}

/**
 * The columns that a rule changes through `self`. An entity's values are copied on a call's first write, so keeping
 * the old array undoes the call, and comparing arrays tells whether anything was written.
 */
export class States {
  /** x, y and z of each entity, in fine units. */
  positions = new Float64Array(3);
  readonly values: Values[] = [];
  /** The entity whose call is running, or -1, and the values that the call began with. */
  open = -1;
  before: Values | null = null;
  /** Those of the space that it is in, which clamp what the call assigns. */
  units: Units | null = null;

  set(index: number, { x, y, z }: Point, values: Values): void {
    this.positions[3 * index] = x;
    this.positions[3 * index + 1] = y;
    this.positions[3 * index + 2] = z;
    this.values[index] = values;
  }

  pointOf(index: number): Point {
    const { positions } = this;
    return { x: positions[3 * index], y: positions[3 * index + 1], z: positions[3 * index + 2] };
  }
}

const STATES = Symbol('states');
const INDEX = Symbol('index');
const ID = Symbol('id');
const MAPS = Symbol('maps');
const INSPECT = Symbol.for('nodejs.util.inspect.custom');

interface Cursor {
  [STATES]: States;
  [INDEX]: number;
}

interface OpenMap {
  readonly view: MapField;
  readonly holder: MapHolder;
}

export type MakeSelf = (states: States, index: number, identity: Identity) => AnyEntity;

/** Returns the function that makes `self`, a cursor over the columns. The zone and the client's prediction share it. */
export function selfMaker(kind: KindModel, units: Units): MakeSelf {
  const writable = (self: Cursor): States => {
    if (self[STATES].open === self[INDEX]) return self[STATES];
    throw new Error(`a ${kind.name} can be changed only while one of its own rules runs. Send it a message`);
  };

  class Self implements Cursor {
    [STATES]: States;
    [INDEX]: number;
    readonly [ID]: Identity;
    /** By field: those that have been asked for since they were last assigned. */
    [MAPS]: Map<number, OpenMap> | null = null;

    constructor(states: States, index: number, id: Identity) {
      this[STATES] = states;
      this[INDEX] = index;
      this[ID] = id;
      // Turns a misspelt field into an error in plain JavaScript too.
      Object.preventExtensions(this);
    }

    get kind(): string {
      return kind.name;
    }

    toJSON(): AnyEntity {
      const [states, index] = [this[STATES], this[INDEX]];
      return plainOf({ id: 0, kind, ...states.pointOf(index), values: states.values[index] }, units, this[ID]);
    }

    [INSPECT](): AnyEntity {
      return this.toJSON();
    }
  }

  const define = (name: string, get: (this: Self) => unknown, set?: (this: Self, value: unknown) => void): void =>
    void Object.defineProperty(Self.prototype, name, { get, set });
  const write = (self: Cursor, field: number, value: Value): void => {
    const { values, before } = writable(self);
    const index = self[INDEX];
    if (value === values[index][field]) return;
    if (values[index] === before) values[index] = before.slice();
    (values[index] as Value[])[field] = value;
  };

  define(kind.keyed ? 'address' : 'id', function () {
    return this[ID];
  });
  if (kind.keyed) {
    define('key', function () {
      return (this[ID] as KeyAddress).key;
    });
  }
  (kind.keyed ? [] : units.axes).forEach((axis, at) =>
    define(
      axis.name,
      function () {
        return axis.fromFine(this[STATES].positions[3 * this[INDEX] + at]);
      },
      function (value) {
        const states = writable(this);
        states.positions[3 * this[INDEX] + at] = (states.units ?? units).axes[at].toFine(value, kind.name);
      },
    ),
  );
  kind.all.names.forEach((name, field) => {
    const accept = kind.all.acceptors[field];
    function read(this: Cursor): Value {
      return this[STATES].values[this[INDEX]][field];
    }
    if (!kind.all.maps.includes(field)) {
      return define(name, read, function (given) {
        write(this, field, accept(given));
      });
    }
    const limits = mapLimits(kind.all, field);
    const open = (self: Self): OpenMap => {
      const maps = (self[MAPS] ??= new Map());
      if (!maps.has(field)) {
        const holder: MapHolder = {
          read: () => read.call(self) as SortedMap<Value>,
          write: (map) => write(self, field, map),
        };
        maps.set(field, { holder, view: new MapField(holder, limits) });
      }
      return maps.get(field);
    };
    define(
      name,
      function () {
        return open(this).view;
      },
      // As with any object, whoever has kept the old one still has its entries.
      function (given) {
        const { view, holder } = open(this);
        if (given === view) return;
        let old = holder.read();
        write(this, field, accept(given));
        holder.read = () => old;
        holder.write = (map) => void (old = map);
        this[MAPS]!.delete(field);
      },
    );
  });
  return (states, index, id) => new Self(states, index, id) as unknown as AnyEntity;
}

/** Gives a `self` columns of its own. A game that has kept it then never reads the next entity at that index. */
export function detach(self: AnyEntity): void {
  const cursor = self as unknown as Cursor;
  const own = new States();
  own.set(0, cursor[STATES].pointOf(cursor[INDEX]), cursor[STATES].values[cursor[INDEX]]);
  cursor[STATES] = own;
  cursor[INDEX] = 0;
}

export function plainOf(state: EntityState, units: Units, identity: Identity = state.id): AnyEntity {
  const plain = headOf(identity, state.kind.name);
  if (!state.kind.keyed) for (const axis of units.axes) plain[axis.name] = axis.fromFine(state[axis.name]);
  return Object.assign(plain, state.kind.all.named(state.values));
}

import type { Value, Values } from '../schema/spec.ts';
import type { KindModel } from './model.ts';
import type { Point, Space } from './space.ts';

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
const INSPECT = Symbol.for('nodejs.util.inspect.custom');

interface Cursor {
  [STATES]: States;
  [INDEX]: number;
}

export type MakeSelf = (states: States, index: number, id: number) => AnyEntity;

/** Returns the function that makes `self`, a cursor over the columns. The zone and the client's prediction share it. */
export function selfMaker(kind: KindModel, space: Space): MakeSelf {
  const writable = (self: Cursor): States => {
    if (self[STATES].open === self[INDEX]) return self[STATES];
    throw new Error(`a ${kind.name} can be changed only while one of its own rules runs. Send it a message`);
  };

  class Self implements Cursor {
    [STATES]: States;
    [INDEX]: number;
    readonly [ID]: number;

    constructor(states: States, index: number, id: number) {
      this[STATES] = states;
      this[INDEX] = index;
      this[ID] = id;
      // Turns a misspelt field into an error in plain JavaScript too.
      Object.preventExtensions(this);
    }

    get id(): number {
      return this[ID];
    }

    get kind(): string {
      return kind.name;
    }

    get x(): number {
      return space.x.fromFine(this[STATES].positions[3 * this[INDEX]]);
    }

    set x(value: unknown) {
      writable(this).positions[3 * this[INDEX]] = space.x.toFine(value, kind.name);
    }

    get y(): number {
      return space.y.fromFine(this[STATES].positions[3 * this[INDEX] + 1]);
    }

    set y(value: unknown) {
      writable(this).positions[3 * this[INDEX] + 1] = space.y.toFine(value, kind.name);
    }

    toJSON(): AnyEntity {
      const [states, index] = [this[STATES], this[INDEX]];
      return plainOf({ id: this[ID], kind, ...states.pointOf(index), values: states.values[index] }, space);
    }

    [INSPECT](): AnyEntity {
      return this.toJSON();
    }
  }

  if (space.elevated) {
    Object.defineProperty(Self.prototype, 'z', {
      get(this: Self): number {
        return space.z.fromFine(this[STATES].positions[3 * this[INDEX] + 2]);
      },
      set(this: Self, value: unknown) {
        writable(this).positions[3 * this[INDEX] + 2] = space.z.toFine(value, kind.name);
      },
    });
  }
  kind.all.names.forEach((name, field) => {
    const accept = kind.all.acceptors[field];
    Object.defineProperty(Self.prototype, name, {
      get(this: Cursor): Value {
        return this[STATES].values[this[INDEX]][field];
      },
      set(this: Cursor, given: unknown) {
        const { values, before } = writable(this);
        const index = this[INDEX];
        const value = accept(given);
        if (value === values[index][field]) return;
        if (values[index] === before) values[index] = before.slice();
        (values[index] as Value[])[field] = value;
      },
    });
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

export function plainOf(state: EntityState, space: Space): AnyEntity {
  const plain: AnyEntity = { id: state.id, kind: state.kind.name };
  for (const axis of space.axes) plain[axis.name] = axis.fromFine(state[axis.name]);
  return Object.assign(plain, state.kind.all.named(state.values));
}

import type { Value, Values } from '../schema/spec.ts';
import type { KindModel } from './model.ts';
import type { Point, Space } from './space.ts';

/**
 * One entity's fields and fine position, which a rule changes through `self`. The values are copied on a call's
 * first write, so keeping the old array undoes the call, and comparing arrays tells whether anything changed.
 */
export class State implements Point {
  x = 0;
  y = 0;
  z = 0;
  /** The values that the running call began with. Null when no call is running. */
  before: Values | null = null;

  constructor(
    readonly id: number,
    readonly kind: KindModel,
    public values: Values,
  ) {}
}

export type AnyEntity = Record<string, Value>;

const STATE = Symbol('state');
const INSPECT = Symbol.for('nodejs.util.inspect.custom');

interface Accessors {
  readonly [STATE]: State;
}

/** Returns the function that makes `self` for entities of a kind. The zone and the client's prediction share it. */
export function selfMaker(kind: KindModel, space: Space): (state: State) => AnyEntity {
  class Self implements Accessors {
    readonly [STATE]: State;

    constructor(state: State) {
      this[STATE] = state;
      // Turns a misspelt field into an error in plain JavaScript too.
      Object.preventExtensions(this);
    }

    get id(): number {
      return this[STATE].id;
    }

    get kind(): string {
      return kind.name;
    }

    get x(): number {
      return space.x.fromFine(this[STATE].x);
    }

    set x(value: unknown) {
      writable(this).x = space.x.toFine(value, kind.name);
    }

    get y(): number {
      return space.y.fromFine(this[STATE].y);
    }

    set y(value: unknown) {
      writable(this).y = space.y.toFine(value, kind.name);
    }

    toJSON(): AnyEntity {
      return plainOf(this[STATE], space);
    }

    [INSPECT](): AnyEntity {
      return this.toJSON();
    }
  }

  if (space.elevated) {
    Object.defineProperty(Self.prototype, 'z', {
      get(this: Self): number {
        return space.z.fromFine(this[STATE].z);
      },
      set(this: Self, value: unknown) {
        writable(this).z = space.z.toFine(value, kind.name);
      },
    });
  }
  kind.all.names.forEach((name, index) => Object.defineProperty(Self.prototype, name, fieldAccessor(kind, index)));
  return (state) => new Self(state) as unknown as AnyEntity;
}

function fieldAccessor(kind: KindModel, index: number): PropertyDescriptor {
  const accept = kind.all.acceptors[index];
  return {
    get(this: Accessors): Value {
      return this[STATE].values[index];
    },
    set(this: Accessors, given: unknown) {
      const state = writable(this);
      const value = accept(given);
      if (value === state.values[index]) return;
      if (state.values === state.before) state.values = state.values.slice();
      (state.values as Value[])[index] = value;
    },
  };
}

function writable(self: Accessors): State {
  const state = self[STATE];
  if (state.before !== null) return state;
  throw new Error(`a ${state.kind.name} can be changed only while one of its own rules runs. Send it a message`);
}

export function plainOf(state: State, space: Space): AnyEntity {
  const plain: AnyEntity = { id: state.id, kind: state.kind.name };
  for (const axis of space.axes) plain[axis.name] = axis.fromFine(state[axis.name]);
  return Object.assign(plain, state.kind.all.named(state.values));
}

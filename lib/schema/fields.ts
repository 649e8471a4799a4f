import { isRecord, mapValues, type Audience, type FieldSpec, type RecordSpec, type Value } from './spec.ts';

declare const idBrand: unique symbol;
declare const fieldTypes: unique symbol;

/** Names one entity for good. Its value means nothing. */
export type Id = number & { readonly [idBrand]: true };

/** A map field, as those who only read it have it. It iterates in order of key. */
export interface OrderedMap<K, V> extends ReadonlyMap<K, V> {
  get(key: K | null): V | undefined;
  has(key: K | null): boolean;
  /** From that key on, or from the first after it. */
  entries(from?: K): ReturnType<ReadonlyMap<K, V>['entries']>;
}

/** A map field of `self`. */
export interface WritableMap<K, V> extends OrderedMap<K, V> {
  /** Throws if the key is new and the map is full. */
  set(key: K, value: V): this;
  delete(key: K | null): boolean;
  clear(): void;
}

type NoMap<T> = T extends ReadonlyMap<unknown, unknown> ? never : unknown;

/** The type, audience and default of one field. Each method returns a new field. */
export class Field<T = unknown, A extends Audience = Audience, Defaulted extends boolean = boolean> {
  declare readonly [fieldTypes]: { value: T; audience: A; defaulted: Defaulted };

  /** @internal */
  readonly spec: FieldSpec;

  /** @internal */
  constructor(spec: FieldSpec) {
    this.spec = spec;
  }

  /** Only the avatar's own player sees it. */
  owner(): Field<T, 'owner', Defaulted> {
    return new Field({ ...this.spec, audience: 'owner' });
  }

  /** Those who watch the entity see it, and an avatar's own player. */
  shared(): Field<T, 'shared', Defaulted> {
    return new Field({ ...this.spec, audience: 'shared' });
  }

  /** No client sees it, and no other entity. */
  server(): Field<T, 'server', Defaulted> {
    return new Field({ ...this.spec, audience: 'server' });
  }

  /** Each change is recorded with its cause, for the back end's `history`. */
  audited(): Field<T, A, Defaulted> {
    return new Field({ ...this.spec, audited: true });
  }

  /** A number out of range takes the nearest bound, and a string or list that is too long is cut, with no error. */
  clamp(): Field<T, A, Defaulted> {
    return new Field({ ...this.spec, clamp: true });
  }

  /** The value that an entity starts with, and that a payload takes when it leaves the field out. */
  default(value: T): Field<T, A, true> {
    return new Field({ ...this.spec, default: value as Value });
  }
}

export type Fields = Readonly<Record<string, Field>>;

export type ValueOf<F> = F extends { readonly [fieldTypes]: { value: infer T } } ? T : never;

/** The names of the fields whose traits match. */
export type NamesWith<F, Traits> = {
  [Name in keyof F]: F[Name] extends { readonly [fieldTypes]: Traits } ? Name : never;
}[keyof F];

export type ValuesOf<F> = { readonly [Name in keyof F]: ValueOf<F[Name]> };

type Plain<T> = Field<T, 'everyone', false>;

// What is no field stays as it is, so that defineSchema can say where it stands.
export const specOf = (field: Field): FieldSpec => field?.spec ?? field;

// A lone field would pass for a record of one field named `spec`. Null lets defineSchema refuse it in its place.
const specsOf = (fields: Fields): RecordSpec =>
  isRecord(fields) && !(fields instanceof Field) ? mapValues(fields, specOf) : (null as never);

/** The field types. */
export const t = {
  bool: (): Plain<boolean> => new Field({ type: 'bool' }),
  /** A safe integer from `min` to `max`. */
  int: (min: number, max: number): Plain<number> => new Field({ type: 'int', min, max }),
  /** A number from `min` to `max`, rounded to a multiple of `step`. */
  float: (min: number, max: number, step: number): Plain<number> => new Field({ type: 'float', min, max, step }),
  /** Radians, wrapped into [0, 2π) and rounded to one of 2^`bits` directions. */
  angle: (bits: number): Plain<number> => new Field({ type: 'angle', bits }),
  enum: <const Choices extends readonly [string, ...string[]]>(...choices: Choices): Plain<Choices[number]> =>
    new Field({ type: 'enum', choices: [...choices] }),
  /** Text of at most `maxBytes` in UTF-8. */
  string: (maxBytes: number): Plain<string> => new Field({ type: 'string', maxBytes }),
  /** An entity's id, or null. */
  entity: (): Plain<Id | null> => new Field({ type: 'entity' }),
  /** A read-only list. Change it by assigning a new one. */
  list: <T>(item: Field<T, 'everyone'> & NoMap<T>, maxLength: number): Plain<readonly T[]> =>
    new Field({ type: 'list', item: specOf(item), maxLength }),
  /** A read-only object. Change it by assigning a new one. */
  struct: <F extends Readonly<Record<string, Field<unknown, 'everyone'>>>>(fields: F): Plain<ValuesOf<F>> =>
    new Field({ type: 'struct', fields: specsOf(fields) }),
  /** Entries in order of key, which a rule changes in place. A key is an int, a string, an enum or an entity. */
  map: <K extends number | string | null, V>(
    key: Field<K, 'everyone'>,
    value: Field<V, 'everyone'> & NoMap<V>,
    maxSize: number,
  ): Plain<OrderedMap<NonNullable<K>, V>> =>
    new Field({ type: 'map', key: specOf(key), value: specOf(value), maxSize }),
};

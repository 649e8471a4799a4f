import type { WritableMap } from '../schema/fields.ts';
import type { Layout } from '../schema/layout.ts';
import type { MapKey, SortedMap } from '../schema/sorted-map.ts';
import type { FieldSpec, Value } from '../schema/spec.ts';
import { EMPTY_MAP, entryAcceptor, ValueError, wellFormed } from '../schema/values.ts';

/** Where a map field's value is kept. */
export interface MapHolder {
  /** `key` is given when only that entry is wanted. */
  read(key?: MapKey): SortedMap<Value>;
  write(map: SortedMap<Value>): void;
}

/** A map field of `self`: the field's present value, until another is assigned. An iterator goes over the map as it was when it began. */
export class MapField implements WritableMap<MapKey, Value> {
  readonly #holder: MapHolder;
  readonly #limits: MapLimits;

  constructor(holder: MapHolder, limits: MapLimits) {
    this.#holder = holder;
    this.#limits = limits;
  }

  get size(): number {
    return this.#holder.read().size;
  }

  get(given: MapKey): Value | undefined {
    const key = typeof given === 'string' ? wellFormed(given) : given;
    return this.#holder.read(key).get(key);
  }

  has(key: MapKey): boolean {
    return this.get(key) !== undefined;
  }

  set(givenKey: MapKey, given: Value): this {
    const { accept, maxSize, path } = this.#limits;
    const map = this.#holder.read().with(...accept(givenKey, given));
    if (map.size > maxSize) throw new ValueError(`${path} is full: it holds at most ${maxSize} entries`);
    this.#holder.write(map);
    return this;
  }

  delete(key: MapKey): boolean {
    const had = this.has(key);
    if (had) this.#holder.write(this.#holder.read().with(typeof key === 'string' ? wellFormed(key) : key, undefined));
    return had;
  }

  clear(): void {
    this.#holder.write(EMPTY_MAP);
  }

  entries(from?: MapKey): Generator<[MapKey, Value], undefined> {
    return this.#holder.read().entries(from);
  }

  keys(): Generator<MapKey, undefined> {
    return this.#holder.read().keys();
  }

  values(): Generator<Value, undefined> {
    return this.#holder.read().values();
  }

  forEach(visit: (value: Value, key: MapKey, map: this) => void, thisArgument?: unknown): void {
    for (const [key, value] of this) visit.call(thisArgument, value, key, this);
  }

  [Symbol.iterator](): Generator<[MapKey, Value], undefined> {
    return this.entries();
  }

  toJSON(): [MapKey, Value][] {
    return [...this];
  }

  [Symbol.for('nodejs.util.inspect.custom')](): Map<MapKey, Value> {
    return new Map(this);
  }
}

export interface MapLimits {
  readonly path: string;
  readonly maxSize: number;
  readonly accept: ReturnType<typeof entryAcceptor>;
}

export function mapLimits(layout: Layout, field: number): MapLimits {
  const spec = layout.specs[field] as FieldSpec & { type: 'map' };
  const path = `${layout.path}.${layout.names[field]}`;
  return { path, maxSize: spec.maxSize, accept: entryAcceptor(spec, path) };
}

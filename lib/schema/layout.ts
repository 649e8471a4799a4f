import { isRecord, type FieldSpec, type RecordSpec, type Value, type Values } from './spec.ts';
import { acceptorFor, initialValue, refuse, refuseUnknown, type Accept } from './values.ts';

export type Named = Readonly<Record<string, Value>>;

/** A record's fields in a fixed order. Inside Shardless a record is an array of values in that order. */
export class Layout {
  readonly names: readonly string[];
  readonly specs: readonly FieldSpec[];
  readonly acceptors: readonly Accept[];
  readonly initial: Values;
  /** The indices of the fields that are maps. */
  readonly maps: readonly number[];

  constructor(
    fields: RecordSpec,
    readonly path: string,
  ) {
    this.names = Object.keys(fields);
    this.specs = Object.values(fields);
    this.acceptors = this.specs.map((spec, i) => acceptorFor(spec, `${path}.${this.names[i]}`));
    this.initial = this.specs.map(initialValue);
    this.maps = this.specs.flatMap(({ type }, i) => (type === 'map' ? i : []));
  }

  /** Checks a payload. Only fields with a default may be left out. */
  accept(payload: unknown = {}): Value[] {
    return this.merge(payload, (i) => this.acceptors[i](this.specs[i].default));
  }

  /** Checks some fields, and takes the others from `base`. */
  acceptOver(base: Values, some: unknown = {}): Value[] {
    return this.merge(some, (i) => base[i]);
  }

  named(values: Values): Named {
    const named: Record<string, Value> = {};
    for (let i = 0; i < this.names.length; i++) named[this.names[i]] = values[i];
    return named;
  }

  private merge(given: unknown, absent: (index: number) => Value): Value[] {
    if (!isRecord(given)) refuse(this.path, 'an object', given);
    refuseUnknown(given, this.names, this.path);
    return this.names.map((name, i) => (given[name] === undefined ? absent(i) : this.acceptors[i](given[name])));
  }
}

import type { Audience, RecordSpec, SchemaSpec } from '../schema/spec.ts';
import { ValueError, describe } from '../schema/values.ts';
import { WireError, bitLength, type BitReader, type BitWriter } from './bits.ts';
import { RecordCodec } from './record-codec.ts';
import { type Units, unitsOf } from './units.ts';

export interface KindModel {
  readonly index: number;
  readonly name: string;
  readonly keyed: boolean;
  /** Every field: the public ones, then the owner's, the shared ones, and the rest. */
  readonly all: RecordCodec;
  readonly shown: RecordCodec;
  /** What an avatar's own player sees besides: the owner's fields and the shared ones. */
  readonly owned: RecordCodec;
  /** The public fields and the shared ones. */
  readonly watched: RecordCodec;
}

export interface PayloadModel {
  readonly index: number;
  readonly name: string;
  readonly fields: RecordCodec;
}

/** The named things of one section of a schema, numbered in the order of their declaration. */
export class Catalogue<Entry extends { readonly index: number; readonly name: string }> {
  readonly list: readonly Entry[];
  private readonly byName: ReadonlyMap<string, Entry>;
  private readonly width: number;

  constructor(
    private readonly what: string,
    section: Record<string, RecordSpec>,
    make: (fields: RecordSpec, name: string, index: number) => Entry,
  ) {
    this.list = Object.entries(section).map(([name, fields], index) => make(fields, name, index));
    this.byName = new Map(this.list.map((entry) => [entry.name, entry]));
    this.width = bitLength(Math.max(0, this.list.length - 1));
  }

  find(name: string): Entry | undefined {
    return this.byName.get(name);
  }

  get(name: string): Entry {
    const entry = this.byName.get(name);
    if (entry) return entry;
    const known = [...this.byName.keys()].join(', ') || 'none';
    throw new ValueError(`the schema has no ${this.what} ${describe(name)}. It has: ${known}`);
  }

  write(out: BitWriter, entry: Entry): void {
    out.bits(entry.index, this.width);
  }

  read(source: BitReader): Entry {
    const entry = this.list[source.bits(this.width)];
    if (!entry) throw new WireError(`there is no such ${this.what}`);
    return entry;
  }
}

/** A schema made ready for use: its codecs and its units. */
export class Model {
  readonly units: Units;
  readonly tickMs: number;
  readonly kinds: Catalogue<KindModel>;
  readonly avatar: KindModel;
  readonly params: RecordCodec;
  readonly input: RecordCodec;
  readonly commands: Catalogue<PayloadModel>;
  readonly results: Catalogue<PayloadModel>;
  readonly messages: Catalogue<PayloadModel>;
  readonly replies: Catalogue<PayloadModel>;
  readonly events: Catalogue<PayloadModel>;
  readonly outputs: Catalogue<PayloadModel>;

  constructor(readonly spec: SchemaSpec) {
    this.units = unitsOf(spec);
    this.tickMs = 1000 / spec.world.tickRate;
    this.kinds = new Catalogue('kind', { ...spec.entities, ...spec.keyed }, (fields, name, index) =>
      kindModel(fields, name, index, !Object.hasOwn(spec.entities, name)),
    );
    this.avatar = this.kinds.get(spec.avatar);
    this.params = new RecordCodec(spec.params, 'params');
    this.input = new RecordCodec(spec.input, 'input');
    this.commands = payloads('command', spec.commands);
    this.results = payloads('result', spec.results);
    this.messages = payloads('message', spec.messages);
    this.replies = payloads('reply', spec.replies ?? {});
    this.events = payloads('event', spec.events);
    this.outputs = payloads('output', spec.outputs);
  }

  /** The whole number of ticks, one or more, nearest to a duration. */
  ticksIn(ms: number): number {
    return Math.max(1, Math.round(ms / this.tickMs));
  }
}

function payloads(what: string, section: Record<string, RecordSpec>): Catalogue<PayloadModel> {
  return new Catalogue(what, section, (fields, name, index) => ({
    index,
    name,
    fields: new RecordCodec(fields, name),
  }));
}

function kindModel(fields: RecordSpec, name: string, index: number, keyed: boolean): KindModel {
  const part = (audience: Audience): RecordSpec =>
    Object.fromEntries(Object.entries(fields).filter(([, field]) => (field.audience ?? 'everyone') === audience));
  return {
    index,
    name,
    keyed,
    all: new RecordCodec({ ...part('everyone'), ...part('owner'), ...part('shared'), ...part('server') }, name),
    shown: new RecordCodec(part('everyone'), name),
    owned: new RecordCodec({ ...part('owner'), ...part('shared') }, name),
    watched: new RecordCodec({ ...part('everyone'), ...part('shared') }, name),
  };
}

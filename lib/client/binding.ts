import { Model } from '../model/model.ts';
import type { Command } from '../protocol/commands.ts';
import type { NumberedInput } from '../protocol/inputs.ts';
import type { WorldSchema } from '../protocol/protocol.ts';
import { Version } from '../replication/version.ts';
import type { Layout, Named } from '../schema/layout.ts';
import type { SortedMap } from '../schema/sorted-map.ts';
import {
  clientSpec,
  type FieldSpec,
  firstDifference,
  isRecord,
  mapValues,
  type RecordSpec,
  type SchemaSpec,
  type Value,
  type Values,
} from '../schema/spec.ts';
import { changesOf, EMPTY_MAP, initialValue, isIncomplete } from '../schema/values.ts';
import { ShardlessError } from './errors.ts';
import type { Applied } from './history.ts';

/** A record as the game sees it, and the world's fields that it was made of. */
export interface Seen {
  readonly from: Named;
  readonly values: Values;
}

type Struct = FieldSpec & { type: 'struct' };

/** A model never changes, so the clients of one world can share theirs. A swarm then keeps one in cache, not a thousand. */
let last: { told: string; own: SchemaSpec | undefined; wire: Model; seen: Model } | undefined;

/** The game's schema, bound by name to the world's. While they match, or the game has none, nothing is translated. */
export class Binding {
  /** The world's, in which all is sent. */
  wire!: Model;
  /** What the game sees. It is always the same object. */
  readonly model = Object.create(Model.prototype) as Model;
  /** The world has what the game's schema does not. */
  outdated = false;
  private differs = false;
  private told = '';
  private shown = new Map<number, Seen & { theirs: Version; ours: Version }>();
  private owned: Seen | undefined;

  constructor(private readonly own: SchemaSpec | undefined) {}

  /** False if that is no news. Throws if the game can't play in such a world. */
  bind({ schema, version, oldestClient }: WorldSchema): boolean {
    const { own } = this;
    const told = JSON.stringify([schema, version, oldestClient]);
    if (told === this.told) return false;
    if (last?.told !== told || last.own !== own) {
      const visible = own && clientSpec(own);
      const difference = visible && firstDifference(visible, schema, 'on the server');
      if (own && own.version < oldestClient!)
        refuseSchema(`its version is ${own.version}, and the oldest that is admitted is ${oldestClient}`);
      if (difference && !oldestClient) refuseSchema(difference);
      const wire = last?.told === told ? last.wire : new Model(schema);
      last = { told, own, wire, seen: difference ? new Model(merged(own!, visible, schema)) : wire };
    }
    const { wire, seen } = last;
    Object.assign(this.model, seen);
    this.differs = seen !== wire;
    this.outdated = this.differs && own!.version <= version!;
    [this.wire, this.told, this.shown, this.owned] = [wire, told, new Map(), undefined];
    return true;
  }

  snapshot(applied: Applied, selfId: number): Applied {
    if (!this.differs) return applied;
    const { wire, model, shown: before } = this;
    const versions: Version[] = [];
    this.shown = new Map();
    for (const theirs of applied.versions) {
      const { id, values } = theirs;
      const kind = model.kinds.find(theirs.kind.name);
      if (!kind) continue;
      let known = before.get(id);
      if (known?.theirs !== theirs || id === selfId) {
        const from = {
          ...theirs.kind.shown.named(values),
          ...(id === selfId && wire.avatar.owned.named(applied.owned!)),
        };
        const seen = this.see(kind.shown, from, known);
        if (id === selfId) this.owned = this.see(kind.owned, from, this.owned);
        known = { ...seen, theirs, ours: new Version(id, kind, theirs.tick, theirs.track, seen.values) };
      }
      this.shown.set(id, known);
      versions.push(known.ours);
    }
    const owned = this.owned?.values ?? model.avatar.owned.initial;
    return { ...applied, versions, owned, edits: applied.edits.filter(({ version }) => !version) };
  }

  /** The world's fields in one of the game's layouts. Those that are as `before` cost nothing. */
  see({ names, specs }: Layout, from: Named, before?: Seen): Seen {
    const values = names.map((name, i) =>
      this.differs ? fit(specs[i], from[name], before?.from[name], before?.values[i]) : from[name],
    );
    return { from, values };
  }

  /** A result or an event as the game has it, or undefined if it has none of that name. */
  payload(section: 'results' | 'events', name: string, from: Named = {}): Named | undefined {
    const fields = this.model[section].find(name)?.fields;
    return fields?.named(this.see(fields, from).values);
  }

  /** A command's payload, written for the fields `ours`, as the world takes it. */
  command(name: string, payload: unknown, ours: RecordSpec): Pick<Command, 'type' | 'payload'> {
    const type = this.wire.commands.get(name);
    return {
      type,
      payload: type.fields.accept(strip(structOf(ours), structOf(this.wire.spec.commands[name]), payload)),
    };
  }

  /** Inputs for the world. One that repeats the one before still does. */
  inputs(inputs: NumberedInput[]): NumberedInput[] {
    return this.differs ? convertInputs(inputs, this.model.input, this.wire.input) : inputs;
  }
}

export function convertInputs(inputs: readonly NumberedInput[], from: Layout, to: Layout): NumberedInput[] {
  let values: Values;
  return inputs.map((input, i) => ({
    ...input,
    values: (values = input.values === inputs[i - 1]?.values ? values : convert(input.values, from, to)),
  }));
}

/** A value that does not fit becomes the default. */
export function convert(values: Values, from: Layout, to: Layout): Values {
  const named = from.named(values);
  return to.names.map((name, i) => {
    try {
      return to.acceptors[i](fit(to.specs[i], named[name]));
    } catch {
      return to.initial[i];
    }
  });
}

function refuseSchema(why: string): never {
  throw new ShardlessError('schema', `the client's schema differs from the server's: ${why}`);
}

const structOf = (fields: RecordSpec): Struct => ({ type: 'struct', fields });

/** The game's names and defaults, with the world's limits. */
function merged(own: SchemaSpec, visible: SchemaSpec, theirs: SchemaSpec): SchemaSpec {
  const record = (ours: RecordSpec, other: RecordSpec | undefined, path: string): RecordSpec =>
    mapValues(ours, (field, name) => merge(field, other?.[name], `${path}.${name}`));
  const merge = (ours: FieldSpec, other: FieldSpec | undefined, path: string): FieldSpec => {
    if (other && other.type !== ours.type)
      refuseSchema(`${path} is t.${ours.type} here, but t.${other.type} on the server`);
    if (!other || ours.type === 'enum') return ours;
    const field = { ...other, audience: ours.audience, default: ours.default } as Record<string, unknown>;
    for (const [key, part] of Object.entries(ours) as [string, FieldSpec & RecordSpec][]) {
      if (key === 'fields') field[key] = record(part, field[key] as RecordSpec, path);
      if (['item', 'key', 'value'].includes(key)) field[key] = merge(part, field[key] as FieldSpec, `${path}[]`);
    }
    return field as FieldSpec;
  };
  const spec = { ...theirs, input: record(own.input, theirs.input, 'input') };
  for (const section of ['entities', 'keyed', 'commands', 'results', 'events'] as const) {
    spec[section] = mapValues(visible[section] ?? {}, (fields, name) =>
      record(
        mapValues(fields, (_, field) => own[section]![name][field]),
        theirs[section]?.[name],
        `${section}.${name}`,
      ),
    );
  }
  const isMoved = (a: SchemaSpec, b: SchemaSpec): boolean => Object.keys(a.entities).some((kind) => b.keyed?.[kind]);
  if (own.avatar !== theirs.avatar || isMoved(visible, theirs) || isMoved(theirs, visible))
    refuseSchema('a kind is of another sort');
  return spec;
}

/** One of the world's values as `spec` has it. `was` is an earlier one, and `made` what became of that. */
function fit(spec: FieldSpec, value: Value | undefined, was?: Value, made?: Value): Value {
  if (value === was && made !== undefined) return made;
  if (value === undefined || (spec.type === 'enum' && !spec.choices.includes(value as string)))
    return initialValue(spec);
  if (spec.type === 'list') return Object.freeze((value as Values).map((item) => fit(spec.item, item)));
  if (spec.type === 'struct')
    return Object.freeze(mapValues(spec.fields, (field, name) => fit(field, (value as Named)[name])));
  if (spec.type !== 'map') return value;
  let map = (made ?? EMPTY_MAP) as SortedMap<Value>;
  for (const [key, each] of changesOf(was ?? EMPTY_MAP, value))
    if (fit(spec.key, key) === key) map = map.with(key, each === undefined ? each : fit(spec.value, each));
  return map.marked(isIncomplete(value));
}

/** Leaves out what only `ours` has. Anything else is for `theirs` to take or refuse. */
function strip(ours: FieldSpec | undefined, theirs: FieldSpec | undefined, value: unknown): unknown {
  if (ours?.type === 'list' && theirs?.type === 'list' && Array.isArray(value))
    return value.map((item) => strip(ours.item, theirs.item, item));
  if (ours?.type !== 'struct' || theirs?.type !== 'struct' || !isRecord(value)) return value;
  const kept = Object.entries(value).filter(([name]) => theirs.fields[name] || !ours.fields[name]);
  return mapValues(Object.fromEntries(kept), (each, name) => strip(ours.fields[name], theirs.fields[name], each));
}

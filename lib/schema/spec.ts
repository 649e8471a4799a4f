import type { SortedMap } from './sorted-map.ts';

/** A schema as plain JSON. This is what the store keeps and what gateways and clients are told. */
export interface SchemaSpec {
  version: number;
  /** Absent unless the game has one. */
  oldestClient?: number;
  world: WorldSpec;
  interest: {
    radius: number;
    hysteresis: number;
    detail?: readonly DetailLevel[];
    kinds?: Readonly<Record<string, number>>;
  };
  avatar: string;
  entities: Record<string, RecordSpec>;
  params: RecordSpec;
  input: RecordSpec;
  commands: Record<string, RecordSpec>;
  results: Record<string, RecordSpec>;
  messages: Record<string, RecordSpec>;
  events: Record<string, RecordSpec>;
  outputs: Record<string, RecordSpec>;
  /** Absent unless the game has some, so that the hash of any other schema stays what it was. */
  keyed?: Record<string, RecordSpec>;
  replies?: Record<string, RecordSpec>;
  spaces?: Record<string, SpaceSpec>;
}

/** Beyond this distance from the avatar, a position may be off by this precision on each axis. */
export interface DetailLevel {
  readonly beyond: number;
  readonly precision: number;
}

export interface SpaceSpec {
  width: number;
  height: number;
  regions: [number, number];
  elevation?: [number, number];
  /** Absent for a seamless space. */
  instances?: { lingerSeconds: number; keep: boolean };
}

export interface WorldSpec extends Omit<SpaceSpec, 'instances'> {
  tickRate: number;
  precision: number;
  maxSpeed: number;
}

export type RecordSpec = Record<string, FieldSpec>;

export type Audience = 'everyone' | 'owner' | 'shared' | 'server';

export type Shape =
  | { type: 'bool' }
  | { type: 'int'; min: number; max: number }
  | { type: 'float'; min: number; max: number; step: number }
  | { type: 'angle'; bits: number }
  | { type: 'enum'; choices: string[] }
  | { type: 'string'; maxBytes: number }
  | { type: 'entity' }
  | { type: 'list'; item: FieldSpec; maxLength: number }
  | { type: 'struct'; fields: RecordSpec }
  | { type: 'map'; key: FieldSpec; value: FieldSpec; maxSize: number };

export type FieldSpec = Shape & { audience?: Audience; clamp?: boolean; audited?: boolean; default?: Value };

export type Value =
  boolean | number | string | null | readonly Value[] | { readonly [name: string]: Value } | SortedMap<Value>;

export type Values = readonly Value[];

export function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  map: (value: From, name: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(value, name)]));
}

/** The part of a schema that clients see. Two schemas that agree on it can serve the same client. */
export function clientSpec(spec: SchemaSpec): SchemaSpec {
  const visible = (fields: RecordSpec, kind: string): RecordSpec => {
    const entries = Object.entries(fields).filter(
      ([, { audience }]) =>
        audience === undefined || audience === 'shared' || (audience === 'owner' && kind === spec.avatar),
    );
    return mapValues(Object.fromEntries(entries), (field) => ({ ...field, default: undefined, audited: undefined }));
  };
  return {
    ...spec,
    version: 1,
    oldestClient: undefined,
    world: { ...spec.world, regions: [1, 1] },
    interest: { radius: spec.interest.radius, hysteresis: spec.interest.hysteresis },
    entities: mapValues(spec.entities, visible),
    messages: {},
    outputs: {},
    ...(spec.keyed && { keyed: mapValues(spec.keyed, visible) }),
    ...(spec.replies && { replies: {} }),
    ...(spec.spaces && {
      spaces: mapValues(spec.spaces, (space): SpaceSpec => ({ ...space, regions: [1, 1], instances: undefined })),
    }),
  };
}

/** What a client's schema has that protocol 1 can't carry, if anything. */
export function beyondProtocol1({ entities, keyed, replies, spaces }: SchemaSpec): string | undefined {
  if (spaces) return 'spaces';
  const fields = Object.values(entities).flatMap((record) => Object.values(record));
  if (fields.some(({ type }) => type === 'map')) return 'maps';
  if (fields.some(({ audience }) => audience === 'shared')) return 'watching';
  return keyed ? 'keyed entities' : replies && 'asks';
}

/** Names the first place where two specs differ, or returns undefined. The order of keys does not count. */
export function firstDifference(ours: unknown, theirs: unknown, them: string, path = ''): string | undefined {
  if (isRecord(ours) && isRecord(theirs) && (typeof ours.type !== 'string' || ours.type === theirs.type)) {
    for (const key of new Set([...Object.keys(ours), ...Object.keys(theirs)])) {
      const found = firstDifference(ours[key], theirs[key], them, path ? `${path}.${key}` : key);
      if (found) return found;
    }
    return undefined;
  }
  if (JSON.stringify(ours) === JSON.stringify(theirs)) return undefined;
  const show = (value: unknown): string => {
    if (value === undefined) return 'absent';
    return isRecord(value) ? (typeof value.type === 'string' ? `t.${value.type}` : 'present') : JSON.stringify(value);
  };
  return `${path} is ${show(ours)} here, but ${show(theirs)} ${them}`;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The parts of a schema that hold records of fields, by name. */
export const SECTIONS = [
  'entities',
  'keyed',
  'commands',
  'results',
  'messages',
  'replies',
  'events',
  'outputs',
] as const;

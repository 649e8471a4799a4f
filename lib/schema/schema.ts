import { checkSpec, demand, demandKeys } from './check-spec.ts';
import { specOf, type Fields } from './fields.ts';
import {
  type DetailLevel,
  isRecord,
  mapValues,
  type RecordSpec,
  type SchemaSpec,
  SECTIONS,
  type SpaceSpec,
  type WorldSpec,
} from './spec.ts';
import { describe } from './values.ts';

type Section = Readonly<Record<string, Fields>>;

export interface SpaceDefinition {
  readonly width: number;
  readonly height: number;
  /** Columns and rows of a seamless space. Default [1, 1]. */
  readonly regions?: readonly [number, number];
  /** Default: the world's. */
  readonly elevation?: readonly [number, number];
  /** There is one for each key, and it is one region. */
  readonly instances?: {
    /** How long one runs with no avatar in it. Default 60, or 5 if it is kept. */
    readonly lingerSeconds?: number;
    /** It is then stored, and not closed. */
    readonly keep?: boolean;
  };
}

const LINGER_SECONDS = { closed: 60, kept: 5 };

export interface SchemaDefinition {
  /** Raise it when a change needs `migrate` or `upgrade`. Default 1. */
  readonly version?: number;
  /** Admits clients built with this version or a later one, whose schema may differ. Default: it must match. */
  readonly oldestClient?: number;
  readonly world: {
    readonly width: number;
    readonly height: number;
    /** Columns and rows. A region is the smallest part that a zone can own. Default [1, 1]. */
    readonly regions?: readonly [number, number];
    /** Ticks a second. Default 20. */
    readonly tickRate?: number;
    /** How far a position that clients see may be from the true one, on each axis. Default 0.01. */
    readonly precision?: number;
    /** Units a second. A faster move is a teleport. Default: the interest radius. */
    readonly maxSpeed?: number;
    /** Adds `z`, from min to max. */
    readonly elevation?: readonly [number, number];
  };
  /** Spaces beside the main one, which is named 'world'. */
  readonly spaces?: Readonly<Record<string, SpaceDefinition>>;
  readonly interest: {
    /** An entity enters a view within `radius`, and leaves beyond `radius + hysteresis` (default: a tenth more). */
    readonly radius: number;
    readonly hysteresis?: number;
    /** Coarser positions for far entities, which saves bytes. Nearest first. Default: all are exact. */
    readonly detail?: readonly DetailLevel[];
    /** How far each kind is seen from, if not `radius`: less, or up to ten times more. */
    readonly kinds?: Readonly<Record<string, number>>;
  };
  /** The kind of entity that a player is. */
  readonly avatar: string;
  readonly entities: Section;
  /** Things with a name and no place. A field with no modifier is `.server()`. */
  readonly keyed?: Section;
  /** From a client to `join`. */
  readonly params?: Fields;
  /** From a client to its avatar, each tick. */
  readonly input?: Fields;
  /** From a client to its avatar, once. */
  readonly commands?: Section;
  /** What each command returns. */
  readonly results?: Section;
  /** From entity to entity, once. */
  readonly messages?: Section;
  /** What each message's handler returns to an entity that has asked. */
  readonly replies?: Section;
  /** From an entity to clients. */
  readonly events?: Section;
  /** From an entity to the studio's back end. */
  readonly outputs?: Section;
}

declare const definitionType: unique symbol;

export interface Schema<D extends SchemaDefinition = SchemaDefinition> {
  readonly [definitionType]: D;
  /** The world's settings, with defaults filled in. */
  readonly world: Readonly<SchemaSpec['world']>;
  readonly interest: Readonly<SchemaSpec['interest']>;
  /** The spaces beside the main one, with defaults filled in. */
  readonly spaces: { readonly [Name in keyof NonNullable<D['spaces']>]: Readonly<SpaceSpec> };
  /** @internal */
  readonly spec: SchemaSpec;
}

export type DefinitionOf<S> = S extends Schema<infer D> ? D : never;

/** Describes a world. The server's rules and the browser both import the result. */
export function defineSchema<const D extends SchemaDefinition>(
  definition: D & { readonly avatar: keyof D['entities'] },
): Schema<D> {
  demandKeys(
    definition,
    ['version', 'oldestClient', 'world', 'spaces', 'interest', 'avatar', 'params', 'input', ...SECTIONS],
    'the schema',
  );
  const { world, interest } = definition;
  demandKeys(world, ['width', 'height', 'regions', 'tickRate', 'precision', 'maxSpeed', 'elevation'], 'world');
  demandKeys(interest, ['radius', 'hysteresis', 'detail', 'kinds'], 'interest');
  const section = (name: (typeof SECTIONS)[number]): Record<string, RecordSpec> =>
    mapValues(objectAt(definition[name], name), (fields, key) => recordOf(fields, `${name}.${key}`));
  const spec: SchemaSpec = {
    version: definition.version ?? 1,
    ...(definition.oldestClient !== undefined && { oldestClient: definition.oldestClient }),
    world: {
      width: world.width,
      height: world.height,
      regions: (world.regions ?? [1, 1]) as [number, number],
      tickRate: world.tickRate ?? 20,
      precision: world.precision ?? 0.01,
      maxSpeed: world.maxSpeed ?? interest.radius,
      ...(world.elevation !== undefined && { elevation: world.elevation as [number, number] }),
    },
    interest: {
      radius: interest.radius,
      hysteresis: interest.hysteresis ?? interest.radius / 10,
      ...(interest.detail !== undefined && { detail: interest.detail }),
      ...(interest.kinds !== undefined && { kinds: interest.kinds }),
    },
    avatar: definition.avatar,
    entities: section('entities'),
    params: recordOf(definition.params, 'params'),
    input: recordOf(definition.input, 'input'),
    commands: section('commands'),
    results: section('results'),
    messages: section('messages'),
    events: section('events'),
    outputs: section('outputs'),
  };
  const [keyed, replies] = [section('keyed'), section('replies')];
  if (Object.keys(keyed).length > 0) spec.keyed = keyed;
  if (Object.keys(replies).length > 0) spec.replies = replies;
  const spaces = mapValues(objectAt(definition.spaces, 'spaces'), (space, name) =>
    spaceOf(space, `spaces.${name}`, spec.world),
  );
  if (Object.keys(spaces).length > 0) spec.spaces = spaces;
  checkSpec(spec);
  spec.keyed &&= mapValues(keyed, (fields) =>
    mapValues(fields, (field) => ({ audience: 'server' as const, ...field })),
  );
  return schemaOf(spec) as Schema<D>;
}

export function schemaOf(spec: SchemaSpec): Schema {
  return Object.freeze({ spec, world: spec.world, interest: spec.interest, spaces: spec.spaces ?? {} }) as Schema;
}

export function isSchema(value: unknown): value is Schema {
  return isRecord(value) && isRecord(value.spec) && isRecord(value.spec.entities);
}

function spaceOf(space: SpaceDefinition, path: string, world: WorldSpec): SpaceSpec {
  demandKeys(space, ['width', 'height', 'regions', 'elevation', 'instances'], path);
  const { width, height, regions = [1, 1], elevation = world.elevation, instances } = space;
  const spec = { width, height, regions, ...(elevation !== undefined && { elevation }) } as SpaceSpec;
  if (instances === undefined) return spec;
  demandKeys(instances, ['lingerSeconds', 'keep'], `${path}.instances`);
  const { keep = false, lingerSeconds = keep ? LINGER_SECONDS.kept : LINGER_SECONDS.closed } = instances;
  return { ...spec, instances: { lingerSeconds, keep } };
}

function objectAt<T extends object>(value: T | undefined, path: string): T {
  demand(value === undefined || isRecord(value), `${path} must be an object, but got ${describe(value)}`);
  return value ?? ({} as T);
}

function recordOf(fields: Fields | undefined, path: string): RecordSpec {
  demand(
    !isRecord(fields?.spec) || !('type' in fields.spec),
    `${path} must be an object of fields, not a field itself`,
  );
  return mapValues(objectAt(fields, path), specOf);
}

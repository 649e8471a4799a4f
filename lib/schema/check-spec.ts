import { messageOf, SetupError } from '../runtime/errors.ts';
import { bordersOf } from './borders.ts';
import { firstRegionOf, MAIN_SPACE, MAX_REGIONS } from './spaces.ts';
import {
  type DetailLevel,
  type FieldSpec,
  isRecord,
  type RecordSpec,
  type SchemaSpec,
  SECTIONS,
  type SpaceSpec,
} from './spec.ts';
import { acceptorFor, describe, stepsOf } from './values.ts';

export class SchemaError extends SetupError {
  override readonly name = 'SchemaError';
}

const RESERVED = ['id', 'kind', 'x', 'y', 'z', 'toJSON'];
const RESERVED_IN_KEYED = [...RESERVED, 'key', 'address'];
const KEY_TYPES = ['int', 'string', 'enum', 'entity'];
const MAX_MAP_SIZE = 100_000;
const MAX_DETAIL_LEVELS = 4;
const MAX_SPACES = 1024;
const MAX_REGIONS_IN_ALL = 4 * MAX_REGIONS;
/** A kind is seen from at most this many times the interest radius. */
const FURTHEST = 10;
/** Keeps the finest position, 1/256 of the precision, well within a safe integer. */
const MAX_POSITION_STEPS = 2 ** 36;
/** A command must fit a client's message, and one entity should not crowd out a frame. */
const MAX_STRING_BYTES = 16_384;
const MAX_LIST_LENGTH = 4096;

export function demand(condition: unknown, problem: string): asserts condition {
  if (!condition) throw new SchemaError(`Bad schema: ${problem}.`);
}

export function demandKeys(value: unknown, allowed: readonly string[], path: string): void {
  demand(isRecord(value), `${path} must be an object, but got ${describe(value)}`);
  for (const key of Object.keys(value)) {
    demand(allowed.includes(key), `${path} has an unknown key "${key}". It takes: ${allowed.join(', ')}`);
  }
}

function demandWhole(value: unknown, min: number, max: number, path: string): void {
  const fits = Number.isInteger(value) && (value as number) >= min && (value as number) <= max;
  demand(fits, `${path} must be a whole number from ${min} to ${max}, but got ${describe(value)}`);
}

function demandPositive(value: unknown, path: string): void {
  demand(
    Number.isFinite(value) && (value as number) > 0,
    `${path} must be a number above 0, but got ${describe(value)}`,
  );
}

export function checkSpec(spec: SchemaSpec): void {
  demandWhole(spec.version, 1, 2 ** 31, 'version');
  if (spec.oldestClient !== undefined) demandWhole(spec.oldestClient, 1, spec.version, 'oldestClient');
  checkWorld(spec);
  checkSpaces(spec);
  checkDetail(spec);
  const kinds = Object.keys(spec.entities);
  demand(
    kinds.includes(spec.avatar),
    `avatar must name one of the entities (${kinds.join(', ') || 'there are none'}), but got ${describe(spec.avatar)}`,
  );
  checkRadii(spec, kinds);
  for (const section of SECTIONS) {
    const reserved = section === 'keyed' ? RESERVED_IN_KEYED : section === 'entities' ? RESERVED : undefined;
    for (const [name, fields] of Object.entries(spec[section] ?? {})) {
      checkName(name, section);
      checkRecord(fields, `${section}.${name}`, reserved);
    }
  }
  checkRecord(spec.params, 'params');
  checkRecord(spec.input, 'input');
  for (const [kind, fields] of Object.entries(spec.keyed ?? {})) {
    demand(!kinds.includes(kind), `keyed.${kind} has the name of one of the entities`);
    for (const [name, { audience }] of Object.entries(fields))
      demand(audience !== 'owner', `keyed.${kind}.${name} has no owner. Make it .shared() or .server()`);
  }
  for (const name of Object.keys(spec.replies ?? {})) {
    demand(Object.hasOwn(spec.messages, name), `replies.${name} has no message of that name`);
  }
  for (const name of Object.keys(spec.results)) {
    demand(Object.hasOwn(spec.commands, name), `results.${name} has no command of that name`);
  }
}

function checkDetail({ world, interest: { radius, detail = [] } }: SchemaSpec): void {
  demand(
    Array.isArray(detail) && detail.length <= MAX_DETAIL_LEVELS,
    `interest.detail must be a list of at most ${MAX_DETAIL_LEVELS} levels, but got ${describe(detail)}`,
  );
  (detail as readonly DetailLevel[]).forEach((level, i) => {
    const path = `interest.detail[${i}]`;
    demandKeys(level, ['beyond', 'precision'], path);
    demandPositive(level.beyond, `${path}.beyond`);
    demandPositive(level.precision, `${path}.precision`);
    demand(level.beyond < radius, `${path}.beyond must be less than interest.radius, ${radius}`);
    demand(level.precision < level.beyond, `${path}.precision must be less than its beyond, ${level.beyond}`);
    demand(level.precision >= 2 * world.precision, `${path}.precision must be at least twice world.precision`);
    const nearer = detail[i - 1] ?? { beyond: 0, precision: 0 };
    demand(
      level.beyond > nearer.beyond && level.precision > nearer.precision,
      `${path} must be further and coarser than the level before it`,
    );
  });
}

function checkWorld(spec: SchemaSpec): void {
  const { world, interest } = spec;
  demandPositive(interest.radius, 'interest.radius');
  if (interest.hysteresis !== 0) demandPositive(interest.hysteresis, 'interest.hysteresis');
  for (const key of ['precision', 'maxSpeed'] as const) demandPositive(world[key], `world.${key}`);
  demandWhole(world.tickRate, 1, 120, 'world.tickRate');
  demand(world.precision < interest.radius, 'world.precision must be less than interest.radius');
  checkSpace(spec, world, 'world');
}

function checkSpaces(spec: SchemaSpec): void {
  const spaces = Object.entries(spec.spaces ?? {});
  demand(spaces.length <= MAX_SPACES, `there may be at most ${MAX_SPACES} spaces`);
  const numbered = new Map<number, string>();
  let regions = spec.world.regions[0] * spec.world.regions[1];
  for (const [name, space] of spaces) {
    const path = `spaces.${name}`;
    checkName(name, 'spaces');
    demand(name !== MAIN_SPACE, `${path}: the main space has this name. Choose another`);
    checkSpace(spec, space, path);
    const count = space.regions[0] * space.regions[1];
    if (space.instances) {
      const { keep, lingerSeconds } = space.instances;
      demand(count === 1, `${path} has instances, and an instance is one region. Leave out its regions`);
      demand(typeof keep === 'boolean', `${path}.instances.keep must be true or false, but got ${describe(keep)}`);
      demand(
        Number.isFinite(lingerSeconds) && lingerSeconds >= 0,
        `${path}.instances.lingerSeconds must be a number, 0 or more, but got ${describe(lingerSeconds)}`,
      );
      continue;
    }
    const twin = numbered.get(firstRegionOf(name));
    demand(twin === undefined, `${path} and spaces.${twin} happen to hash alike. Rename the newer one`);
    numbered.set(firstRegionOf(name), name);
    regions += count;
  }
  demand(regions <= MAX_REGIONS_IN_ALL, `the seamless spaces may have at most ${MAX_REGIONS_IN_ALL} regions together`);
}

function checkSpace(spec: SchemaSpec, space: SpaceSpec, path: string): void {
  const { width, height, regions, elevation = [0, 1] } = space;
  demandPositive(width, `${path}.width`);
  demandPositive(height, `${path}.height`);
  demand(Array.isArray(regions) && regions.length === 2, `${path}.regions must be [columns, rows]`);
  regions.forEach((count, axis) => demandWhole(count, 1, MAX_REGIONS, `${path}.regions[${axis}]`));
  demand(regions[0] * regions[1] <= MAX_REGIONS, `${path}.regions may make at most ${MAX_REGIONS} regions`);
  demand(
    Array.isArray(elevation) &&
      elevation.length === 2 &&
      elevation.every(Number.isFinite) &&
      elevation[0] < elevation[1],
    `${path}.elevation must be [min, max], with min below max`,
  );
  const extent = Math.max(width, height, ...elevation.map(Math.abs));
  const what = space === spec.world ? 'a world of this size' : `the size of ${path}`;
  demand(extent / spec.world.precision <= MAX_POSITION_STEPS, `world.precision is too fine for ${what}`);

  const { narrowest } = bordersOf(spec);
  [width, height].forEach((size, axis) => {
    const count = regions[axis];
    demand(
      count === 1 || space.instances || size / count >= narrowest,
      `regions are ${+(size / count).toFixed(2)} ${axis ? 'high' : 'wide'}, but must be at least ` +
        `${+narrowest.toFixed(2)} for players to see across a border. Use at most ` +
        `${Math.max(1, Math.floor(size / narrowest))} ${axis ? 'rows' : 'columns'} in ${path}.regions, ` +
        'or a larger world, or a smaller interest.radius or world.maxSpeed',
    );
  });
}

function checkRadii({ interest: { radius, kinds = {} } }: SchemaSpec, names: readonly string[]): void {
  demandKeys(kinds, names, 'interest.kinds');
  for (const [kind, own] of Object.entries(kinds)) {
    demandPositive(own, `interest.kinds.${kind}`);
    demand(
      own <= FURTHEST * radius,
      `interest.kinds.${kind} may be at most ${FURTHEST} times interest.radius, which is ${FURTHEST * radius}, but got ${own}`,
    );
  }
}

function checkName(name: string, path: string): void {
  // Whole-number keys would be reordered, and inherited ones found where they are absent.
  const usable = /^[\p{L}_][\p{L}\p{N}_.:-]*$/u.test(name);
  demand(!(name in Object.prototype), `${path}.${name}: every object has this name already. Choose another`);
  demand(!name.startsWith('$'), `${path}.${name}: names that start with $ are reserved`);
  demand(usable, `${path}: ${describe(name)} can't be a name. Start with a letter, and use letters, digits and _`);
}

/** Only an entity has `reserved` names. */
function checkRecord(fields: RecordSpec, path: string, reserved?: readonly string[]): void {
  for (const [name, field] of Object.entries(fields)) {
    checkName(name, path);
    demand(!reserved?.includes(name), `${path}.${name}: this name is reserved. Choose another`);
    checkField(field, `${path}.${name}`, reserved !== undefined);
  }
}

function checkField(field: FieldSpec, path: string, ofEntity: boolean): void {
  demand(
    isRecord(field) && typeof field.type === 'string',
    `${path} must be a field such as t.int(0, 100) or t.bool(), but got ${describe(field)}`,
  );
  demand(ofEntity || field.type !== 'map', `${path}: only an entity's own fields can be maps. Use t.list here`);
  demand(ofEntity || !field.audience, `${path}: only an entity's own fields can be .${field.audience}()`);
  demand(ofEntity || !field.audited, `${path}: only an entity's own fields can be .audited()`);
  checkShape(field, path);
  try {
    if (field.default !== undefined) acceptorFor(field, `the default of ${path}`)(field.default);
  } catch (error) {
    demand(false, messageOf(error));
  }
}

function checkShape(field: FieldSpec, path: string): void {
  switch (field.type) {
    case 'bool':
    case 'entity':
      return;
    case 'int':
      return demand(
        Number.isSafeInteger(field.min) && Number.isSafeInteger(field.max) && field.min <= field.max,
        `${path}: t.int(min, max) needs safe integers with min ≤ max, but got ${field.min} and ${field.max}`,
      );
    case 'float': {
      const { min, max, step } = field;
      demand(
        [min, max, step].every(Number.isFinite) && min < max && step > 0,
        `${path}: t.float(min, max, step) needs min < max and step > 0, but got ${min}, ${max} and ${step}`,
      );
      const { first, last } = stepsOf(field);
      demand(first <= last, `${path}: no multiple of ${step} lies between ${min} and ${max}`);
      return demand(Math.max(-first, last) <= 2 ** 40, `${path}: a step of ${step} is too fine for this range`);
    }
    case 'angle':
      return demandWhole(field.bits, 1, 24, `${path}: the bits of t.angle(bits)`);
    case 'enum':
      return demand(
        Array.isArray(field.choices) &&
          field.choices.length > 0 &&
          field.choices.every((choice, i) => typeof choice === 'string' && field.choices.indexOf(choice) === i),
        `${path}: t.enum needs one or more different strings, as in t.enum('idle', 'walk')`,
      );
    case 'string':
      return demandWhole(field.maxBytes, 1, MAX_STRING_BYTES, `${path}: the limit of t.string(maxBytes)`);
    case 'list':
      demandWhole(field.maxLength, 1, MAX_LIST_LENGTH, `${path}: the limit of t.list(item, maxLength)`);
      return checkField(field.item, `${path}[]`, false);
    case 'struct':
      demand(isRecord(field.fields), `${path}: t.struct needs an object of fields, as in t.struct({ on: t.bool() })`);
      return checkRecord(field.fields, path);
    case 'map':
      checkField(field.key, `the key of ${path}`, false);
      checkField(field.value, `${path}[]`, false);
      demandWhole(field.maxSize, 1, MAX_MAP_SIZE, `${path}: the limit of t.map(key, value, maxSize)`);
      demand(KEY_TYPES.includes(field.key.type), `${path}: a map's key is a t.int, t.string, t.enum or t.entity`);
      demand(!field.clamp && !field.key.clamp, `${path}: neither a map nor its key takes .clamp()`);
      return demand(field.default === undefined, `${path}: a map starts empty, and takes no .default()`);
    default:
      demand(false, `${path} must be a field such as t.int(0, 100) or t.bool(), but got an object`);
  }
}

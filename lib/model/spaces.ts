import { type SpaceName, spacesOf } from '../schema/spaces.ts';
import { isRecord, type SchemaSpec, type SpaceSpec } from '../schema/spec.ts';
import { describe, refuse, refuseUnknown, ValueError } from '../schema/values.ts';
import { MAX_KEY_BYTES } from './identity.ts';
import { type Units, unitsOf } from './units.ts';

export interface SpaceModel extends SpaceSpec {
  /** They clamp to its bounds. */
  readonly units: Units;
}

/** A schema's spaces, as rules name them. */
export class Spaces {
  private readonly byName: ReadonlyMap<string, SpaceModel>;

  constructor(spec: SchemaSpec) {
    this.byName = new Map(spacesOf(spec).map(([name, space]) => [name, { ...space, units: unitsOf(spec, name) }]));
  }

  get(name: unknown): SpaceModel {
    const space = this.byName.get(name as string);
    if (space) return space;
    throw new ValueError(`the schema has no space ${describe(name)}. It has: ${[...this.byName.keys()].join(', ')}`);
  }

  /** Checks what a game gave as a destination. */
  accept(given: unknown): SpaceName {
    if (!isRecord(given)) refuse('a space', '{ name } or { name, key }', given);
    refuseUnknown(given, ['name', 'key'], 'a space');
    const { name, key = null } = given as { name: string; key?: unknown };
    if (!this.get(name).instances) {
      if (key !== null) throw new ValueError(`the space ${name} has no instances, so it takes no key`);
    } else if (typeof key !== 'string' || key === '' || new TextEncoder().encode(key).length > MAX_KEY_BYTES) {
      refuse(`the key of an instance of ${name}`, `a string of 1 to ${MAX_KEY_BYTES} bytes`, given.key);
    }
    return { name, key };
  }
}

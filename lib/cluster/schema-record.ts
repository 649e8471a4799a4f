import { createHash } from 'node:crypto';
import { removedSpaces } from '../schema/evolution.ts';
import { firstRegionOf } from '../schema/spaces.ts';
import type { SchemaSpec } from '../schema/spec.ts';
import type { SchemaRecord } from '../store/store.ts';

export interface StoredSchemas {
  current: SchemaSpec;
  /** The last schema of each earlier version. Rows of any of them may still be stored. */
  earlier: SchemaSpec[];
  /** Those that the world has gone back from. What only they know is still stored. */
  later?: SchemaSpec[];
  /** The hash of each schema that the world has had, and whether a patch has brought the current one. */
  had?: string[];
  patched?: boolean;
}

/** The order of keys counts, because it is the order of bits on the wire. */
export function hashOf(spec: SchemaSpec): string {
  return createHash('sha256').update(JSON.stringify(spec)).digest('hex').slice(0, 32);
}

export function recordOf(schemas: StoredSchemas): SchemaRecord {
  const { current, later = [] } = schemas;
  const shelvedSpaces = later
    .flatMap((spec) => removedSpaces(spec, current))
    .map(([name, { instances }]) => (instances ? name : firstRegionOf(name)));
  return { hash: hashOf(current), text: JSON.stringify(schemas), shelvedSpaces };
}

export function schemasIn(record: SchemaRecord): StoredSchemas {
  return JSON.parse(record.text) as StoredSchemas;
}

/** Whether the world has gone back from a schema whose values are still stored. */
export function isBehind({ later = [] }: StoredSchemas): boolean {
  return later.length > 0;
}

import { createHash } from 'node:crypto';
import type { SchemaSpec } from '../schema/spec.ts';
import type { SchemaRecord } from '../store/store.ts';

export interface StoredSchemas {
  current: SchemaSpec;
  /** The last schema of each earlier version. Rows of any of them may still be stored. */
  earlier: SchemaSpec[];
}

/** The order of keys counts, because it is the order of bits on the wire. */
export function hashOf(spec: SchemaSpec): string {
  return createHash('sha256').update(JSON.stringify(spec)).digest('hex').slice(0, 32);
}

export function recordOf(schemas: StoredSchemas): SchemaRecord {
  return { hash: hashOf(schemas.current), text: JSON.stringify(schemas) };
}

export function schemasIn(record: SchemaRecord): StoredSchemas {
  return JSON.parse(record.text) as StoredSchemas;
}

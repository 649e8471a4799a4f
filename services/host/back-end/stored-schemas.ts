import { randomUUID } from 'node:crypto';
import { schemasIn, type StoredSchemas } from '../../../lib/cluster/schema-record.ts';
import { systemClock } from '../../../lib/runtime/clock.ts';
import { SetupError } from '../../../lib/runtime/errors.ts';
import type { Logger } from '../../../lib/runtime/logger.ts';
import { type Schema, schemaOf } from '../../../lib/schema/schema.ts';
import type { Store } from '../../../lib/store/store.ts';
import { BackEnd } from './back-end.ts';

export const DEFAULT_WORLD = 'default';

export async function storedSchemas(store: Store, world = DEFAULT_WORLD): Promise<StoredSchemas> {
  const record = await store.readSchema();
  if (record) return schemasIn(record);
  throw new SetupError(`This Redis has no world named "${world}". Check the name, or start a zone to create it.`);
}

/** A back end for staff, who have no game file: it takes the schema that the world has. */
export function staffBackEnd(store: Store, { current }: StoredSchemas, logger: Logger): BackEnd<Schema> {
  return new BackEnd(schemaOf(current), { store, logger, clock: systemClock, newId: randomUUID });
}

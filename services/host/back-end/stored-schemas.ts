import { schemasIn, type StoredSchemas } from '../../../lib/cluster/schema-record.ts';
import { SetupError } from '../../../lib/runtime/errors.ts';
import type { Store } from '../../../lib/store/store.ts';

export const DEFAULT_WORLD = 'default';

export async function storedSchemas(store: Store, world = DEFAULT_WORLD): Promise<StoredSchemas> {
  const record = await store.readSchema();
  if (record) return schemasIn(record);
  throw new SetupError(`This Redis has no world named "${world}". Check the name, or start a zone to create it.`);
}

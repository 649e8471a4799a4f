import type { StoredSchemas } from '../../lib/cluster/schema-record.ts';
import { silentLogger } from '../../lib/runtime/logger.ts';
import type { Store } from '../../lib/store/store.ts';
import { DEFAULT_WORLD, storedSchemas } from '../../services/host/back-end/stored-schemas.ts';
import { openStore, type WorldOptions } from '../../services/host/service.ts';
import { required } from './settings.ts';

export type WorldFlags = Partial<WorldOptions> & { json?: boolean };

export interface StoredWorld {
  name: string;
  store: Store;
  schemas: StoredSchemas;
}

/** Opens the world that the flags name, for one command. */
export async function withWorld(flags: WorldFlags, use: (world: StoredWorld) => Promise<void>): Promise<void> {
  const { world: name = DEFAULT_WORLD } = flags;
  const redis = required(flags.redis, 'redis', 'redis://localhost:6379');
  const store = await openStore({ redis, world: name }, { logger: silentLogger });
  try {
    await use({ name, store, schemas: await storedSchemas(store, name) });
  } finally {
    await store.close();
  }
}

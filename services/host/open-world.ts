import { randomUUID } from 'node:crypto';
import { systemClock } from '../../lib/runtime/clock.ts';
import { SetupError } from '../../lib/runtime/errors.ts';
import type { Logger } from '../../lib/runtime/logger.ts';
import { accept } from '../../lib/runtime/shape.ts';
import { lossesBetween } from '../../lib/schema/evolution.ts';
import { isSchema, type Schema } from '../../lib/schema/schema.ts';
import type { SchemaSpec } from '../../lib/schema/spec.ts';
import { BackEnd } from './back-end/back-end.ts';
import { storedSchemas } from './back-end/stored-schemas.ts';
import { createLogger } from './logger.ts';
import { WORLD_OPTIONS } from './options.ts';
import { openStore, type WorldOptions } from './service.ts';

/** Connects a back end to a world that a zone has created. The zones need not be running. */
export async function openWorld<S extends Schema>(
  schema: S,
  options: WorldOptions & { logger?: Logger },
): Promise<BackEnd<S>> {
  if (!isSchema(schema)) throw new SetupError("openWorld's first argument must come from defineSchema.");
  accept(WORLD_OPTIONS, options);
  const logger = options.logger ?? createLogger();
  const store = await openStore(options, { logger });
  try {
    checkMessages(schema.spec, (await storedSchemas(store, options.world)).current);
  } catch (error) {
    await store.close();
    throw error;
  }
  return new BackEnd(schema, { store, clock: systemClock, logger, newId: () => randomUUID() });
}

/** Messages of an earlier version go through the game's `migrate`. Any others must fit the world's schema as they are. */
function checkMessages(ours: SchemaSpec, theirs: SchemaSpec): void {
  const [loss] = ours.version < theirs.version ? [] : lossesBetween({ ...theirs, messages: ours.messages }, theirs);
  if (ours.version <= theirs.version && loss === undefined) return;
  const problem = loss
    ? `there, ${loss.replace(' was removed', ' is missing').replace(' was narrowed', ' is narrower')}`
    : `that has version ${theirs.version}`;
  throw new SetupError(`This schema is ahead of the world's: ${problem}. Upgrade the zones first.`);
}

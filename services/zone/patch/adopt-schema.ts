import { hashOf, recordOf, schemasIn, type StoredSchemas } from '../../../lib/cluster/schema-record.ts';
import { type Clock, sleep } from '../../../lib/runtime/clock.ts';
import { SetupError } from '../../../lib/runtime/errors.ts';
import type { Game } from '../../../lib/schema/game.ts';
import { firstDifference, type SchemaSpec } from '../../../lib/schema/spec.ts';
import { checkPartitionCount } from '../../../lib/store/partitions.ts';
import { LIMITS, type Store } from '../../../lib/store/store.ts';
import { judge } from './judge.ts';

/** Long enough for the lease of a zone that crashed to run out, grace included. */
const PATIENCE_MS = LIMITS.leaseMs * 1.5;
/** Short, because the store renews every lease after half a lease of silence. */
const RETRY_MS = LIMITS.leaseMs / 10;

/**
 * Makes a game's schema that of a world in which no zone runs, creating the world if need be. Throws if stored data
 * could be lost by it. One that `onlyCreates` returns null if the world has another schema.
 */
export async function adoptSchema(
  store: Store,
  clock: Clock,
  game: Game,
  onlyCreates: boolean,
): Promise<StoredSchemas | null> {
  const { spec } = game.schema;
  const deadline = clock.now() + PATIENCE_MS;
  for (;;) {
    const record = await store.readSchema();
    const stored = record && schemasIn(record);
    const isOurs = record?.hash === hashOf(spec);
    if (stored && !isOurs && onlyCreates) return null;
    const schemas = stored ? judge(stored, game, 'start').schemas : { current: spec, earlier: [] };
    const outcome = isOurs ? 'written' : await store.writeSchema(recordOf(schemas), record?.hash ?? null);
    if (outcome === 'written') return schemas;
    if (outcome === 'in-use' && stored && clock.now() > deadline) throw differsFromLiveZones(spec, stored.current);
    await sleep(clock, RETRY_MS);
  }
}

/** Splits a world that `isNew`. Throws if it has another number of partitions than was asked for. */
export async function adoptPartitions(
  store: Store,
  spec: SchemaSpec,
  asked: number | undefined,
  isNew: boolean,
): Promise<void> {
  const [columns, rows] = spec.world.regions;
  const count = asked ?? store.partitions.count;
  checkPartitionCount(count, columns * rows);
  if (isNew && count > 1 && store.partitions.count === 1) await store.split(count, columns * rows);
  const {
    count: has,
    spec: { regions },
  } = store.partitions;
  if (has !== count) {
    throw new SetupError(
      `--partitions is ${count}, but the world has ${has}. Leave the flag out, or stop the world and run "shardless repartition --partitions ${count}".`,
    );
  }
  if (isNew && has > 1 && regions !== columns * rows)
    throw new SetupError(
      `The world was split for ${regions} regions, and this game has ${columns * rows}. Use another --world.`,
    );
}

function differsFromLiveZones(ours: SchemaSpec, theirs: SchemaSpec): SetupError {
  const difference = firstDifference(ours, theirs, 'in the world') ?? 'the same things are declared in another order';
  return new SetupError(
    `This zone's schema differs from that of the world's running zones: ${difference}. ` +
      'Pass --upgrade to patch the world, or start it with the same game, or stop every zone before you change the schema, or use another --world.',
  );
}

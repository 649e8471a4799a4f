import { hashOf, recordOf, schemasIn, type StoredSchemas } from '../../../lib/cluster/schema-record.ts';
import { sleep, type Clock } from '../../../lib/runtime/clock.ts';
import { SetupError } from '../../../lib/runtime/errors.ts';
import { changedGeometry, lossesBetween } from '../../../lib/schema/evolution.ts';
import type { Game } from '../../../lib/schema/game.ts';
import { firstDifference, type SchemaSpec } from '../../../lib/schema/spec.ts';
import { LIMITS, type Store } from '../../../lib/store/store.ts';

/** Long enough for the lease of a zone that crashed to run out, grace included. */
const PATIENCE_MS = LIMITS.leaseMs * 1.5;
/** Short, because the store renews every lease after half a lease of silence. */
const RETRY_MS = LIMITS.leaseMs / 10;

/** Throws if stored data could be lost by a game's schema. It changes nothing. */
export async function checkSchema(store: Store, game: Game): Promise<void> {
  const record = await store.readSchema();
  if (record) checkAgainst(schemasIn(record), game);
}

/** Makes a game's schema the world's, creating the world if need be. Throws if stored data could be lost by it. */
export async function adoptSchema(store: Store, clock: Clock, game: Game): Promise<void> {
  const { spec } = game.schema;
  const deadline = clock.now() + PATIENCE_MS;
  for (;;) {
    const record = await store.readSchema();
    const stored = record && schemasIn(record);
    if (stored) checkAgainst(stored, game);
    if (record?.hash === hashOf(spec)) return;
    const earlier = stored ? [...stored.earlier, stored.current].filter(({ version }) => version < spec.version) : [];
    const outcome = await store.writeSchema(recordOf({ current: spec, earlier }), record?.hash ?? null);
    if (outcome === 'written') return;
    if (outcome === 'in-use' && stored && clock.now() > deadline) throw differsFromLiveZones(spec, stored.current);
    await sleep(clock, RETRY_MS);
  }
}

function differsFromLiveZones(ours: SchemaSpec, theirs: SchemaSpec): SetupError {
  const difference = firstDifference(ours, theirs, 'in the world') ?? 'the same things are declared in another order';
  return new SetupError(
    `This zone's schema differs from that of the world's running zones: ${difference}. ` +
      'Start it with the same game, or stop every zone before you change the schema, or use another --world.',
  );
}

function checkAgainst({ current, earlier }: StoredSchemas, { schema: { spec }, rules }: Game): void {
  const refuse = (problem: string, remedy: string): never => {
    throw new SetupError(`This schema can't open the stored world: ${problem}. ${remedy}, or use another --world.`);
  };
  const geometry = changedGeometry(current, spec);
  if (geometry) refuse(geometry, 'That is fixed for the life of a world. Put it back');
  if (spec.version < current.version) {
    refuse(`its version is ${spec.version}, and the world's is ${current.version}`, 'Start the newer game');
  }
  for (const old of [current, ...earlier]) {
    const losses = lossesBetween(old, spec);
    if (losses.length === 0 || (old.version < spec.version && rules.migrate)) continue;
    const problem = losses.slice(0, 3).join('; ') + (losses.length > 3 ? `; and ${losses.length - 3} more` : '');
    if (old.version === spec.version) {
      refuse(problem, `Raise the schema's version to ${spec.version + 1} and give the game a migrate(row, from)`);
    }
    refuse(`since version ${old.version}, ${problem}`, 'Give the game a migrate(row, from)');
  }
}

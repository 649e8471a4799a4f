import { IdsExhausted } from '../../../lib/cluster/id-source.ts';
import { messageOf, SetupError } from '../../../lib/runtime/errors.ts';
import { seededRandom } from '../../../lib/runtime/random.ts';
import type { AnyRule } from '../../../lib/schema/game.ts';
import type { LoadedRegion } from '../../../lib/store/store.ts';
import type { Environment } from '../environment.ts';
import { refusePromise } from '../rules/call.ts';
import type { Entity } from '../rules/entity.ts';
import { PureCall, type Steps, type Work } from '../rules/game-call.ts';
import { Region } from './region.ts';
import type { Row } from './rows.ts';
import { parseRow } from './stored-shapes.ts';

/** Ids that are at hand before `populate` runs. If it needs more, it runs again with more. */
const FIRST_IDS = 16_384;

/** Builds a region from what the store holds. If the game's code fails, it throws a SetupError and nothing is changed. */
export async function loadRegion(
  environment: Environment,
  index: number,
  loaded: LoadedRegion,
  currentTick: () => number,
): Promise<Region> {
  const { rules, model } = environment;
  const from = loaded.schemaVersion;
  const seeding = from === null ? 'populate' : from < model.spec.version ? 'upgrade' : undefined;
  const rule = seeding && rules[seeding];
  const spawned = rule ? await seed(environment, index, seeding, rule, from) : [];

  const region = new Region(environment, index, loaded);
  const rows = parseRows(index, loaded.rows);
  // A fresh entity's track starts at this tick, so the region must not run an earlier one.
  region.firstTick = rows.reduce((first, row) => Math.max(first, (row.carry?.tick ?? -1) + 1), currentTick());
  const { watchdog } = environment;
  const outcome: { error?: Error } = {};
  const steps = function* (): Steps {
    const whole = yield* watchdog.run(restoreAll(region, rows, outcome), 'many');
    if (!whole) outcome.error = new Error('the process was paused while it loaded');
  };
  await new Promise<void>((resolve) => watchdog.drive(steps(), resolve));
  if (outcome.error) throw outcome.error;
  for (const entity of spawned) region.spawn(entity, region.firstTick + 1);
  return region;
}

/** Each row is one call, because of its `migrate`. */
function* restoreAll(region: Region, rows: readonly Row[], outcome: { error?: Error }): Work {
  for (const row of rows) {
    let tries = 0;
    const call = new PureCall('migrate', row.id, () => tries++ === 0 && region.restore(row, region.firstTick));
    yield call;
    try {
      if (call.result() === false) throw new Error('its migrate was held up');
    } catch (cause) {
      const problem = `The stored ${row.kind} ${row.id} of version ${row.v} can't be loaded: ${messageOf(cause)}.`;
      outcome.error = new SetupError(`${problem} Mend the game's migrate(row, from). Nothing stored was changed.`, {
        cause,
      });
      return;
    }
  }
}

function parseRows(region: number, texts: readonly string[]): Row[] {
  try {
    return texts.map(parseRow);
  } catch (cause) {
    throw new SetupError(`Region ${region} can't be loaded. ${messageOf(cause)}. Mend that row, or restore a backup.`);
  }
}

async function seed(
  environment: Environment,
  index: number,
  name: string,
  rule: AnyRule,
  from: number | null,
): Promise<Entity[]> {
  const { ids, entities, grid } = environment;
  const randomSeed = Math.floor(environment.random() * 2 ** 32);
  for (let wanted = FIRST_IDS; ; wanted *= 4) {
    await ids.reserve(wanted);
    const spawned: Entity[] = [];
    let running = true;
    const spawn = (kind: string, fields: unknown): number => {
      if (!running) throw new Error(`region.spawn works only while ${name} is running`);
      spawned.push(entities.spawn(ids.take(), kind, fields));
      return spawned.at(-1)!.id;
    };
    try {
      const region = { bounds: grid.bounds(index), random: seededRandom(randomSeed), spawn };
      refusePromise(rule(region, from ?? undefined));
      return spawned;
    } catch (cause) {
      if (cause instanceof IdsExhausted) continue;
      throw new SetupError(`The game's ${name} threw in region ${index}: ${messageOf(cause)}`, { cause });
    } finally {
      running = false;
    }
  }
}

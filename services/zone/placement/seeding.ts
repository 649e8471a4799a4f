import { IdsExhausted, type IdSource } from '../../../lib/cluster/id-source.ts';
import type { EntityState } from '../../../lib/model/state.ts';
import { messageOf, SetupError } from '../../../lib/runtime/errors.ts';
import { type Random, seededRandom } from '../../../lib/runtime/random.ts';
import type { Atlas } from '../../../lib/topology/atlas.ts';
import { refusePromise } from '../rules/call.ts';
import type { Rulebook } from '../rules/rulebook.ts';

/** Ids that are at hand before `populate` runs. If it needs more, it runs again with more. */
const FIRST_IDS = 16_384;

/** Runs the game's `populate` and `upgrade`. */
export class Seeder {
  constructor(
    private readonly rulebook: Rulebook,
    private readonly atlas: Atlas,
    private readonly ids: IdSource,
    private readonly random: Random,
  ) {}

  /** The entities to add to a region that was last stored under the version `from`, or (null) never. */
  async seed(index: number, from: number | null): Promise<EntityState[]> {
    const { rulebook, ids } = this;
    const name = from === null ? 'populate' : 'upgrade';
    const rule = rulebook.rules[name];
    if (!rule || (from !== null && from >= rulebook.model.spec.version)) return [];

    const randomSeed = Math.floor(this.random() * 2 ** 32);
    for (let wanted = FIRST_IDS; ; wanted *= 4) {
      await ids.reserve(wanted);
      const spawned: EntityState[] = [];
      let running = true;
      const spawn = (kind: string, fields: unknown): number => {
        if (!running) throw new Error(`region.spawn works only while ${name} is running`);
        spawned.push(rulebook.spawn(ids.take(), kind, fields));
        return spawned.at(-1)!.id;
      };
      try {
        const region = { bounds: this.atlas.bounds(index), random: seededRandom(randomSeed), spawn };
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
}

import { IdsExhausted, type IdSource } from '../../../lib/cluster/id-source.ts';
import type { EntityState } from '../../../lib/model/state.ts';
import { messageOf, SetupError } from '../../../lib/runtime/errors.ts';
import { type Random, seededRandom } from '../../../lib/runtime/random.ts';
import { isInstance, MAIN_SPACE, type Site } from '../../../lib/schema/spaces.ts';
import type { Atlas } from '../../../lib/topology/atlas.ts';
import { refusePromise } from '../rules/call.ts';
import type { Rulebook } from '../rules/rulebook.ts';
import type { Watchdog } from '../rules/watchdog.ts';
import type { RuleErrors } from '../telemetry/rule-errors.ts';

/** Ids that are at hand before `populate` runs. If it needs more, it runs again with more. */
const FIRST_IDS = 16_384;

/** Runs the game's `populate` and `upgrade`. */
export class Seeder {
  constructor(
    private readonly rulebook: Rulebook,
    private readonly atlas: Atlas,
    private readonly ids: IdSource,
    private readonly random: Random,
    private readonly watchdog: Pick<Watchdog, 'compute'>,
    private readonly errors: RuleErrors,
  ) {}

  /** The entities to add to a region that was last stored under the version `from`, or (null) never. Null for an instance whose `populate` has failed. */
  async seed(index: number, site: Site, from: number | null): Promise<EntityState[] | null> {
    const { rulebook, ids } = this;
    const name = from === null ? 'populate' : 'upgrade';
    const rule = rulebook.rules[name];
    if (!rule || (from !== null && from >= rulebook.model.spec.version)) return [];

    const { width, height } = rulebook.spaces.get(site.name);
    const bounds = this.atlas.gridOf(index)?.bounds(index) ?? { x: 0, y: 0, width, height };
    const space = Object.freeze({ name: site.name, key: site.key });
    // Each space's is a suspect of its own, if it has to be stopped.
    const callName = `${name} of a ${site.name}`;
    const randomSeed = Math.floor(this.random() * 2 ** 32);
    for (let wanted = FIRST_IDS; ; wanted *= 4) {
      await ids.reserve(wanted);
      const spawned: EntityState[] = [];
      let running = true;
      const spawn = (kind: string, fields: unknown): number => {
        if (!running) throw new Error(`region.spawn works only while ${name} is running`);
        spawned.push(rulebook.spawn(ids.takeIn(index), kind, fields, site.name));
        return spawned.at(-1)!.id;
      };
      try {
        const run = (): void => {
          spawned.length = 0;
          refusePromise(rule({ bounds, space, random: seededRandom(randomSeed), spawn }, from ?? undefined));
        };
        // Players are waiting for an instance, and its zone stands still meanwhile.
        if (isInstance(index)) this.watchdog.compute(callName, 0, run);
        else run();
        return spawned;
      } catch (cause) {
        if (cause instanceof IdsExhausted) continue;
        if (isInstance(index) && from === null) {
          this.errors.report(cause, callName);
          return null;
        }
        const where = site.name === MAIN_SPACE ? '' : ` of ${site.name}`;
        const number = index - (this.atlas.gridOf(index)?.first ?? 0);
        throw new SetupError(`The game's ${name} threw in region ${number}${where}: ${messageOf(cause)}`, { cause });
      } finally {
        running = false;
      }
    }
  }
}

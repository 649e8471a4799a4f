import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { openWorld } from 'shardless/server';
import { silentLogger } from '../../lib/runtime/logger.ts';
import type { Id } from '../../lib/schema/fields.ts';
import { NO_REWRITES, withSite } from '../processes/probes.ts';
import { forestSchema } from './forest.ts';
import { middlesOf, startForestZone, withPlayers } from './services.ts';

const CALLS = 100;
/** Longer than a region keeps anything unsaved. */
const FLUSH_MS = 1500;
const FOREST = { grid: 2, trees: 0 };

/** Bytes are what one call adds to the append-only file, with its share of the beats. */
export interface Writes {
  plainBytes: number;
  withTimersBytes: number;
  /** How often the 500 kB row was written: when it was made, and for the calls that left it as it was. */
  chestWrites: { made: number; looked: number };
}

export function runWrites(): Promise<Writes> {
  return withSite(async ({ cluster, server }) => {
    const aof = (): Buffer => readFileSync(join(server.dir, 'appendonlydir/appendonly.aof.1.incr.aof'));
    const written = async (calls: number, call: () => Promise<unknown>): Promise<string> => {
      const { length } = aof();
      for (let i = 0; i < calls; i++) await call();
      await setTimeout(FLUSH_MS);
      return aof().subarray(length).toString('latin1');
    };
    const count = (text: string, word: string): number => text.split(word).length - 1;

    await startForestZone(cluster, FOREST);
    return withPlayers(cluster, FOREST, middlesOf(FOREST).slice(0, 1), async ([player]) => {
      const commandBytes = async (): Promise<number> =>
        (await written(CALLS, () => player.command('count', {}))).length / CALLS;
      const plainBytes = await commandBytes();
      await written(1, () => player.command('remind', { times: 9000 }));
      const withTimersBytes = await commandBytes();

      let chest!: Id;
      const made = await written(1, async () => (chest = (await player.command('build', {})).id!));
      const backEnd = await openWorld(forestSchema(FOREST.grid), {
        redis: server.url,
        world: cluster.world,
        logger: silentLogger,
      });
      const looked = await written(CALLS, () => backEnd.send(chest, 'look', {}));
      await backEnd.close();
      if (count(looked, 'log:output:looked') < CALLS) throw new Error('the chest did not handle every message');
      return {
        plainBytes,
        withTimersBytes,
        chestWrites: { made: count(made, '"pages"'), looked: count(looked, '"pages"') },
      };
    });
  }, NO_REWRITES);
}

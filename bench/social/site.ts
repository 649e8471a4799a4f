import { fileURLToPath } from 'node:url';
import { connect, type Client } from 'shardless/client';
import { openWorld, type BackEnd } from 'shardless/server';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { mapValues } from '../../lib/schema/spec.ts';
import { untilReady, type GatewayProcess, type ZoneProcess } from '../../test/support/cluster.ts';
import { infoOf, MEMORY_HOOK, NO_REWRITES, withSite, type Site } from '../processes/probes.ts';
import { SIDE, townSchema } from './town.ts';

const GAME = fileURLToPath(new URL('town-game.ts', import.meta.url));
const QUIET = ['--log-level', 'info'];
const LOGINS_AT_ONCE = 200;

type TownSchema = ReturnType<typeof townSchema>;
export type Citizen = Client<TownSchema>;

export interface Town extends Site {
  zones: ZoneProcess[];
  gateways: GatewayProcess[];
  redisPid: number;
  backEnd: BackEnd<TownSchema>;
  /** On a grid over the world, and on each gateway in turn. The first is in region 0. */
  players: Citizen[];
}

export function withTown<Result>(
  { zones: zoneCount = 1, gateways: gatewayCount = 1, players: count = 1, tickRate = 20 },
  run: (town: Town) => Promise<Result>,
): Promise<Result> {
  return withSite(async (site) => {
    const { cluster, server, redis } = site;
    const env = { BENCH_TICK_RATE: `${tickRate}`, NODE_OPTIONS: MEMORY_HOOK };
    const zones = await Promise.all(
      Array.from({ length: zoneCount }, () => cluster.startZone(GAME, { args: QUIET, env })),
    );
    const gateways = await Promise.all(
      Array.from({ length: gatewayCount }, () => cluster.startGateway({ args: QUIET })),
    );
    await untilReady(...gateways);
    const schema = townSchema(tickRate);
    const backEnd = await openWorld(schema, { redis: server.url, world: cluster.world, logger: silentLogger });
    const players: Citizen[] = [];
    const side = Math.ceil(Math.sqrt(count));
    const join = (i: number): Promise<Citizen> => {
      const [x, y] = [i % side, Math.floor(i / side)].map((at) => Math.round(((at + 0.25) * SIDE) / side));
      return connect(gateways[i % gatewayCount].url, { schema, params: { x, y }, timeoutMs: 60_000 });
    };
    try {
      while (players.length < count) {
        const batch = Array.from({ length: Math.min(LOGINS_AT_ONCE, count - players.length) }, (_, i) =>
          join(players.length + i),
        );
        players.push(...(await Promise.all(batch)));
      }
      return await run({ ...site, zones, gateways, backEnd, players, redisPid: await infoOf(redis, 'process_id') });
    } finally {
      await Promise.all([backEnd.close(), ...players.map((player) => player.close())]);
    }
  }, NO_REWRITES);
}

/** How much each figure grows in a second, while `work` runs. */
export async function ratesOf<Name extends string>(
  read: () => Promise<Record<Name, number>>,
  work: () => Promise<unknown>,
): Promise<Record<Name, number>> {
  const [before, startedAt] = [await read(), performance.now()];
  await work();
  const [after, seconds] = [await read(), (performance.now() - startedAt) / 1000];
  return mapValues<number, number>(after, (value, name) => (value - before[name as Name]) / seconds) as Record<
    Name,
    number
  >;
}

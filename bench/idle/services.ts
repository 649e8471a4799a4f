import { fileURLToPath } from 'node:url';
import { connect, type Client } from 'shardless/client';
import { untilReady, type Cluster, type ZoneProcess } from '../../test/support/cluster.ts';
import { MEMORY_HOOK } from '../processes/probes.ts';
import { forestSchema, REGION_SIDE, type Forest } from './forest.ts';

const GAME = fileURLToPath(new URL('forest-game.ts', import.meta.url));
const QUIET = ['--log-level', 'info'];

export type Forester = Client<ReturnType<typeof forestSchema>>;

export function startForestZone(cluster: Cluster, forest: Forest, args: string[] = []): Promise<ZoneProcess> {
  const env = { BENCH_FOREST: JSON.stringify(forest), NODE_OPTIONS: MEMORY_HOOK };
  return cluster.startZone(GAME, { args: [...QUIET, ...args], env });
}

/** Starts a gateway, and gives `run` a player at each place. */
export async function withPlayers<Result>(
  cluster: Cluster,
  { grid }: Forest,
  places: { x: number; y: number; showsTick?: boolean }[],
  run: (players: Forester[]) => Promise<Result>,
): Promise<Result> {
  const gateway = await cluster.startGateway({ args: QUIET });
  await untilReady(gateway);
  const schema = forestSchema(grid);
  const players = await Promise.all(
    places.map((place) => connect(gateway.url, { schema, params: { showsTick: false, ...place } })),
  );
  try {
    return await run(players);
  } finally {
    await Promise.all(players.map((player) => player.close()));
  }
}

export function middlesOf({ grid }: Forest): { x: number; y: number }[] {
  const middle = (index: number): number => (index + 0.5) * REGION_SIDE;
  return Array.from({ length: grid * grid }, (_, i) => ({ x: middle(i % grid), y: middle(Math.floor(i / grid)) }));
}

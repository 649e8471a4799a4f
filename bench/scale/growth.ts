import { ShardedStore } from '../../tools/testing/sharded-store.ts';
import { createTestWorld } from '../../tools/testing/test-world.ts';
import { COMMAND_TICKS, realmGame, TICK_RATE } from './realm.ts';

const PLAYERS_PER_ZONE = 50;
/** Time for affinity to gather the players, and then for the links that they have left to go. */
const SETTLING_SECONDS = 40;
const MEASURED_SECONDS = 15;

/** For each player and second, but for the last two. */
export interface Growth {
  storeCalls: number;
  storeBytes: number;
  busBytes: number;
  linkMessages: number;
  /** Partition 0's calls a second, for each zone and gateway, beyond those of the mean other partition. */
  membershipCalls: number;
  linksPerGateway: number;
}

/** The production code in the simulator. Each zone comes with a gateway, four regions, and a quarter of a partition. */
export async function runGrowth(zones: number, affinity: boolean): Promise<Growth> {
  const world = await createTestWorld(realmGame(2 * Math.sqrt(zones)), {
    zones,
    gateways: zones,
    partitions: zones / 4,
    affinity,
    ruleTimeoutMs: 0,
  });
  const players = zones * PLAYERS_PER_ZONE;
  const clients = await Promise.all(
    Array.from({ length: players }, (_, number) => world.connect({ params: { number } })),
  );
  await world.until(Promise.all(clients.map((client) => client.command('settle'))));
  let failures = 0;
  const play = async (seconds: number): Promise<void> => {
    for (let tick = 0; tick < seconds * TICK_RATE; tick++) {
      for (let i = world.tick % COMMAND_TICKS; i < players; i += COMMAND_TICKS)
        clients[i].command('act').catch(() => failures++);
      await world.step();
    }
  };
  await play(SETTLING_SECONDS);

  const { store, network } = world.cluster;
  const calls = store.partitions.all.map(() => 0);
  let storeBytes = 0;
  const count = (partition: number, list: unknown[], reply: unknown): unknown => {
    calls[partition]++;
    storeBytes += JSON.stringify([list, reply]).length;
    return reply;
  };
  if (store instanceof ShardedStore) {
    for (const [partition, shard] of store.shards.entries()) {
      const run = shard.run.bind(shard);
      shard.run = async (script, list, durable) => count(partition, list, await run(script, list, durable));
    }
  } else {
    const { host } = store.runner;
    const run = host.run.bind(host);
    host.run = async (tag, script, list, durable) => count(0, list, await run(tag, script, list, durable));
  }
  const before = { ...network.traffic };
  await play(MEASURED_SECONDS);

  if (failures > 0 || clients.some(({ watched, tick }) => [...watched].length !== 1 || tick < world.tick - 2))
    throw new Error(`some players were not served, and ${failures} commands failed`);
  const links = await Promise.all(world.gateways.map((gateway) => gateway.metric('shardless_zone_links')));
  await world.close();
  const each = (total: number): number => total / players / MEASURED_SECONDS;
  return {
    storeCalls: each(sum(calls)),
    storeBytes: each(storeBytes),
    busBytes: each(network.traffic.busBytes - before.busBytes),
    linkMessages: each(network.traffic.linkMessages - before.linkMessages),
    membershipCalls: (calls[0] - sum(calls.slice(1)) / (calls.length - 1)) / MEASURED_SECONDS / (2 * zones),
    linksPerGateway: sum(links) / zones,
  };
}

const sum = (counts: number[]): number => counts.reduce((total, each) => total + each, 0);

import { runColyseus } from './colyseus.ts';
import { runCrowd } from './crowd.ts';
import { runDecoding } from './csharp/decoding.ts';
import { runEmptyWorlds, runIdleMemory, runTimers } from './idle/costs.ts';
import { runDistance } from './idle/far-redis.ts';
import { runMove } from './idle/moves.ts';
import { runWrites } from './idle/writes.ts';
import { runJson } from './json.ts';
import { measurePlacement } from './placement.ts';
import { runBare, runCluster } from './processes/cluster.ts';
import { runReleased } from './released.ts';
import { UDP_LOSS } from './replays.ts';
import { runShardless } from './shardless.ts';
import { runMaps, runSleepers } from './social/storage.ts';
import { runAskDelay, runChat, runHotKey } from './social/traffic.ts';
import { runBosses, runGroups } from './spaces/costs.ts';
import { runChurn, runEntries, runHouses } from './spaces/lives.ts';
import { runStaff } from './staff/costs.ts';

const roam = { name: 'roam', size: 2000 } as const;
const steer = { name: 'steer', size: 2000 } as const;
const ticks = 200;
const CLUSTER_BOTS = 1000;

/** Each runs in a process of its own, so that none inherits another's heap or compiled code. */
export const SCENARIOS = {
  roam: () => runShardless(roam, { ticks }),
  roamLossy: () => runShardless(roam, { ticks, loss: UDP_LOSS }),
  roamReleased: () => runReleased('roam'),
  roamColyseus: () => runColyseus(roam, ticks / 2, false),
  roamColyseusTracks: () => runColyseus(roam, ticks / 2, true),
  roamJson: () => runJson(roam, 20),
  roamDecoding: () => runDecoding(roam),
  steer: () => runShardless(steer, { ticks }),
  steerLossy: () => runShardless(steer, { ticks, loss: UDP_LOSS }),
  steerReleased: () => runReleased('steer'),
  steerColyseus: () => runColyseus(steer, ticks / 2, false),
  steerColyseusTracks: () => runColyseus(steer, ticks / 2, true),
  steerJson: () => runJson(steer, 20),
  growth: () => runShardless({ name: 'roam', size: 20_000 }, { ticks: 40 }),
  roamAffinity: () => runShardless(roam, { ticks, gateways: 8, affinity: true }),
  roamScattered: () => runShardless(roam, { ticks, gateways: 8 }),
  steerAffinity: () => runShardless(steer, { ticks, gateways: 8, affinity: true }),
  steerScattered: () => runShardless(steer, { ticks, gateways: 8 }),
  large: () => runShardless({ name: 'roam', size: 100_000, movers: 10_000, players: 500 }, { ticks: 400 }),
  largeReleased: () => runReleased('large'),
  crowd: () => runCrowd({ name: 'crowd', size: 1000 }, 100),
  melee: () => runCrowd({ name: 'melee', size: 1000, players: 20 }, 100),
  bare: () => runBare(CLUSTER_BOTS, 15),
  cluster: () => runCluster(CLUSTER_BOTS, 120),
  empty: runEmptyWorlds,
  idleMemory: runIdleMemory,
  timers: runTimers,
  writes: runWrites,
  addZone: () => runMove(400_000),
  addZoneMillion: () => runMove(1_000_000),
  killZone: () => runMove(400_000, 'kill'),
  placement: async () => measurePlacement(),
  nearRedis: () => runDistance(0),
  farRedis: () => runDistance(50),
  maps: runMaps,
  sleepers: runSleepers,
  hotKey: runHotKey,
  askDelay: runAskDelay,
  chat: runChat,
  entries: runEntries,
  instances: runGroups,
  churn: runChurn,
  houses: runHouses,
  bosses: runBosses,
  staff: runStaff,
};

export type ScenarioName = keyof typeof SCENARIOS;
export type Results = { [Name in ScenarioName]: Awaited<ReturnType<(typeof SCENARIOS)[Name]>> };

import { patch } from './patches.ts';

const PEERS = ['store', 'bus', 'links'];
const HOUR_MS = 3_600_000;

/** Strikes a simulated cluster at random. Each fault ends by itself, and several can overlap. */
export class Trouble {
  /** How many faults have yet to end. */
  active = 0;
  /** The kinds that have struck. */
  struck = new Set();
  /** The processes, and the network's shares, that some fault is using. */
  busy = new Set();

  /** `onLoss` gets the data that Redis is about to come back with, or nothing just after a shard has failed over. */
  constructor(world, game, { onLoss, log }, kinds) {
    const common = Object.fromEntries(Object.entries(FAULTS).filter(([name]) => name !== 'redis restart'));
    this.faults = world.cluster.store.shards ? { ...common, ...SHARD_FAULTS } : FAULTS;
    // Half of a cluster's faults are those of its shards.
    const more = world.cluster.store.shards ? Array(3).fill(Object.keys(SHARD_FAULTS)).flat() : [];
    Object.assign(this, {
      kinds: kinds ?? [...Object.keys(this.faults), ...more],
      world,
      builds: [game],
      onLoss,
      log,
      cluster: world.cluster,
      random: world.cluster.fork(),
    });
  }

  strike() {
    const kind = this.pick(this.kinds);
    const [target, begin] = this.faults[kind](this);
    if (!target || this.busy.has(target)) return;
    this.busy.add(target);
    this.active++;
    this.struck.add(kind);
    this.log(`${kind} ${target.id ?? ''}`);
    void begin(target).then(() => {
      this.log(`end of ${kind} ${target.id ?? ''}`);
      this.busy.delete(target);
      this.active--;
    });
  }

  pick(list) {
    return list[Math.floor(this.random() * list.length)];
  }

  wait(leastMs, mostMs) {
    return new Promise((resolve) => this.cluster.clock.after(leastMs + this.random() * (mostMs - leastMs), resolve));
  }

  async addZone() {
    const { cluster, builds } = this;
    // A zone that can't reach the store at its start exits, and its supervisor starts another.
    for (;;) {
      try {
        return await cluster.addZone(builds.at(-1), undefined, true).started;
      } catch (error) {
        if (error.message !== 'the store did not answer') return void cluster.failures.push(error);
      }
    }
  }
}

const any = (trouble, members) => trouble.pick(trouble.cluster[members].filter(({ process }) => process.alive));

const pause = (trouble) => async (member) => {
  member.process.pause();
  await trouble.wait(200, 4000);
  member.process.resume();
};

/** Each of its ticks takes so long that it must skip the next ones. */
const overload = (trouble) => async (member) => {
  for (let rounds = 3 + 7 * trouble.random(); rounds > 0; rounds--) {
    member.process.pause();
    await trouble.wait(350, 700);
    member.process.resume();
    await trouble.wait(1, 10);
  }
};

const partition = (trouble) => async (member) => {
  member.process.cutOff(trouble.random() < 0.4 ? PEERS : [trouble.pick(PEERS)]);
  await trouble.wait(200, 4000);
  member.process.cut.clear();
};

const lose = (share) => (trouble) => [
  share,
  async () => {
    trouble.cluster.network.faults[share] = share === 'lostBells' ? 0.9 : 0.05 + 0.2 * trouble.random();
    await trouble.wait(500, 3000);
    trouble.cluster.network.faults[share] = 0;
  },
];

const inRedis = (run) => (trouble) => [trouble.cluster.redis, (redis) => run(trouble, redis)];

/** Each gives what it strikes, and a function that resolves when it is over. */
export const FAULTS = {
  'zone crash': (trouble) => [
    any(trouble, 'zones'),
    async ({ process }) => {
      process.kill();
      await trouble.wait(0, 3000);
      void trouble.addZone();
    },
  ],
  'zone stop': (trouble) => [
    any(trouble, 'zones'),
    async ({ service, process, started }) => {
      // One that is still starting can exit first, for want of the store.
      await new Promise((resolve) => {
        service.close().then(resolve);
        started.catch(resolve);
      });
      process.kill();
      await trouble.wait(0, 1500);
      void trouble.addZone();
    },
  ],
  'zone pause': (trouble) => [any(trouble, 'zones'), pause(trouble)],
  'zone overload': (trouble) => [any(trouble, 'zones'), overload(trouble)],
  'zone partition': (trouble) => [any(trouble, 'zones'), partition(trouble)],
  'gateway crash': (trouble) => [
    any(trouble, 'gateways'),
    async ({ process }) => {
      process.kill();
      await trouble.wait(0, 1500);
      trouble.cluster.addGateway();
    },
  ],
  'gateway pause': (trouble) => [any(trouble, 'gateways'), pause(trouble)],
  'gateway partition': (trouble) => [any(trouble, 'gateways'), partition(trouble)],
  'lost requests': lose('lostRequests'),
  'lost replies': lose('lostReplies'),
  'lost bells': lose('lostBells'),
  'lost summaries': (trouble) => [
    'summaries',
    async () => {
      trouble.cluster.network.faults.dropsMessage = () => trouble.random() < 0.3;
      await trouble.wait(500, 3000);
      trouble.cluster.network.faults.dropsMessage = () => false;
    },
  ],
  'slow store': (trouble) => [
    'store',
    async () => {
      trouble.cluster.network.faults.storeDelayMs = 20 + 180 * trouble.random();
      await trouble.wait(1000, 6000);
      trouble.cluster.network.faults.storeDelayMs = 0;
    },
  ],
  'redis pause': inRedis((trouble, process) => pause(trouble)({ process })),
  'redis restart': inRedis(async (trouble, redis) => {
    const { store } = trouble.cluster;
    const kept = store.dump();
    await trouble.wait(0, 1000);
    redis.cutOff(PEERS);
    await trouble.wait(1, trouble.pick([20, 1500]));
    trouble.onLoss(kept);
    store.restart(kept);
    redis.cut.clear();
  }),
  patch: (trouble) => ['patch', () => patch(trouble)],
  'clock jump': inRedis(async (trouble) => {
    trouble.cluster.wallOffsetMs += trouble.pick([-HOUR_MS, HOUR_MS]);
    await trouble.wait(500, 500);
  }),
};

const inShard = (run) => (trouble) => [trouble.pick(trouble.cluster.store.shards), (shard) => run(trouble, shard)];

const failOver = inShard(async (trouble, shard) => {
  shard.stall(true);
  await trouble.wait(0, trouble.pick([5, 1000]));
  shard.process.cutOff(PEERS);
  await trouble.wait(1, trouble.pick([20, 3000]));
  shard.failOver(trouble.pick([0, trouble.random()]));
  trouble.onLoss();
  shard.process.cut.clear();
});

export const SHARD_FAULTS = {
  'shard failover': failOver,
  'shard failover with a zone crash': (trouble) => {
    const [[shard, fail], [zone, crash]] = [failOver(trouble), FAULTS['zone crash'](trouble)];
    return [
      shard,
      () =>
        Promise.all([
          fail(shard),
          trouble.wait(0, 1000).then(() => zone?.process.alive && !trouble.busy.has(zone) && crash(zone)),
        ]),
    ];
  },
  'shard pause': inShard((trouble, shard) => pause(trouble)(shard)),
  'replica stall': inShard(async (trouble, shard) => {
    shard.stall(true);
    await trouble.wait(200, 3000);
    shard.stall(false);
  }),
};

import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { seededRandom } from '../../lib/runtime/random.ts';
import { MemoryStore } from '../../lib/store/memory-store.ts';
import { openRedisStore } from '../../lib/store/redis-store.ts';
import { startRedis, uniqueWorld } from '../support/redis.ts';
import { commitOf, connectTo, deleteWorld, SCHEMA } from './fixtures.ts';

const STEPS = 600;
/** `STORE_SEEDS=200` searches further. */
const SEEDS = Array.from({ length: Number(process.env.STORE_SEEDS ?? 6) }, (_, i) => i + 1);

const REGIONS = [0, 1, 10];
const ZONES = ['a', 'b', 'null', 'é "z"'];
const PLAYERS = ['p', '', '1', '🙂 ,]'];
const IDS = [1, 2, 3, 10, 2 ** 53 - 1, 2 ** 53 - 2, 1e15];
const LOGS = ['dead', 'broadcasts', 'output:x', 'output:é'];

let redis;
beforeAll(async () => void (redis = await startRedis()));
afterAll(() => redis?.stop());

/** Draws calls from few names so that they collide, and peeks at the state so that most of them are accepted. */
function caller(random) {
  const below = (limit) => Math.floor(random() * limit);
  const pick = (list) => list[below(list.length)];
  const maybe = (value, chance = 0.5) => (random() < chance ? value : undefined);
  const some = (make, most = 2) => Array.from({ length: below(most + 1) }, make);
  const near = (value) => Math.max(0, value + (maybe(pick([-1, 1]), 0.1) ?? 0));
  const json = () => maybe('{}', 0.05) ?? `{"n":${below(1e6)},"s":"é 🙂"}`;
  const row = () => ({ id: pick(IDS), row: json() });
  const post = () => ({
    kind: pick(['message', 'message', 'return', 'session']),
    to: pick([pick(IDS), pick(IDS), { player: pick(PLAYERS) }, null]),
    body: json(),
    sender: maybe(pick(IDS)),
    seenIn: maybe(pick(REGIONS), 0.3),
  });

  return (data) => {
    const index = pick(REGIONS);
    const region = data.regions.get(index);
    const epoch = near(region?.epoch ?? 0);
    const cursor = near(data.inboxes.get(index)?.start ?? 0);
    const player = pick(PLAYERS);
    const known = data.players.get(player);
    const hash = data.schema.hash;
    const beat = () => [
      'beat',
      {
        member: { id: pick(ZONES), role: maybe('gateway', 0.2) ?? 'zone', details: json() },
        schemaHash: maybe('other', 0.1) ?? hash,
        worldMs: maybe(data.worldMs + 1000 + random() * 500, 0.1) ?? 0,
        plan: maybe(pick(['', 'p1', 'p2']), 0.2),
      },
    ];
    const claim = () => ['claim', index, pick([...data.members.keys(), pick(ZONES)])];
    const commit = () => [
      'commit',
      commitOf({
        region: index,
        zoneId: maybe(region?.zoneId, 0.9) ?? pick(ZONES),
        epoch,
        sequence: near((region?.sequence ?? 0) + 1),
        schemaVersion: below(3),
        inboxCursor: cursor + (maybe(1000, 0.05) ?? below(4)),
        spawned: some(() => pick(IDS)),
        saved: some(row, 4),
        lastMark: near(region?.mark ?? 0),
        despawned: some(() => pick(IDS), 1),
        departures: some(() => ({ ...row(), region: pick(REGIONS) }), 1),
        logouts: some(() => ({ ...row(), id: maybe(known?.id, 0.8) ?? pick(IDS), region: pick(REGIONS), player }), 1),
        refused: maybe([{ id: pick(IDS), player: pick(PLAYERS) }], 0.1) ?? [],
        posts: some(post, 5),
        appends: some(() => ({ log: pick(LOGS), entry: json() })),
        nextOwner: maybe(pick([null, ...ZONES]), 0.05),
      }),
    ];
    const login = () => [
      'login',
      {
        ...{ player, newId: pick(IDS), newRegion: index, details: '{"d":1}' },
        session: maybe(near(known?.session ?? 5)),
        connection: maybe(near(known?.connection ?? 5), 0.3),
      },
    ];
    const consume = () => [
      'consume',
      {
        ...{ log: pick(LOGS.slice(2)), group: pick(['g', '']), consumer: pick(['c', 'd,]']) },
        leaseMs: pick([0, 100, 100.5, 3000]),
        mark: below(2),
        done: maybe({ mark: below(2), cursor: maybe(1010, 0.05) ?? below(20) }),
      },
    ];
    const read = (from) => [
      'readInbox',
      { region: index, epoch, cursor: from, mark: below(9), lastMark: near(region?.mark ?? 0) },
    ];
    const work = region && region.sequence !== null && region.zoneId !== null ? commit : claim;
    return pick([
      ...[beat, beat, beat, claim, work, work, work, work, work, login, login, consume],
      () => read(cursor),
      () => read(cursor + below(3)),
      () => ['post', post(), maybe(`key ${below(10)}`)],
      () => ['readLog', pick(LOGS), maybe(below(20), 0.8) ?? null],
      () => ['reserveIds', pick([1, 1000, 1e7])],
      () => ['writeSchema', { hash: pick(['h1', 'h2', '']), text: json() }, pick([hash, hash, null, 'h2'])],
      () => pick([['look'], ['readSchema'], ['leave', pick(ZONES)]]),
    ])();
  };
}

/** Each store has its own wall clock. */
async function play(store, call) {
  const [method, ...list] = structuredClone(call);
  return JSON.stringify(await store[method](...list))?.replace(/"time\\":\d+/g, 'some time');
}

test.each(SEEDS)('both stores give the same answers to the calls of seed %i', async (seed) => {
  const world = uniqueWorld();
  const worldKey = `{shardless:${world}}:world`;
  const real = await openRedisStore({ url: redis.url, world, logger: silentLogger });
  const admin = await connectTo(redis.url);
  onTestFinished(async () => {
    await deleteWorld(admin, world);
    await Promise.all([real.close(), admin.close()]);
  });
  let wallMs = 0;
  const model = new MemoryStore(() => wallMs);
  await Promise.all([model.writeSchema(SCHEMA, null), real.writeSchema(SCHEMA, null)]);

  const random = seededRandom(seed);
  const nextCall = caller(random);

  for (let step = 0; step < STEPS; step++) {
    // Round steps land exactly on the ends of leases. Even seeds move to times that give 16-digit ids.
    const steps = [0, 0, 0, 1, 100, 100, 500, random() < 0.3 ? 1000 : 0];
    const passedMs = step === 0 && seed % 2 === 0 ? 2e12 : steps[Math.floor(random() * steps.length)];
    wallMs += passedMs;
    // With its birth in the future, the world's time in Redis is exactly the stored one, however long the test takes.
    await admin.client.multi().hset(worldKey, 'birthMs', 9e12).hincrby(worldKey, 'worldMs', passedMs).exec();
    const call = nextCall(model.dump());
    const expected = await play(model, call);
    expect(await play(real, call), `step ${step}: ${JSON.stringify(call)}`).toEqual(expected);
  }
});

import { expect, test } from 'vitest';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { loginOf, message } from '../store/fixtures.ts';
import { MIDDLES, partitioned } from './fixtures.ts';

/** A chest of 10 gold in partition 1, which pays an empty one in partition 2 in its next tick. */
async function payment(options) {
  const all = await partitioned(options);
  const { world, each, chest, pays } = all;
  const to = await chest(2);
  const from = world.spawn('wolf', { x: 300, y: 100, gold: 10 });
  await world.step(3);
  const pay = (gold = 3) => each.set(from, (self, ctx) => void (each.delete(from), pays(to, gold)(self, ctx)));
  return { ...all, pay, gold: () => [world.get(from)?.gold, world.get(to)?.gold] };
}

test('nothing leaves a partition before its replicas have it', async () => {
  const { world, shards, pay, gold, metric } = await payment();
  shards[1].stall(true);
  pay();
  await world.step(30);
  expect(gold()).toEqual([7, 0]);
  expect([await metric('partition_queue_entries'), await metric('partition_queue_age_seconds')]).toEqual([
    1,
    expect.closeTo(1.4, 0),
  ]);
  shards[1].failOver(0);
  await world.step(40);
  expect([gold(), await metric('partition_queue_entries')]).toEqual([[10, 0], 0]);
});

test("an entry stays in its queue until the target's replicas have it, however often it is delivered", async () => {
  const { world, shards, pay, gold } = await payment();
  shards[2].stall(true);
  pay();
  await world.step(80);
  expect(gold()).toEqual([7, 3]);
  shards[2].failOver(0);
  await world.step(80);
  expect(gold()).toEqual([7, 3]);
});

test('a source that loses its trim delivers nothing twice', async () => {
  const { world, shards, pay, gold, hash } = await payment();
  shards[2].stall(true);
  pay();
  await world.step(3);
  shards[1].stall(true);
  shards[2].stall(false);
  await world.until(() => hash(1, 'outgoing').size === 0);
  shards[1].failOver(0);
  expect(hash(1, 'outgoing').size).toBe(1);
  await world.step(40);
  expect([gold(), hash(1, 'outgoing').size]).toEqual([[7, 3], 0]);
});

test('what a dead zone has queued is relayed by another', async () => {
  const { world, shards, pay, gold } = await payment();
  shards[1].stall(true);
  pay();
  await world.step(3);
  world.zones.find(({ regions }) => regions.includes(1)).kill();
  shards[1].stall(false);
  await world.step(80);
  expect(gold()).toEqual([7, 3]);
});

test.each([1, 2])('when partition %i loses confirmed writes, the queue stops and the alarm is raised', async (lost) => {
  const errors = [];
  const logger = { ...silentLogger, error: (_, text) => errors.push(text) };
  const { world, shards, pay, gold, metric } = await payment({ logger });
  const backup = structuredClone(shards[lost].primary.keys);
  pay();
  await world.step(10);
  shards[lost].primary.keys = backup;
  await world.step(60);
  const [from, to] = gold();
  pay(1);
  await world.step(20);
  expect([gold(), await metric('partition_broken_queues', { partition: 1 })]).toEqual([[from - 1, to], 1]);
  expect(errors).toEqual([expect.stringContaining('lost confirmed writes')]);
});

test('a command resolves only once no failover can undo it, and runs again after one that does', async () => {
  const { world, shards, player, does } = await partitioned();
  const ann = await player('ann', ...MIDDLES[3]);
  let isDone = false;
  shards[3].stall(true);
  const done = ann
    .command(
      'run',
      does((self) => void self.gold++),
    )
    .then(() => (isDone = true));
  await world.step(40);
  expect([isDone, ann.self.gold]).toEqual([false, 1]);
  shards[3].failOver(0);
  await world.until(done);
  await world.failOver(3);
  await world.step(40);
  expect(ann.self.gold).toBe(1);
});

test('a command whose commit is lost before it is confirmed does not resolve on the word of the next primary', async () => {
  const { world, shards, player, does } = await partitioned();
  const ann = await player('ann', ...MIDDLES[3]);
  const run = shards[3].run.bind(shards[3]);
  shards[3].stall(true);
  shards[3].run = (script, ...rest) => {
    if (script.name === 'confirm') [shards[3].run] = [run, shards[3].failOver(0)];
    return run(script, ...rest);
  };
  await world.until(
    ann.command(
      'run',
      does((self) => void self.gold++),
    ),
  );
  await world.step(40);
  expect(ann.self.gold).toBe(1);
});

test.each(['send', 'login'])("a back end's or a gateway's %s waits for the replicas", async (what) => {
  const { world, shards, chest } = await partitioned();
  const to = await chest(2);
  const { store } = world.cluster.newProcess('caller');
  await world.until(store.look());
  for (const shard of shards) shard.stall(true);
  const call = what === 'send' ? store.post(message(to, 1)) : store.login(loginOf('ann'));
  await expect(world.until(call)).rejects.toThrow('did not answer');
});

test('while partition 0 is down the others go on, and nobody takes a region over', async () => {
  const { world, shards, player, play, pays, chest } = await partitioned({ zones: 4 });
  const ann = await player('ann', ...MIDDLES[3]);
  const to = await chest(2);
  await play(ann, (self) => void (self.gold = 5));
  shards[0].process.cutOff(['store']);
  world.zones.find(({ regions }) => regions.includes(1)).kill();
  await world.step(100);
  await play(ann, pays(to, 5));
  await world.step(3);
  const running = () => world.zones.flatMap(({ regions }) => regions).sort();
  expect([world.get(to).gold, running()]).toEqual([5, [0, 2, 3]]);
  shards[0].process.cut.clear();
  await world.until(() => running().length === 4);
});

test('messages follow an entity from its home, in order, and its despawn leaves no pointer', async () => {
  const { world, at, does, chest, travel, hash, returned } = await partitioned();
  const [sender, id] = [await chest(0), await chest(1)];
  for (const partition of [2, 3, 2]) await travel(id, partition);
  const places = () => [0, 1, 2, 3].map((partition) => hash(partition, 'directory').get(`${id}`));
  expect([id % 4, places()]).toEqual([1, [undefined, '>2', '2', '>2']]);
  const order = [];
  for (let n = 0; n < 6; n += 2)
    await at(sender, (_, ctx) =>
      [n, n + 1].forEach((each) =>
        ctx.send(
          id,
          'run',
          does(() => void order.push(each)),
        ),
      ),
    );
  await world.step(3);
  await at(id, (_, ctx) => ctx.despawn());
  await world.step(3);
  expect([order, places().filter(Boolean)]).toEqual([[0, 1, 2, 3, 4, 5], []]);
  await at(sender, (_, ctx) => ctx.send(id, 'pay', { gold: 0 }));
  await world.until(() => returned.length > 0);
  expect(returned).toEqual(['missing']);
});

test("a rule's spawn is at home where it was made", async () => {
  const { at, chest } = await partitioned();
  for (const partition of [0, 1, 2, 3])
    expect((await at(await chest(partition), (_, ctx) => ctx.spawn('wolf', { x: 9, y: 9 }))) % 4).toBe(partition);
});

test('a walk between partitions leaves no gap in any view, and no tick without rules', async () => {
  const { world, player, each } = await partitioned({ zones: 4, gateways: 2 });
  const [ann, bob] = [await player('ann', 190, 100), await player('bob', 205, 100)];
  const [ran, shown] = [[], [[], []]];
  each.set(ann.self.id, (_, ctx) => void ran.push(ctx.tick));
  for (const [i, client] of [ann, bob].entries()) {
    client.on('snapshot', (tick) => shown[i].push(tick));
    client.on('leave', () => shown[i].push('leave'));
  }
  ann.setInput({ dx: 1 });
  await world.until(() => ann.self.x > 225);
  for (const ticks of [ran, ...shown]) expect(ticks).toEqual(ticks.map((_, i) => ticks[0] + i));
});

test('failOver says what it needs', async () => {
  await expect((await partitioned({ partitions: 1 })).world.failOver(0)).rejects.toThrow('several partitions');
  await expect(partitioned({ partitions: 5 })).rejects.toThrow('partitions is 5, but world.regions makes only 4');
});

import { expect, test } from 'vitest';
import { range, stage } from './fixtures.ts';

test("an entity's messages run first, then its tick, then the commands that followed that tick's input", async () => {
  const log = [];
  const player = {
    messages: { ping: (_, __, ctx) => void log.push([ctx.tick, 'message']) },
    commands: { count: (_, __, ctx) => void log.push([ctx.tick, 'command', ctx.input.n]) },
  };
  const { world, scripts, viewer } = await stage({}, { player });
  const { client, id } = await viewer(50, 50);
  scripts.set(id, (self, ctx) => {
    log.push([ctx.tick, 'tick', ctx.dt]);
    ctx.send(self.id, 'ping', { n: 0 });
  });
  await world.step(2);
  client.setInput({ n: 9 });
  await world.until(client.command('count', { n: 0 }));
  const [at] = log.find(([, what]) => what === 'command');
  const calls = log.filter(([tick]) => tick === at).map(([, ...call]) => call);
  expect(calls).toEqual([['message'], ['tick', 0.05], ['command', 9]]);
});

test('input is held, a short press is not lost, and silence makes it neutral', async () => {
  const { world, scripts, viewer } = await stage();
  const { client, id } = await viewer(50, 50);
  const seen = [];
  scripts.set(id, (_, ctx) => void seen.push(ctx.input));
  client.setInput({ n: 3, fire: true });
  client.setInput({ fire: false });
  await world.step(20);
  expect(seen.filter(({ fire }) => fire)).toHaveLength(1);
  expect(seen.slice(-15).map(({ n }) => n)).toEqual(Array(15).fill(3));
  world.gateways[0].pause();
  await world.step(10);
  expect(seen.at(-1)).toEqual({ n: 3, fire: false });
  await world.step(14);
  expect(seen.at(-1)).toEqual({ n: 0, fire: false });
});

test.each([
  [4, 0],
  [20, 20],
])('a zone that is held up for %i ticks skips %i', async (behind, skipped) => {
  const { world, scripts, viewer } = await stage();
  const { client, id, ticks } = await viewer(10, 50);
  const ran = [];
  scripts.set(id, (self, ctx) => void (self.x = 10 + ran.push(ctx.tick)));
  await world.step(3);
  const [zone] = world.zones;
  const from = world.tick;
  zone.pause();
  await world.step(behind);
  zone.resume();
  await world.step(3);
  expect(ran.slice(3)).toEqual(range(from + 1 + skipped, behind + 3 - skipped));
  expect(await zone.metric('shardless_skipped_ticks_total')).toBe(skipped);
  expect(ticks.filter((tick) => tick > from && tick < from + behind)).toEqual([]);
  expect(client.self.x).toBeCloseTo(10 + ran.length, 1);
});

test.each([8, 20])('a zone that is %i ticks behind every time still runs rules and commands', async (behind) => {
  const player = { commands: { count: (self, { n }) => void (self.gold += n) } };
  const { world, scripts, viewer } = await stage({}, { player });
  const { client, id } = await viewer(10, 50);
  const ran = [];
  scripts.set(id, (self, ctx) => void (self.x = 10 + ran.push(ctx.tick)));
  await world.step(3);
  const [zone] = world.zones;
  const [from, before] = [world.tick, ran.length];
  const answers = [];
  for (const round of range(0, 12)) {
    zone.pause();
    if (round === 2) void client.command('count', { n: 5 }).then(() => answers.push('done'));
    for (const n of range(round * behind, behind)) {
      client.setInput({ n });
      await world.step();
    }
    zone.resume();
    await world.cluster.clock.advance(5);
  }
  expect(answers).toEqual(['done']);
  expect(ran.length - before).toBe(11);
  expect(await zone.metric('shardless_skipped_ticks_total')).toBe(world.tick - from - 11);
  await world.step(10);
  expect(client.self.gold).toBe(5);
  expect(client.self.x).toBeCloseTo(10 + ran.length, 1);
});

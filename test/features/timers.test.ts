import { expect, test } from 'vitest';
import { numbers, stage } from './stage.ts';

const timers =
  (...delays) =>
  (self, ctx) =>
    delays.forEach((n) => ctx.send(self.id, 'note', { n }, { afterTicks: n }));

test('a timer fires on its tick, even after a handoff', async () => {
  const { world, npc, as, got, scripts } = await stage();
  const id = npc(190);
  await as(id, timers(40, 1));
  const start = world.tick;
  scripts.set(id, (self) => void (self.x += 1));
  await world.step(60);
  expect(got.map(({ tick }) => tick - start)).toEqual([1, 40]);
});

test('overdue timers fire once, in order, after downtime', async () => {
  const { world, npc, as, got } = await stage({ zones: 1 });
  await as(npc(50), timers(60, 40, 5000));
  await world.until(world.zones[0].stop());
  await world.step(100);
  expect(got).toEqual([]);
  await world.addZone();
  await world.step(40);
  expect(numbers(got)).toEqual([40, 60]);
});

test("an avatar's timers wait for its next login", async () => {
  const { world, as, got, logOut } = await stage();
  const ann = await world.connect({ player: 'ann' });
  await as(ann.self.id, timers(80));
  await logOut(ann);
  await world.step(80);
  expect(got).toEqual([]);
  await world.connect({ player: 'ann' });
  await world.step(5);
  expect(numbers(got)).toEqual([80]);
});

test('the timers of an entity that despawns become dead letters', async () => {
  const { world, npc, as } = await stage();
  const id = npc(50);
  await as(id, timers(30));
  await as(id, (self, ctx) => ctx.despawn());
  await world.step(60);
  expect(await world.deadLetters()).toMatchObject([{ name: 'note', from: id, to: id, reason: 'missing' }]);
});

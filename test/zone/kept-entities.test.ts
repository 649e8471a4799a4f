import { expect, test } from 'vitest';
import { stage } from './fixtures.ts';

test('an entity that a rule has kept never shows the data of the next one in its place', async () => {
  const { world, once } = await stage();
  const [wolf, witness] = [40, 45].map((y) => world.spawn('wolf', { x: 50, y, hp: y }));
  await world.step();
  const [seen] = await once(witness, (_, ctx) => ctx.nearby(10));
  const kept = await once(wolf, (self, ctx) => (ctx.despawn(), self));
  await world.step(30);

  const heir = world.spawn('wolf', { x: 51, y: 41, hp: 99 });
  await world.step(2);
  for (const entity of [seen, kept]) expect([entity.id, entity.y, entity.hp]).toEqual([wolf, 40, 40]);
  await once(heir, () => expect(() => (kept.hp = 1)).toThrow('only while one of its own rules runs'));
  expect(world.get(heir).hp).toBe(99);
});

test("a living entity that is kept can be read, but not written from another's rule", async () => {
  const { world, once } = await stage();
  const [wolf, other] = [40, 45].map((y) => world.spawn('wolf', { x: 50, y }));
  await world.step();
  const kept = await once(wolf, (self) => self);
  world.set(wolf, { hp: 3 });
  await once(other, () => expect(() => (kept.hp = 1)).toThrow('only while one of its own rules runs'));
  expect(kept.hp).toBe(3);
});

import { describe, expect, test } from 'vitest';
import { stage, walk } from './fixtures.ts';

describe.each([1, 9])('on %i zones', (zones) => {
  test('a spawn lands anywhere, and can be messaged at once', async () => {
    const kind = { messages: { ping: (self, { n }) => void (self.hp += n) } };
    const { world, once, viewer, owners } = await stage({ zones }, { kind });
    const { client, comings } = await viewer(290, 290);
    const mother = world.spawn('wolf', { x: 10, y: 10 });
    await world.step();
    const cubs = await once(mother, (_, ctx) =>
      [20, 150, 9999].map((x) => {
        const id = ctx.spawn('wolf', { x, y: x, hp: 1 });
        ctx.send(id, 'ping', { n: 2 });
        return id;
      }),
    );
    await world.step();
    expect(cubs.map(owners)).toEqual([[0], [4], [8]]);
    expect(cubs.map((id) => world.get(id).hp)).toEqual([3, 3, 3]);
    expect(comings).toEqual([['enter', cubs[2]]]);
    expect(client.entities.get(cubs[2])).toMatchObject({ x: 300, y: 300 });
  });

  test.each([-1, 0, 1, 2, 3, 5])('a despawn %i ticks after a handoff is one leave, on every side', async (offset) => {
    const { world, scripts, viewer, owners } = await stage({ zones });
    const wolf = world.spawn('wolf', { x: 99, y: 95 });
    const watchers = [await viewer(90, 90), await viewer(110, 90), await viewer(90, 110)];
    for (const { comings } of watchers) comings.length = 0;
    const last = world.tick + 4 + offset;
    scripts.set(wolf, (self, ctx) => {
      self.x += 1;
      if (ctx.tick === last) ctx.despawn();
    });
    const expected = Array(3).fill([['despawned', wolf]]);
    await world.step(last - world.tick);
    expect(watchers.map(({ comings }) => comings)).toEqual(expected);
    expect(world.get(wolf)).toBeUndefined();
    await world.step(8);
    expect([watchers.map(({ comings }) => comings), owners(wolf)]).toEqual([expected, []]);
  });

  test.each([0, 1])("a despawn %i ticks after the viewer's own handoff has the right reason", async (offset) => {
    const { world, scripts, viewer } = await stage({ zones });
    const wolf = world.spawn('wolf', { x: 90, y: 50 });
    const { id, comings } = await viewer(99, 50);
    const last = world.tick + 4 + offset;
    scripts.set(id, walk(1));
    scripts.set(wolf, (_, ctx) => void (ctx.tick === last && ctx.despawn()));
    await world.step(8);
    expect(comings).toEqual([['despawned', wolf]]);
  });
});

test('an avatar can neither despawn nor be spawned', async () => {
  const { once, viewer } = await stage();
  const { id } = await viewer(50, 50);
  await expect(once(id, (_, ctx) => ctx.despawn())).rejects.toThrow("an avatar can't despawn");
  await expect(once(id, (_, ctx) => ctx.spawn('player', { x: 1, y: 1 }))).rejects.toThrow('only a login can make');
});

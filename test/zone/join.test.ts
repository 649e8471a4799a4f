import { expect, test } from 'vitest';
import { stage } from './fixtures.ts';

test('join places an avatar anywhere, and nobody sees it on its way there', async () => {
  const { world, viewer, owners } = await stage({ zones: 4 });
  const middle = await viewer(150, 150);
  for (const [x, y, region] of [
    [0, 0, 0],
    [300, 300, 8],
    [250, 20, 2],
  ]) {
    const { self } = await world.connect({ params: { x, y } });
    expect([self.x, self.y, owners(self.id)]).toEqual([x, y, [region]]);
  }
  expect(middle.comings).toEqual([]);
});

test.each([
  [(ctx) => ctx.reject('full'), { code: 'rejected', reason: 'full' }],
  [(ctx) => ctx.spawn('dragon', {}), { code: 'failed', reason: expect.stringContaining('its join rule threw') }],
])('a failed join leaves nothing, and the player may try again (%#)', async (fail, error) => {
  const cubs = [];
  const join = (self, ctx) => {
    self.hp++;
    if (cubs.push(ctx.spawn('wolf', { x: 150, y: 150 })) === 1) fail(ctx);
  };
  const { world } = await stage({ zones: 2, failOnRuleError: false }, { join });
  await expect(world.connect({ player: 'ann' })).rejects.toMatchObject(error);
  const client = await world.connect({ player: 'ann' });
  expect(client.self.hp).toBe(8);
  expect(new Set(client.entities.keys())).toEqual(new Set([client.self.id, cubs[1]]));
});

test('join runs at the first login only', async () => {
  const { world, viewer } = await stage({ zones: 2, graceSeconds: 0.5 });
  const { client, id } = await viewer(20, 20, { player: 'ann' });
  await client.close();
  await world.until(() => !world.get(id));
  expect((await viewer(280, 280, { player: 'ann' })).client.self).toMatchObject({ id, x: 20, y: 20 });
});

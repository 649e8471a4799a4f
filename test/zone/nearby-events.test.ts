import { expect, test } from 'vitest';
import { range, stage } from './fixtures.ts';

function listen({ client }) {
  const heard = [];
  client.onEvent('howl', ({ n }) => heard.push(n));
  return heard;
}

test.each([1, 2, 4, 9])('events from around a corner reach those who see it once, on %i zones', async (zones) => {
  const { world, scripts, viewer } = await stage({ zones, gateways: 2 });
  const wolf = world.spawn('wolf', { x: 106, y: 100 });
  const near = [await viewer(90, 90), await viewer(110, 90), await viewer(90, 110), await viewer(110, 110)].map(listen);
  const far = listen(await viewer(150, 150));
  let n = 0;
  scripts.set(wolf, (self, ctx) => {
    for (let i = 0; i < 2; i++) ctx.emit('howl', { n: ++n }, { to: 'nearby' });
    [self.x, self.y] = [100 + 6 * Math.cos(n / 8), 100 + 6 * Math.sin(n / 8)];
  });
  await world.step(30);
  expect(near).toEqual(Array(4).fill(range(1, 60)));
  expect(far).toEqual([]);
});

test('an event that two regions of a zone can see, and that comes late, is heard once', async () => {
  const { world, once, viewer, zoneOf } = await stage({ zones: 2 });
  const corners = [0, 1, 3, 4].map((first) => [first, first + 1, first + 3, first + 4]);
  const peers = (region, corner) => corner.filter((other) => zoneOf(other) === zoneOf(region)).length;
  const corner = corners.find((each) => each.some((region) => peers(region, each) < 4));
  const to = corner.find((region) => peers(region, corner) > 1);
  const from = corner.find((region) => zoneOf(region) !== zoneOf(to));
  const beside = (region) => ({
    x: (corner[3] % 3) * 100 + (region % 3 === corner[3] % 3 ? 5 : -5),
    y: Math.floor(corner[3] / 3) * 100 + (region >= corner[2] ? 5 : -5),
  });
  const wolf = world.spawn('wolf', beside(from));
  const heard = listen(await viewer(beside(to).x, beside(to).y));
  world.cluster.network.faults.delayMs = (channel) => (channel === `border:${zoneOf(to).id}` ? 30 : 0);
  await once(wolf, (_, ctx) => ctx.emit('howl', { n: 1 }, { to: 'nearby' }));
  expect(heard).toEqual([]);
  await world.step(3);
  expect(heard).toEqual([1]);
});

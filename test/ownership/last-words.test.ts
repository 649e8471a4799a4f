import { expect, test } from 'vitest';
import { stage } from '../zone/fixtures.ts';

const cases = [1, 2, 9].flatMap((zones) => [
  ['at home', zones, 98],
  ['in the tick after it crosses', zones, 103],
]);

test.each(cases)('an event from the call that despawns its emitter %s is heard, on %i zones', async (_, zones, x) => {
  const { world, once, viewer, owners } = await stage({ zones, gateways: 2 });
  const wolf = world.spawn('wolf', { x: 98, y: 98 });
  const viewers = [];
  for (const at of [
    [90, 90],
    [110, 90],
    [90, 110],
    [110, 110],
    [140, 140],
  ])
    viewers.push(await viewer(...at));
  const heard = viewers.map(({ client }) => {
    const events = [];
    client.onEvent('howl', ({ n }, from) => events.push([n, from]));
    return events;
  });
  while (world.get(wolf).x < x) await once(wolf, (self) => void (self.x += 1));
  expect(owners(wolf)).toEqual(x > 100 ? [] : [0]);
  await once(wolf, (_, ctx) => {
    ctx.emit('howl', { n: 1 }, { to: 'nearby' });
    ctx.despawn();
  });
  await world.step(5);
  expect(heard).toEqual([...Array(4).fill([[1, wolf]]), []]);
  for (const { comings } of viewers.slice(0, 4)) expect(comings).toContainEqual(['despawned', wolf]);
});

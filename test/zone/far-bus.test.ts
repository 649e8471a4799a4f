import { expect, test } from 'vitest';
import { stage } from './fixtures.ts';

test('a neighbour whose summaries always come late is not waited for, until they come in time again', async () => {
  const { world, scripts, viewer } = await stage({ zones: 9 });
  const { clock, network } = world.cluster;
  const wolf = world.spawn('wolf', { x: 90, y: 40 });
  const { client, comings } = await viewer(110, 50);
  scripts.set(wolf, (self) => {
    self.y += 0.1;
    self.hp = (self.hp + 1) % 100;
  });
  const look = async (delayMs) => {
    network.faults.delayMs = () => delayMs;
    await world.step(10);
    const arrival = new Promise((resolve) => client.on('snapshot', () => resolve(clock.now() % 50)));
    await world.step();
    const [seen, real] = [client.entities.get(wolf), world.get(wolf)];
    expect(seen.y).toBeCloseTo(real.y, 1);
    return { arrival: await arrival, ticksBehind: real.hp - seen.hp };
  };

  const near = await look(0);
  expect(near.ticksBehind).toBe(0);
  const far = await look(30);
  expect(far.arrival).toBeLessThanOrEqual(near.arrival);
  expect(far.ticksBehind).toBe(1);
  expect((await look(70)).ticksBehind).toBe(2);
  expect(await look(10)).toEqual({ arrival: expect.closeTo(near.arrival + 10, 0), ticksBehind: 0 });
  expect(comings).toEqual([]);
});

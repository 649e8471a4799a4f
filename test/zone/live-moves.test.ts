import { expect, test } from 'vitest';
import game, { SIDE } from '../processes/rescale/game.ts';
import { untimedWorld } from '../support/untimed-world.ts';

test.each([1, 2])('with seed %i, no client misses a tick while zones come and go', async (seed) => {
  const world = await untimedWorld(game, { seed, gateways: 2 });
  const gaps = [];
  for (let i = 0; i < 40; i++) {
    const client = await world.connect({ params: { span: SIDE } });
    let last = null;
    client.setInput({ dx: Math.cos(i), dy: Math.sin(i) });
    client.on('snapshot', (tick) => {
      gaps.push(tick - (last ?? tick));
      last = tick;
    });
  }
  const longestGapIn = async (change) => {
    gaps.length = 0;
    await change();
    await world.step(10);
    return Math.max(...gaps);
  };
  const longest = [];
  for (let i = 0; i < 3; i++) longest.push(await longestGapIn(() => world.addZone()));
  for (let i = 0; i < 3; i++) longest.push(await longestGapIn(() => world.until(world.zones[i].stop())));
  expect(longest).toEqual([1, 1, 1, 1, 1, 1]);
  expect(world.zones[3].regions).toHaveLength(64);
});

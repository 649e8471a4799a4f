import { defineSchema } from 'shardless';
import { describe, expect, test } from 'vitest';
import { range, spec, stage, walk } from './fixtures.ts';

const jump = (x, y) => (self) => void Object.assign(self, { x, y });
const placeOf = ({ client }, id) => client.entities.has(id) && Math.round(client.entities.get(id).x);

describe.each([1, 9])('on %i zones', (zones) => {
  test('a teleport inside a region shows at once, and leaves a stopped track', async () => {
    const { world, once, viewer } = await stage({ zones });
    const wolf = world.spawn('wolf', { x: 80, y: 50 });
    const watcher = await viewer(110, 50);
    await once(wolf, jump(95, 50));
    expect(placeOf(watcher, wolf)).toBe(95);
    await world.step(3);
    expect([placeOf(watcher, wolf), watcher.comings]).toEqual([95, []]);
  });

  test('a teleport across a border shows a tick later, with no leave', async () => {
    const { world, once, viewer } = await stage({ zones });
    const wolf = world.spawn('wolf', { x: 85, y: 85 });
    const watchers = [await viewer(95, 95), await viewer(105, 95), await viewer(95, 105)];
    await once(wolf, jump(115, 85));
    expect(watchers.map((each) => placeOf(each, wolf))).toEqual([85, 85, 85]);
    await world.step();
    expect(watchers.map((each) => placeOf(each, wolf))).toEqual([115, 115, 115]);
    await world.step(6);
    expect(watchers.flatMap(({ comings }) => comings).filter(([, id]) => id === wolf)).toEqual([]);
  });

  test.each([
    ['far away', [90, 50], [110, 50], [280, 280]],
    ["out of a third region's reach", [110, 50], [90, 50], [210, 50]],
    ['out of sight of a region that touches both', [90, 90], [90, 110], [120, 10]],
  ])('a teleport %s leaves nothing behind', async (_, [x, y], watching, to) => {
    const { world, once, viewer } = await stage({ zones });
    const wolf = world.spawn('wolf', { x, y });
    const [here, there] = [await viewer(...watching), await viewer(...to)];
    await once(wolf, jump(...to));
    await world.step();
    expect([here.comings, there.comings]).toEqual([[['out-of-view', wolf]], [['enter', wolf]]]);
  });

  test('a teleport in the tick of arrival leaves nothing at the border', async () => {
    const { world, once, viewer } = await stage({ zones });
    const wolf = world.spawn('wolf', { x: 99.5, y: 90 });
    const watchers = [await viewer(90, 90), await viewer(90, 110)];
    await once(wolf, walk(1.9));
    await once(wolf, walk(1.9));
    await once(wolf, jump(190, 10));
    expect(watchers.map((each) => placeOf(each, wolf))).toEqual([false, false]);
  });

  test('an avatar that teleports in every tick runs in every tick, and sees where it is', async () => {
    const { world, scripts, viewer, owners } = await stage({ zones });
    const stops = [20, 280, 150].map((x) => ({ x, wolf: world.spawn('wolf', { x, y: x }) }));
    const { client, id, ticks } = await viewer(150, 150);
    const first = world.tick + 1;
    const ran = [];
    scripts.set(id, (self, ctx) => void (self.x = self.y = stops[(ran.push(ctx.tick) - 1) % 3].x));
    for (let i = 0; i < 15; i++) {
      await world.step();
      const { x, wolf } = stops[(i + 2) % 3];
      expect([client.self.x, new Set(client.entities.keys())]).toEqual([x, new Set([id, wolf])]);
    }
    scripts.delete(id);
    await world.step();
    expect([ran, ticks, owners(id)]).toEqual([range(first, 15), range(first, 16), [4]]);
  });

  test('elevation is tracked, clamped and carried, and has no part in interest', async () => {
    const schema = defineSchema({ ...spec, world: { ...spec.world, elevation: [-10, 500] } });
    const { world, scripts, viewer, owners } = await stage({ zones }, { schema });
    const wolf = world.spawn('wolf', { x: 98, y: 50, z: 490 });
    const { client } = await viewer(110, 50);
    scripts.set(wolf, (self) => void Object.assign(self, { x: self.x + 1, z: self.z + 1 }));
    for (const z of range(491, 14)) {
      await world.step();
      expect(client.entities.get(wolf).z).toBeCloseTo(Math.min(z, 500), 1);
    }
    expect(owners(wolf)).toEqual([1]);
  });
});

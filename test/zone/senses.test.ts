import { describe, expect, test } from 'vitest';
import { seededRandom } from '../../lib/runtime/random.ts';
import { stage, walk } from './fixtures.ts';

const ids = (views) => views.map(({ id }) => id);

describe.each([1, 9])('on %i zones', (zones) => {
  test('nearby sorts by distance and id, and like get stops at the interest radius', async () => {
    const { world, once, viewer } = await stage({ zones });
    const [me, edge, left, right, close, beyond] = [95, 135, 85, 105, 96, 135.1].map((x) =>
      world.spawn('wolf', { x, y: 50 }),
    );
    const player = await viewer(95, 70);
    const tie = [left, right].sort((a, b) => a - b);
    await once(me, (_, ctx) => {
      expect(ids(ctx.nearby(Infinity))).toEqual([close, ...tie, player.id, edge]);
      expect(ids(ctx.nearby(10))).toEqual([close, ...tie]);
      expect(ids(ctx.nearby(30, 'player'))).toEqual([player.id]);
      expect([ctx.get(edge)?.id, ctx.get(beyond), ctx.get(null)]).toEqual([edge, undefined, undefined]);
      expect(ctx.get(player.id)).toEqual({
        id: player.id,
        kind: 'player',
        x: 95,
        y: 70,
        hp: 7,
        size: 0,
        hidden: false,
      });
      expect(() => (ctx.get(close).hp = 1)).toThrow(TypeError);
      expect(() => ctx.nearby(NaN)).toThrow('radius');
      expect(() => ctx.nearby(5, 'dragon')).toThrow('dragon');
    });
  });

  test('others are one tick old, and atTick looks back half a second at most', async () => {
    const { world, scripts, once } = await stage({ zones });
    const [other, me] = [80, 85].map((x) => world.spawn('wolf', { x, y: 50 }));
    await world.step();
    scripts.set(other, (self) => void Object.assign(self, { x: self.x + 1, hp: self.hp + 1 }));
    await world.step(27);
    await once(me, (_, ctx) => {
      const back = (ticks) => ctx.get(other, { atTick: ctx.tick - ticks });
      expect(ctx.get(other)).toMatchObject({ x: 107, hp: 34 });
      expect([-5, 1, 3, 7, 10, 99].map((ticks) => back(ticks).hp)).toEqual([34, 34, 32, 28, 25, 25]);
      expect(back(2.5).x).toBeCloseTo(105.5);
      expect([ids(ctx.nearby(15)), ids(ctx.nearby(15, 'wolf', { atTick: ctx.tick - 9 }))]).toEqual([[], [other]]);
    });
  });

  test('visibleTo hides a ghost from players, and not from rules or from itself', async () => {
    const { world, once, viewer } = await stage(
      { zones },
      { kind: { visibleTo: (it, by) => !it.hidden || by.hp > 50 } },
    );
    const wolf = world.spawn('wolf', { x: 90, y: 50 });
    const { client, id, comings } = await viewer(110, 50);
    for (const each of [wolf, id]) world.set(each, { hidden: true });
    await world.step();
    expect([...client.entities.keys()]).toEqual([id]);
    expect(await once(id, (_, ctx) => ids(ctx.nearby(40)))).toEqual([wolf]);
    await once(id, (self) => (self.hp = 60));
    expect(comings).toEqual([
      ['out-of-view', wolf],
      ['enter', wolf],
    ]);
  });
});

test('a restless, teleporting pack senses the same on any number of zones', async () => {
  const history = async (zones) => {
    const { world, scripts } = await stage({ zones });
    const seen = [];
    const start = world.tick;
    for (let hp = 0; hp < 50; hp++) {
      const random = seededRandom(hp);
      let move = walk(0);
      scripts.set(world.spawn('wolf', { x: 50 + random() * 200, y: 50 + random() * 200, hp }), (self, ctx) => {
        const others = ctx.nearby(40).map((it) => `${it.hp}@${it.x},${it.y}`);
        seen.push(`tick ${ctx.tick - start}, wolf ${hp}: ${others.sort().join(' ')}`);
        if (random() < 0.2) move = walk(random() * 2.8 - 1.4, random() * 2.8 - 1.4);
        (random() < 0.1 ? walk(random() * 200 - 100, random() * 200 - 100) : move)(self);
      });
    }
    await world.step(100);
    return new Set(seen);
  };
  const alone = await history(1);
  expect(alone.size).toBe(50 * 99);
  for (const zones of [3, 9]) {
    const shared = await history(zones);
    expect([shared.size, [...shared].filter((line) => !alone.has(line)).slice(0, 3)]).toEqual([alone.size, []]);
  }
});

import { defineGame, defineSchema, t } from 'shardless';
import { expect, test } from 'vitest';
import { Drawn } from '../../lib/client/drawn.ts';
import { seededRandom } from '../../lib/runtime/random.ts';
import { untimedWorld } from '../support/untimed-world.ts';

const schema = defineSchema({
  world: { width: 200, height: 200 },
  interest: { radius: 50 },
  avatar: 'player',
  entities: { player: {}, bird: { age: t.int(0, 1e6), life: t.int(0, 1e6).server() } },
  events: { sang: { age: t.int(0, 1e6) } },
});
const game = defineGame(schema, {
  join: (self) => void Object.assign(self, { x: 100, y: 100 }),
  entities: {
    bird: {
      tick(self, ctx) {
        ctx.emit('sang', { age: ++self.age }, { to: 'nearby' });
        if (self.age >= self.life) ctx.despawn();
      },
    },
  },
});

async function aviary(options) {
  const world = await untimedWorld(game);
  const client = await world.connect(options);
  await world.step(5);
  const bird = (life) => world.spawn('bird', { x: 110, y: 100, life });
  async function draw(ticks) {
    for (let i = 0; i < ticks; i++) {
      await world.step();
      client.sample();
    }
  }
  return { world, client, bird, draw };
}

test.each([1, 2])('sprites that are kept by the listeners equal sample() (seed %i)', async (seed) => {
  const { world, client, bird } = await aviary({ network: { latencyMs: 80 } });
  const random = seededRandom(seed);
  const [sprites, gone, wrong] = [new Map(), new Set(), []];
  const [sung, drawnSongs] = [[], []];
  client.sample();
  client.drawn.on('enter', (entity) => {
    if (sprites.has(entity.id) || drawnSongs.some(([from]) => from === entity.id)) wrong.push(['enter', entity.id]);
    sprites.set(entity.id, entity);
  });
  client.drawn.on('leave', ({ id }, reason) => {
    if (!sprites.delete(id) || reason !== 'despawned') wrong.push(['leave', id, reason]);
    gone.add(id);
  });
  client.onEvent('sang', ({ age }, from) => sung.push([from, age]));
  client.drawn.onEvent('sang', ({ age }, from) => {
    if (gone.has(from)) wrong.push(['after its leave', from]);
    drawnSongs.push([from, age]);
  });
  let behind = 0;
  for (let tick = 0; tick < 150; tick++) {
    if (tick < 120) bird(1 + Math.floor(random() * 8));
    await world.step();
    if (random() < 0.3) continue;
    const drawn = client.sample();
    expect([...sprites.keys()].sort()).toEqual([...drawn.keys()].sort());
    for (const [id, entity] of drawn) expect(sprites.get(id)).toBe(entity);
    behind += Number([...drawn.keys()].some((id) => !client.entities.has(id)));
  }
  expect(wrong).toEqual([]);
  expect(drawnSongs.toSorted()).toEqual(sung.toSorted());
  expect(Math.min(behind, gone.size, sung.length)).toBeGreaterThan(20);
});

test('an event comes with the drawing of its tick, and a leave tells why', async () => {
  const { world, client, bird, draw } = await aviary();
  const id = bird(1e6);
  await draw(5);
  const [lags, reasons] = [new Set(), []];
  client.drawn.onEvent('sang', ({ age }) => lags.add(age - client.sample().get(id).age));
  client.drawn.on('leave', (_, reason) => reasons.push(reason));
  await draw(20);
  expect(lags).toEqual(new Set([0]));
  world.set(id, { x: 0 });
  await draw(5);
  expect(reasons).toEqual(['out-of-view']);
  expect(() => client.drawn.on('change', () => {})).toThrow('Use enter, leave');
  expect(() => client.drawn.onEvent('sung', () => {})).toThrow('sung');
});

test('a tab that stopped drawing is not told all that it missed, but still why an entity left', async () => {
  const { world, client, bird, draw } = await aviary();
  bird(1e6);
  bird(20);
  await draw(5);
  const [ages, reasons] = [[], []];
  client.drawn.onEvent('sang', ({ age }) => ages.push(age));
  client.drawn.on('leave', (_, reason) => reasons.push(reason));
  await world.step(300);
  expect(ages).toEqual([]);
  client.sample();
  expect(Math.min(...ages)).toBeGreaterThan(200);
  expect(reasons).toEqual(['despawned']);
});

function bare() {
  const replica = { tick: 10, entities: new Map(), left: [] };
  const drawn = new Drawn({ now: () => 0 }, replica);
  const log = [];
  for (const name of ['enter', 'leave']) drawn.on(name, () => log.push(name));
  drawn.onEvent('sang', ({ age }) => log.push(age));
  const sing = (age, tick) => drawn.addEvent({ name: 'sang', from: 7, payload: { age } }, tick);
  return { replica, drawn, log, sing, figures: new Map([[7, { entity: { id: 7 } }]]) };
}

test('an event waits for an emitter that entered after its tick, and goes before one that left before it', () => {
  const { replica, drawn, log, sing, figures } = bare();
  replica.entities.set(7, {});
  sing(1, 8);
  drawn.show(new Map(), 9);
  drawn.show(figures, 10);
  Object.assign(replica, { tick: 13, entities: new Map() });
  sing(2, 13);
  drawn.show(new Map(), 12);
  expect(log).toEqual(['enter', 1, 2, 'leave']);
});

test('a flood keeps only its newest events, and a world that starts afresh strands none', () => {
  const { replica, drawn, log, sing } = bare();
  for (let age = 1; age <= 5000; age++) sing(age, 10);
  replica.tick = 2;
  drawn.noteSnapshot(2);
  drawn.show(new Map(), 2);
  expect([log.length, log.at(-1)]).toEqual([4096, 5000]);
});

import { inspect } from 'node:util';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { stage, total } from './fixtures.ts';

const fail = () => {
  throw new Error('boom');
};

test.each([
  ['succeeds', () => {}, true, 0],
  ['throws', fail, false, 1],
  ['rejects', (ctx) => ctx.reject('no'), false, 0],
  ['returns a promise', () => Promise.resolve(), false, 1],
])('a rule that %s keeps all that it did, or nothing', async (_, end, kept, errors) => {
  const kind = { messages: { ping: (self) => void self.hp++ } };
  const { world, scripts, viewer } = await stage({ zones: 2, failOnRuleError: false }, { kind });
  const wolf = world.spawn('wolf', { x: 50, y: 50 });
  const { client, id, comings } = await viewer(60, 50);
  const heard = [];
  client.onEvent('howl', ({ n }) => heard.push(n));
  scripts.set(wolf, (self, ctx) => {
    scripts.delete(wolf);
    Object.assign(self, { x: 51, hp: 1, secret: 1 });
    ctx.send(id, 'ping', { n: 1 });
    ctx.spawn('wolf', { x: 55, y: 50 });
    ctx.emit('howl', { n: 1 }, { to: 'nearby' });
    return end(ctx);
  });
  await world.step(3);
  expect(world.get(wolf)).toMatchObject(kept ? { x: 51, hp: 1, secret: 1 } : { x: 50, hp: 7, secret: 0 });
  expect([client.self.hp - 7, comings.length, heard.length]).toEqual(Array(3).fill(+kept));
  expect(await total(world.zones, 'shardless_rule_errors_total')).toBe(errors);
});

test.each([
  ['a frozen error', Object.freeze(new Error('boom')), 'boom'],
  ['an object with no prototype', Object.create(null), 'a value that has no text'],
  ['a symbol', Symbol('boom'), 'Symbol(boom)'],
])('a rule that throws %s is logged, and its zone goes on', async (_, thrown, text) => {
  const lines = [];
  const logger = pino({ level: 'error' }, { write: (line) => lines.push(JSON.parse(line).msg) });
  const { world, once } = await stage({ logger, failOnRuleError: false });
  const wolf = world.spawn('wolf', { x: 50, y: 50 });
  await world.step();
  await once(wolf, () => {
    throw thrown;
  });
  await once(wolf, (self) => void (self.hp = 1));
  expect([lines, world.get(wolf).hp]).toEqual([[`wolf.tick threw, and was rolled back: ${text}`], 1]);
});

test('only the call that failed is undone, its despawn too', async () => {
  const kind = { messages: { ping: (self) => void (self.hp = 20) } };
  const { world, once } = await stage({ failOnRuleError: false }, { kind });
  const wolf = world.spawn('wolf', { x: 50, y: 50 });
  await world.step();
  await once(wolf, (self, ctx) => ctx.send(self.id, 'ping', { n: 1 }));
  await once(wolf, (self, ctx) => fail((self.hp = 30), ctx.despawn()));
  expect(world.get(wolf).hp).toBe(20);
});

test.each([NaN, Infinity, -Infinity])('%d reaches no grid, wire or store', async (bad) => {
  const { world, once, viewer, zoneOf } = await stage({ zones: 2 });
  const wolf = world.spawn('wolf', { x: 50, y: 50 });
  const { client, comings } = await viewer(60, 50);
  for (const [rule, message] of [
    ...['x', 'y', 'hp', 'size'].map((name) => [(self) => (self[name] = bad), `wolf.${name}`]),
    [(_, ctx) => ctx.spawn('wolf', { x: 1, y: bad }), 'wolf.y'],
    [(self, ctx) => ctx.send(self.id, 'ping', { n: bad }), 'ping.n'],
    [(self, ctx) => ctx.send(self.id, 'ping', { n: 1 }, { afterTicks: bad }), 'afterTicks'],
    [(_, ctx) => ctx.send(bad, 'ping', { n: 1 }), 'target'],
    [(_, ctx) => ctx.emit('howl', { n: bad }, { to: 'nearby' }), 'howl.n'],
  ]) {
    await expect(once(wolf, rule)).rejects.toThrow(message);
  }
  await world.until(zoneOf(0).stop());
  await world.step(5);
  for (const entity of [world.get(wolf), client.entities.get(wolf)])
    expect(entity).toMatchObject({ x: 50, y: 50, hp: 7, size: 0 });
  expect(comings).toEqual([]);
});

test('a self or a ctx that is kept for later changes nothing', async () => {
  const { world, once } = await stage();
  const [a, b] = [1, 2].map((x) => world.spawn('wolf', { x, y: 1 }));
  await world.step();
  const [self, ctx] = await once(a, (...both) => both);
  expect(() => (self.hp = 1)).toThrow('only while one of its own rules runs');
  await expect(once(b, () => (self.x = 9))).rejects.toThrow('only while one of its own rules runs');
  for (const use of [() => ctx.despawn(), () => ctx.nearby(5), () => ctx.send(a, 'ping', { n: 1 })])
    expect(use).toThrow('ctx works only while');
  expect(world.get(a)).toMatchObject({ x: 1, hp: 7 });
});

test('self prints as its fields', async () => {
  const { world, once } = await stage();
  const id = world.spawn('wolf', { x: 1, y: 2, secret: 3 });
  await world.step();
  const plain = { id, kind: 'wolf', x: 1, y: 2, hp: 7, size: 0, hidden: false, secret: 3 };
  expect(await once(id, (self) => [JSON.stringify(self), inspect(self)])).toEqual([
    JSON.stringify(plain),
    inspect(plain),
  ]);
});

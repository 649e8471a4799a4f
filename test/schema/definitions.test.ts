import { defineGame, defineSchema, t } from 'shardless';
import { expect, test } from 'vitest';
import { SetupError } from '../../lib/runtime/errors.ts';

const world = { width: 1000, height: 1000 };
const good = {
  world,
  interest: { radius: 50 },
  avatar: 'player',
  entities: { player: {}, wolf: {} },
  commands: { pay: {} },
};
const withField = (hp) => ({ entities: { player: { hp } } });

function expectRefusal(define, message) {
  expect(define).toThrow(SetupError);
  expect(define).toThrow(message);
  expect(define).toThrow(/^Bad (schema|game): [^\n]+\.$/);
}

test('what a schema leaves out takes its default', () => {
  const schema = defineSchema(good);
  expect(schema.world).toEqual({ ...world, regions: [1, 1], tickRate: 20, precision: 0.01, maxSpeed: 50 });
  expect(schema.interest).toEqual({ radius: 50, hysteresis: 5 });
  expect(defineGame(schema).schema).toBe(schema);
});

test.each([
  [{ entitys: {} }, 'the schema has an unknown key "entitys". It takes: version,'],
  [{ version: 0 }, 'version must be a whole number from 1'],
  [{ world: undefined }, 'world must be an object'],
  [{ world: { width: 10 } }, 'world.height must be a number above 0, but got undefined'],
  [{ world: { ...world, tickRate: 0.5 } }, 'world.tickRate must be a whole number from 1 to 120'],
  [{ world: { ...world, regions: 4 } }, 'world.regions must be [columns, rows]'],
  [{ world: { ...world, regions: [40, 1] } }, 'Use at most 15 columns in world.regions'],
  [{ world: { ...world, elevation: [5, 5] } }, 'world.elevation must be [min, max]'],
  [{ world: { ...world, precision: 1e-12 } }, 'world.precision is too fine'],
  [{ interest: { radius: '50' } }, 'interest.radius must be a number above 0, but got "50"'],
  [{ avatar: 'hero' }, 'avatar must name one of the entities (player, wolf), but got "hero"'],
  [{ entities: { player: { x: t.bool() } } }, 'entities.player.x: this name is reserved. Choose another'],
  [{ entities: { player: { $a: t.bool() } } }, 'entities.player.$a: names that start with $ are reserved'],
  [{ entities: { player: { 1: t.bool() } } }, 'entities.player: "1" can\'t be a name. Start with a letter'],
  [{ entities: { player: { constructor: t.bool() } } }, 'entities.player.constructor: every object has this name'],
  [{ commands: { pay: t.bool() } }, 'commands.pay must be an object of fields'],
  [{ results: { buy: {} } }, 'results.buy has no command of that name'],
  [{ input: { a: t.bool().owner() } }, "input.a: only an entity's own fields can be .owner()"],
  [withField(100), 'entities.player.hp must be a field such as t.int(0, 100)'],
  [withField(t.bool), 'entities.player.hp must be a field such as t.int(0, 100) or t.bool(), but got a function'],
  [withField({ type: 'enum' }), 'entities.player.hp: t.enum needs one or more different strings'],
  [withField(t.int(5, 1)), 'entities.player.hp: t.int(min, max) needs safe integers with min ≤ max'],
  [withField(t.float(0, 1)), 'entities.player.hp: t.float(min, max, step) needs'],
  [withField(t.float(0.1, 0.2, 1)), 'entities.player.hp: no multiple of 1 lies between'],
  [withField(t.angle(32)), 'entities.player.hp: the bits of t.angle(bits) must be a whole number from 1 to 24'],
  [withField(t.enum('a', 'a')), 'entities.player.hp: t.enum needs one or more different strings'],
  [withField(t.string()), 'entities.player.hp: the limit of t.string(maxBytes)'],
  [withField(t.list(t.bool())), 'entities.player.hp: the limit of t.list(item, maxLength)'],
  [withField(t.list(t.struct({ a: t.bool().server() }), 2)), "entities.player.hp[].a: only an entity's own fields"],
  [withField(t.struct(t.bool())), 'entities.player.hp: t.struct needs an object of fields'],
  [withField(t.struct()), 'entities.player.hp: t.struct needs an object of fields'],
  [withField(t.int(0, 9).default(10)), 'the default of entities.player.hp must be from 0 to 9, but got 10'],
])('a bad schema gives one clear message: %#', (changes, message) => {
  expectRefusal(() => defineSchema({ ...good, ...changes }), message);
});

test('the number of columns that the message suggests is accepted', () => {
  expect(defineSchema({ ...good, world: { ...world, regions: [15, 1] } }).world.regions).toEqual([15, 1]);
});

test.each([
  [null, 'the game must be an object, but got null'],
  [{ tick() {} }, 'the game can\'t have "tick". It takes: populate, join, entities'],
  [{ join: 5 }, '"join" in the game must be a function, but got 5'],
  [{ entities: { bear: {} } }, 'entities can\'t have "bear". It takes: player, wolf'],
  [{ entities: { wolf() {} } }, 'entities.wolf must be an object, but got a function'],
  [{ entities: { wolf: { async tick() {} } } }, '"tick" in entities.wolf must be synchronous'],
  [{ entities: { wolf: { commands: {} } } }, 'entities.wolf can\'t have "commands". It takes: tick,'],
  [{ entities: { player: { commands: { buy() {} } } } }, 'entities.player.commands can\'t have "buy". It takes: pay'],
  [{ entities: { wolf: { priority: 0 } } }, 'entities.wolf.priority must be a number above 0'],
])('a bad game gives one clear message: %#', (rules, message) => {
  expectRefusal(() => defineGame(defineSchema(good), rules), message);
});

test('a game needs a schema from defineSchema', () => {
  expectRefusal(() => defineGame(good, {}), 'the first argument must come from defineSchema');
});

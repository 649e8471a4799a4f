import { t } from 'shardless';
import { expect, test } from 'vitest';
import { modelOf } from '../wire/arbitraries.ts';

const layoutOf = (field) => modelOf({ player: { field } }).avatar.all;
const item = t.struct({ id: t.int(0, 9), count: t.int(1, 9).default(2) });

test.each([
  [t.bool(), false],
  [t.int(-5, 5), 0],
  [t.int(3, 5), 3],
  [t.int(-5, -3), -3],
  [t.float(0.25, 1, 0.1), 0.3],
  [t.angle(8), 0],
  [t.enum('b', 'a'), 'b'],
  [t.string(4), ''],
  [t.entity(), null],
  [t.list(item, 2), []],
  [item, { id: 0, count: 2 }],
  [t.float(0, 1, 0.1).default(0.26), 0.3],
  [t.bool().default(true).owner(), true],
])('a field starts at its default, or nearest to nothing: %#', (field, value) => {
  expect(layoutOf(field).initial).toEqual([value]);
});

test.each([
  [t.int(0, 9), -0, 0],
  [t.int(0, 9).clamp(), 12, 9],
  [t.int(0, 9).clamp(), -Infinity, 0],
  [t.float(0, 1, 0.01), 0.0704, 0.07],
  [t.float(-1, 1, 0.01), -0.001, 0],
  [t.float(0, 0.3, 0.1), 0.1 + 0.2, 0.3],
  [t.float(0, 1, 0.01).clamp(), 7, 1],
  [t.angle(2), -Math.PI / 2, 1.5 * Math.PI],
  [t.angle(8), 2 * Math.PI - 1e-6, 0],
  [t.string(5).clamp(), 'ab🐺', 'ab'],
  [t.string(5), 'a\ud83d', 'a\ufffd'],
  [t.list(t.bool(), 1).clamp(), [true, false], [true]],
  [t.list(item, 2), [{ id: 1 }], [{ id: 1, count: 2 }]],
])('a field holds what was assigned, quantised or clamped: %#', (field, given, held) => {
  expect(layoutOf(field).accept({ field: given })).toEqual([held]);
});

test.each([
  [t.bool(), 1, ' must be true or false, but got 1'],
  [t.int(0, 9), 10, ' must be from 0 to 9, but got 10'],
  [t.int(0, 9).clamp(), 1.5, ' must be a whole number, but got 1.5'],
  [t.int(0, 9).clamp(), NaN, ' must be a whole number, but got NaN'],
  [t.float(0, 1, 0.1).clamp(), NaN, ' must be a number, but got NaN'],
  [t.float(0, 1, 0.1), 1.01, ' must be from 0 to 1, but got 1.01'],
  [t.angle(8), Infinity, ' must be a finite number, but got Infinity'],
  [t.enum('a', 'b'), 'c', ' must be one of "a", "b", but got "c"'],
  [t.string(3), 'éé', ' must be at most 3 bytes of UTF-8'],
  [t.entity(), 0, " must be an entity's id or null"],
  [t.list(item, 1), [{ id: 1 }, { id: 2 }], ' must be at most 1 items long'],
  [t.list(item, 1), [{ id: 10 }], '[].id must be from 0 to 9'],
  [item, { id: 1, cuont: 1 }, ' has no field "cuont". Its fields are: id, count'],
])('a value that does not fit throws, and names the field: %#', (field, given, message) => {
  expect(() => layoutOf(field).accept({ field: given })).toThrow(`player.field${message}`);
});

test('lists and structs are frozen copies', () => {
  const given = [{ id: 1, count: 1 }];
  const [held] = layoutOf(t.list(item, 2)).accept({ field: given });
  given[0].id = 2;
  expect(held[0].id).toBe(1);
  expect([held, held[0]].map(Object.isFrozen)).toEqual([true, true]);
});

test('an audience applies to a new field, and leaves the one it was made from public', () => {
  const base = t.bool();
  const { shown, owned, all } = modelOf({ player: { c: base.server(), b: base.owner(), a: base } }).avatar;
  expect([shown.names, owned.names, all.names]).toEqual([['a'], ['b'], ['a', 'b', 'c']]);
});

import fc from 'fast-check';
import { t } from 'shardless';
import { expect, test } from 'vitest';
import { BitReader, BitWriter } from '../../lib/model/bits.ts';
import { writeRecordChanges } from '../../lib/model/editors.ts';
import { modelOf, runs } from './arbitraries.ts';

const slot = t.struct({ item: t.int(0, 9999), wear: t.int(0, 100), maker: t.string(24) });
const codec = modelOf({ player: { bag: t.list(slot, 4096) } }).avatar.shown;
const itemOf = (item) => ({ item, wear: 100, maker: 'the smith of Eastbrook' });
const ITEM_BYTES = 26;

/** Checks the round trip, and returns its size. */
function bytesBetween(old, bag) {
  const out = new BitWriter();
  writeRecordChanges(out, codec, [old], [bag]);
  expect(codec.readChanges(new BitReader(out.finish()), [old])).toEqual([bag]);
  return out.finish().length;
}

const EDITS = {
  change: (bag, at) => bag.with(at, itemOf(9999)),
  insert: (bag, at) => bag.toSpliced(at, 0, itemOf(9998)),
  remove: (bag, at) => bag.toSpliced(at, 1),
};

test('a few edits anywhere in a list cost about their items, even among items that are alike', () => {
  const edit = fc.tuple(fc.constantFrom(...Object.values(EDITS)), fc.nat(110));
  fc.assert(
    fc.property(fc.constantFrom(1, 3, 5000), fc.array(edit, { minLength: 1, maxLength: 4 }), (sorts, edits) => {
      const old = Array.from({ length: 120 }, (_, i) => itemOf((i * i) % sorts));
      const bag = edits.reduce((each, [apply, at]) => apply(each, at), old);
      expect(bytesBetween(old, bag)).toBeLessThanOrEqual((2 * edits.length - 1) * (ITEM_BYTES + 4));
    }),
    runs(300),
  );
});

test('one field of one item of a long list costs a few bytes, and a line in a full log costs that line', () => {
  const old = Array.from({ length: 4096 }, (_, i) => itemOf(i));
  expect(bytesBetween(old, old.with(3000, { ...old[3000], wear: 99 }))).toBeLessThanOrEqual(6);
  expect(bytesBetween(old, [...old.slice(1), itemOf(5000)])).toBeLessThanOrEqual(ITEM_BYTES + 5);
});

test('any two lists lead to one another', () => {
  const bag = fc.array(fc.nat(3).map(itemOf), { maxLength: 60, size: 'max' });
  fc.assert(
    fc.property(bag, bag, (old, next) => {
      expect(bytesBetween(old, next)).toBeLessThanOrEqual(8 + next.length * (ITEM_BYTES + 2));
    }),
    runs(300),
  );
});

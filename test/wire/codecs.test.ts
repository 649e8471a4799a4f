import fc from 'fast-check';
import { t } from 'shardless';
import { expect, test } from 'vitest';
import { BitReader, BitWriter, WireError } from '../../lib/model/bits.ts';
import { writeRecordChanges } from '../../lib/model/editors.ts';
import { decodeCommand } from '../../lib/protocol/commands.ts';
import { decodeUpdate, encodeUpdate } from '../../lib/protocol/update.ts';
import { anyRecord, modelOf, roundTrip, runs } from './arbitraries.ts';

const offsets = fc.nat(40);
const upToBits = (most) =>
  fc.nat(most).chain((count) => fc.bigInt(0n, 2n ** BigInt(count) - 1n).map((value) => [Number(value), count]));
const operation = fc.oneof(
  upToBits(53).map((parameters) => ['uint', ...parameters]),
  upToBits(53).map(([value]) => ['wide', value]),
  fc.tuple(upToBits(52), fc.nat(10)).map(([[value], order]) => ['golomb', value, order]),
  fc.tuple(upToBits(50), fc.boolean(), fc.nat(10)).map(([[n], minus, order]) => ['signed', minus ? 0 - n : n, order]),
  fc.boolean().map((value) => ['flag', value]),
  fc.uint8Array().map((bytes) => ['raw', bytes, bytes.length]),
);
const operations = fc.array(operation, { maxLength: 60, size: 'max' });
const writeAll = (out, list) => list.forEach(([name, value, parameter]) => out[name](value, parameter));
const readAll = (source, list) => list.map(([name, , parameter]) => source[name](parameter));

test('any run of numbers reads back, written in place or copied from another writer', () => {
  fc.assert(
    fc.property(operations, offsets, (list, offset) => {
      const read = (source) => readAll(source, list);
      const values = list.map(([, value]) => value);
      expect(roundTrip((out) => writeAll(out, list), read, offset)).toEqual(values);

      const cache = new BitWriter();
      cache.bits(7, 3);
      const word = cache.align();
      writeAll(cache, list);
      const count = cache.bitCount - 32 * word;
      cache.align();
      expect(roundTrip((out) => out.copy(cache, word, count), read, offset)).toEqual(values);
    }),
    runs(300),
  );
});

test('a message that lacks its last byte is refused', () => {
  fc.assert(
    fc.property(operations, (list) => {
      const out = new BitWriter();
      writeAll(out, list);
      fc.pre(out.bitCount > 0);
      expect(() => readAll(new BitReader(out.finish().slice(0, -1)), list)).toThrow(WireError);
    }),
    runs(100),
  );
});

test('records of any schema read back whole and as changes, and accepting one again changes nothing', () => {
  const cases = anyRecord.chain(({ fields, values }) => fc.tuple(fc.constant(fields), values, values, fc.nat(511)));
  fc.assert(
    fc.property(cases, offsets, ([fields, first, second, kept], offset) => {
      const codec = modelOf({ player: fields }).avatar.shown;
      const old = codec.accept(first);
      const values = codec.accept(second).map((value, i) => ((kept >> i) & 1 ? old[i] : value));
      expect(codec.accept(codec.named(values))).toEqual(values);
      for (const record of [values, codec.initial]) {
        expect(
          roundTrip(
            (out) => codec.write(out, record),
            (source) => codec.read(source),
            offset,
          ),
        ).toEqual(record);
      }
      for (const protocol of [1, 2]) {
        const write = (out) => writeRecordChanges(out, codec, old, values, protocol);
        expect(roundTrip(write, (source) => codec.readChanges(source, old, protocol), offset)).toEqual(values);
      }
    }),
    runs(500),
  );
});

test('the widest int keeps its ends, and differences on both sides of the short form', () => {
  const max = Number.MAX_SAFE_INTEGER;
  const codec = modelOf({ player: { n: t.int(-max, max) } }).avatar.shown;
  const values = [-max, 250 - max, 251 - max, -1, 0, 1, max - 251, max - 250, max];
  for (const old of values) {
    for (const value of values) {
      const write = (out) => writeRecordChanges(out, codec, [old], [value]);
      expect(roundTrip(write, (source) => codec.readChanges(source, [old]))).toEqual([value]);
    }
  }
});

const payload = { n: t.int(0, 5), mood: t.enum('a', 'b', 'c'), words: t.list(t.string(3), 2) };
const model = modelOf({ player: {} }, undefined, { input: payload, commands: { say: payload } });

test('an update reads back', () => {
  const ascending = (maxLength) => fc.uniqueArray(fc.nat(), { maxLength }).map((list) => list.sort((a, b) => a - b));
  const records = [model.input.initial, [5, 'c', ['é']]];
  const update = fc.record({
    ack: fc.record({ ticks: ascending(32).map((list) => list.toReversed()), heldMs: fc.nat(255), probed: fc.nat() }),
    predicting: fc.boolean(),
    inputs: ascending(16).map((list) =>
      list.map((number) => ({ number, viewTick: (number % 9973) / 16, values: records[number % 2] })),
    ),
  });
  fc.assert(
    fc.property(update, (sent) => {
      expect(decodeUpdate(encodeUpdate(new BitWriter(), model, sent), model)).toEqual(sent);
    }),
    runs(200),
  );
});

test('random bytes give a WireError, or values that fit the schema', () => {
  const decoders = [
    (bytes) => decodeUpdate(bytes, model).inputs.map(({ values }) => values),
    (bytes) => [decodeCommand(bytes, model).payload],
    (bytes) => [model.input.read(new BitReader(bytes))],
  ];
  let decoded = 0;
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 40, size: 'max' }), fc.constantFrom(...decoders), (bytes, decode) => {
      let records;
      try {
        records = decode(bytes);
      } catch (error) {
        return void expect(error).toBeInstanceOf(WireError);
      }
      decoded += records.length;
      for (const values of records) expect(model.input.accept(model.input.named(values))).toEqual(values);
    }),
    runs(2000),
  );
  expect(decoded).toBeGreaterThan(20);
});

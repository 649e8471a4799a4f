import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BitReader, BitWriter } from '../../lib/model/bits.ts';
import { ChangeReader } from '../../lib/replication/change-reader.ts';
import { ChangeWriter } from '../../lib/replication/change-writer.ts';
import { CodedRows } from '../../lib/replication/coded-rows.ts';
import { coderOf, readCoder, writeCoder } from '../../lib/replication/coder.ts';
import { seededRandom } from '../../lib/runtime/random.ts';
import { anySetting, Herd, plain, roundTrip, runs } from './arbitraries.ts';

test("the two ends of a stream of changes agree on every entity's state and coder, in each form of change", () => {
  const forms = new Set();
  fc.assert(
    fc.property(anySetting, fc.nat(), fc.constantFrom(0, 2 ** 32 - 20), (setting, seed, first) => {
      const herd = new Herd(setting, seededRandom(seed), 4, first);
      const [near, far] = [new CodedRows(setting.model), new CodedRows(setting.model)];
      const [writer, reader] = [new ChangeWriter(near), new ChangeReader(far)];
      for (const rows of [near, far]) herd.members.forEach(({ version }, row) => rows.set(row, version, 0));
      for (let tick = first + 1; tick < first + 60; tick++) {
        herd.step(tick);
        herd.members.forEach(({ version }, row) => {
          const [wasRestless, out] = [near.coderOf(row) !== 0, new BitWriter()];
          const changed = writer.write(out, row, version.track, version.values, tick);
          const source = new BitReader(out.finish());
          if (changed) reader.read(source, row, tick);
          if (changed)
            forms.add(
              wasRestless
                ? out.wordAt(0) & 1
                  ? 'usual'
                  : `restless ${(out.wordAt(0) >> 1) & 3}`
                : `calm ${out.wordAt(0) & 3}`,
            );
          expect(8 * out.view().length - source.remaining).toBe(out.bitCount);
          expect([plain(far.versionOf(row)), far.coderOf(row)]).toEqual([plain(version), near.coderOf(row)]);
        });
      }
    }),
    runs(80),
  );
  // A restless entity whose track stays has a residual of zero, and so no change of fields alone.
  expect([...forms].sort()).toEqual([
    'calm 0',
    'calm 1',
    'calm 2',
    'calm 3',
    'restless 0',
    'restless 1',
    'restless 3',
    'usual',
  ]);
});

test('a Rice code and a coder read back', () => {
  fc.assert(
    fc.property(fc.oneof(fc.nat(600), fc.nat(2 ** 31 - 1)), fc.nat(7), fc.nat(40), (value, order, offset) => {
      expect(
        roundTrip(
          (out) => out.rice(value, order),
          (source) => source.rice(order),
          offset,
        ),
      ).toBe(value);
      const coder = coderOf(value % 2 ** 30, 1 + offset ** 3);
      expect(
        roundTrip(
          (out) => writeCoder(out, coder, 4),
          (source) => readCoder(source, 4),
          offset,
        ),
      ).toBe(coder);
    }),
    runs(500),
  );
});

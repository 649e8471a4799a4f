import { t } from 'shardless';
import { expect, test } from 'vitest';
import { History } from '../../lib/client/history.ts';
import { BitReader, BitWriter } from '../../lib/model/bits.ts';
import { NOTHING } from '../../lib/protocol/snapshot.ts';
import { Track } from '../../lib/replication/track.ts';
import { Version, viewOf } from '../../lib/replication/version.ts';
import { Backlog } from '../../services/gateway/snapshots/backlog.ts';
import { SnapshotEncoder } from '../../services/gateway/snapshots/encoder.ts';
import { modelOf } from './arbitraries.ts';

// These vectors are worked out from the format, not recorded, so a writer and its reader can't share a mistake.

/** Bits in the order in which they are sent, so each number is spelt lowest bit first. */
const pack = (...parts) =>
  Uint8Array.from(
    parts
      .join('')
      .replaceAll(' ', '')
      .match(/.{1,8}/g),
    (byte) => parseInt([...byte].reverse().join(''), 2),
  );

function written(write) {
  const out = new BitWriter();
  write(out);
  return out.finish();
}

test.each([
  ['uint', 0x1f3d, 13, [0x3d, 0x1f]],
  ['uint', 2 ** 32 + 2, 33, [2, 0, 0, 0, 1]],
  ['wide', 300, undefined, [0x09, 0x4b]],
  ['golomb', 0, 0, [0b1]],
  ['golomb', 4, 0, [0b01_100]],
  ['golomb', 9, 3, [0b0001_10]],
  ['signed', -2, 0, [0b00_100]],
])('%s(%d, %s)', (name, value, parameter, bytes) => {
  expect([...written((out) => out[name](value, parameter))]).toEqual(bytes);
  expect(new BitReader(Uint8Array.from(bytes))[name](parameter)).toBe(value);
});

test.each([
  ['int', t.int(-3, 4), 3, '011'],
  ['float', t.float(-1, 1, 0.25), 0.25, '1010'],
  ['angle', t.angle(3), Math.PI / 2, '010'],
  ['enum', t.enum('a', 'b', 'c'), 'c', '01'],
  ['string', t.string(8), 'é', '1 010 11000011 10010101'],
  ['entity', t.entity(), 6, '110000 011'],
  ['list', t.list(t.struct({ on: t.bool(), n: t.int(1, 4) }), 5), [{ on: true, n: 3 }], '100 1 01'],
])('a field of type %s', (_, field, value, bits) => {
  const codec = modelOf({ player: { field } }).avatar.shown;
  expect(written((out) => codec.write(out, [value]))).toEqual(pack(bits));
  expect(codec.read(new BitReader(pack(bits)))).toEqual([value]);
});

test('a full snapshot, and a delta from it', () => {
  const full = pack(
    '10 00000', // a complete snapshot with a long header
    '110000 101 000000', // tick 5, no baseline
    '00000000 000', // no input
    '01 0', // gold 2, no offset
    '1100 1 0000', // one edit, skipping none: an enter
    '010000 01', // id 3: two ids are passed over
    '0 0 1100 0 0010', // still, at steps 1 and 2, counted from -2
    '011', // hp 6
    '1', // no despawns
  );
  const delta = pack(
    '10 10000 01100000000000', // a baseline one tick old, tick 6
    '00000000 000 0 0', // no input, the same gold, no offset
    '1100 1 01', // one edit, skipping none: its fields changed
    '1 101', // hp 5
    '1',
  );
  const model = modelOf(
    { player: { hp: t.int(0, 7), gold: t.int(0, 3).owner() } },
    { width: 10, height: 10, precision: 1 },
  );
  const track = Track.still(5, { x: 256, y: 512, z: 0 });
  const encoder = new SnapshotEncoder(model);
  const history = new History(model);
  const subject = { protocol: 1, selfId: 3, owned: [2], offset: null, inputAck: 0, inputLead: 0, budgetBytes: 1000 };
  let baseline = NOTHING;
  for (const [tick, hp, bytes] of [
    [5, 6, full],
    [6, 5, delta],
  ]) {
    const versions = [new Version(3, model.avatar, tick, track, [hp])];
    encoder.begin(tick);
    expect(
      encoder.encode({ ...subject, baseline, despawned: new Map(), backlog: new Backlog(model, [1]) }, versions),
    ).toEqual(bytes);
    const applied = history.apply(bytes, 0);
    expect(applied).toMatchObject({ tick, owned: [2] });
    expect(applied.versions.map((each) => viewOf(each, tick, model.units))).toEqual([
      { id: 3, kind: 'player', x: 1, y: 2, hp },
    ]);
    baseline = { tick, versions, owned: [2] };
  }
});

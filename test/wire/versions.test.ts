import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seededRandom } from '../../lib/runtime/random.ts';
import { BitReader, BitWriter } from '../../lib/model/bits.ts';
import { readTrack, readTrackChange, writeTrack, writeTrackChange } from '../../lib/replication/track-codec.ts';
import { SEQUENCES, StreamReader, StreamWriter, readPacketHeader } from '../../lib/replication/version-stream.ts';
import { viewOf } from '../../lib/replication/version.ts';
import { Herd, anySetting, plain, roundTrip, runs } from './arbitraries.ts';

const firstTicks = fc.constantFrom(0, 2 ** 31 - 20, 2 ** 32 - 20);
const line = (track, tick) => [track.xAt(tick), track.yAt(tick), track.zAt(tick), track.vx, track.vy, track.vz];

test('a track stays within the precision, and reads back whole or as a change from any earlier one', () => {
  fc.assert(
    fc.property(anySetting, fc.nat(), firstTicks, (setting, seed, first) => {
      const { units, spec } = setting.model;
      const herd = new Herd(setting, seededRandom(seed), 1, first);
      const [walker] = herd.members;
      const earlier = [walker.version.track];
      for (let tick = first + 1; tick < first + 50; tick++) {
        herd.step(tick);
        const { track } = walker.version;
        const view = viewOf(walker.version, tick, units);
        const errors = units.axes.map((axis) => Math.abs(view[axis.name] - axis.fromFine(walker.at[axis.name])));
        expect(Math.max(...errors)).toBeLessThanOrEqual(spec.world.precision);

        // Much later, it has drifted out of the world.
        const at = tick + herd.pick([0, 0, 100_000]);
        const whole = roundTrip(
          (out) => writeTrack(out, units, track, at),
          (source) => readTrack(source, units, at),
        );
        const [old, protocol] = [herd.pick(earlier), herd.pick([1, 2])];
        const changed = roundTrip(
          (out) => writeTrackChange(out, units, old, track, at, protocol),
          (source) => readTrackChange(source, units, old, at, protocol),
        );
        expect([line(whole, at), line(changed, at)]).toEqual([line(track, at), line(track, at)]);
        earlier.push(track, whole);
      }
    }),
    runs(60),
  );
});

test('a version stream keeps the far table equal across the wrap of its sequence, and notices every gap', () => {
  fc.assert(
    fc.property(anySetting, fc.nat(), firstTicks, (setting, seed, first) => {
      const random = seededRandom(seed);
      const herd = new Herd(setting, random, 10, first);
      const versionOf = (id) => herd.members.find((member) => member.id === id).version;
      const writer = new StreamWriter(setting.model, { versionOf, stampOf: versionOf }, 2 ** 45);
      writer.sequence = SEQUENCES - 4;
      const dropped = new Map();
      const reader = new StreamReader(setting.model, {
        add: (version) => ({ version }),
        change: (row, version) => (row.version = version),
        drop: (row, despawned) => dropped.set(row.version.id, despawned),
      });
      const held = new Set();
      let gap = false;
      for (let tick = first + 1; tick < first + 40; tick++) {
        herd.step(tick);
        const released = new Map();
        for (const member of herd.members.filter(() => random() < 0.15)) {
          if (held.delete(member)) writer.release(member.id, released.set(member.id, random() < 0.5).get(member.id));
          else if (held.add(member)) writer.hold(member.id);
        }
        const out = new BitWriter();
        writer.writePacket(out, tick);
        if (random() < 0.1) {
          gap = true;
          continue;
        }
        const source = new BitReader(out.finish());
        const header = readPacketHeader(source);
        expect(reader.follows(header)).toBe(header.keyframe || !gap);
        if (!reader.follows(header)) {
          writer.requestKeyframe();
          continue;
        }
        gap = false;
        dropped.clear();
        reader.readRows(source, header);
        const table = (rows) => [...rows].map(({ version }) => `${plain(version)} ${version.tick}`).sort();
        expect(table(reader.rows.values())).toEqual(table(held));
        if (!header.keyframe) expect(dropped).toEqual(released);
      }
    }),
    runs(60),
  );
});

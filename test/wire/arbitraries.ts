import fc from 'fast-check';
import { defineSchema, t } from 'shardless';
import { BitReader, BitWriter } from '../../lib/model/bits.ts';
import { Model } from '../../lib/model/model.ts';
import { LEAPS, Track } from '../../lib/replication/track.ts';
import { Version } from '../../lib/replication/version.ts';
import { Tracker } from '../../services/zone/handoff/tracker.ts';

/** The same cases on every run. Set SEED to try others. */
export const runs = (numRuns) => ({ numRuns, seed: Number(process.env.SEED ?? 1) });

const between = (min, max) => fc.bigInt(BigInt(min), BigInt(max)).map(Number);
const bound = fc.oneof(fc.integer({ min: -300, max: 5000 }), fc.maxSafeInteger());
const named = (items) => Object.fromEntries(items.map((item, i) => [`f${i}`, item]));

/** Each is a field, and an arbitrary of values that may be assigned to it. */
const { anyField } = fc.letrec((tie) => ({
  anyField: fc.oneof(
    { maxDepth: 3 },
    fc.constant({ field: t.bool(), values: fc.boolean() }),
    fc.tuple(bound, bound).map(([a, b]) => {
      const [min, max] = [Math.min(a, b), Math.max(a, b)];
      const nearEnds = [between(min, Math.min(max, min + 300)), between(Math.max(min, max - 300), max)];
      return { field: t.int(min, max), values: fc.oneof(between(min, max), ...nearEnds) };
    }),
    fc
      .tuple(fc.integer({ min: -1e6, max: 1e6 }), fc.integer({ min: 8, max: 1e6 }), fc.constantFrom(1e-4, 0.01, 0.3, 7))
      .map(([min, span, step]) => ({
        field: t.float(min, min + span, step),
        values: between(0, span * 1000).map((offset) => min + offset / 1000),
      })),
    fc
      .integer({ min: 1, max: 24 })
      .map((bits) => ({ field: t.angle(bits), values: between(-2e7, 2e7).map((micro) => micro / 1e6) })),
    fc
      .uniqueArray(fc.string(), { minLength: 1, maxLength: 9 })
      .map((choices) => ({ field: t.enum(...choices), values: fc.constantFrom(...choices) })),
    fc.integer({ min: 1, max: 60 }).map((maxBytes) => ({
      field: t.string(maxBytes).clamp(),
      values: fc.string({ unit: fc.constantFrom('a', '\0', 'é', '漢', '🐺', '\ufeff', '\ud83d', '\u{10ffff}') }),
    })),
    fc.constant({ field: t.entity(), values: fc.option(between(1, Number.MAX_SAFE_INTEGER)) }),
    fc.tuple(tie('anyField'), fc.integer({ min: 1, max: 4 })).map(([item, maxLength]) => ({
      field: t.list(item.field, maxLength),
      values: fc.array(item.values, { maxLength }),
    })),
    fc.array(tie('anyField'), { maxLength: 3 }).map((parts) => {
      const { fields, values } = recordOf(parts);
      return { field: t.struct(fields), values };
    }),
  ),
}));

function recordOf(parts) {
  return {
    fields: named(parts.map(({ field }) => field)),
    values: fc.record(named(parts.map(({ values }) => values))),
  };
}

export const anyRecord = fc.array(anyField, { maxLength: 9 }).map(recordOf);

const anyWorld = fc.record(
  {
    width: fc.constantFrom(100, 4096, 1e7),
    height: fc.constantFrom(77.7, 1024),
    precision: fc.constantFrom(0.001, 0.01, 0.3),
    elevation: fc.constantFrom([-50, 50], [10, 900]),
  },
  { requiredKeys: ['width', 'height', 'precision'] },
);

export function modelOf(entities, world = { width: 1024, height: 1024 }, more = {}) {
  return new Model(defineSchema({ world, interest: { radius: 50 }, avatar: 'player', entities, ...more }).spec);
}

/** A random schema, with a pool of records for each kind's public fields and for the avatar's own. */
export const anySetting = fc.tuple(anyWorld, anyRecord, anyRecord, anyField).chain(([world, player, wolf, secret]) => {
  const model = modelOf({ player: { ...player.fields, secret: secret.field.owner() }, wolf: wolf.fields }, world);
  const pool = (values, codec) =>
    fc.array(
      values.map((value) => codec.accept(value)),
      { minLength: 3, maxLength: 3 },
    );
  return fc.record({
    model: fc.constant(Object.assign(model, { [fc.toStringMethod]: () => JSON.stringify(model.spec) })),
    pools: fc.tuple(...[player, wolf].map(({ values }, i) => pool(values, model.kinds.list[i].shown))),
    owned: pool(fc.record({ secret: secret.values }), model.avatar.owned),
  });
});

/** Writes after `offset` bits and before a sentinel, and insists that the reader stops where the writer did. */
export function roundTrip(write, read, offset = 0) {
  const out = new BitWriter();
  out.uint(0, offset);
  write(out);
  out.bits(0x5a5, 12);
  const source = new BitReader(out.finish());
  source.uint(offset);
  const result = read(source);
  if (source.bits(12) !== 0x5a5 || source.remaining > 7) throw new Error('the reader lost its place');
  return result;
}

/** A version as plain data. Two tracks on one line give the same. */
export const plain = ({ id, kind, track, values }) =>
  JSON.stringify([
    id,
    kind.name,
    track.xAt(0),
    track.yAt(0),
    track.zAt(0),
    track.vx,
    track.vy,
    track.vz,
    track.leaps,
    values,
  ]);

/** Entities that walk, turn, stop, teleport and change fields at random. The first is an avatar. */
export class Herd {
  constructor({ model, pools }, random, count, tick) {
    Object.assign(this, { model, pools, random });
    let id = 0;
    this.members = Array.from({ length: count }, (_, i) => {
      id += 1 + Math.floor(2 ** (random() * 44) * Math.round(random()));
      const kind = model.kinds.list[i === 0 ? 0 : this.pick([0, 1])];
      const at = this.anywhere();
      const version = new Version(id, kind, tick, Track.still(tick, at), this.pick(pools[kind.index]));
      return { id, at, stride: { x: 0, y: 0, z: 0 }, version };
    });
  }

  pick(items) {
    return items[Math.floor(this.random() * items.length)];
  }

  point(coordinate) {
    const { x, y, z } = this.model.units;
    return { x: coordinate(x), y: coordinate(y), z: coordinate(z) };
  }

  /** Protocol 1 has none. */
  leaps = true;

  anywhere() {
    return this.point((axis) => axis.toFine(axis.min + this.random() * (axis.max - axis.min), 'herd'));
  }

  step(tick) {
    const { random } = this;
    for (const member of this.members) {
      const { id, kind, track: old, values: before } = member.version;
      const from = member.at;
      member.restless = random() < (member.restless ? 0.9 : 0.05);
      if (member.restless) member.stride = this.point(({ name }) => member.stride[name] + (random() - 0.5) * 0.1);
      else if (random() < 0.2) {
        const speed = this.pick([0, 0.01, 0.3, 3]);
        member.stride = this.point(() => (random() - 0.5) * speed);
      }
      const teleports = random() < 0.02;
      member.at = teleports
        ? this.anywhere()
        : this.point((axis) => axis.toFine(axis.fromFine(from[axis.name]) + member.stride[axis.name], 'herd'));
      let track = old;
      if (teleports) track = Track.still(tick, member.at, (old.leaps + +(this.leaps && random() < 0.7)) % LEAPS);
      else {
        const next = (member.tracker ??= new Tracker()).trackFor(0, old, tick, from, member.at);
        if (next !== old) track = new Track(...Object.values(next));
      }
      const other = random() < 0.2 && this.pick(this.pools[kind.index]);
      const values = other ? before.map((value, i) => (random() < 0.5 ? other[i] : value)) : before;
      if (track !== old || other) member.version = new Version(id, kind, tick, track, values);
    }
  }
}

import { expect } from 'vitest';

const LATE_TICKS = 3;

/**
 * A brute-force judge of clients' views, which shares no code with the product. It is told where every entity
 * truly is at each tick. Published positions may be off by the precision on each axis, so within that band around
 * a radius either answer is right.
 */
export class Oracle {
  /** By tick, then by id. */
  truth = new Map();
  checked = 0;

  /** By entity: where it is. */
  spaces = new WeakMap();
  excused = new Set();

  /** `stride` is the furthest that a far-seen kind goes in a tick. */
  constructor({ radius, hysteresis, precision, kinds = {}, stride = 0 }) {
    Object.assign(this, { radius, hysteresis, precision, kinds, stride, band: 2 * Math.SQRT2 * precision });
  }

  /** `entity` is a plain object with id, x, y and the public fields. */
  record(tick, entity, space = { name: 'world', key: null }) {
    if (!this.truth.has(tick)) this.truth.set(tick, new Map());
    this.truth.get(tick).set(entity.id, entity);
    this.spaces.set(entity, JSON.stringify([space.name, space.key]));
  }

  /** An entity that is teleporting is not judged, and nor is its view, for so many ticks. */
  excuse(id, tick, ticks) {
    for (let i = 0; i < ticks; i++) this.excused.add(`${id} ${tick + i}`);
  }

  forgetBefore(tick) {
    for (const old of this.truth.keys()) if (old < tick) this.truth.delete(old);
  }

  /**
   * Lists what is wrong with a view (a Map by id) at a tick. `before` is the set of ids in that client's view one
   * tick earlier, or null if that is unknown, in which case the ring between the two radii is not judged.
   */
  judge(tick, selfId, view, before, space = { name: 'world', key: null }) {
    const { hysteresis, precision } = this;
    const isExcused = (id) => this.excused.size > 0 && this.excused.has(`${id} ${tick}`);
    if (isExcused(selfId)) return [];
    const world = this.truth.get(tick);
    const self = world?.get(selfId);
    if (!self) return [`tick ${tick}: nothing is known of the viewer ${selfId}`];
    const faults = [];
    const fault = (id, what) => faults.push(`tick ${tick}, viewer ${selfId}, entity ${id}: ${what}`);
    for (const id of view.keys()) if (!world.has(id) && !isExcused(id)) fault(id, 'is shown, but does not exist');
    if (this.spaces.get(self) !== JSON.stringify([space.name, space.key])) fault(selfId, `is not in ${space.name}`);
    for (const real of world.values()) {
      const { id } = real;
      if (isExcused(id)) continue;
      const radius = this.kinds[real.kind] ?? this.radius;
      const isBeside = this.spaces.get(real) === this.spaces.get(self);
      const distance = isBeside ? Math.sqrt((real.x - self.x) ** 2 + (real.y - self.y) ** 2) : Infinity;
      if (distance > radius + hysteresis && !view.has(id)) continue;
      // Beyond the ordinary radius, it may be shown as its track of three ticks ago would have it.
      const isFar = radius > this.radius && distance > this.radius + hysteresis;
      const lag = isFar ? 2 * LATE_TICKS * this.stride : 0;
      const band = this.band + lag;
      const lately = (name) =>
        Array.from({ length: isFar ? LATE_TICKS : 0 }, (_, i) => this.truth.get(tick - i - 1)?.get(id)?.[name]);
      const mustWithin = before?.has(id) ? radius + hysteresis : radius;
      const mayWithin = before === null || before.has(id) ? radius + hysteresis : radius;
      const shown = view.get(id);
      if (!shown && distance < mustWithin - band) fault(id, `is missing at distance ${distance}`);
      if (shown && distance > mayWithin + band) fault(id, `is shown at distance ${distance}`);
      for (const [name, value] of shown ? Object.entries(real) : []) {
        const right = 'xyz'.includes(name)
          ? Math.abs(shown[name] - value) <= precision + lag + 1e-9
          : [value, ...lately(name)].some((each) => JSON.stringify(shown[name]) === JSON.stringify(each));
        if (!right) fault(id, `${name} is ${shown[name]}, not ${value}`);
      }
    }
    this.checked++;
    return faults;
  }

  /** Judges each snapshot that a client applies from now on. Call `verify()` on the result at the end. */
  watch(client) {
    const faults = [];
    let last = null;
    client.on('snapshot', (tick) => {
      faults.push(
        ...this.judge(tick, client.self.id, client.entities, last?.tick === tick - 1 ? last.ids : null, client.space),
      );
      last = { tick, ids: new Set(client.entities.keys()) };
    });
    return { faults, verify: () => expect(faults.slice(0, 5)).toEqual([]) };
  }
}

import { expect } from 'vitest';

/**
 * A brute-force judge of clients' views, which shares no code with the product. It is told where every entity
 * truly is at each tick. Published positions may be off by the precision on each axis, so within that band around
 * a radius either answer is right.
 */
export class Oracle {
  /** By tick, then by id. */
  truth = new Map();
  checked = 0;

  constructor({ radius, hysteresis, precision }) {
    Object.assign(this, { radius, hysteresis, precision, band: 2 * Math.SQRT2 * precision });
  }

  /** `entity` is a plain object with id, x, y and the public fields. */
  record(tick, entity) {
    if (!this.truth.has(tick)) this.truth.set(tick, new Map());
    this.truth.get(tick).set(entity.id, entity);
  }

  forgetBefore(tick) {
    for (const old of this.truth.keys()) if (old < tick) this.truth.delete(old);
  }

  /**
   * Lists what is wrong with a view (a Map by id) at a tick. `before` is the set of ids in that client's view one
   * tick earlier, or null if that is unknown, in which case the ring between the two radii is not judged.
   */
  judge(tick, selfId, view, before) {
    const { radius, hysteresis, band, precision } = this;
    const world = this.truth.get(tick);
    const self = world?.get(selfId);
    if (!self) return [`tick ${tick}: nothing is known of the viewer ${selfId}`];
    const faults = [];
    const fault = (id, what) => faults.push(`tick ${tick}, viewer ${selfId}, entity ${id}: ${what}`);
    for (const id of view.keys()) if (!world.has(id)) fault(id, 'is shown, but does not exist');
    for (const real of world.values()) {
      const { id } = real;
      const distance = Math.sqrt((real.x - self.x) ** 2 + (real.y - self.y) ** 2);
      if (distance > radius + hysteresis && !view.has(id)) continue;
      const mustWithin = before?.has(id) ? radius + hysteresis : radius;
      const mayWithin = before === null || before.has(id) ? radius + hysteresis : radius;
      const shown = view.get(id);
      if (!shown && distance < mustWithin - band) fault(id, `is missing at distance ${distance}`);
      if (shown && distance > mayWithin + band) fault(id, `is shown at distance ${distance}`);
      for (const [name, value] of shown ? Object.entries(real) : []) {
        const right = 'xyz'.includes(name)
          ? Math.abs(shown[name] - value) <= precision + 1e-9
          : JSON.stringify(shown[name]) === JSON.stringify(value);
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
      faults.push(...this.judge(tick, client.self.id, client.entities, last?.tick === tick - 1 ? last.ids : null));
      last = { tick, ids: new Set(client.entities.keys()) };
    });
    return { faults, verify: () => expect(faults.slice(0, 5)).toEqual([]) };
  }
}

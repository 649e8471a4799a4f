import type { Track } from '../../../lib/replication/track.ts';

/** Where each of the scene's slots is, in track units. An empty slot is at NaN, which is near nothing. */
export class Positions {
  /** x and y of each slot, side by side so that one cache line has both. */
  now = new Float64Array(2 * 256);
  /** The same for the tracks: where each is at tick 0, and its velocity. */
  private starts = new Float64Array(this.now.length);
  private velocities = new Float64Array(this.now.length);

  set(slot: number, track: Track): void {
    const at = 2 * slot;
    if (at >= this.now.length) this.grow();
    this.starts[at] = track.xAt(0);
    this.starts[at + 1] = track.yAt(0);
    this.velocities[at] = track.vx;
    this.velocities[at + 1] = track.vy;
  }

  clear(slot: number): void {
    this.starts[2 * slot] = NaN;
  }

  advance(tick: number, slots: number): void {
    const { now, starts, velocities } = this;
    for (let i = 0; i < 2 * slots; i++) now[i] = starts[i] + velocities[i] * tick;
  }

  private grow(): void {
    for (const name of ['now', 'starts', 'velocities'] as const) {
      const larger = new Float64Array(2 * this[name].length);
      larger.set(this[name]);
      this[name] = larger;
    }
  }
}

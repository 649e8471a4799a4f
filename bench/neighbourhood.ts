import { TRACK_PER_STEP } from '../lib/model/units.ts';
import { Places } from '../lib/replication/places.ts';
import { Track } from '../lib/replication/track.ts';
import { Ring, Rings } from '../services/zone/subscriptions/rings.ts';
import { PRECISION, RADIUS, type Trace } from './workloads.ts';

/** Track units to the metre. */
const SCALE = TRACK_PER_STEP / PRECISION;

/** An interest query for the peers, which have none. It is the zone's own, so neither has the better. */
export class Neighbourhood {
  readonly rings: Ring[];
  private readonly places: Places;
  private readonly sets: Rings;
  private tick = 0;

  constructor(private readonly trace: Trace) {
    const { walkers, side } = trace;
    this.rings = walkers.map(() => new Ring());
    this.places = new Places(RADIUS * SCALE, side * SCALE, side * SCALE);
    this.places.reserve(walkers.length);
    this.sets = new Rings(this.places, RADIUS * SCALE, RADIUS * SCALE);
  }

  /** Takes the trace's positions. A peer is not charged for it. */
  follow(): void {
    const tick = ++this.tick;
    this.places.disturbances.clear();
    // A velocity keeps each among the movers.
    this.trace.walkers.forEach(({ x, y }, i) =>
      this.places.set(i, new Track(tick, x * SCALE, y * SCALE, 0, 1, 0, 0), tick),
    );
    this.places.advance(tick);
  }

  update(viewer: number): Rings {
    const { now } = this.places;
    this.sets.update(this.rings[viewer], now[2 * viewer], now[2 * viewer + 1], null);
    return this.sets;
  }
}

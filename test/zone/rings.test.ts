import { expect, test, vi } from 'vitest';
import { Places } from '../../lib/replication/places.ts';
import { Track } from '../../lib/replication/track.ts';
import { seededRandom } from '../../lib/runtime/random.ts';
import { Ring, Rings } from '../../services/zone/subscriptions/rings.ts';

const [RADIUS, SIDE, COUNT] = [1000, 4000, 300];

test.each([
  [0, 5, 1],
  [100, 5, 2],
  [100, 60, 3],
  [2000, 20, 4],
])(
  'rings equal a full search, with hysteresis %i and speeds to %i, as things dart, jump, come and go',
  (hysteresis, top, seed) => {
    const random = seededRandom(seed);
    const places = new Places(RADIUS, SIDE, SIDE);
    const rings = new Rings(places, RADIUS, RADIUS + hysteresis);
    const search = vi.spyOn(places, 'query');
    places.reserve(COUNT);
    const whole = (most) => Math.floor(random() * most);
    const velocity = () => (random() < 0.3 ? 0 : (random() < 0.02 ? 30 : 1) * (whole(2 * top + 1) - top));
    const tracks = Array(COUNT).fill(null);
    const viewers = Array.from({ length: 10 }, () => ({ ring: new Ring(), expected: new Set() }));

    for (let tick = 1; tick < 600; tick += random() < 0.05 ? 3 : 1) {
      tracks.forEach((track, slot) => {
        const outside = track && [track.xAt(tick), track.yAt(tick)].some((at) => at < 0 || at > SIDE);
        const jumps = outside || random() < (track ? 0.002 : tick === 1 ? 1 : 0.1);
        const [x, y] = jumps || !track ? [whole(SIDE), whole(SIDE)] : [track.xAt(tick), track.yAt(tick)];
        if (jumps || (track && random() < 0.02)) {
          places.set(slot, (tracks[slot] = new Track(tick, x, y, 0, velocity(), velocity(), 0)), tick);
        } else if (track && slot >= viewers.length && random() < 0.002) {
          tracks[slot] = null;
          places.clear(slot);
        }
      });
      places.advance(tick);
      viewers.forEach((viewer, self) => {
        const [x, y] = [tracks[self].xAt(tick), tracks[self].yAt(tick)];
        const before = viewer.expected;
        const sees = (track, slot) =>
          track &&
          (track.xAt(tick) - x) ** 2 + (track.yAt(tick) - y) ** 2 <=
            (RADIUS + (before.has(slot) ? hysteresis : 0)) ** 2;
        const expected = tracks.flatMap((track, slot) => (sees(track, slot) ? slot : []));
        viewer.expected = new Set(expected);
        rings.update(viewer.ring, x, y, null);
        const sorted = (slots) => slots.toSorted((a, b) => a - b).join();
        expect([viewer.ring.members, rings.entered, rings.left].map(sorted)).toEqual(
          [
            expected,
            expected.filter((slot) => !before.has(slot)),
            [...before].filter((slot) => !viewer.expected.has(slot)),
          ].map(sorted),
        );
      });
      places.disturbances.clear();
    }
    if (top === 5) expect(search.mock.calls.length).toBeLessThan((550 * viewers.length) / 5);
  },
);

import type { Results } from '../scenarios.ts';
import { atMost, fixed, multiple, type Verdict } from '../verdicts.ts';

export const SPACE_ROWS: ((results: Results) => Verdict)[] = [
  ({ entries }) => atMost('From a command to the first snapshot in a new instance: median', entries.median, 5, 'ticks'),
  ({ entries }) => atMost('The same: p99', entries.p99, 10, 'ticks'),
  (r) => multiple('2,000 instances against one space: CPU µs', r.instances.other.micros, r.instances.base.micros, 1.5),
  ({ churn: { perSecond } }) => ({
    what: 'Instances opened and closed, a second',
    measured: fixed(perSecond),
    target: '50',
    met: perSecond >= 49,
  }),
  ({ churn: { first, last } }) =>
    multiple(
      "The same: zones' live kB, fifth minute against first",
      last.zoneBytes / 1000,
      first.zoneBytes / 1000,
      1.1,
    ),
  ({ churn: { first, last } }) =>
    multiple("The same: Redis's kB", last.redisBytes / 1000, first.redisBytes / 1000, 1.1),
  ({ houses: { none, many } }) =>
    multiple("100,000 stored instances against none: a zone's CPU ms a second", many.cpuMs, none.cpuMs, 1.1),
  ({ houses: { none, many } }) => multiple('The same: its live kB', many.liveBytes / 1000, none.liveBytes / 1000, 1.1),
  (r) =>
    multiple('Roam with 20 far-seen bosses against none: CPU µs', r.bosses.other.micros, r.bosses.base.micros, 1.1),
  (r) => multiple('The same: border bytes a tick', r.bosses.other.borderBytes, r.bosses.base.borderBytes, 1.1),
  (r) => multiple('The same: entities in view', r.bosses.other.inView, r.bosses.base.inView),
];

import { IDLE_ROWS } from './idle/targets.ts';
import type { Results } from './scenarios.ts';
import { quantile } from './statistics.ts';
import { atMost, fixed, fraction, multiple, type Verdict } from './verdicts.ts';
import { TICK_RATE } from './workloads.ts';

const sum = (values: Record<string, number>): number => Object.values(values).reduce((a, b) => a + b);

/** Each makes one row of the table from the scenarios that it reads. Bytes and µs are for one client and one tick. */
export const ROWS: ((results: Results) => Verdict)[] = [
  (r) => fraction('Bytes against Colyseus, roam', r.roam.bytes, r.roamColyseus.bytes, 10),
  (r) => fraction('Bytes against Colyseus, steer', r.steer.bytes, r.steerColyseus.bytes, 3),
  (r) => fraction('Replication µs against Colyseus, roam', r.roam.micros, r.roamColyseus.micros, 5),
  (r) => fraction('Replication µs against Colyseus, steer', r.steer.micros, r.steerColyseus.micros, 5),
  (r) => multiple('Whole cluster µs against bare uWS', sum(r.cluster.micros), r.bare, 2.5),
  (r) => multiple('µs at 20,000 players against 2,000', r.growth.micros, r.roam.micros, 1.5),
  ...(['roam', 'steer'] as const).flatMap((name) => [
    (r: Results) =>
      multiple(`µs on eight gateways against one, ${name}`, r[`${name}Affinity`].micros, r[name].micros, 1.5),
    (r: Results) => multiple(`The same without affinity, ${name}`, r[`${name}Scattered`].micros, r[name].micros),
  ]),
  (r) => atMost('100,000 entities: p99 tick', quantile(r.large.zoneTickMs, 0.99), 500 / TICK_RATE, 'ms'),
  ...(['crowd', 'melee'] as const).flatMap((name) => [
    (r: Results) => atMost(`${name}: largest snapshot`, r[name].largestBytes, 1000, 'bytes'),
    (r: Results) => atMost(`${name}: nearest 20 stale at p99`, r[name].nearestStaleP99, 2, 'ticks'),
    (r: Results) => atMost(`${name}: stalest entity`, r[name].worstStale, 2 * TICK_RATE, 'ticks'),
    (r: Results) => atMost(`${name}: a newcomer has everyone`, r[name].newcomerTicks, 2 * TICK_RATE, 'ticks'),
  ]),
  (r) => atMost('Gateway memory a client, live heap', r.cluster.gatewayBytes.heap / 1000, 50, 'kB'),
  (r) => atMost('Gateway memory a client, resident', r.cluster.gatewayBytes.resident / 1000, 50, 'kB'),
  ({ cluster: { report } }) => {
    const dropped = report.bots - report.connected + report.reconnects;
    const measured = `${dropped} dropped; the slowest has ${report.slowestSnapshotsPerSecond} a second`;
    return {
      what: `${fixed(report.bots)} real bots`,
      measured,
      target: '0; ≥ 19',
      met: dropped === 0 && report.slowestSnapshotsPerSecond >= 19,
    };
  },
  ...(['roam', 'steer'] as const).flatMap((name) => [
    (r: Results) => {
      const { bytes, micros } = r[`${name}ColyseusTracks`];
      return {
        what: `Colyseus with hand-written tracks, ${name}`,
        measured: `${fixed(bytes)} bytes, ${fixed(micros)} µs`,
      };
    },
    (r: Results) => {
      const { world, inView, changed } = r[`${name}Json`];
      return {
        what: `JSON bytes, ${name}: world, in view, changed`,
        measured: [world, inView, changed].map((n) => fixed(n, 0)).join('; '),
      };
    },
  ]),
  ...IDLE_ROWS,
];

import { judgeDecoding } from './csharp/decoding.ts';
import { IDLE_ROWS } from './idle/targets.ts';
import type { Results } from './scenarios.ts';
import { SOCIAL_ROWS } from './social/targets.ts';
import { SPACE_ROWS } from './spaces/targets.ts';
import { STAFF_ROWS } from './staff/targets.ts';
import { quantile } from './statistics.ts';
import { atMost, fixed, fraction, multiple, type Verdict } from './verdicts.ts';
import { TICK_RATE } from './workloads.ts';

const sum = (values: Record<string, number>): number => Object.values(values).reduce((a, b) => a + b);

const p99 = ({ zoneTickMs }: { zoneTickMs: number[] }): number => quantile(zoneTickMs, 0.99);

/** Each makes one row of the table from the scenarios that it reads. Bytes and µs are for one client and one tick. */
export const ROWS: ((results: Results) => Verdict)[] = [
  (r) => fraction('Bytes against Colyseus, roam', r.roam.bytes, r.roamColyseus.bytes, 25),
  (r) => fraction('Bytes against Colyseus, steer', r.steer.bytes, r.steerColyseus.bytes, 7),
  ...(['roam', 'steer'] as const).flatMap((name) => [
    (r: Results) =>
      multiple(
        `Bytes on UDP at 2% loss against 0.1.0, ${name}`,
        r[`${name}Lossy`].bytes,
        r[`${name}Released`].bytes,
        1,
      ),
    (r: Results) => ({ what: `Upstream, ${name}`, measured: `${fixed(r[name].upstreamBytes)} bytes` }),
    (r: Results) => multiple(`Replication µs against 0.1.0, ${name}`, r[name].micros, r[`${name}Released`].micros),
  ]),
  (r) => fraction('Replication µs against Colyseus, roam', r.roam.micros, r.roamColyseus.micros, 12),
  (r) => fraction('Replication µs against Colyseus, steer', r.steer.micros, r.steerColyseus.micros, 6),
  (r) => fraction('The same against its hand-written tracks, roam', r.roam.micros, r.roamColyseusTracks.micros, 2),
  (r) => multiple('Whole cluster µs a snapshot against bare uWS', sum(r.cluster.micros), r.bare, 1.8),
  (r) => multiple('µs at 20,000 players against 2,000', r.growth.micros, r.roam.micros, 1.5),
  ...(['roam', 'steer'] as const).flatMap((name) => [
    (r: Results) =>
      multiple(`µs on eight gateways against one, ${name}`, r[`${name}Affinity`].micros, r[name].micros, 1.5),
    (r: Results) => multiple(`The same without affinity, ${name}`, r[`${name}Scattered`].micros, r[name].micros, 1.5),
  ]),
  (r) => fraction('100,000 entities: p99 tick in ms against 0.1.0', p99(r.large), p99(r.largeReleased), 3),
  ...(['crowd', 'melee'] as const).flatMap((name) => [
    (r: Results) => atMost(`${name}: largest snapshot`, r[name].largestBytes, 1000, 'bytes'),
    (r: Results) => atMost(`${name}: nearest 20 stale at p99`, r[name].nearestStaleP99, 2, 'ticks'),
    (r: Results) => atMost(`${name}: stalest entity`, r[name].worstStale, 2 * TICK_RATE, 'ticks'),
    (r: Results) => atMost(`${name}: a newcomer has everyone`, r[name].newcomerTicks, 2 * TICK_RATE, 'ticks'),
  ]),
  (r) => atMost('Gateway memory a client, live heap', r.cluster.gatewayBytes.heap / 1000, 30, 'kB'),
  (r) => atMost('Gateway memory a client, resident', r.cluster.gatewayBytes.resident / 1000, 30, 'kB'),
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
  (r) => judgeDecoding('roam', r.roamDecoding).time,
  (r) => judgeDecoding('roam', r.roamDecoding).memory,
  ...IDLE_ROWS,
  ...SOCIAL_ROWS,
  ...SPACE_ROWS,
  ...STAFF_ROWS,
];

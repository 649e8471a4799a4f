import { emptySample, type Sample } from '../../lib/swarm/sample.ts';

const MAX_ROUND_TRIPS = 200_000;

/** Joins the samples that several threads took at one moment. */
export function mergeSamples(samples: readonly Sample[]): Sample {
  const merged = emptySample();
  for (const sample of samples) {
    addSample(merged, sample);
    merged.connected += sample.connected;
    merged.onUdp += sample.onUdp;
    merged.slowestRate = Math.min(merged.slowestRate, sample.slowestRate);
    merged.busy = Math.max(merged.busy, sample.busy);
  }
  return merged;
}

/** Adds the counts of `more` to `total`. */
export function addSample(total: Sample, more: Sample): void {
  for (const key of ['reconnects', 'botSeconds', 'bytes', 'snapshots', 'fullSnapshots', 'lostSnapshots'] as const) {
    total[key] += more[key];
  }
  for (const [message, count] of Object.entries(more.errors))
    total.errors[message] = (total.errors[message] ?? 0) + count;
  // Thinned as it grows, so that a long run needs no more memory than a short one.
  total.roundTripsMs = total.roundTripsMs.concat(more.roundTripsMs);
  if (total.roundTripsMs.length > MAX_ROUND_TRIPS)
    total.roundTripsMs = total.roundTripsMs.filter(() => Math.random() < 0.5);
}

export interface Report {
  bots: number;
  /** When the run ended. */
  connected: number;
  onUdp: number;
  errors: number;
  errorMessages: Record<string, number>;
  reconnects: number;
  seconds: number;
  bytesReceived: number;
  bytesPerSecondPerClient: number;
  snapshotsPerSecond: number;
  slowestSnapshotsPerSecond: number;
  /** The mean share of the time that the swarm's busiest thread was working. */
  swarmBusy: number;
  fullSnapshots: number;
  lostSnapshots: number;
  roundTripMs: { p50: number; p99: number };
}

export function reportOf(sample: Sample, bots: number, seconds: number): Report {
  const sorted = Float64Array.from(sample.roundTripsMs).sort();
  const quantile = (share: number): number => rounded(sorted[Math.floor(share * (sorted.length - 1))] ?? 0);
  return {
    bots,
    connected: sample.connected,
    onUdp: sample.onUdp,
    errors: Object.values(sample.errors).reduce((sum, count) => sum + count, 0),
    errorMessages: sample.errors,
    reconnects: sample.reconnects,
    seconds: rounded(seconds),
    bytesReceived: sample.bytes,
    bytesPerSecondPerClient: rounded(sample.bytes / (sample.botSeconds || 1)),
    snapshotsPerSecond: rounded(sample.snapshots / (sample.botSeconds || 1)),
    slowestSnapshotsPerSecond: Number.isFinite(sample.slowestRate) ? rounded(sample.slowestRate) : 0,
    swarmBusy: rounded(sample.busy),
    fullSnapshots: sample.fullSnapshots,
    lostSnapshots: sample.lostSnapshots,
    roundTripMs: { p50: quantile(0.5), p99: quantile(0.99) },
  };
}

function rounded(value: number): number {
  return Math.round(value * 100) / 100;
}

export function progressLine(report: Report, errorsSoFar: number): string {
  return (
    `${Math.round(report.seconds)} s: ${report.connected}/${report.bots} connected, ${errorsSoFar} errors, ` +
    `${Math.round(report.bytesPerSecondPerClient)} B/s and ${report.snapshotsPerSecond.toFixed(1)} snapshots/s each, ` +
    `round trip ${report.roundTripMs.p50.toFixed(1)} ms`
  );
}

export function reportRows(report: Report): string[][] {
  return [
    ['Bots connected', `${report.connected} of ${report.bots}${report.onUdp > 0 ? `, ${report.onUdp} on UDP` : ''}`],
    ['Errors', `${report.errors}`],
    ...Object.entries(report.errorMessages).map(([message, count]) => ['', `${count} × ${message}`]),
    ['Reconnects', `${report.reconnects}`],
    ['Bytes a second per client', `${Math.round(report.bytesPerSecondPerClient)}`],
    ['Snapshots a second per client', report.snapshotsPerSecond.toFixed(1)],
    ['The same, for the slowest', report.slowestSnapshotsPerSecond.toFixed(1)],
    ['Snapshots full / lost', `${report.fullSnapshots} / ${report.lostSnapshots}`],
    ['Round trip p50 / p99', `${report.roundTripMs.p50.toFixed(1)} / ${report.roundTripMs.p99.toFixed(1)} ms`],
  ];
}

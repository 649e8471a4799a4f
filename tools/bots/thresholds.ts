import type { Report } from './report.ts';

/** Beyond this, the swarm's own delays show in what it measures. */
const SATURATED = 0.85;

export interface Thresholds {
  maxErrors?: number;
  maxReconnects?: number;
  minSnapshotRate?: number;
  maxP99?: number;
  maxBytes?: number;
}

/** One line for each threshold that a run has missed. */
export function missedThresholds(report: Report, limits: Thresholds): string[] {
  const {
    maxErrors = Infinity,
    maxReconnects = Infinity,
    minSnapshotRate = 0,
    maxP99 = Infinity,
    maxBytes = Infinity,
  } = limits;
  const { errors, reconnects, slowestSnapshotsPerSecond: rate, roundTripMs, bytesPerSecondPerClient: bytes } = report;
  return [
    errors > maxErrors && `--max-errors is ${maxErrors}, and there were ${errors}.`,
    reconnects > maxReconnects && `--max-reconnects is ${maxReconnects}, and there were ${reconnects}.`,
    rate < minSnapshotRate && `--min-snapshot-rate is ${minSnapshotRate}, and the slowest bot had ${rate}.`,
    roundTripMs.p99 > maxP99 && `--max-p99 is ${maxP99}, and the round trip was ${roundTripMs.p99} ms.`,
    bytes > maxBytes && `--max-bytes is ${maxBytes}, and each bot got ${bytes} a second.`,
  ].filter((line) => line !== false);
}

export function saturationWarning({ swarmBusy }: Report): string | undefined {
  if (swarmBusy < SATURATED) return undefined;
  const busy = `${Math.round(100 * swarmBusy)}%`;
  return `The swarm itself is the bottleneck: a thread was ${busy} busy. Use more --threads, or more machines.`;
}

export function udpWarning({ onUdp }: Report): string | undefined {
  if (onUdp > 0) return undefined;
  return 'No bot is on UDP, so this measured WebSockets. Check that the gateway has --udp-port, and that it can be reached.';
}

import type { GatewayMetrics } from './metrics.ts';

/** About this many clients a tick are observed in the histograms. Observing them all would cost as much as encoding. */
const SAMPLES_PER_TICK = 50;

/** Plain numbers for the hot paths, added to the metrics once a tick. */
export class Tally {
  private sentBytes = 0;
  private receivedBytes = 0;
  private full = 0;
  private delta = 0;
  private partial = 0;
  private skipped = 0;
  private viewed = 0;
  private frameMs = 0;
  private stride = 1;
  private turn = 0;
  private clients = 0;
  private sinceWeighed = 0;

  constructor(readonly metrics: GatewayMetrics) {}

  noteSent(bytes: number): void {
    this.sentBytes += bytes;
  }

  noteReceived(bytes: number): void {
    this.receivedBytes += bytes;
  }

  noteSnapshot(full: boolean, partial: boolean, viewed: number): void {
    if (full) this.full++;
    else this.delta++;
    if (partial) this.partial++;
    this.viewed += viewed;
  }

  noteSkipped(): void {
    this.skipped++;
  }

  noteFrame(ms: number): void {
    this.frameMs += ms;
  }

  /** Whether it is this client's turn to be observed. */
  samples(seat: number): boolean {
    return (seat + this.turn) % this.stride === 0;
  }

  /** True for about one snapshot a tick, and for each client in turn. */
  weighs(): boolean {
    if (++this.sinceWeighed <= this.clients) return false;
    this.sinceWeighed = 0;
    return true;
  }

  flush(clients: number, onUdp: number, throttled: number): void {
    const { metrics } = this;
    this.clients = clients;
    metrics.clients.set(clients);
    metrics.udpClients.set(onUdp);
    metrics.throttledClients.set(throttled);
    metrics.sentBytes.inc(this.sentBytes);
    metrics.receivedBytes.inc(this.receivedBytes);
    metrics.snapshots.inc({ kind: 'full' }, this.full);
    metrics.snapshots.inc({ kind: 'delta' }, this.delta);
    metrics.partialSnapshots.inc(this.partial);
    metrics.skippedSnapshots.inc(this.skipped);
    metrics.viewedEntities.inc(this.viewed);
    metrics.frameSeconds.inc(this.frameMs / 1000);
    this.sentBytes = this.receivedBytes = this.full = this.delta = 0;
    this.partial = this.skipped = this.viewed = this.frameMs = 0;
    this.stride = Math.max(1, Math.ceil(clients / SAMPLES_PER_TICK));
    this.turn++;
  }
}

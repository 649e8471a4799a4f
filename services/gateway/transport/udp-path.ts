import type { DatagramChannel } from './transport.ts';

/** With nothing heard for this long, or for three ticks, snapshots go back to the WebSocket. */
const FALL_BACK_MS = 450;

/** A client's data channel, and whether snapshots should take it. They go the way that the last update came. */
export class UdpPath {
  chosen = false;
  heardAt = -Infinity;
  sentAt = -Infinity;
  private readonly patienceMs: number;

  constructor(
    readonly channel: DatagramChannel,
    tickMs: number,
  ) {
    this.patienceMs = Math.max(FALL_BACK_MS, 3 * tickMs);
  }

  inUse(now: number): boolean {
    return this.chosen && now - this.heardAt < this.patienceMs;
  }

  /** False if the message must take the WebSocket. */
  send(bytes: Uint8Array, now: number): boolean {
    if (!this.inUse(now)) return false;
    this.sentAt = now;
    return this.channel.send(bytes);
  }
}

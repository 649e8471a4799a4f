import type { UdpAnswer, UdpPeer } from '../../../lib/protocol/udp.ts';
import type { ChannelEvents, DatagramChannel, OpenDatagrams } from './transport.ts';

/** With nothing heard for this long, or for three ticks, snapshots go back to the WebSocket. */
const FALL_BACK_MS = 450;

/** A client's data channel, if it has one, and whether snapshots should take it. They go the way that the last update came. */
export class UdpPath {
  private channel: DatagramChannel | null = null;
  private chosen = false;
  private heardAt = -Infinity;
  private sentAt = -Infinity;
  private readonly patienceMs: number;

  constructor(
    /** Absent if the gateway has no UDP port. */
    private readonly openDatagrams: OpenDatagrams | undefined,
    tickMs: number,
  ) {
    this.patienceMs = Math.max(FALL_BACK_MS, 3 * tickMs);
  }

  get offered(): boolean {
    return this.openDatagrams !== undefined;
  }

  /** Replaces the last channel. If it throws, there is none. */
  open(offer: UdpPeer, events: ChannelEvents): UdpAnswer {
    this.close();
    this.channel = this.openDatagrams!(offer, events);
    return this.channel.answer;
  }

  close(): void {
    this.channel?.close();
    this.channel = null;
    this.chosen = false;
    this.heardAt = this.sentAt = -Infinity;
  }

  noteHeard(now: number): void {
    this.heardAt = now;
  }

  noteUpdate(byUdp: boolean): void {
    this.chosen = byUdp;
  }

  inUse(now: number): boolean {
    return this.chosen && now - this.heardAt < this.patienceMs;
  }

  /** If it has been given up, when the last snapshot or probe went down it. Otherwise -Infinity. */
  abandonedAt(now: number): number {
    return this.inUse(now) ? -Infinity : this.sentAt;
  }

  /** False if the message must take the WebSocket. */
  send(bytes: Uint8Array, now: number): boolean {
    if (!this.inUse(now)) return false;
    this.sentAt = now;
    return this.reply(bytes);
  }

  /** Sends whether the path is in use or not. False if the channel has closed. */
  reply(bytes: Uint8Array): boolean {
    return this.channel?.send(bytes) ?? false;
  }
}

import type { Cancel, Clock } from '../runtime/clock.ts';
import { TO_CLIENT, TO_GATEWAY, decodeJson, encodeJson, encodePing } from '../protocol/protocol.ts';
import { MAX_DATAGRAM_BYTES, type UdpAnswer } from '../protocol/udp.ts';
import type { Channel, OpenChannel } from './data-channel.ts';
import type { Socket } from './socket.ts';

/** A channel that has been quiet for this long is pinged, so that a quiet world is not taken for a dead path. */
const QUIET_MS = 150;
/** Beyond a round trip. The WebSocket then takes over, until the channel is heard again. */
const FALL_BACK_MS = 350;
/** A channel that is silent for this long is closed. The next is tried after a wait that doubles. */
const GIVE_UP_MS = 10_000;
const FIRST_RETRY_MS = 5000;
const LAST_RETRY_MS = 300_000;

/**
 * A data channel beside one WebSocket. Updates take it for as long as it is heard, and the gateway sends snapshots
 * the way that updates come. Nothing else changes, so the baseline outlives each switch.
 */
export class UdpPath {
  private channel: Channel | null = null;
  private startedAt = 0;
  private heardAt = -Infinity;
  private pingedAt = -Infinity;
  private retryMs = FIRST_RETRY_MS;
  private cancelRetry: Cancel | null = null;
  private closed = false;

  constructor(
    private readonly open: OpenChannel,
    private readonly socket: Socket,
    private readonly clock: Clock,
    private readonly tickMs: number,
    private readonly deliver: (bytes: Uint8Array) => void,
  ) {
    void this.start();
  }

  works(roundTripMs: number): boolean {
    return this.clock.now() - this.heardAt < Math.max(FALL_BACK_MS, 3 * this.tickMs) + roundTripMs;
  }

  /** False if the update must take the WebSocket. This also keeps watch, since a hidden tab's timers are slow. */
  send(update: Uint8Array, roundTripMs: number): boolean {
    const { channel, heardAt } = this;
    const now = this.clock.now();
    if (!channel) return false;
    if (now - Math.max(heardAt, this.startedAt) > GIVE_UP_MS) return this.giveUp();
    if (now - Math.max(heardAt, this.pingedAt) >= QUIET_MS) channel.send(encodePing((this.pingedAt = now)));
    if (!this.works(roundTripMs) || update.length > MAX_DATAGRAM_BYTES) return false;
    channel.send(update);
    return true;
  }

  answered(bytes: Uint8Array): void {
    this.channel?.accept(decodeJson(bytes) as unknown as UdpAnswer);
  }

  close(): void {
    this.closed = true;
    this.cancelRetry?.();
    this.channel?.close();
    this.channel = null;
  }

  private async start(): Promise<void> {
    const channel: Channel | null = await this.open((bytes) => {
      if (channel !== this.channel) return;
      this.heardAt = this.clock.now();
      if (bytes[0] !== TO_CLIENT.pong) this.retryMs = FIRST_RETRY_MS;
      this.deliver(bytes);
    }).catch(() => null);
    if (!channel || this.closed) return channel?.close();
    this.channel = channel;
    this.startedAt = this.clock.now();
    this.socket.send(encodeJson(TO_GATEWAY.udp, channel.offer));
  }

  private giveUp(): false {
    this.channel!.close();
    this.channel = null;
    this.cancelRetry = this.clock.after(this.retryMs, () => void this.start());
    this.retryMs = Math.min(2 * this.retryMs, LAST_RETRY_MS);
    return false;
  }
}

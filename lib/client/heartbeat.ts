import type { Cancel, Clock } from '../runtime/clock.ts';
import { decodeSignal, encodePing } from '../protocol/protocol.ts';

const PING_MS = 1000;
/** A socket that has brought nothing, not even a pong, in this many pings is taken for dead. */
const MAX_UNANSWERED_PINGS = 5;
/** While UDP works, the gateway is alive, and the socket is more likely stalled by loss than dead. */
const MAX_UNANSWERED_PINGS_ON_UDP = 20;

interface Line {
  readonly transport: 'websocket' | 'udp';
  send(bytes: Uint8Array): void;
}

/** Pings a connection, to time its round trip and to notice when it is dead. */
export class Heartbeat {
  roundTripMs = 0;
  stop: Cancel | undefined;
  private pingedAt = 0;
  private unanswered = 0;

  constructor(
    private readonly clock: Clock,
    private readonly line: Line,
    private readonly onDead: () => void,
  ) {}

  start(): void {
    this.stop = this.clock.after(PING_MS, () => {
      const limit = this.line.transport === 'udp' ? MAX_UNANSWERED_PINGS_ON_UDP : MAX_UNANSWERED_PINGS;
      if (++this.unanswered > limit) return this.onDead();
      this.ping();
      this.start();
    });
  }

  heard(): void {
    this.unanswered = 0;
  }

  ping(): void {
    this.line.send(encodePing((this.pingedAt = this.clock.now())));
  }

  /** A hidden tab's timers are slow, but its messages are not. */
  pingIfOverdue(): void {
    if (this.clock.now() - this.pingedAt > 2 * PING_MS) this.ping();
  }

  pong(bytes: Uint8Array): void {
    const sample = this.clock.now() - decodeSignal(bytes) / 1000;
    this.roundTripMs = this.roundTripMs === 0 ? sample : (this.roundTripMs + sample) / 2;
  }
}

import type { Clock } from '../runtime/clock.ts';
import type { Random } from '../runtime/random.ts';
import { TO_CLIENT, TO_GATEWAY } from '../wire/protocol.ts';
import { isSnapshot } from '../wire/snapshot.ts';
import type { OpenChannel } from './data-channel.ts';
import type { OpenSocket } from './socket.ts';
import type { Platform } from './types.ts';

/** A worse network than the real one, for trying a game out. Changes take effect at once. */
export interface NetworkConditions {
  /** Added to the round trip, half each way. */
  latencyMs: number;
  /** The share of snapshots, ACKs and inputs that is dropped, each way. */
  loss: number;
  /** Each of those is delayed by up to this much more, which reorders them. */
  jitterMs: number;
  /** The share of them that arrives twice. */
  duplicates: number;
  /** What the link to the client can carry. The rest waits in a queue without an end. 0 is no limit. */
  bytesPerSecond: number;
}

/** What a packet's headers take of that. */
const HEADER_BYTES = 60;

/** One direction of a simulated network. */
class Path {
  private readonly waiting: { at: number; deliver: () => void }[] = [];
  private busyUntil = 0;

  constructor(
    private readonly conditions: NetworkConditions,
    private readonly clock: Clock,
    private readonly random: Random,
  ) {}

  /** Given `bytes`, it takes its share of the link. */
  reliably(deliver: () => void, bytes?: Uint8Array): void {
    const { clock, waiting } = this;
    const delayMs = this.delayMs(bytes);
    if (delayMs === 0 && waiting.length === 0) return deliver();
    if (waiting.push({ at: clock.now() + delayMs, deliver }) === 1) this.drain();
  }

  unreliably(deliver: () => void, bytes?: Uint8Array): void {
    const { loss, jitterMs, duplicates } = this.conditions;
    if (loss > 0 && this.random() < loss) return;
    for (let copies = duplicates > 0 && this.random() < duplicates ? 2 : 1; copies > 0; copies--) {
      if (jitterMs === 0) this.reliably(deliver, bytes);
      else this.clock.after(this.delayMs(bytes) + this.random() * jitterMs, deliver);
    }
  }

  private delayMs(bytes: Uint8Array | undefined): number {
    const { latencyMs, bytesPerSecond } = this.conditions;
    if (!bytes || !(bytesPerSecond > 0)) return latencyMs / 2;
    const now = this.clock.now();
    this.busyUntil = Math.max(this.busyUntil, now) + (1000 * (bytes.length + HEADER_BYTES)) / bytesPerSecond;
    return latencyMs / 2 + this.busyUntil - now;
  }

  private drain(): void {
    this.clock.after(this.waiting[0].at - this.clock.now(), () => {
      do this.waiting[0].deliver();
      while (this.waiting.shift() && this.waiting.length > 0 && this.waiting[0].at <= this.clock.now());
      if (this.waiting.length > 0) this.drain();
    });
  }
}

/** @internal */
export function withConditions(
  { open, openChannel, clock, random }: Platform,
  conditions: NetworkConditions,
): { open: OpenSocket; openChannel?: OpenChannel } {
  const paths = (): Path[] => [new Path(conditions, clock, random), new Path(conditions, clock, random)];
  return {
    open(url, events) {
      const [up, down] = paths();
      const socket = open(url, {
        opened: () => events.opened(),
        message(bytes) {
          const mayBeLost = isSnapshot(bytes) || bytes[0] === TO_CLIENT.probe;
          down[mayBeLost ? 'unreliably' : 'reliably'](() => events.message(bytes), bytes);
        },
        closed: (status, detail) => down.reliably(() => events.closed(status, detail)),
      });
      return {
        send: (bytes) => up[bytes[0] === TO_GATEWAY.update ? 'unreliably' : 'reliably'](() => socket.send(bytes)),
        close: () => up.reliably(() => socket.close()),
      };
    },
    openChannel:
      openChannel &&
      (async (onMessage) => {
        const [up, down] = paths();
        const channel = await openChannel((bytes) => down.unreliably(() => onMessage(bytes), bytes));
        return { ...channel, send: (bytes) => up.unreliably(() => channel.send(bytes)) };
      }),
  };
}

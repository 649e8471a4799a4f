import type { Clock } from '../runtime/clock.ts';
import type { Random } from '../runtime/random.ts';
import { TO_CLIENT, TO_GATEWAY } from '../protocol/protocol.ts';
import { isSnapshot } from '../protocol/snapshot.ts';
import type { OpenChannel } from './data-channel.ts';
import type { OpenSocket } from './socket.ts';
import type { NetworkConditions, Platform } from './types.ts';

/** What a packet's headers take of that. */
const HEADER_BYTES = 60;

/** One direction of a simulated network. */
class Path {
  /** What waits for a thin link, and what has passed it and is on its way. */
  private readonly queue: { size: number; pass: () => void }[] = [];
  private readonly waiting: { at: number; deliver: () => void }[] = [];

  constructor(
    private readonly conditions: NetworkConditions,
    private readonly clock: Clock,
    private readonly random: Random,
  ) {}

  /** Given `bytes`, it takes its share of the link. */
  reliably(deliver: () => void, bytes?: Uint8Array): void {
    this.enqueue(() => this.inOrder(deliver), bytes);
  }

  unreliably(deliver: () => void, bytes?: Uint8Array): void {
    const { clock, conditions } = this;
    const { loss, jitterMs, duplicates } = conditions;
    if (loss > 0 && this.random() < loss) return;
    for (let copies = duplicates > 0 && this.random() < duplicates ? 2 : 1; copies > 0; copies--) {
      if (jitterMs === 0) this.reliably(deliver, bytes);
      else this.enqueue(() => clock.after(conditions.latencyMs / 2 + this.random() * jitterMs, deliver), bytes);
    }
  }

  private enqueue(pass: () => void, bytes: Uint8Array | undefined): void {
    const size = bytes ? bytes.length + HEADER_BYTES : 0;
    if (this.queue.length === 0 && this.transmitMs(size) === 0) return pass();
    if (this.queue.push({ size, pass }) === 1) this.transmit(this.clock.now());
  }

  /** Each packet goes at the rate of the moment when its turn comes, so a link that is widened drains its queue. */
  private transmit(freeAt: number): void {
    const { clock, queue } = this;
    const doneAt = freeAt + this.transmitMs(queue[0].size);
    clock.after(Math.max(0, doneAt - clock.now()), () => {
      const { pass } = queue.shift()!;
      if (queue.length > 0) this.transmit(doneAt);
      pass();
    });
  }

  private transmitMs(size: number): number {
    const { bytesPerSecond } = this.conditions;
    return bytesPerSecond > 0 ? (1000 * size) / bytesPerSecond : 0;
  }

  private inOrder(deliver: () => void): void {
    const { clock, waiting } = this;
    const delayMs = this.conditions.latencyMs / 2;
    if (delayMs === 0 && waiting.length === 0) return deliver();
    if (waiting.push({ at: clock.now() + delayMs, deliver }) === 1) this.drain();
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

import type { Clock } from '../runtime/clock.ts';
import type { Random } from '../runtime/random.ts';
import { TO_CLIENT, TO_GATEWAY } from '../wire/protocol.ts';
import { isSnapshot } from '../wire/snapshot.ts';
import type { OpenSocket } from './socket.ts';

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
}

/** One direction of a simulated network. */
class Path {
  private readonly waiting: { at: number; deliver: () => void }[] = [];

  constructor(
    private readonly conditions: NetworkConditions,
    private readonly clock: Clock,
    private readonly random: Random,
  ) {}

  reliably(deliver: () => void): void {
    const { clock, waiting } = this;
    const delayMs = this.conditions.latencyMs / 2;
    if (delayMs === 0 && waiting.length === 0) return deliver();
    if (waiting.push({ at: clock.now() + delayMs, deliver }) === 1) this.drain();
  }

  unreliably(deliver: () => void): void {
    const { loss, jitterMs, duplicates } = this.conditions;
    if (loss > 0 && this.random() < loss) return;
    for (let copies = duplicates > 0 && this.random() < duplicates ? 2 : 1; copies > 0; copies--) {
      if (jitterMs === 0) this.reliably(deliver);
      else this.clock.after(this.conditions.latencyMs / 2 + this.random() * jitterMs, deliver);
    }
  }

  private drain(): void {
    this.clock.after(this.waiting[0].at - this.clock.now(), () => {
      do this.waiting[0].deliver();
      while (this.waiting.shift() && this.waiting.length > 0 && this.waiting[0].at <= this.clock.now());
      if (this.waiting.length > 0) this.drain();
    });
  }
}

export function withConditions(
  open: OpenSocket,
  conditions: NetworkConditions,
  clock: Clock,
  random: Random,
): OpenSocket {
  return (url, events) => {
    const up = new Path(conditions, clock, random);
    const down = new Path(conditions, clock, random);
    const socket = open(url, {
      opened: () => events.opened(),
      message(bytes) {
        const mayBeLost = isSnapshot(bytes) || bytes[0] === TO_CLIENT.probe;
        down[mayBeLost ? 'unreliably' : 'reliably'](() => events.message(bytes));
      },
      closed: (status, detail) => down.reliably(() => events.closed(status, detail)),
    });
    return {
      send: (bytes) => up[bytes[0] === TO_GATEWAY.update ? 'unreliably' : 'reliably'](() => socket.send(bytes)),
      close: () => up.reliably(() => socket.close()),
    };
  };
}

import type { Cancel, Clock } from '../../lib/runtime/clock.ts';

/** What a process can be cut off from. `links` are those between zones and gateways. */
export type Peer = 'store' | 'bus' | 'links';

export const PEERS: readonly Peer[] = ['store', 'bus', 'links'];

/** A simulated process. Everything that it does starts from one of its timers, so holding those stops it. */
export class Process implements Clock {
  alive = true;
  readonly cut = new Set<Peer>();
  /** The ways to end its open connections, as the kernel would at its death. */
  readonly connections = new Set<{ peer: Peer | 'clients'; sever(): void }>();
  private held: (() => void)[] | null = null;

  constructor(private readonly clock: Clock) {}

  get paused(): boolean {
    return this.held !== null;
  }

  now(): number {
    return this.clock.now();
  }

  after(delayMs: number, run: () => void): Cancel {
    let cancelled = false;
    const fire = (): void => {
      if (cancelled || !this.alive) return;
      if (this.held) this.held.push(fire);
      else run();
    };
    const cancel = this.clock.after(delayMs, fire);
    return () => {
      cancelled = true;
      cancel();
    };
  }

  reaches(peer: Peer): boolean {
    return this.alive && !this.cut.has(peer);
  }

  kill(): void {
    this.alive = false;
    for (const connection of [...this.connections]) connection.sever();
  }

  pause(): void {
    this.held ??= [];
  }

  resume(): void {
    const held = this.held ?? [];
    this.held = null;
    for (const fire of held) this.clock.after(0, fire);
  }

  cutOff(peers: readonly Peer[]): void {
    for (const peer of peers) this.cut.add(peer);
    for (const connection of [...this.connections]) if (this.cut.has(connection.peer as Peer)) connection.sever();
  }
}

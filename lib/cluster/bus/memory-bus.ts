import type { Cancel } from '../../runtime/clock.ts';
import type { Bus, BusListener } from './bus.ts';

export class MemoryBus implements Bus {
  private readonly listeners = new Map<string, Set<BusListener>>();

  publish(channel: string, payload: Uint8Array): void {
    queueMicrotask(() => {
      for (const listener of [...(this.listeners.get(channel) ?? [])]) listener(payload);
    });
  }

  subscribe(channel: string, listener: BusListener): Cancel {
    const listeners = this.listeners.get(channel) ?? new Set();
    this.listeners.set(channel, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  async close(): Promise<void> {
    this.listeners.clear();
  }
}

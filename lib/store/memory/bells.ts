import type { Cancel } from '../../runtime/clock.ts';

/** The bells of a store in memory. */
export class Bells {
  private readonly listeners = new Map<string, Set<() => void>>();

  readonly ring = (bell: string): void =>
    queueMicrotask(() => [...(this.listeners.get(bell) ?? [])].forEach((listener) => listener()));

  listen(bell: string, listener: () => void): Cancel {
    const { listeners } = this;
    listeners.set(bell, (listeners.get(bell) ?? new Set()).add(listener));
    return () => {
      if (listeners.get(bell)?.delete(listener) && listeners.get(bell)!.size === 0) listeners.delete(bell);
    };
  }
}

import { setImmediate } from 'node:timers/promises';
import { silentLogger } from '../lib/runtime/logger.ts';
import { aroundCalls } from '../lib/store/around-calls.ts';
import { openRedisStore } from '../lib/store/redis-store.ts';
import type { Store } from '../lib/store/store.ts';

/** A real Redis under a virtual clock, which waits for its answers. So a tick may take longer than it is. */
export class LockstepStore {
  readonly store: Store;
  private readonly calls = new Set<Promise<unknown>>();

  private constructor(real: Store, worldMs: () => number) {
    const track = <Reply>(call: Promise<Reply>): Promise<Reply> => {
      this.calls.add(call);
      return call.finally(() => this.calls.delete(call));
    };
    this.store = aroundCalls(real, async (call, name) => {
      const reply = await track(call());
      return name === 'beat' ? { ...(reply as object), worldMs: Math.floor(worldMs()) } : reply;
    });
  }

  static async open(url: string, worldMs: () => number): Promise<LockstepStore> {
    const store = await openRedisStore({ url, world: 'bench', logger: silentLogger });
    await store.beat({ member: { id: 'clock', role: 'zone', details: '' }, schemaHash: 'none', worldMs: worldMs() });
    return new LockstepStore(store, worldMs);
  }

  /** Resolves when every call has been answered, and has led to no other. */
  async settle(): Promise<void> {
    do {
      await Promise.allSettled(this.calls);
      await setImmediate();
    } while (this.calls.size > 0);
  }
}

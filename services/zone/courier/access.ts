import type { Clock } from '../../../lib/runtime/clock.ts';
import type { Store } from '../../../lib/store/store.ts';

/** How one zone reaches the store. */
export interface StoreAccess {
  readonly store: Store;
  readonly clock: Clock;
  readonly zoneId: string;
  /** See `Commit`. */
  readonly maxInstances: number;
}

import type { Cancel } from '../../runtime/clock.ts';

/**
 * Publish and subscribe within one world. Delivery is at most once, and in order for each publisher.
 * Nothing is queued while the bus is unreachable, and subscriptions come back by themselves.
 */
export interface Bus {
  /** The bus may keep `payload`, so the caller must not change it afterwards. */
  publish(channel: string, payload: Uint8Array): void;
  /** Takes effect soon, not at once. */
  subscribe(channel: string, listener: BusListener): Cancel;
  close(): Promise<void>;
}

export type BusListener = (payload: Uint8Array) => void;

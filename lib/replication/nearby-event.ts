import type { Version } from './version.ts';

/** An event for whoever sees the entity `id`, or did in the tick before. */
export interface EmittedEvent {
  readonly id: number;
  readonly message: Uint8Array;
  /** Where it was emitted. */
  readonly region: number;
  /** When it was emitted, and its place among that tick's events in its region. */
  readonly tick: number;
  readonly serial: number;
  /** Its emitter has teleported out of the region, and is shown at its destination a tick later. */
  readonly early: boolean;
  /** An emitter that has only just arrived from afar, as it would have been shown in the tick before. */
  readonly unseen: Version | null;
}

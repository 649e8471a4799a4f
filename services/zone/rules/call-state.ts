import type { Ask, Letter } from '../../../lib/cluster/entries.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import type { Scope, Teleport } from './scope.ts';

/** The call that is running. */
export interface CallState {
  readonly tick: number;
  readonly scope: Scope;
  readonly index: number;
  /** The message being handled, if any. */
  readonly letter: Letter | null;
  /** Set during `join`. */
  readonly params: Named | null;
  /** The running command's, or Infinity. */
  readonly viewTick: number;
  /** Set if it may ask: what it handles, and the ask that has led to it. */
  readonly asking: { name: string; ask: Ask } | undefined;
  asked: boolean;
  despawns: boolean;
  teleports: boolean;
  /** Set if it has teleported to another space. */
  destination: Teleport | null;
  closes: boolean;
  /** The avatar's watches, if the call has changed them. */
  watches: readonly string[] | null;
  reject(reason: string): void;
  /** Counts a refusal. */
  noteFull(queue: string): void;
  /** Puts something off until the call has succeeded. It throws if the region has no room for it, unless it `must` be. */
  later(effect: () => void, must?: 'must'): void;
}

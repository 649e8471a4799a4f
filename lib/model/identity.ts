import type { Value } from '../schema/spec.ts';

/** Names a keyed entity. */
export interface KeyAddress {
  readonly kind: string;
  readonly key: string;
}

/** What others call an entity: its id, or its address. */
export type Identity = number | KeyAddress;

/** What a message or a watch is for. */
export type Target = Identity | { readonly player: string };

export const MAX_KEY_BYTES = 1024;
/** A key or a player's id, as JSON at its worst. */
export const MAX_NAME_BYTES = 8192;

export function isKeyAddress(target: Target | null): target is KeyAddress {
  return typeof target === 'object' && target !== null && 'key' in target;
}

/** JSON that is the same for the same target, and differs for any other. */
export function nameOf(target: Target): string {
  if (typeof target === 'number') return `${target}`;
  return JSON.stringify(isKeyAddress(target) ? [target.kind, target.key] : target.player);
}

export function targetNamed(name: string): Target {
  const value = JSON.parse(name) as number | string | [string, string];
  if (typeof value === 'number') return value;
  return typeof value === 'string' ? { player: value } : Object.freeze({ kind: value[0], key: value[1] });
}

/** The properties that say who an entity is. */
export function headOf(identity: Identity, kind: string): Record<string, Value> {
  return typeof identity === 'number' ? { id: identity, kind } : { ...identity, address: identity as never };
}

import { crc32 } from 'node:zlib';
import { isKeyAddress, type KeyAddress, MAX_KEY_BYTES, nameOf, type Target } from '../model/identity.ts';
import type { Model } from '../model/model.ts';
import type { Offline } from '../schema/rules.ts';
import { isRecord, type SchemaSpec } from '../schema/spec.ts';
import { isId, refuse } from '../schema/values.ts';

const MAX_PLAYER_LENGTH = 256;
const OFFLINE: readonly unknown[] = ['wait', 'return', 'wake'];

export function isPlayerId(value: unknown): value is string {
  return (
    typeof value === 'string' && value !== '' && value.length <= MAX_PLAYER_LENGTH && !/\p{Surrogate}/u.test(value)
  );
}

/** Checks what a game gave as the target of a message or a watch. */
export function acceptTarget(model: Model, to: unknown, of = "a message's"): Target | null {
  if (to === null || isId(to)) return to;
  if (isRecord(to) && 'key' in to && 'kind' in to) {
    const { kind, key } = to;
    const kinds = Object.keys(model.spec.keyed ?? {});
    if (!kinds.includes(kind as string))
      refuse(`${of} kind`, `a keyed kind (${kinds.join(', ') || 'there are none'})`, kind);
    if (typeof key !== 'string' || Buffer.byteLength(key) > MAX_KEY_BYTES)
      refuse(`${of} key`, `a string of at most ${MAX_KEY_BYTES} bytes`, key);
    return Object.freeze({ kind: kind as string, key });
  }
  if (isRecord(to) && isPlayerId(to.player)) return { player: to.player };
  if (isRecord(to) && 'player' in to) {
    return refuse(`${of} player`, `a string of 1 to ${MAX_PLAYER_LENGTH} characters`, to.player);
  }
  return refuse(`${of} target`, `an entity's id${model.spec.keyed ? ', { kind, key }' : ''} or { player }`, to);
}

/** Null and the empty key name nobody. */
export function isNobody(target: Target | null): boolean {
  return target === null || (isKeyAddress(target) && target.key === '');
}

/** As a letter has it, where 'wait' is left out. */
export function acceptOffline(offline: unknown): Exclude<Offline, 'wait'> | undefined {
  if (!OFFLINE.includes(offline)) refuse('offline', "'wait', 'return' or 'wake'", offline);
  return offline === 'wait' ? undefined : (offline as 'return' | 'wake');
}

/** The region that runs a keyed entity. It is part of the stored format. */
export function homeOf(address: KeyAddress, { spec }: { readonly spec: SchemaSpec }): number {
  const [columns, rows] = spec.world.regions;
  return crc32(nameOf(address)) % (columns * rows);
}

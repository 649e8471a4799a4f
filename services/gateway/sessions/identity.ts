import { createHash } from 'node:crypto';
import { isPlayerId } from '../../../lib/cluster/entries.ts';
import { messageOf } from '../../../lib/runtime/errors.ts';
import type { Player } from '../../../lib/schema/rules.ts';
import type { CloseCause } from '../../../lib/protocol/close-causes.ts';

/** Ends a login, and tells the client why. */
export class Refusal extends Error {
  constructor(
    readonly closeCause: CloseCause,
    reason: string,
  ) {
    super(reason);
  }
}

/** Returns a token's claims, or throws. A `Refusal` is passed on as it is. */
export type VerifyToken = (token: string) => Promise<Record<string, unknown>>;

export type Authenticate = (hello: { token?: unknown; guest?: unknown }) => Promise<Player>;

const GUEST_PREFIX = 'guest-';
const MIN_GUEST_SECRET = 16;
/** Claims are stored with the avatar. */
const MAX_TOKEN_LENGTH = 8192;

export function authenticator(verify: VerifyToken | undefined, guests: boolean): Authenticate {
  return async ({ token, guest }) => {
    if (token === undefined) return asGuest(guest, guests);
    if (typeof token !== 'string' || token.length > MAX_TOKEN_LENGTH) {
      throw new Refusal('unauthorized', `a token is a string of at most ${MAX_TOKEN_LENGTH} characters`);
    }
    if (!verify)
      throw new Refusal('unauthorized', 'this gateway has no SHARDLESS_TOKEN_SECRET or --jwks to check it with');
    const claims = await verify(token).catch((error: unknown) => {
      throw error instanceof Refusal ? error : new Refusal('unauthorized', messageOf(error));
    });
    if (!isPlayerId(claims.sub))
      throw new Refusal('unauthorized', 'its "sub" must name the player, in 1 to 256 characters');
    return { id: claims.sub, claims };
  };
}

function asGuest(secret: unknown, allowed: boolean): Player {
  if (!allowed) throw new Refusal('unauthorized', 'there is none, and this gateway admits no guests');
  if (typeof secret !== 'string' || secret.length < MIN_GUEST_SECRET) {
    throw new Refusal('unauthorized', `a guest needs a secret of ${MIN_GUEST_SECRET} characters or more`);
  }
  // Other players may see the name, and must not learn the secret from it.
  return { id: GUEST_PREFIX + createHash('sha256').update(secret).digest('hex').slice(0, 24), claims: {} };
}

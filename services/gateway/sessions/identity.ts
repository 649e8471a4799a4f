import { createHash } from 'node:crypto';
import * as v from 'valibot';
import { isPlayerId } from '../../../lib/cluster/targets.ts';
import { accept } from '../../../lib/runtime/shape.ts';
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

const TOKEN = v.message(
  v.pipe(v.string(), v.maxLength(MAX_TOKEN_LENGTH)),
  `a token is a string of at most ${MAX_TOKEN_LENGTH} characters`,
);
const GUEST_SECRET = v.message(
  v.pipe(v.string(), v.minLength(MIN_GUEST_SECRET)),
  `a guest needs a secret of ${MIN_GUEST_SECRET} characters or more`,
);
const SUBJECT = v.custom<string>(isPlayerId, 'its "sub" must name the player, in 1 to 256 characters');

const unauthorized = (reason: string): Refusal => new Refusal('unauthorized', reason);

export function authenticator(verify: VerifyToken | undefined, guests: boolean): Authenticate {
  return async (hello) => {
    if (hello.token === undefined) return asGuest(hello.guest, guests);
    const token = accept(TOKEN, hello.token, unauthorized);
    if (!verify) throw unauthorized('this gateway has no SHARDLESS_TOKEN_SECRET or --jwks to check it with');
    const claims = await verify(token).catch((error: unknown) => {
      throw error instanceof Refusal ? error : unauthorized(messageOf(error));
    });
    return { id: accept(SUBJECT, claims.sub, unauthorized), claims };
  };
}

function asGuest(given: unknown, allowed: boolean): Player {
  if (!allowed) throw unauthorized('there is none, and this gateway admits no guests');
  const secret = accept(GUEST_SECRET, given, unauthorized);
  // Other players may see the name, and must not learn the secret from it.
  return { id: GUEST_PREFIX + createHash('sha256').update(secret).digest('hex').slice(0, 24), claims: {} };
}

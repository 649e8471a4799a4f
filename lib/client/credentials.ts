import { messageOf } from '../runtime/errors.ts';
import { decodeText } from '../model/field-codec.ts';
import type { Hello } from '../protocol/protocol.ts';
import { ShardlessError } from './errors.ts';

export type TokenSource = string | (() => string | Promise<string>);
export type Proof = Pick<Hello, 'token' | 'guest'>;

/** What a client logs in with. It is one player for life, since its commands and its view are that player's. */
export class Credentials {
  /** Known from the first welcome. */
  player: string | undefined;
  private hadToken = false;

  constructor(
    private readonly token: TokenSource | undefined,
    private guest: string | undefined,
  ) {}

  /** Rejects with a `ShardlessError` if the token function does. */
  async fresh(): Promise<string | undefined> {
    const { token } = this;
    try {
      return typeof token === 'function' ? await token() : token;
    } catch (error) {
      throw new ShardlessError('unauthorized', `the token function failed: ${messageOf(error)}`);
    }
  }

  /** Throws rather than let a gateway log another player in with this one's session and params. */
  proof(token: string | undefined): Proof {
    if (token === undefined) {
      if (this.hadToken) this.check(undefined);
      return { guest: (this.guest ??= randomSecret()) };
    }
    this.check(subjectOf(token) ?? this.player);
    this.hadToken = true;
    return { token };
  }

  /** Throws if this is not the client's player. */
  check(player: unknown): void {
    if (this.player === undefined || player === this.player) return;
    throw new ShardlessError('unauthorized', `the token is no longer for the player "${this.player}". Connect anew`);
  }
}

/** Undefined if it can't be read here. The gateway's welcome then tells whose it is. */
function subjectOf(token: string): unknown {
  try {
    const claims = atob(token.split('.')[1].replace(/-/g, '+').replace(/_/g, '/'));
    return (JSON.parse(decodeText(Uint8Array.from(claims, (byte) => byte.charCodeAt(0)))) as { sub?: unknown }).sub;
  } catch {
    return undefined;
  }
}

/** Never from `Math.random`: whoever guesses the secret has the avatar. */
function randomSecret(): string {
  if (!globalThis.crypto?.getRandomValues) {
    throw new ShardlessError('invalid', 'there is no crypto.getRandomValues here. Pass the guest or the token option');
  }
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (word) => word.toString(16).padStart(8, '0')).join('');
}

import { createLocalJWKSet, errors, type JSONWebKeySet, type JWTVerifyGetKey } from 'jose';
import type { Cancel, Clock } from '../../lib/runtime/clock.ts';
import { messageOf } from '../../lib/runtime/errors.ts';
import type { Logger } from '../../lib/runtime/logger.ts';
import { ThrottledWarning } from '../../lib/runtime/throttled-warning.ts';
import { Refusal } from '../gateway/sessions/identity.ts';

export const KEY_SET_LIMITS = {
  /** A key that is withdrawn stops working within this. */
  refreshMs: 600_000,
  retryMs: 2000,
  /** Anyone can send a token that names an unknown key, so those cause a fetch no more often than this. */
  missGapMs: 5000,
  /** Well within the time that a client has to log in. */
  timeoutMs: 5000,
} as const;

const UNFETCHED = 'the key set could not be fetched';

/** The keys at a URL. While they can't be fetched, the last good ones serve. */
export class KeySet {
  private keys: JWTVerifyGetKey | undefined;
  /** Why the last fetch failed, if it did. */
  private failure: string | undefined;
  private fetching: Promise<void> | undefined;
  private missedAt = -Infinity;
  private cancelTimer: Cancel | undefined;
  private closed = false;
  private readonly warning: ThrottledWarning;

  constructor(
    private readonly url: URL,
    private readonly parts: { clock: Clock; logger: Logger; onFailure(): void },
  ) {
    this.warning = new ThrottledWarning(parts.logger, parts.clock, UNFETCHED);
    void this.refresh();
  }

  /** Throws a `Refusal` if the token's key may be among those that can't be fetched. */
  readonly find: JWTVerifyGetKey = async (header, token) => {
    try {
      if (this.keys) return await this.keys(header, token);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
    }
    const now = this.parts.clock.now();
    if (now - this.missedAt >= KEY_SET_LIMITS.missGapMs) {
      this.missedAt = now;
      void this.refresh();
    }
    await this.fetching;
    if (!this.keys || this.failure !== undefined) throw new Refusal('unavailable', UNFETCHED);
    return this.keys(header, token);
  };

  readiness(): true | string {
    if (this.keys) return true;
    return this.failure === undefined ? 'fetching the key set' : `${UNFETCHED} (${this.failure})`;
  }

  close(): void {
    this.closed = true;
    this.cancelTimer?.();
  }

  private refresh(): Promise<void> {
    return (this.fetching ??= this.load().finally(() => (this.fetching = undefined)));
  }

  private async load(): Promise<void> {
    const { clock, logger, onFailure } = this.parts;
    // Its query may hold a secret.
    const jwks = this.url.origin + this.url.pathname;
    this.cancelTimer?.();
    try {
      this.keys = await fetchKeys(this.url);
      if (this.failure !== undefined) logger.info({ jwks }, 'the key set is back');
      this.failure = undefined;
    } catch (error) {
      this.failure = causeOf(error);
      this.warning.raise({ jwks, cause: this.failure });
      onFailure();
    }
    const { refreshMs, retryMs } = KEY_SET_LIMITS;
    if (this.closed) return;
    this.cancelTimer = clock.after(this.failure === undefined ? refreshMs : retryMs, () => void this.refresh());
  }
}

async function fetchKeys(url: URL): Promise<JWTVerifyGetKey> {
  const response = await fetch(url, {
    headers: { accept: 'application/json, application/jwk-set+json' },
    // A redirect could lead from https to http.
    redirect: 'manual',
    signal: AbortSignal.timeout(KEY_SET_LIMITS.timeoutMs),
  });
  if (response.status !== 200) {
    await response.body?.cancel();
    throw new Error(`HTTP status ${response.status}`);
  }
  const set = (await response.json()) as JSONWebKeySet | null;
  if (!set?.keys?.length) throw new Error('the answer lists no "keys"');
  return createLocalJWKSet(set);
}

/** `fetch` itself says only that it failed, and a host with several addresses fails once for each. */
function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  return error instanceof Error && error.cause ? causeOf(error.cause) : messageOf(error);
}

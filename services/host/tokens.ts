import { SignJWT, errors, jwtVerify, type JWTPayload, type JWTVerifyGetKey, type JWTVerifyOptions } from 'jose';
import { systemClock } from '../../lib/runtime/clock.ts';
import { SetupError, messageOf } from '../../lib/runtime/errors.ts';
import { MetricMaker } from '../../lib/runtime/metrics.ts';
import { requireStrong } from '../../lib/runtime/secrets.ts';
import { ThrottledWarning } from '../../lib/runtime/throttled-warning.ts';
import { Refusal, type VerifyToken } from '../gateway/sessions/identity.ts';
import { KeySet } from './key-set.ts';
import type { Service } from './service.ts';

export interface TokenOptions {
  /** Checks tokens signed with HS256, HS384 or HS512. */
  tokenSecret?: string;
  /** A second one that is accepted too, while secrets are rotated. */
  otherTokenSecret?: string;
  /** The URL of a key set that checks tokens signed with public-key algorithms. */
  jwks?: string;
  /** If set, a token's `iss` and `aud` must match. One that has no `aud` is judged by its `client_id`. */
  tokenIssuer?: string;
  tokenAudience?: string;
}

const SECRET_ALGORITHMS = ['HS256', 'HS384', 'HS512'];
const UNUSABLE_KEY = 'the key set has a key that cannot be used';

export function tokenVerifier(service: Service, options: TokenOptions): VerifyToken | undefined {
  const { tokenSecret, jwks, tokenIssuer, tokenAudience } = options;

  const failures = new MetricMaker(service.registry).counter(
    'key_set_failures_total',
    'Failed fetches of the key set.',
  );
  const rules = { issuer: tokenIssuer, clockTolerance: 5 };
  if (tokenSecret !== undefined) {
    const keys = [keyOf(tokenSecret)];
    if (options.otherTokenSecret) keys.push(keyOf(options.otherTokenSecret, 'SHARDLESS_OTHER_TOKEN_SECRET'));
    const checks = { ...rules, algorithms: SECRET_ALGORITHMS };
    return async (token) => meantFor(tokenAudience, await verifyWithAny(token, keys, checks).catch(plainly));
  }
  if (jwks === undefined) return undefined;
  const { logger } = service;
  const keys = service.own(
    new KeySet(keySetUrl(jwks), { clock: systemClock, logger, onFailure: () => failures.inc() }),
  );
  service.checks.push(() => keys.readiness());
  const missing = [!tokenIssuer && '--token-issuer', !tokenAudience && '--token-audience']
    .filter(Boolean)
    .join(' and ');
  if (missing)
    logger.warn({}, `--jwks may admit tokens that the same keys signed for another project. Pass ${missing}`);

  const unusable = new ThrottledWarning(logger, systemClock, UNUSABLE_KEY);
  const explain = (error: unknown): never => {
    if (error instanceof Refusal || isTokensFault(error)) plainly(error);
    unusable.raise({ cause: messageOf(error) });
    throw new Refusal('unavailable', UNUSABLE_KEY);
  };
  return async (token) => meantFor(tokenAudience, await verifyWithKeySet(token, keys.find, rules).catch(explain));
}

function keySetUrl(jwks: string): URL {
  if (!/^https?:\/\//i.test(jwks) || !URL.canParse(jwks)) {
    throw new SetupError(`--jwks must be a URL such as https://example.com/.well-known/jwks.json, not "${jwks}".`);
  }
  const url = new URL(jwks);
  if (url.username || url.password) throw new SetupError("--jwks can't have a user name or password. Leave them out.");
  return url;
}

/** Cognito's access tokens have no `aud`, and name their app in `client_id`. */
function meantFor(audience: string | undefined, claims: JWTPayload): JWTPayload {
  const named = claims.aud === undefined ? [claims.client_id] : [claims.aud].flat();
  if (!audience || named.includes(audience)) return claims;
  throw new Error(
    claims.aud === undefined ? 'it has no "aud", nor this game\'s "client_id"' : 'unexpected "aud" claim value',
  );
}

/** The commonest refusal is one that players get to read. */
function plainly(error: unknown): never {
  throw error instanceof errors.JWTExpired ? new Error('it has expired') : error;
}

/** While keys are rotated, a token that names none can match several. */
async function verifyWithKeySet(token: string, keys: JWTVerifyGetKey, rules: JWTVerifyOptions): Promise<JWTPayload> {
  try {
    return (await jwtVerify(token, keys, rules)).payload;
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
    return verifyWithAny(token, error, rules);
  }
}

async function verifyWithAny(
  token: string,
  keys: Uint8Array[] | errors.JWKSMultipleMatchingKeys,
  rules: JWTVerifyOptions,
): Promise<JWTPayload> {
  for await (const key of keys) {
    try {
      return (await jwtVerify(token, key, rules)).payload;
    } catch (failure) {
      if (!(failure instanceof errors.JWSSignatureVerificationFailed)) throw failure;
    }
  }
  throw new errors.JWSSignatureVerificationFailed();
}

function isTokensFault(error: unknown): boolean {
  return error instanceof errors.JOSEError && !(error instanceof errors.JWKSInvalid);
}

export function signToken(
  player: string,
  { tokenSecret, tokenIssuer, tokenAudience }: TokenOptions,
  lifeSeconds: number,
): Promise<string> {
  if (tokenSecret === undefined) {
    throw new SetupError("Set SHARDLESS_TOKEN_SECRET to the gateways' secret, so that the token can be signed.");
  }
  return new SignJWT({ sub: player, iss: tokenIssuer, aud: tokenAudience })
    .setProtectedHeader({ alg: 'HS256' })
    .setIssuedAt()
    .setExpirationTime(Math.floor(Date.now() / 1000 + lifeSeconds))
    .sign(keyOf(tokenSecret));
}

function keyOf(secret: string, name = 'SHARDLESS_TOKEN_SECRET'): Uint8Array {
  return new TextEncoder().encode(requireStrong(name, secret));
}

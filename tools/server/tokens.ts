import {
  SignJWT,
  createRemoteJWKSet,
  errors,
  jwtVerify,
  type JWTPayload,
  type JWTVerifyGetKey,
  type JWTVerifyOptions,
} from 'jose';
import { SetupError } from '../../lib/runtime/errors.ts';
import { requireStrong } from '../../lib/runtime/secrets.ts';
import { Refusal, type VerifyToken } from '../../services/gateway/identity.ts';

export interface TokenOptions {
  /** Checks tokens signed with HS256, HS384 or HS512. */
  tokenSecret?: string;
  /** The URL of a key set that checks tokens signed with public-key algorithms. */
  jwks?: string;
  /** If set, a token's `iss` and `aud` must match. */
  tokenIssuer?: string;
  tokenAudience?: string;
}

const SECRET_ALGORITHMS = ['HS256', 'HS384', 'HS512'];

export function tokenVerifier({
  tokenSecret,
  jwks,
  tokenIssuer,
  tokenAudience,
}: TokenOptions): VerifyToken | undefined {
  if (tokenSecret !== undefined && jwks !== undefined) {
    throw new SetupError('Tokens are checked with SHARDLESS_TOKEN_SECRET or with --jwks, not both. Leave one out.');
  }
  const rules = { issuer: tokenIssuer, audience: tokenAudience, clockTolerance: 5 };
  if (tokenSecret !== undefined) {
    const key = keyOf(tokenSecret);
    const checks = { ...rules, algorithms: SECRET_ALGORITHMS };
    return async (token) => (await jwtVerify(token, key, checks).catch(plainly)).payload;
  }
  if (jwks === undefined) return undefined;
  if (!/^https?:\/\//i.test(jwks) || !URL.canParse(jwks)) {
    throw new SetupError(`--jwks must be a URL such as https://example.com/.well-known/jwks.json, not "${jwks}".`);
  }
  const keys = createRemoteJWKSet(new URL(jwks));
  return async (token) => {
    try {
      return await verifyWithKeySet(token, keys, rules);
    } catch (error) {
      // A key server that is down says nothing of the token, so the client should try again.
      if (isTokensFault(error)) plainly(error);
      throw new Refusal('unavailable', 'the key set could not be fetched');
    }
  };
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
    for await (const key of error) {
      try {
        return (await jwtVerify(token, key, rules)).payload;
      } catch (failure) {
        if (!(failure instanceof errors.JWSSignatureVerificationFailed)) throw failure;
      }
    }
    throw new errors.JWSSignatureVerificationFailed();
  }
}

function isTokensFault(error: unknown): boolean {
  const keySetsFault = [errors.JOSEError.code, errors.JWKSTimeout.code, errors.JWKSInvalid.code];
  return error instanceof errors.JOSEError && !keySetsFault.includes(error.code);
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

function keyOf(secret: string): Uint8Array {
  return new TextEncoder().encode(requireStrong('SHARDLESS_TOKEN_SECRET', secret));
}

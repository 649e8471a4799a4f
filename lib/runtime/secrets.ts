import { createHash, timingSafeEqual } from 'node:crypto';
import { SetupError } from './errors.ts';

/** Anyone who has seen one token or proof can try secrets against it offline. */
const MIN_SECRET_LENGTH = 16;

export const MAKE_A_SECRET = 'Make one with: openssl rand -hex 32';

export function requireStrong(name: string, secret: string): string {
  if (secret.length >= MIN_SECRET_LENGTH) return secret;
  throw new SetupError(`${name} must have ${MIN_SECRET_LENGTH} characters or more. ${MAKE_A_SECRET}`);
}

/** Takes the same time wherever the two differ. */
export function sameSecret(given: string, expected: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(given), digest(expected));
}

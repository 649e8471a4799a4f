import type { IncomingMessage } from 'node:http';

/** Those of Basic authentication. With no colon, all of it is the password. */
export function credentialsOf({ headers }: IncomingMessage): { user: string; password: string } {
  const text = Buffer.from((headers.authorization ?? '').replace(/^Basic /i, ''), 'base64').toString();
  const colon = text.indexOf(':');
  return { user: text.slice(0, Math.max(0, colon)), password: text.slice(colon + 1) };
}

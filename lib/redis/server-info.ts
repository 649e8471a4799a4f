import type { Redis } from 'ioredis';

/** Fields of INFO, by name. */
export type ServerInfo = Record<string, string | undefined>;

function isForbidden(error: unknown): boolean {
  return error instanceof Error && /^NOPERM|^ERR .*(unknown|unsupported|not allowed|disabled)/i.test(error.message);
}

/** Makes a forbidden INFO read as empty. ioredis sends one on each connection, and would complain or hang up. */
export function tolerateForbiddenInfo(client: Redis): void {
  const info = client.info.bind(client) as (...sections: unknown[]) => Promise<string>;
  client.info = (...args: unknown[]) => {
    const done = typeof args.at(-1) === 'function' ? (args.pop() as (error: unknown, text?: string) => void) : null;
    const reply = info(...args).catch((error: unknown) => (isForbidden(error) ? '' : Promise.reject(error)));
    if (done) reply.then((text) => done(null, text), done);
    return reply;
  };
}

/** Where INFO is forbidden, it has only the version, the mode and the role. */
export async function readInfo(client: Redis): Promise<ServerInfo> {
  const [hello, info] = await Promise.all([fromHello(client), fromInfo(client)]);
  return { ...hello, ...info };
}

/** Undefined if the server won't say. It always waits for a reply, and so serves as a ping. */
export async function isReplica(client: Redis): Promise<boolean | undefined> {
  // A subscriber that has fallen back to RESP2 may send neither HELLO nor INFO.
  const role = await fromHello(client)
    .then(async (hello) => (hello ?? (await fromInfo(client))).role)
    .catch(async () => void (await client.ping()));
  return role === undefined ? undefined : role === 'slave';
}

/** Unlike INFO and ROLE, HELLO is beyond the reach of ACL rules. */
async function fromHello(client: Redis): Promise<ServerInfo | undefined> {
  const reply = await client.hello().catch((error: unknown) => (isForbidden(error) ? null : Promise.reject(error)));
  if (!reply) return undefined;
  const field = (name: string): string => String(reply[reply.indexOf(name) + 1]);
  return {
    redis_version: field('version'),
    redis_mode: field('mode'),
    role: field('role').replace('replica', 'slave'),
  };
}

async function fromInfo(client: Redis): Promise<ServerInfo> {
  const lines = (await client.info()).matchAll(/^(\w+):(.*)$/gm);
  return Object.fromEntries([...lines].map(([, name, value]) => [name, value]));
}

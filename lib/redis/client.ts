import { isIP } from 'node:net';
import { Redis, type RedisOptions } from 'ioredis';
import { tolerateForbiddenInfo } from './server-info.ts';
import type { RedisTarget } from './url.ts';

export const CONNECTION_LIMITS = {
  /** How long to keep trying at start: enough for a Redis that was launched at the same moment. */
  startMs: 3000,
  /** A connection that is owed a reply and hears nothing for this long is cut, which rejects its commands. */
  silenceMs: 2000,
  /** Short enough to get past two dead Sentinels within `startMs`. */
  sentinelMs: 1000,
  /** How often a connection asks for its server's role. That also shows a subscriber that its link is half open. */
  checkMs: 500,
  firstRetryMs: 25,
  /** Well under a lease, so that every owner is back within its grace period. */
  longestRetryMs: 400,
  /** How long a closing socket may take to send what it holds. */
  lingerMs: 200,
} as const;

/** An ioredis client that dials only when told to, and neither queues nor resends. */
export function createClient(target: RedisTarget, purpose: string): Redis {
  const client = new Redis(optionsFor(target, purpose));
  tolerateForbiddenInfo(client);
  return client;
}

function optionsFor(target: RedisTarget, purpose: string): RedisOptions & { replyMapping?: 'legacy' } {
  const { addresses, tls, db, username, password, sentinel } = target;
  const common = {
    db,
    username,
    password,
    connectionName: `shardless-${purpose}`,
    lazyConnect: true,
    retryStrategy: null,
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    autoResubscribe: false,
    connectTimeout: CONNECTION_LIMITS.silenceMs,
    socketTimeout: CONNECTION_LIMITS.silenceMs,
    disconnectTimeout: CONNECTION_LIMITS.lingerMs,
    maxLoadingRetryTime: CONNECTION_LIMITS.longestRetryMs,
    // These notices would stretch the timeouts and hold writes back.
    maintNotifications: 'disabled' as const,
    // A demoted master: the name, or the Sentinels, may lead to the new one.
    reconnectOnError: (error: Error) => /READONLY|readonly replica/.test(error.message),
  };
  if (!sentinel) {
    const [{ host, port }] = addresses;
    // Node sends no server name unless told to, and hosted services route by it.
    return { ...common, host, port, tls: tls ? { servername: isIP(host) ? undefined : host } : undefined };
  }
  return {
    ...common,
    sentinels: addresses,
    name: sentinel.master,
    sentinelUsername: sentinel.username,
    sentinelPassword: sentinel.password,
    sentinelCommandTimeout: CONNECTION_LIMITS.sentinelMs,
    sentinelRetryStrategy: () => null,
    sentinelReconnectStrategy: () => CONNECTION_LIMITS.sentinelMs,
    failoverDetector: true,
    ...(tls && { tls: {}, sentinelTLS: {}, enableTLSForSentinelMode: true }),
  };
}

import { systemClock } from '../runtime/clock.ts';
import { isSchema, type Schema } from '../schema/schema.ts';
import { socketUrl } from './address.ts';
import { ClientSession } from './client.ts';
import { openDataChannel } from './data-channel.ts';
import { ShardlessError } from './errors.ts';
import { avoidingHolds } from './firefox.ts';
import { platformSocket } from './socket.ts';
import type { Client, ConnectOptions, Platform } from './types.ts';

/** Joins a world through a gateway, or any of several. Resolves once `self` and `entities` are there. */
export async function connect<S extends Schema = Schema>(
  url: string | readonly string[],
  options: ConnectOptions<S> = {},
): Promise<Client<S>> {
  const urls = [url].flat().map(socketUrl);
  if (urls.length === 0) throw new ShardlessError('invalid', "connect needs a gateway's address");
  if (options.schema !== undefined && !isSchema(options.schema)) {
    throw new ShardlessError('invalid', 'the schema option must come from defineSchema');
  }
  const { signal } = options;
  if (signal && !signal.addEventListener)
    throw new ShardlessError('invalid', 'the signal option must be an AbortSignal');
  const platform = options.platform ?? (await systemPlatform());
  throwIfAborted(signal);
  const session = new ClientSession(urls, options as unknown as ConnectOptions, platform);
  const abort = (): void => void session.close();
  signal?.addEventListener('abort', abort);
  try {
    await session.start();
  } finally {
    signal?.removeEventListener('abort', abort);
    throwIfAborted(signal);
  }
  return session as unknown as Client<S>;
}

/** React Native's signals have neither this method nor a reason. */
function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw signal.reason ?? Object.assign(new Error('connect was aborted'), { name: 'AbortError' });
}

async function systemPlatform(): Promise<Platform> {
  if (!globalThis.TextDecoder) throw new ShardlessError('failed', 'there is no TextDecoder here. Install a polyfill');
  const [clock, random, open] = [systemClock, Math.random, await platformSocket()];
  const inFirefox = /Gecko\/\d/.test(globalThis.navigator?.userAgent);
  return { open: inFirefox ? avoidingHolds(open, clock, random) : open, openChannel: openDataChannel, clock, random };
}

import { systemClock } from '../runtime/clock.ts';
import { isSchema, type Schema } from '../schema/schema.ts';
import { ClientSession } from './client.ts';
import { openDataChannel } from './data-channel.ts';
import { ShardlessError } from './errors.ts';
import { platformSocket, socketUrl } from './socket.ts';
import type { Client, ConnectOptions } from './types.ts';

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
  const platform = options.platform ?? {
    open: await platformSocket(),
    openChannel: openDataChannel,
    clock: systemClock,
    random: Math.random,
  };
  const session = new ClientSession(urls, options as unknown as ConnectOptions, platform);
  await session.connected;
  return session as unknown as Client<S>;
}

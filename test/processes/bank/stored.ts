import type { Redis } from 'ioredis';
import { keyPrefix } from '../../../lib/redis/names.ts';
import type { StoredBank } from '../../support/bank-audit.ts';

/** One script, so that no commit falls between two reads. */
const READ = `
  local function all(pattern, ...)
    local items = {}
    for _, key in ipairs(redis.call('KEYS', ARGV[1] .. pattern)) do
      for _, item in ipairs(redis.call((...), key, select(2, ...))) do items[#items + 1] = item end
    end
    return items
  end
  return {
    all('regions', 'HVALS'), all('rows:*', 'HVALS'), all('inbox:*', 'LRANGE', 0, -1), all('mailbox:*', 'LRANGE', 0, -1),
    all('avatars', 'HVALS'), all('log:dead', 'LRANGE', 0, -1), all('directory', 'HKEYS'),
  }`;

export async function readBank(redis: Redis, world: string): Promise<StoredBank> {
  const reply = (await redis.eval(READ, 0, keyPrefix(world))) as string[][];
  const [regions, rows, inboxes, mailboxes, avatars, deadLetters, directory] = reply;
  return {
    populated: regions.filter((region) => JSON.parse(region)[2] !== null).length,
    rows,
    entries: [...inboxes, ...mailboxes],
    avatars: avatars.map((avatar) => avatar.slice(avatar.indexOf(' ') + 1)),
    deadLetters,
    directory: directory.map(Number),
  };
}

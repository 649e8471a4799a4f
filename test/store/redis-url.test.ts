import { expect, test } from 'vitest';
import { parseRedisUrl } from '../../lib/redis/url.ts';
import { SetupError } from '../../lib/runtime/errors.ts';

const at = (host, port, more = {}) => ({ addresses: [{ host, port }], tls: false, db: 0, ...more });

test.each([
  ['cache', at('cache', 6379)],
  [' redis:7000\n', at('redis', 7000)],
  ['::1', at('::1', 6379)],
  ['[::1]:7000', at('::1', 7000)],
  ['REDIS://my_cache/', at('my_cache', 6379)],
  ['redis://[::1]/3', at('::1', 6379, { db: 3 })],
  ['rediss://ann:p%40ss%25@cache:1/15', at('cache', 1, { tls: true, db: 15, username: 'ann', password: 'p@ss%' })],
  ['redis://:a/b+c?d#e@f:g@cache', at('cache', 6379, { password: 'a/b+c?d#e@f:g' })],
  ['redis://secret@cache', at('cache', 6379, { password: 'secret' })],
  ['redis+sentinel://s1/main', at('s1', 26379, { sentinel: { master: 'main' } })],
  [
    'rediss+sentinel://ann:pw@s1:1, [::1]:2/main/4?sentinelPassword=a+b@%26&sentinelUsername=sue',
    {
      addresses: [
        { host: 's1', port: 1 },
        { host: '::1', port: 2 },
      ],
      ...{ tls: true, db: 4, username: 'ann', password: 'pw' },
      sentinel: { master: 'main', username: 'sue', password: 'a+b@&' },
    },
  ],
])('%j is understood', (url, target) => {
  expect(parseRedisUrl(url)).toEqual(target);
});

test.each([
  ['  ', 'is empty'],
  ['http://:hunter2@cache', 'unknown scheme'],
  ['redis://', 'no valid host'],
  ['redis://ann:hunter2', 'no valid host'],
  ['hunter2@cache', 'no valid host'],
  ['redis://a,b', 'no valid host'],
  ['[cache]:1', 'no valid host'],
  ['redis://:hunter2@cache:70000', 'port outside'],
  ['redis://cache/hunter2', 'not a number'],
  ['redis://cache?password=hunter2', 'no options'],
  ['redis://:hunter2%@cache', '%25'],
  ['redis+sentinel://:hunter2@s1:26379', 'no Sentinel master'],
  ['redis+sentinel://s1/main?password=hunter2', 'unknown option'],
  ['redis+sentinel://s1/main?sentinelPass=hunter2', 'unknown option'],
])('%j is refused, with the right form and without the password', (url, fault) => {
  const parse = () => parseRedisUrl(url);
  expect(parse).toThrow(SetupError);
  expect(parse).toThrow(new RegExp(`^[^\\n]*${fault}.*Write it as redis.*$`));
  expect(parse).not.toThrow('hunter2');
});

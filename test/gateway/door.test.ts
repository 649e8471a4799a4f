import { expect, test } from 'vitest';
import { Door } from '../../services/gateway/sessions/door.ts';

/** 'in', or the cause of the refusal. */
const knock = (door, socket) => door.admit({ address: '127.0.0.1', ...socket }).closeCause ?? 'in';

test('the total is limited, and a socket that closes makes room', () => {
  const door = new Door({ maxClients: 2 });
  const leave = door.admit({ address: '127.0.0.1' });
  expect([knock(door, {}), knock(door, {})]).toEqual(['in', 'full']);
  leave();
  expect([knock(door, {}), knock(door, {})]).toEqual(['in', 'full']);
});

test.each([
  ['one address', 0, { address: '203.0.113.7' }, { address: '203.0.113.7' }, 'address'],
  ['two addresses', 0, { address: '203.0.113.7' }, { address: '203.0.113.8' }, 'in'],
  ['one IPv6 network', 0, { address: '2001:db8::1' }, { address: '2001:db8:0:0:9::' }, 'address'],
  ['two IPv6 networks', 0, { address: '2001:db8::1' }, { address: '2001:db8:0:1::1' }, 'in'],
  ['loopback', 0, {}, {}, 'in'],
  ['a private network', 0, { address: '10.1.2.3' }, { address: '10.1.2.3' }, 'in'],
  [
    'a header that nobody vouches for',
    0,
    { address: '203.0.113.7' },
    { address: '203.0.113.7', forwardedFor: '10.0.0.1' },
    'address',
  ],
  ['one client of a proxy', 1, { forwardedFor: '203.0.113.7' }, { forwardedFor: '203.0.113.7:5000' }, 'address'],
  ['two clients of a proxy', 1, { forwardedFor: '203.0.113.7' }, { forwardedFor: '203.0.113.8' }, 'in'],
  ["a client's own entry", 1, { forwardedFor: '203.0.113.7' }, { forwardedFor: '10.0.0.1, 203.0.113.7' }, 'address'],
  [
    'two proxies',
    2,
    { forwardedFor: '203.0.113.7, 10.0.0.1' },
    { forwardedFor: 'x,::ffff:203.0.113.7,10.0.0.2' },
    'address',
  ],
  ['IPv6 in brackets', 1, { forwardedFor: '[2001:DB8::1]:443' }, { forwardedFor: '2001:db8::2' }, 'address'],
  ['junk in the header', 1, { address: '203.0.113.7' }, { address: '203.0.113.7', forwardedFor: 'unknown' }, 'address'],
])('a limit of one for each address, and %s', (_, trustProxy, first, second, outcome) => {
  const door = new Door({ maxPerAddress: 1, trustProxy });
  const leave = door.admit({ address: '127.0.0.1', ...first });
  expect(knock(door, second)).toBe(outcome);
  leave();
  if (outcome !== 'in') expect(knock(door, second)).toBe('in');
});

test.each([
  ['https://game.example', 'https://game.example', 'in'],
  ['HTTPS://Game.Example:443/', 'https://game.example', 'in'],
  ['game.example', 'http://game.example', 'in'],
  ['localhost:5173', 'http://localhost:5173', 'in'],
  ['http://[::1]:5173', 'http://[::1]:5173', 'in'],
  ['https://*.game.example', 'https://eu.play.game.example', 'in'],
  ['*', 'null', 'in'],
  ['https://game.example', undefined, 'in'],
  ['https://game.example', 'http://game.example', 'origin'],
  ['https://game.example', 'https://game.example:8443', 'origin'],
  ['https://game.example', 'https://gamexexample', 'origin'],
  ['https://game.example', 'https://game.example.evil.example', 'origin'],
  ['https://*.game.example', 'https://evilgame.example', 'origin'],
  ['https://game.example', 'null', 'origin'],
])('with --origins %s, %s is %s', (allowed, origin, outcome) => {
  expect(knock(new Door({ origins: [allowed] }), { origin })).toBe(outcome);
});

test.each(['https://game.example/play', 'wss://game.example'])('--origins %s is refused', (given) => {
  expect(() => new Door({ origins: [given] })).toThrow(`--origins has "${given}"`);
});

test.each([
  '127.0.0.1',
  '::1',
  '::ffff:10.0.0.1',
  '172.31.0.1',
  '192.168.1.1',
  '100.64.0.1',
  'fd00::1',
  'fe80::1%eth0',
])('%s has no limit on sockets or guests', (address) => expect(new Door({}).keyOf({ address })).toBeUndefined());

test.each([
  [{}, { address: '172.32.0.1' }, '172.32.0.1'],
  [{}, { address: '0000:0000:0000:0000:0000:ffff:cb00:7107' }, '203.0.113.7'],
  [{ maxPerAddress: 0 }, { address: '203.0.113.7' }, undefined],
  [{ trustProxy: 1 }, { address: '203.0.113.7', forwardedFor: '0x7f.1' }, '203.0.113.7'],
  // As Google's load balancer writes it: the client, and then itself.
  [{ trustProxy: 2 }, { address: '192.0.2.1', forwardedFor: '10.0.0.1,203.0.113.7,198.51.100.1' }, '203.0.113.7'],
])('with %j, %j is counted as %s', (options, socket, key) => expect(new Door(options).keyOf(socket)).toBe(key));

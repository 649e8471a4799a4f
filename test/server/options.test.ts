import { openWorld, startDev, startGateway, startZone } from 'shardless/server';
import { defineGame, defineSchema } from 'shardless';
import { expect, test } from 'vitest';
import { isLoopback, isWildcard } from '../../lib/runtime/address.ts';
import { accept } from '../../lib/runtime/shape.ts';
import { GATEWAY_OPTIONS } from '../../services/host/options.ts';

const schema = defineSchema({
  world: { width: 100, height: 100 },
  interest: { radius: 10 },
  entities: { player: {} },
  avatar: 'player',
});
const game = defineGame(schema, {});
/** No URL, so that a check which let it through would still dial nothing. */
const redis = '://';

test.each([
  ['The redis option is missing', () => startZone(game)],
  ['The redis option is missing', () => openWorld(schema, { redis: 6379 })],
  ['The redis option is missing', () => startGateway({ guests: true })],
  ['The redis option is missing', () => startDev(game, { redis: null, port: 0 })],
  ['The options must be an object, not undefined', () => startGateway()],
  ['--budget-bytes must be 100 or more, but it is NaN', () => startDev(game, { budgetBytes: NaN, port: 0 })],
  ['--udp-address needs --udp-port', () => startGateway({ redis, udpAddress: 'localhost' })],
  ['--link-name needs --link-ca', () => startGateway({ redis, linkName: 'zone' })],
  ['not both', () => startGateway({ redis, tokenSecret: 'a', jwks: 'b' })],
  ['There is no engine "fast"', () => startDev(game, { engine: 'fast', port: 0 })],
])('options are refused with their cause: %s', async (message, start) => {
  await expect(start()).rejects.toMatchObject({ name: 'SetupError', message: expect.stringContaining(message) });
});

test('unknown options, undefined ones and numbers as text pass', () => {
  const options = { redis, budgetBytes: '500', udpAddress: undefined, jwks: undefined, tokenSecret: 'a', mine: 1 };
  expect(accept(GATEWAY_OPTIONS, options)).toEqual(options);
});

test('loopback and wildcard addresses are known in any spelling', () => {
  const loopback = ['LocalHost', '127.0.0.1', '127.9.8.7', '127.000.000.001', '::1', '[::1]', '0:0:0:0:0:0:0:1'];
  const wildcard = ['0.0.0.0', '::', '::0'];
  const others = ['', '10.0.0.1', '127.0.0.1.example', '127.0.0.256', '0127.0.0.1', '0177.0.0.1', '0.0.0.1'];
  const all = [...loopback, ...wildcard, ...others];
  expect([all.filter(isLoopback), all.filter(isWildcard)]).toEqual([loopback, wildcard]);
});

import { fileURLToPath } from 'node:url';
import { runInNewContext } from 'node:vm';
import { build } from 'esbuild';
import { connect } from 'shardless/client';
import { afterEach, expect, test, vi } from 'vitest';
import { socketUrl } from '../../lib/client/address.ts';
import { Credentials } from '../../lib/client/credentials.ts';
import { avoidingHolds } from '../../lib/client/firefox.ts';
import { seededRandom } from '../../lib/runtime/random.ts';

afterEach(() => void vi.unstubAllGlobals());

test.each([
  ['https://a.test/game/', 'b.test:7700', 'wss://b.test:7700/'],
  ['http://a.test/game/', 'b.test:7700', 'ws://b.test:7700/'],
  ['https://a.test:8443/game/?x#y', '/play?room=1', 'wss://a.test:8443/play?room=1'],
  ['http://a.test/game/index.html', './play', 'ws://a.test/game/play'],
  ['https://a.test/', '//b.test/play', 'wss://b.test/play'],
  ['https://a.test/', 'ws://b.test', 'ws://b.test/'],
  ['blob:https://a.test/1234', '/', 'wss://a.test/'],
  ['file:///game/index.html', 'b.test', 'ws://b.test/'],
  [undefined, ' HTTPS://B.test#top ', 'wss://b.test/'],
])('on the page %s, %j is %s', (page, address, expected) => {
  vi.stubGlobal('location', page && new URL(page));
  expect(socketUrl(address)).toBe(expected);
});

test.each(['/play', '', 'ftp://a.test', 'a.test:port', undefined])('with no page, %j is no address', (address) => {
  expect(() => socketUrl(address)).toThrow("is no gateway's address");
});

test("an address does not depend on React Native's URL", () => {
  vi.stubGlobal(
    'URL',
    class {
      constructor(text) {
        this.href = `${text}/`;
      }
    },
  );
  expect(socketUrl('https://a.test/play?room=1')).toBe('wss://a.test/play?room=1');
});

test('only a new guest needs crypto, and a missing one is named', async () => {
  vi.stubGlobal('crypto', undefined);
  vi.stubGlobal('atob', undefined);
  expect(new Credentials('a.b.c', undefined).proof('a.b.c')).toEqual({ token: 'a.b.c' });
  expect(new Credentials(undefined, 'mine').proof(undefined)).toEqual({ guest: 'mine' });
  await expect(connect('127.0.0.1:0')).rejects.toThrow(/^invalid: .*crypto.*guest/);
});

test('the SDK can be imported without a TextDecoder, and then names it', async () => {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL('../../lib/client/index.ts', import.meta.url))],
    bundle: true,
    write: false,
    globalName: 'sdk',
  });
  const sdk = runInNewContext(`${outputFiles[0].text}; sdk`, { TextEncoder, URL });
  await expect(sdk.connect('127.0.0.1:0')).rejects.toThrow('no TextDecoder');
});

test('in Firefox, no attempt is held for long, and the given address is still tried', () => {
  const url = 'wss://a.test/play?room=1';
  const failures = new Map();
  const [held, plainAt] = [[], []];
  let now = 0;
  let fail;
  const firefox = (address, events) => {
    expect(address).toMatch(/^wss:\/\/a\.test\/play(\/retry-\d+)?\?room=1$/);
    const last = failures.get(address);
    held.push(last ? last.at + last.holdMs - now : 0);
    if (address === url) plainAt.push(now);
    failures.set(address, { at: now, holdMs: last ? Math.min(60_000, 1.5 * last.holdMs) : 399 });
    fail = () => events.closed(1006, '');
    return { close: () => fail() };
  };
  const open = avoidingHolds(firefox, { now: () => now }, seededRandom(1));
  for (; now < 600_000; now += 3000) {
    open(url, { closed() {} });
    fail();
  }
  expect(Math.max(...held)).toBeLessThanOrEqual(1000);
  expect(Math.max(...plainAt.slice(1).map((at, i) => at - plainAt[i]))).toBe(60_000);

  // One that never got anywhere may have been held for another tab's failures.
  now += 60_000;
  const before = plainAt.length;
  for (let i = 0; i < 4; i++) open(url, { closed() {} }).close();
  expect(plainAt.length - before).toBe(2);
});

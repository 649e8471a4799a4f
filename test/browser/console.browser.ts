import { connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { signToken } from '../../services/host/tokens.ts';
import { Cluster, untilReady } from '../support/cluster.ts';
import { useChromium } from './chromium.ts';

const browser = useChromium();
const SECRET = 'the secret of the tokens';
const ANN = '<b>Ann?&#';
const PHONE = { viewport: { width: 375, height: 667 } };
const gameWith = (rocks) => `
import { defineGame, defineSchema, t } from 'shardless';
const gold = t.int(0, 999);
const schema = defineSchema({
  world: { width: 400, height: 400, regions: [2, 2] },
  spaces: { crypt: { width: 50, height: 50, instances: { lingerSeconds: 600 } } },
  interest: { radius: 10 },
  avatar: 'player',
  entities: { player: { gold: gold.owner().audited(), hops: gold.server() }, rock: {} },
  keyed: { guild: { ranks: t.map(gold, gold, 999).shared() } },
  messages: { pay: { gold }, found: {} },
});
export default defineGame(schema, {
  populate({ space, bounds, random, spawn }) {
    if (space.key) return;
    for (let i = 0; i < ${rocks} / 4; i++) spawn('rock', { x: bounds.x + random() * 200, y: bounds.y + random() * 200 });
    if (!${rocks} && bounds.y === 0) spawn('rock', { x: bounds.x ? 230 : 199, y: 50 });
  },
  entities: {
    player: {
      tick(self, ctx) { if (${rocks} && self.hops < 40) ctx.teleport(1, 1, { name: 'crypt', key: 'run ' + self.id + '-' + self.hops++ }); },
      connected(self, ctx) { ctx.watch({ kind: 'guild', key: '<i>owls' }); ctx.send({ kind: 'guild', key: '<i>owls' }, 'found', {}); },
      messages: { pay(self, { gold }, ctx) { if (gold > self.gold + 10) return ctx.reject('too much'); self.gold += gold; } },
    },
  },
  keyed: {
    guild: {
      canWatch: () => true,
      messages: {
        found(self) { for (let i = 0; i < 300; i++) self.ranks.set(i, 1); },
      },
    },
  },
});`;

async function world(context, { args = [], rocks = 0, zoneCount = 2, ...options } = {}) {
  const cluster = await Cluster.create(context);
  const game = await cluster.write('game.ts', gameWith(rocks));
  const zones = [];
  while (zones.length < zoneCount)
    zones.push(await cluster.startZone(game, { args: ['--grace-seconds', '0', ...args] }));
  const url = `http://127.0.0.1:${zones.at(-1).adminPort}/inspector/`;
  const page = await browser.window(url, { viewport: { width: 1280, height: 760 }, ...options });
  const text = (selector) => () => page.textContent(selector);
  const find = async (what) => {
    await page.fill('#search input', what);
    await page.press('#search input', 'Enter');
  };
  const join = async () => {
    const gateway = await cluster.startGateway({ env: { SHARDLESS_TOKEN_SECRET: SECRET } });
    await untilReady(gateway);
    const client = await connect(gateway.url, { token: await signToken(ANN, { tokenSecret: SECRET }, 600) });
    context.onTestFinished(() => client.close());
    return client;
  };
  return { cluster, zones, url, page, text, find, join };
}

test('staff find a player, online or not, pay after confirming, and retry a dead letter', async (context) => {
  const { zones, url, page, text, find, join } = await world(context, { args: ['--inspector-actions'] });
  const ann = await join();
  await find('nobody');
  await expect.poll(text('#note')).toBe('nobody: not found');
  await find(ANN);
  await expect.poll(text('#chosen')).toMatch(/^A player in region/);
  const confirmed = async (selector, answer = 'accept') => {
    page.once('dialog', (dialog) => dialog[answer]());
    await page.click(selector);
  };
  const pay = async (payload, answer?) => {
    await page.fill('#send textarea', payload);
    await confirmed('#send button', answer);
  };
  await pay('{"gold":1}', 'dismiss');
  await pay('{"gold":1000}');
  await expect.poll(text('#note')).toBe('Not done: pay.gold must be from 0 to 999, but got 1000');
  await pay('{"gold":15}');
  await expect.poll(text('#note')).toBe('Sent.');
  await pay('{"gold":7}');
  await expect.poll(text('#history')).toMatch(/gold0 → 7player.messages.pay$/);
  await page.click('#dead summary');
  await expect.poll(text('#letters')).toContain('pay {"gold":15}');
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
  await confirmed('#letters button');
  await expect.poll(() => ann.self.gold).toBe(22);

  await page.click('#stored summary');
  await page.selectOption('#stored select', 'guild');
  await page.click('#names button:text("<i>owls")');
  await expect.poll(text('#watchers')).toBe(`Watched by ${ANN}.`);
  expect(await page.textContent('#fields')).toMatch(/\[199,1],"and 100 more"]$/);
  await ann.close();
  await find(ANN);
  await expect.poll(text('#chosen')).toBe('Not in any region now, as last stored');
  await expect.poll(text('#fields')).toContain('gold22');
  expect(await page.locator('b, i').count()).toBe(0);

  await find('nobody');
  await expect.poll(text('#note')).toContain('nobody');
  expect(await page.isVisible('#send')).toBe(false);

  const body = JSON.stringify({ action: 'send', target: ANN, name: 'pay', payload: '{"gold":2}', key: 'forged' });
  const other = await browser.window(`http://127.0.0.1:${zones[0].adminPort}/healthz`);
  for (const mode of ['cors', 'no-cors'])
    await other.evaluate(
      ([to, init]) => fetch(to, init).catch(() => {}),
      [`${url}act`, { mode, method: 'POST', headers: { 'content-type': 'application/json' }, body }],
    );
  const logged = (zones[1].stdout + zones[1].stderr).split('\n').filter((line) => line.includes('"inspector action"'));
  expect(logged.map((line) => JSON.parse(line).request.payload)).toEqual([
    '{"gold":1000}',
    '{"gold":15}',
    '{"gold":7}',
    undefined,
  ]);
});

test('on a phone it picks across a border, keeps its colours, shows that it has stopped, and has no actions', async (context) => {
  const { zones, url, page, text } = await world(context, { zoneCount: 3, ...PHONE });
  await expect.poll(text('#state')).toBe('400 × 400. The whole world has 2 entities');
  const { width } = await page.locator('canvas').boundingBox();
  await page.click('canvas', { position: { x: (width * 203) / 400, y: (width * 50) / 400 } });
  await expect.poll(text('#fields')).toContain('x199');
  const act = await fetch(`${url}act`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: '{"action":"retry","number":1}',
  });
  expect([
    act.status,
    await page.isVisible('#send'),
    await page.evaluate('document.documentElement.scrollWidth <= innerWidth'),
  ]).toEqual([403, false, true]);

  const colours = () => page.locator('#zones tr').evaluateAll((rows) => rows.map((row) => row.style.color));
  const before = await colours();
  await zones[0].stop('SIGKILL');
  await expect.poll(colours).toEqual(before.slice(1));
  process.kill(zones[2].pid, 'SIGSTOP');
  await expect.poll(text('#stale')).toMatch(/^Not live: the zone does not answer. This picture is of /);
  if (process.env.SCREENSHOT) await page.screenshot({ path: `${process.env.SCREENSHOT}.phone.png`, fullPage: true });
  process.kill(zones[2].pid, 'SIGCONT');
  await expect.poll(text('#stale')).toBe('');
});

test('among 100,000 entities and 2,000 instances, one instance is found and shown', async (context) => {
  const { cluster, page, text } = await world(context, { rocks: 100_000 });
  const gateway = await cluster.startGateway();
  await untilReady(gateway);
  const clients = await Promise.all(Array.from({ length: 50 }, () => connect(gateway.url, { timeoutMs: 60_000 })));
  context.onTestFinished(() => Promise.all(clients.map((client) => client.close())));
  const instances = async () =>
    (await page.locator('#zones td:nth-child(3)').allTextContents()).reduce((sum, count) => sum + +count, 0);
  await expect.poll(instances, { timeout: 40_000 }).toBe(2000);
  await expect.poll(text('#state')).toBe('400 × 400. The whole world has 100050 entities');
  expect(await page.locator('#site option').count()).toBeLessThan(102);
  const key = `run ${clients[9].self.id}-17`;
  await page.fill('#filter', key.toUpperCase());
  await expect
    .poll(() => page.locator('#site option').allTextContents())
    .toEqual(['world', `crypt "${key}", avatars: 0`]);
  await page.selectOption('#site', { index: 1 });
  await expect.poll(text('#state')).toMatch(/^50 × 50/);
});

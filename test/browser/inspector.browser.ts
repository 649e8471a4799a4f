import { fileURLToPath } from 'node:url';
import { connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { adminPage, Cluster, untilReady } from '../support/cluster.ts';
import { useChromium } from './chromium.ts';
import { joined, startDemo, walkTo } from './demo-page.ts';

const browser = useChromium();
const NAME = 'Åsa';
const viewport = { width: 800, height: 440 };
const CROWDED_GAME = `
import { defineGame, defineSchema } from 'shardless';
const schema = defineSchema({
  world: { width: 1000, height: 1000, regions: [2, 1] },
  interest: { radius: 10 },
  avatar: 'player',
  entities: { player: {}, rock: {} },
});
export default defineGame(schema, {
  populate({ bounds, random, spawn }) {
    for (let i = 0; i < 2600; i++) spawn('rock', { x: bounds.x + random() * bounds.width, y: random() * 500 });
  },
  entities: {},
});`;

test("it shows two zones and a clicked entity's fields, and only on a zone's admin port", async (context) => {
  const { url, zones } = await startDemo(context, 2);
  const player = await browser.window(`${url}/?name=${encodeURIComponent(NAME)}`);
  await joined(player);
  await walkTo(player, { x: 205, y: 205 });
  const page = await browser.window(`http://127.0.0.1:${zones[1].adminPort}/inspector`, { viewport });
  const column = (n: number) => page.locator(`#zones td:nth-child(${n})`).allTextContents();
  await expect.poll(async () => (await column(1)).sort()).toEqual(zones.map(({ id }) => id).sort());
  await expect.poll(() => column(2)).toEqual(['8', '8']);

  const { width, height } = (await page.locator('canvas').boundingBox())!;
  // A wolf or a coin may be nearer for a moment.
  await expect
    .poll(async () => {
      await page.click('canvas', { position: { x: (width * 205) / 400, y: (height * 205) / 400 } });
      return page.locator('#fields tr').allTextContents();
    })
    .toEqual(expect.arrayContaining([`name"${NAME}"`, 'reloadedAt0']));
  expect(page.problems).toEqual([]);
  for (const path of ['/inspector/', '/inspector/world']) expect((await fetch(url + path)).status).toBe(404);
});

test('it shows a large world as density, and needs its secret', async (context) => {
  const cluster = await Cluster.create(context);
  const env = { SHARDLESS_INSPECTOR_SECRET: 'open: sesame' };
  const zone = await cluster.startZone(await cluster.write('game.ts', CROWDED_GAME), { env });
  const url = `http://127.0.0.1:${zone.adminPort}/inspector/`;
  for (const path of ['', 'world', 'main.ts']) expect((await adminPage(zone, `/inspector/${path}`)).status).toBe(401);
  expect((await fetch(url, { headers: { authorization: `Basic ${btoa('me:open')}` } })).status).toBe(401);

  const httpCredentials = { username: 'me', password: env.SHARDLESS_INSPECTOR_SECRET };
  const page = await browser.window(url, { viewport, httpCredentials });
  await expect.poll(() => page.textContent('#state')).toBe('1000 × 1000. The whole world has 5200 entities');
  const regions = () => page.evaluate(async () => (await (await fetch('world')).json()).zones[0].survey?.regions);
  await expect.poll(async () => (await regions())?.map((region) => 'density' in region)).toEqual([true, true]);
  const crowdedOverEmpty = () =>
    page.evaluate(() => {
      const canvas = document.querySelector('canvas')!;
      const copy = new OffscreenCanvas(10, 10).getContext('2d')!;
      copy.drawImage(canvas, 0, 0, 10, 10);
      const { data } = copy.getImageData(2, 0, 1, 10);
      return data[4 * 2] - data[4 * 8];
    });
  await expect.poll(crowdedOverEmpty).toBeGreaterThan(30);
  expect(page.problems).toEqual([]);
});

test('it shows each space and instance, names a key as text, and follows a player between them', async (context) => {
  const cluster = await Cluster.create(context);
  const game = fileURLToPath(new URL('../../bench/spaces/keep.ts', import.meta.url));
  const [zone, gateway] = await Promise.all([cluster.startZone(game), cluster.startGateway()]);
  await untilReady(gateway);
  const player = await connect(gateway.url);
  context.onTestFinished(() => player.close());
  const page = await browser.window(`http://127.0.0.1:${zone.adminPort}/inspector`, { viewport });
  await expect.poll(() => page.textContent('#state')).toBe('400 × 400. The whole world has 1 entities');
  const { width, height } = (await page.locator('canvas').boundingBox())!;
  const { x, y } = player.self;
  await page.click('canvas', { position: { x: (width * x) / 400, y: (height * y) / 400 } });
  await expect.poll(() => page.textContent('#chosen')).toMatch(/^A player in region \d$/);

  await player.command('enter', { key: '<img src=x>' });
  await expect.poll(() => page.textContent('#chosen')).toBe('A player in crypt "<img src=x>"');
  await expect.poll(() => page.textContent('#state')).toBe('200 × 200. The whole world has 201 entities');
  expect(await page.locator('#site option').allTextContents()).toEqual(['world', 'crypt "<img src=x>", avatars: 1']);
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
  await page.selectOption('#site', 'world');
  await expect.poll(() => page.textContent('#state')).toBe('400 × 400. The whole world has 201 entities');
  expect([await page.locator('img').count(), page.problems]).toEqual([0, []]);
});

import { expect, test } from 'vitest';
import { adminPage } from '../support/cluster.ts';
import { waitFor } from '../support/wait.ts';
import { openBareTab } from './bare-tab.ts';
import { useChromium } from './chromium.ts';
import { choose, joined, seen, standsStill, startDemo, walkTo } from './demo-page.ts';

const browser = useChromium();
const NAME = 'Анна';
const WORDS = `<i>hello</i> <img src=x onerror=alert(1)> ${'語'.repeat(150)}`;
const HIDDEN_SECONDS = Number(process.env.HIDDEN_SECONDS ?? 3);

test('two players move, give, chat and fight across a border between two zones', async (context) => {
  const { url, zones } = await startDemo(context, 2);
  const ann = await browser.window(`${url}/?name=${encodeURIComponent(NAME)}`);
  const bob = await browser.window(`${url}/?name=Bob`);
  const [annId, bobId] = [await joined(ann), await joined(bob)];
  const inspect = async (query = '') => JSON.parse((await adminPage(zones[0], `/inspector/world?${query}`)).text);
  const ownerOf = async (query: string) => (await inspect(query)).zones.find(({ survey }) => survey?.entity).id;
  const ownerAt = async (x: number, y: number) => {
    const { world, zones } = await inspect();
    const [columns, rows] = world.regions;
    const region = Math.floor((y * rows) / world.height) * columns + Math.floor((x * columns) / world.width);
    return zones.find(({ survey }) => survey?.regions.some(({ index }) => index === region)).id;
  };
  const differsAt = async (x: number, y: number) => (await ownerAt(195, 195)) !== (await ownerAt(x, y));
  const apart = async (...queries: string[]) => new Set(await Promise.all(queries.map(ownerOf))).size === 2;

  // Four regions meet in the camp. This is the direction in which two of them have different zones.
  const [dx, dy] = await waitFor(
    async () => ((await differsAt(205, 195)) ? [1, 0] : (await differsAt(195, 205)) && [0, 1]),
    'a border between the zones in the camp',
  );
  const spot = (along: number) => ({ x: dx ? 200 + along : 193, y: dy ? 200 + along : 193 });
  for (const along of [10, 3]) await Promise.all([walkTo(ann, spot(-along)), walkTo(bob, spot(along))]);
  await waitFor(() => apart(`entity=${annId}`, `entity=${bobId}`), 'the players to be in different zones');
  const clicked = await inspect(`x=${spot(3).x}&y=${spot(3).y}`);
  expect(clicked.zones.filter(({ survey }) => survey?.entity)).toHaveLength(1);

  await choose(ann, 'Bob');
  for (const text of ['Give gold', 'Give']) await ann.getByRole('button', { name: text, exact: true }).click();
  await expect.poll(() => bob.textContent('#gold')).toBe('25');
  await expect.poll(() => ann.textContent('#gold')).toBe('15');
  await ann.keyboard.press('Escape');

  await ann.keyboard.press('Enter');
  await ann.keyboard.insertText(WORDS + WORDS);
  await ann.keyboard.press('Enter');
  await expect.poll(() => ann.innerText('#toast')).toBe('That has 384 characters, and the most is 200.');
  expect(await ann.inputValue('#say')).toBe(WORDS + WORDS);
  await ann.fill('#say', WORDS);
  for (const key of ['Enter', 'Escape', 'Escape']) await ann.keyboard.press(key);
  await expect.poll(() => bob.locator('#log .say').allInnerTexts()).toEqual([`${NAME}: ${WORDS}`]);
  for (const page of [ann, bob]) expect(await page.locator('img, i, .card script').count()).toBe(0);

  for (const [shooter, target, id, sign] of [
    [ann, bob, bobId, 1],
    [bob, ann, annId, -1],
  ] as const) {
    // The camp heals, so the wound is noted as it happens.
    await target.evaluate(() => client.onEvent('hurt', (_, from) => (document.title = `${from}: ${client.self.hp}`)));
    await shooter.mouse.click(240 + 25 * dx * sign, 180 + 25 * dy * sign);
    await expect.poll(() => target.title()).toMatch(new RegExp(`^${id}: `));
  }
  await waitFor(() => apart(`entity=${annId}`, `entity=${bobId}`), 'the players to be still in different zones');

  const axis = dx ? 'x' : 'y';
  await ann.keyboard.down(dx ? 'KeyD' : 'KeyS');
  await bob.keyboard.down(dx ? 'ArrowLeft' : 'ArrowUp');
  await expect.poll(async () => (await seen(bob, annId))[axis]).toBeGreaterThan(201);
  await expect.poll(async () => (await seen(ann, bobId))[axis]).toBeLessThan(199);
  expect([...ann.problems, ...bob.problems]).toEqual([]);
});

test('on a phone, a drag walks, a tap shoots, a cancelled touch does neither, and nothing covers a control', async (context) => {
  const { url } = await startDemo(context, 1);
  const page = await browser.window(`${url}/?name=Ann`, {
    viewport: { width: 360, height: 640 },
    hasTouch: true,
    isMobile: true,
  });
  const id = await joined(page);
  const session = await page.context().newCDPSession(page);
  const touch = (type, ...touchPoints) => session.send('Input.dispatchTouchEvent', { type, touchPoints });
  await page.evaluate(() => {
    document.title = 'shots:';
    client.onEvent('shot', ({ angle }) => (document.title += ` ${angle.toFixed(1)}`));
  });
  await walkTo(page, { x: 192, y: 200 });

  for (let i = 0; i < 5; i++) await page.evaluate(() => client.command('say', { text: 'words '.repeat(33) }));

  // Where the chat's lines are.
  await touch('touchStart', { x: 100, y: 540 });
  await touch('touchMove', { x: 125, y: 540 });
  await expect.poll(async () => (await seen(page, id)).x).toBeGreaterThan(195);
  await touch('touchEnd');
  await standsStill(page);

  await touch('touchStart', { x: 40, y: 320 });
  await touch('touchCancel');
  await page.touchscreen.tap(180, 420);
  await expect.poll(() => page.title()).toBe('shots: 1.6');

  const covered = () =>
    page.$$eval('#screen :is(button, input, select)', (controls) =>
      controls.flatMap((control) => {
        if (!control.checkVisibility({ visibilityProperty: true })) return [];
        control.scrollIntoView({ block: 'nearest' });
        const { x, y, width, height } = control.getBoundingClientRect();
        return control.contains(document.elementFromPoint(x + width / 2, y + height / 2)) ? [] : control.outerHTML;
      }),
    );
  for (const [width, height] of [
    [320, 568],
    [568, 320],
    [740, 360],
  ]) {
    await page.setViewportSize({ width, height });
    for (const panel of ['People', 'Bag', 'Guild', 'Auction', 'Network', 'Chat']) {
      await page.tap(`nav .${panel}`);
      expect(await covered(), `${panel} at ${width} × ${height}`).toEqual([]);
    }
  }
  expect(page.problems).toEqual([]);
});

test('the sliders make the network worse, and the overlay draws the borders', async (context) => {
  const { url } = await startDemo(context, 1);
  const page = await browser.window(`${url}/?name=Ann`, { viewport: { width: 660, height: 400 } });
  await joined(page);
  await page.click('nav .Network');
  await expect.poll(() => page.textContent('#saving')).toMatch(/^\d+× smaller$/);

  const borderPixels = () =>
    page.evaluate(() => {
      const canvas = document.querySelector('canvas')!;
      // From a copy, since reading the page's own canvas twice makes Chromium warn.
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d')!;
      copy.drawImage(canvas, 0, 0);
      const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((red, i) => i % 4 === 0 && data[i + 1] > red + 70 && data[i + 2] > red + 50).length;
    });
  expect(await borderPixels()).toBeLessThan(300);
  await page.check('#overlay');
  await expect.poll(borderPixels).toBeGreaterThan(500);

  await page.fill('#latency', '400');
  expect(await page.evaluate(() => client.network.latencyMs)).toBe(400);
  await expect.poll(async () => parseInt((await page.textContent('#round-trip'))!)).toBeGreaterThan(350);
  const lost = () => page.evaluate(() => client.stats.lostSnapshots);
  const before = await lost();
  await page.fill('#loss', '50');
  expect(await page.evaluate(() => client.network.loss)).toBe(0.5);
  await expect.poll(lost).toBeGreaterThan(before + 20);

  // With nothing arriving, nothing is saved.
  await page.evaluate(() => (client.network.loss = 1));
  await expect.poll(() => page.innerText('#json')).toBe('0.0 kB/s');
  expect(await page.innerText('#saving')).toBe('Nothing is arriving');
  expect(page.problems).toEqual([]);
});

test('a hidden tab stays connected, stops walking, and comes back current', async (context) => {
  const { url } = await startDemo(context, 1);
  const bob = await browser.window(url);
  const ann = await openBareTab(url);
  const [annId, bobId] = [await joined(ann), await joined(bob)];
  await Promise.all([walkTo(ann, { x: 195, y: 200 }), walkTo(bob, { x: 200, y: 195 })]);
  await ann.evaluate(() => {
    document.title = 'statuses:';
    client.on('status', (status) => (document.title += ` ${status}`));
    // The demo lets go of its keys on blur, which would hide what the SDK does by itself.
    client.on('snapshot', () => client.setInput({ dx: 0.05 }));
  });
  await expect.poll(async () => (await seen(bob, annId)).x).toBeGreaterThan(195.6);

  await ann.hide();
  await expect.poll(() => ann.evaluate(() => document.visibilityState)).toBe('hidden');
  await standsStill(ann);
  const { x } = await seen(ann, annId);
  const tick = () => bob.evaluate(() => client.tick);
  const end = (await tick()) + 20 * HIDDEN_SECONDS;
  await walkTo(bob, { x: 205, y: 205 });
  await standsStill(bob);
  await expect.poll(tick, { timeout: 1000 * (HIDDEN_SECONDS + 30), interval: 250 }).toBeGreaterThan(end);
  expect((await seen(bob, annId)).x).toBeCloseTo(x, 1);

  await ann.show();
  const drawn = await ann.evaluate(async (id) => {
    await new Promise(requestAnimationFrame);
    return { ...client.sample().get(id) };
  }, bobId);
  const truth = await seen(bob, bobId);
  expect(Math.hypot(drawn.x - truth.x, drawn.y - truth.y)).toBeLessThan(0.5);
  await expect.poll(async () => (await seen(bob, annId)).x).toBeGreaterThan(x + 0.3);
  expect(await ann.evaluate(() => document.title)).toBe('statuses:');
});

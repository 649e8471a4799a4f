import { connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { useChromium } from './chromium.ts';
import { choose, DEMO_GAME, joined, seen, standsStill, startDemo, walkTo } from './demo-page.ts';

const browser = useChromium();
const viewport = { width: 900, height: 500 };

/** A player without a page. */
async function extra(context, url: string, name: string) {
  const client = await connect(url);
  context.onTestFinished(() => client.close());
  await client.command('chooseName', { name });
  return client;
}

/** Isolates keep a right-to-left name from turning its sentence round, and show as nothing. */
const reader = (page) => (selector: string) =>
  expect.poll(async () =>
    (await page.locator(selector).allInnerTexts())
      .join('|')
      .replace(/[\u2068\u2069]/g, '')
      .replace(/\s+/g, ' '),
  );

test('a newcomer takes a name, and uses a party, a trade, a guild, the auction house and the crypt', async (context) => {
  const { url } = await startDemo(context, 1);
  const bob = await extra(context, url, 'Bob');
  const page = await browser.window(url, { viewport });
  const [id, text] = [await joined(page), reader(page)];
  const press = (name: string, within = 'body') =>
    page.locator(within).getByRole('button', { name, exact: true }).click();
  const accept = async (what: string) => {
    await expect.poll(() => bob.self.invitations.has(what)).toBe(true);
    await bob.command('answer', { from: id, what, yes: true });
  };

  await page.keyboard.press('Escape');
  await page.fill('#wish', 'bob');
  await press('Play');
  await text('#naming .problem').toBe('That name is taken.');
  await page.fill('#wish', 'Ann');
  await press('Play');
  await text('#name').toBe('Ann');

  // Whoever comes by later is not the one who gets the gift.
  await choose(page, 'Bob');
  await press('Give gold');
  await text('#question p').toBe('Give 5 gold to Bob?');
  const abe = await extra(context, url, 'Abe');
  await press('Give', '#question');
  await text('#toast').toBe('You gave Bob 5 gold.');
  await expect.poll(() => [bob.self.gold, abe.self.gold]).toEqual([25, 20]);

  await press('Party', '#target');
  await accept('party');
  await text('#party li').toBe('Bob');
  await expect.poll(() => page.getByRole('meter', { name: 'Bob' }).evaluate(({ value }) => value)).toBe(100);

  await bob.command('invite', { to: id, what: 'trade' });
  await text('#invitation span').toBe('Bob invites you to trade.');
  await press('Accept', '#invitation');
  await page.selectOption('#trade select', 'pelt');
  await press('Offer');
  await expect.poll(() => bob.watched.get({ kind: 'trade', key: bob.self.trade })?.revision).toBe(1);
  await bob.command('offer', { ware: 'gold', count: 9 });
  await bob.command('acceptTrade', { revision: 2 });
  await text('#trade .side').toBe('You 1 wolf pelt|Bob ✓ 9 gold');
  await press('Accept', '#trade');
  await text('#gold').toBe('24');

  // A line for the guild is never said aloud, even by someone who has none.
  await page.selectOption('#chat select', 'guild');
  await page.fill('#say', 'a secret');
  await page.keyboard.press('Enter');
  await text('#toast').toBe('You are in no guild.');
  expect([await page.inputValue('#say'), await page.textContent('#log')]).toEqual([
    'a secret',
    expect.not.stringContaining('a secret'),
  ]);

  await press('Guild', 'nav');
  await page.fill('#panel input', 'Совы');
  await press('Found');
  await press('Put in');
  await text('#bank').toBe('1 gold');
  await choose(page, 'Bob');
  await press('Guild', '#target');
  await accept('guild');
  await expect.poll(() => bob.watched.get({ kind: 'guild', key: 'совы' })).toBeDefined();
  await bob.command('guildSay', { text: 'привет' });
  await text('#log .guild').toBe('[Guild] Bob: привет');

  await bob.command('sell', { item: 'pelt', price: 4 });
  await press('Auction');
  await press('Buy');
  await press('Buy', '#question');
  await text('#toast').toBe('You bought 1 wolf pelt.');
  await press('Bag');
  await text('#bag b').toBe('19 gold|1 wolf pelt|2 potions');

  await bob.command('enterCrypt');
  await text('#party li').toBe('Bob in the crypt');
  await press('Enter crypt');
  await expect.poll(() => bob.entities.has(id)).toBe(true);
  await press('Leave crypt');
  await expect.poll(() => bob.entities.has(id)).toBe(false);
  expect(page.problems).toEqual([]);
});

test('a mouse walks, the keys leave every panel, and a death and an outage are explained', async (context) => {
  const { url, gateway, zones, cluster } = await startDemo(context, 1);
  const page = await browser.window(`${url}/?name=Ann`, { viewport });
  const [id, text] = [await joined(page), reader(page)];
  const x = async () => (await seen(page, id)).x;
  await walkTo(page, { x: 192, y: 200 });
  await page.mouse.move(400, 200);
  await page.mouse.down();
  await page.mouse.move(415, 200);
  await expect.poll(x).toBeGreaterThan(193);
  await page.mouse.up();
  await standsStill(page);

  const focused = () => page.evaluate(() => document.activeElement.id || document.activeElement.tagName);
  for (const control of ['nav .Network', '#overlay', '#overlay']) {
    await page.click(control);
    await expect.poll(focused).toBe('BODY');
  }
  await page.focus('#loss');
  await page.keyboard.press('ArrowRight');
  expect([await focused(), await page.evaluate(() => client.network.loss)]).toEqual(['loss', 0.01]);
  await page.keyboard.press('ArrowLeft');
  const before = await x();
  await page.keyboard.down('KeyD');
  await expect.poll(x).toBeGreaterThan(before);
  await page.keyboard.up('KeyD');
  await page.keyboard.press('Enter');
  expect(await focused()).toBe('say');
  for (const key of ['Escape', 'Escape']) await page.keyboard.press(key);
  expect([await focused(), await page.locator('#panel').count()]).toEqual(['BODY', 0]);

  await page.evaluate(() => client.onEvent('shot', () => (document.title = 'shot')));
  await page.keyboard.press('Space');
  await expect.poll(() => page.title()).toBe('shot');

  await walkTo(page, { x: 215, y: 200 });
  await standsStill(page);
  const bob = await extra(context, url, 'Bob');
  const shooting = bob.on('snapshot', () => {
    const ann = bob.entities.get(id);
    bob.setInput({ dx: Number(bob.self.x < 205) });
    if (ann?.hp > 0)
      bob.command('shoot', { angle: Math.atan2(ann.y - bob.self.y, ann.x - bob.self.x) }).catch(() => {});
  });
  await text('#death').toMatch(
    /^You were killed by (Bob|a wolf), and dropped 1\d gold\. You rise in the camp in \d s\.$/,
  );
  shooting();

  await zones[0].stop('SIGKILL');
  await text('#connection').toContain('The world has stopped answering');
  await cluster.startZone(DEMO_GAME);
  await text('#connection').toBe('');

  // A second tab offers the same character, and takes it over.
  const tab = await page.context().newPage();
  await tab.goto(url);
  await tab.getByRole('button', { name: 'Go on as' }).click();
  await text('#closed p').toContain('This character is being played in another tab.');
  await tab.close();
  await page.getByRole('button', { name: 'Try again' }).click();
  await text('#closed, #name').toBe('Ann');
  expect(page.problems).toEqual([]);
  await gateway.stop('SIGKILL');
  await text('#connection').toContain('The connection is lost');
});

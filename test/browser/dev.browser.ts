import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { applyEdit, tutorialEdits } from '../docs/tutorial-edits.ts';
import { Cluster } from '../support/cluster.ts';
import { WEB_GAME, writeFiles } from '../support/web-game.ts';
import { useChromium } from './chromium.ts';

const browser = useChromium();

test('dev reloads the game and the page, outlives syntax errors, and plays the tutorial', async (context) => {
  const cluster = await Cluster.create(context, { url: 'unused' });
  expect((await cluster.run(['init', '.']).exited).code).toBe(0);
  const dev = cluster.run(['dev', 'game.ts', '--port', '0', '--admin-port', '0']);
  const page = await browser.window((await dev.waitForOutput(/Play +(\S+)/))[1]);
  const text = () => page.evaluate(() => document.body.innerText).catch(() => '');
  const replace = async (name: string, from: string, to: string) => {
    const file = join(cluster.dir, name);
    const before = await readFile(file, 'utf8');
    expect(before).toContain(from);
    await writeFile(file, before.replace(from, to));
  };
  await expect.poll(text).toContain('gold. Walk');

  await replace('game.ts', 'self.hue =', 'self.gold = 700; self.hue =');
  await expect.poll(text).toMatch(/70\d gold/);
  await replace('client/main.ts', 'Walk with', 'Stroll with');
  await expect.poll(text).toMatch(/70\d gold\. Stroll/);

  const fetched = (path: string) => fetch(new URL(path, page.url())).then((response) => response.text());
  await mkdir(join(cluster.dir, 'client/maps'));
  await dev.waitForOutput(/change to client.maps/);
  await writeFile(join(cluster.dir, 'client/maps/cave.json'), '["new"]');
  await expect.poll(() => fetched('/maps/cave.json')).toBe('["new"]');

  for (const [name, good] of [
    ['game.ts', 'self.gold = 700'],
    ['client/main.ts', 'const ZOOM ='],
  ]) {
    const place = new RegExp(`${name}:\\d+:\\d+: `);
    await replace(name, good, `) ${good}`);
    await expect.poll(() => dev.stderr).toMatch(place);
    await expect.poll(text).toMatch(place);
    await page.reload();
    await expect.poll(text).toMatch(new RegExp(`70\\d gold[^]*${place.source}`));
    await replace(name, `) ${good}`, good);
    await expect.poll(text).toMatch(/^70\d gold[^:]*$/);
  }

  for (const edit of tutorialEdits()) await applyEdit(cluster.dir, edit);
  await replace('client/main.ts', 'Stroll with', 'Roam with');
  await expect.poll(text).toContain('Roam');
  await expect.poll(() => page.keyboard.press('Space').then(text)).toMatch(/^69\d gold/);
  for (const key of ['KeyG', 'KeyB']) await page.keyboard.press(key);
  await expect.poll(text).toContain('Owls: 1 in the guild, 1 gold in the bank');
  await Promise.all([page.waitForEvent('load'), replace('game.ts', 'self.gold = 700', 'self.gold = 0')]);
  await expect.poll(() => page.keyboard.press('Space').then(text)).toContain('you have no gold');
  expect(page.problems).toEqual([]);
  expect((await dev.stop('SIGINT')).code).toBe(0);
  await expect.poll(text).toContain('The connection is lost');
});

test('an ordinary web game runs as it is', async (context) => {
  const cluster = await Cluster.create(context, { url: 'unused' });
  await writeFiles(cluster.dir, WEB_GAME);
  const dev = cluster.run(['dev', 'game.js', '--client', '.', '--port', '0']);
  const page = await browser.window((await dev.waitForOutput(/Play +(\S+)/))[1]);
  await expect
    .poll(() => page.evaluate('seen'))
    .toEqual({
      classic: true,
      installed: true,
      desktop: true,
      mapped: 'enginefunction',
      inline: '8umd',
      modules: 2,
      plainWorker: 'umd',
      picture: 1,
      style: 'rgb(1, 2, 3)',
      schema: 100,
      worker: 'function',
    });
  expect(page.problems).toEqual([]);
});

test("the starter's page says why it could not connect, and offers another try", async (context) => {
  const cluster = await Cluster.create(context, { url: 'unused' });
  await cluster.run(['init', '.']).exited;
  const dev = cluster.run(['dev', 'game.ts', '--port', '0', '--origins', 'https://game.example']);
  const page = await browser.window((await dev.waitForOutput(/Play +(\S+)/))[1]);
  await expect
    .poll(() => page.evaluate(() => document.body.innerText))
    .toMatch(/^Not connected: .*origin.* Try again$/);
  if (process.env.SHOT) await page.screenshot({ path: process.env.SHOT });
});

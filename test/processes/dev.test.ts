import { connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { Cluster } from '../support/cluster.ts';
import { PATIENCE_MS } from '../support/node-process.ts';
import { waitFor } from '../support/wait.ts';
import { WEB_GAME, writeFiles } from '../support/web-game.ts';

test.concurrent.for(['uws', 'ws'])(
  "--client serves a game's files and none of the server's, on %s",
  async (engine, context) => {
    const cluster = await Cluster.create(context, { url: '' });
    await writeFiles(cluster.dir, WEB_GAME);
    const flags = ['--client', '.', '--port', '0', '--engine', engine];
    const dev = cluster.run(['dev', 'game.js', ...flags], { SHARDLESS_TOKEN_SECRET_FILE: 'token.txt' });
    const [, url] = await dev.waitForOutput(/Play +(\S+)/);
    const get = async (path, options?, header = 'content-range') => {
      const response = await fetch(`${url}/${path}`, options);
      return [response.status, await response.text(), response.headers.get(header)];
    };

    for (const name of ['classic.js', 'lib/my umd.js', 'one.mjs', 'state.js', 'level.tmj', 'font.woff'])
      expect(await get(`${name}?v=2`)).toEqual([200, WEB_GAME[name], null]);
    expect((await get('help/'))[1]).toMatch(/^help/);
    const folder = await fetch(`${url}/help?topic=a%20b`);
    expect([folder.url, await folder.text()]).toEqual([`${url}/help/?topic=a%20b`, expect.stringMatching(/^help/)]);
    const unserved = [
      'game.js',
      'rules/player.js',
      '.env',
      '.git/config.json',
      'tls.key',
      'dump.rdb',
      'token.txt',
      'src/jobs/start.ts',
    ];
    for (const name of [...unserved, '..%2fpackage.json']) expect([name, (await get(name))[0]]).toEqual([name, 404]);

    const range = (bytes) => get('sound.bin', { headers: { range: `bytes=${bytes}` } });
    expect(await get('sound.bin', { method: 'HEAD' }, 'content-length')).toEqual([200, '', '10']);
    expect(await range('2-4')).toEqual([206, '234', 'bytes 2-4/10']);
    expect(await range('-2')).toEqual([206, '89', 'bytes 8-9/10']);
    expect(await range('0-1,5-6')).toEqual([200, '0123456789', null]);
    expect(await range('10-')).toEqual([416, expect.any(String), 'bytes */10']);
  },
);

test.concurrent(
  'dev waits for a fix at the start, and finds a missing import wherever it is then made',
  async (context) => {
    const cluster = await Cluster.create(context, { url: '' });
    const { 'game.js': game, 'schema.js': schema, 'rules/player.js': player } = WEB_GAME;
    const save = (files) => writeFiles(cluster.dir, files);
    await save({
      'game.js': `${game}\n)`,
      'schema.js': schema,
      'client/index.html': '<script type="module" src="main.ts"></script>',
      'client/main.ts': '',
    });
    const dev = cluster.run(['dev', 'game.js', '--port', '0']);
    const complains = (pattern) => waitFor(() => pattern.test(dev.stderr), `${pattern} in ${dev.stderr}`, PATIENCE_MS);

    await complains(/game.js:3:1: Unexpected "\)"/);
    await save({ 'game.js': game });
    await complains(/game.js:1:\d+: Could not resolve ".\/rules\/player.js"/);
    await save({ 'rules/player.js': player });
    await dev.waitForOutput(/Connect +ws/);

    const reloads = () => dev.stdout.split('Reloaded').length;
    for (const [importer, code, missing] of [
      ['game.js', game, 'data/loot/table.json'],
      ['client/main.ts', '', 'art/far/away.json'],
    ]) {
      const before = reloads();
      await save({ [importer]: `import '${importer === 'game.js' ? '.' : '..'}/${missing}';${code}` });
      await complains(new RegExp(`${importer}:1:8: Could not resolve "\\.+/${missing}`));
      await save({ [missing]: '{}' });
      await waitFor(() => reloads() > before, `a reload for ${missing}`, PATIENCE_MS);
    }
    expect([dev.stderr.match(/Save again/g).length, /esbuild|\n +at /.test(dev.stderr)]).toEqual([4, false]);
  },
);

test.concurrent(
  "the demo's bots play it with their own script, and random ones are refused without error",
  async (context) => {
    const cluster = await Cluster.create(context, { url: '' });
    const dev = cluster.run(['dev', '--port', '0', '--admin-port', '0', '--bots', '2']);
    const [, inspector, url] = await dev.waitForOutput(/Inspect +(\S+)\s+Connect +(\S+)/);
    const visitor = await connect(url);
    context.onTestFinished(() => visitor.close());
    await waitFor(
      () => [...visitor.entities.values()].some(({ guild }) => guild === 'Night Owls'),
      'a guild',
      PATIENCE_MS,
    );

    const { history } = await (await fetch(`${inspector}record?target=${visitor.self.id}`)).json();
    expect(Math.abs(history[0].time - Date.now())).toBeLessThan(3_600_000);

    const flags = ['--count', '5', '--duration', '2', '--commands', '20', '--max-errors', '0'];
    expect(await cluster.run(['bots', url, ...flags]).exited).toMatchObject({ code: 0 });
  },
);

test.concurrent('dev waits for a bot script to be mended, and follows changes to it', async (context) => {
  const cluster = await Cluster.create(context, { url: '' });
  const save = (files) => writeFiles(cluster.dir, files);
  const script = `import word from './words/word.json';
    export default (client) => {
      setInterval(() => console.log(word, client.status), 20);
      if (word === 'late') setTimeout(() => word.no());
      throw new Error('the ' + word + ' mistake');
    };`;
  await save({ ...WEB_GAME, 'bot.js': script, 'one.js': 'export default 1;' });
  const start = (file) => cluster.run(['dev', 'game.js', '--port', '0', '--bots', '1', '--bot-script', file]);
  const [dev, ...refused] = ['bot.js', 'one.js', 'none.js'].map(start);
  const complains = (pattern) => waitFor(() => pattern.test(dev.stderr), `${pattern} in ${dev.stderr}`, PATIENCE_MS);

  await complains(/bot.js:1:18: Could not resolve/);
  await save({ 'words/word.json': '"first"' });
  await dev.waitForOutput(/first connected/);
  await save({ 'words/word.json': '"second' });
  await complains(/word.json:1:\d+: Unterminated/);
  await save({ 'words/word.json': '"second"' });
  await complains(/A bot failed: the second mistake/);
  await dev.waitForOutput(/(second connected\n){5}/);
  await save({ 'words/word.json': '"late"' });
  await complains(/The bots have stopped: TypeError.*\n +at .*bot.js:4/);
  await save({ 'words/word.json': '"last"' });
  await dev.waitForOutput(/last connected/);
  expect(await dev.stop()).toMatchObject({ code: 0 });
  expect(await Promise.all(refused.map(async ({ exited }) => (await exited).stderr))).toEqual([
    expect.stringContaining('The default export of one.js must be a function'),
    expect.stringMatching(/There is no bot script at .*none.js/),
  ]);
});

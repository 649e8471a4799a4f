import { readFileSync } from 'node:fs';
import { connect } from 'shardless/client';
import { openWorld } from 'shardless/server';
import { expect, test } from 'vitest';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { signToken } from '../../services/host/tokens.ts';
import { loadGameModule } from '../../tools/cli/load-game.ts';
import { blocksOf, ROOT } from '../docs/pages.ts';
import { connectTo, keysOf } from '../store/fixtures.ts';
import { Cluster, untilReady } from '../support/cluster.ts';

const PAGE = readFileSync(`${ROOT}/docs/support.md`, 'utf8');
const SECRET = 'a secret of the tests';

/** The commands of each of the page's sessions, with what they print. */
const SESSIONS = [...PAGE.matchAll(/```console\n([^]*?)```/g)].map(([, text]) =>
  text
    .split(/^\$ shardless /m)
    .slice(1)
    .map((part) => ({ line: part.split('\n')[0], printed: part.slice(part.indexOf('\n') + 1) })),
);

const plain = (text) =>
  text
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z|zone-\w+|\b\d{5,}\b|"(default|test-[\w-]+)"/g, '*')
    .replace(/ +/g, ' ')
    .trim();

async function shop(context) {
  const cluster = await Cluster.create(context);
  for (const { name, code } of blocksOf('docs/support.md')) await cluster.write(name, code);
  const env = { SHARDLESS_REDIS: cluster.redisUrl, SHARDLESS_WORLD: cluster.world, SHARDLESS_TOKEN_SECRET: SECRET };
  const [, gateway] = await Promise.all([
    cluster.startZone('shop.ts', { args: ['--grace-seconds', '0'] }),
    cluster.startGateway({ env }),
  ]);
  await untilReady(gateway);
  const join = async (player) => connect(gateway.url, { token: await signToken(player, { tokenSecret: SECRET }, 600) });
  return { cluster, join, run: (...args) => cluster.run(args, env).exited };
}

test.concurrent('the cases of the support page print what it says', async (context) => {
  const { cluster, join, run } = await shop(context);
  const ann = await join('ann');
  await ann.command('sell', { slot: 1 });
  await ann.close();
  for (const session of SESSIONS) {
    if (session === SESSIONS.at(-1)) {
      expect((await run('upgrade', '--check', 'shop-2.ts')).code).toBe(0);
      await cluster.startZone('shop-2.ts', { args: ['--upgrade', '--grace-seconds', '0'] });
    }
    for (const { line, printed } of session) {
      const args = line.match(/'[^']*'|\S+/g).map((arg) => arg.replaceAll("'", ''));
      const said = () => run(...args).then(({ stdout, stderr }) => plain(stdout + stderr));
      if (args[0] === 'zone') void run(...args.slice(0, -1));
      else if (printed === '') expect((await run(...args)).code).toBe(0);
      else if (['send', 'dead-letters --drop'].some((start) => line.startsWith(start)))
        expect(await said()).toBe(plain(printed));
      else await context.expect.poll(said, { timeout: 20_000 }).toBe(plain(printed));
    }
  }
  await context.expect.poll(async () => (await cluster.status()).schemaVersion, { timeout: 20_000 }).toBe(1);
});

test.concurrent(
  "players' text reaches no terminal, a failing migrate is found ahead, and remove leaves nothing in Redis",
  async (context) => {
    const { cluster, join, run } = await shop(context);
    const [player, item] = ['mal\u001b[2Jory', '\u001b]0;x\u0007\u009b\u202e\n'];
    const client = await join(player);
    const { default: game } = await loadGameModule(`${cluster.dir}/shop.ts`).then(({ exported }) => ({
      default: exported,
    }));
    const world = await openWorld(game.schema, { redis: cluster.redisUrl, world: cluster.world, logger: silentLogger });
    context.onTestFinished(() => world.close());
    await world.send({ player }, 'grant', { slot: 1, item });
    await world.ask({ player }, 'grant', { slot: 2, item }, { key: `${player} 1` });
    const commands = [['get', player], ['history', player], ['dead-letters'], ['status'], ['get', `${player}!`]];
    for (const args of commands.flatMap((each) => [each, [...each, '--json']])) {
      const { stdout, stderr } = await run(...args);
      expect(stdout + stderr).toContain('u001b');
      expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
    }
    expect(JSON.parse((await run('get', player, '--json')).stdout).bag[1]).toEqual([2, item]);
    expect(await run('history', 'nobody')).toMatchObject({ code: 1, stderr: 'shardless: nobody: not found.\n' });
    expect(await run('send', player, 'refund', '{gold}')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/payload must be JSON/),
    });
    expect((await run('send', 'nobody', 'refund', '{"gold":1}', '--force')).stdout).toBe('Sent.\n');

    const source = blocksOf('docs/support.md')[1].code.replace(
      '{});',
      "{ migrate() { throw new Error('no such luck'); } });",
    );
    const check = await run('upgrade', '--check', await cluster.write('bad.ts', source), '--json');
    expect([check.code, JSON.parse(check.stdout).rows]).toMatchObject([
      1,
      { rows: 1, failed: 1, examples: [expect.stringMatching(/no such luck/)] },
    ]);

    const admin = await connectTo(cluster.redisUrl);
    context.onTestFinished(() => admin.close());
    const readers = {
      hash: ['hgetall'],
      list: ['lrange', 0, -1],
      zset: ['zrange', 0, -1],
      set: ['smembers'],
      string: ['get'],
      none: ['exists'],
    };
    const search = async () => {
      const found = [];
      for (const key of await keysOf(admin, cluster.world)) {
        const [command, ...rest] = readers[await admin.client.type(key)];
        if (/2Jory|sword/.test(JSON.stringify([key, await admin.client.call(command, key, ...rest)]))) found.push(key);
      }
      return found;
    };
    expect((await search()).length).toBeGreaterThan(4);
    expect(await world.remove({ player })).toBe(true);
    expect([await search(), client.status]).toEqual([[], 'closed']);
  },
);

import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { startGateway } from 'shardless/server';
import { describe, expect, test } from 'vitest';
import { silentLogger as logger } from '../../lib/runtime/logger.ts';
import { connectTo } from '../store/fixtures.ts';
import { Cluster, adminPage, untilReady } from '../support/cluster.ts';
import { PATIENCE_MS } from '../support/node-process.ts';
import { freePort } from '../support/ports.ts';
import { findRedisBinary, startOwnRedis } from '../support/redis.ts';
import { waitFor } from '../support/wait.ts';
import { GAME } from './rescale/steps.ts';

async function ownRedis(context, options) {
  const redis = await startOwnRedis(options);
  context.onTestFinished(() => redis.stop());
  return redis;
}

describe.concurrent('Redis, as its operator meets it', () => {
  test('services wait for it, say so, can be stopped meanwhile, and start when it does', async (context) => {
    const [redis, bus] = [await ownRedis(context), await ownRedis(context)];
    await redis.kill();
    const cluster = await Cluster.create(context, redis);
    const launch = async (line, env) => {
      const adminPort = await freePort();
      const args = [...line, ...cluster.worldFlags, '--admin-port', `${adminPort}`];
      return Object.assign(cluster.run(args, env), { adminPort });
    };
    const zone = await launch(['zone', GAME, '--wait-for-redis', '--bus-redis', bus.url]);
    const gateway = await launch(['gateway', '--guests', '--port', '0'], { SHARDLESS_WAIT_FOR_REDIS: 'true' });
    const stopped = await launch(['gateway', '--guests', '--port', '0', '--wait-for-redis']);
    for (const service of [zone, gateway, stopped]) {
      await service.waitForLog('waiting for Redis');
      expect((await adminPage(service, '/healthz')).status).toBe(200);
      expect(await adminPage(service, '/readyz')).toEqual({
        status: 503,
        text: expect.stringMatching(/^waiting for Redis.*ECONNREFUSED/),
      });
    }
    expect(await stopped.stop()).toMatchObject({ code: 0, stderr: '' });
    await redis.restart();
    await untilReady(zone, gateway);

    await bus.kill();
    await waitFor(
      async () => (await adminPage(zone, '/readyz')).text === 'the bus is out of reach\n',
      'the reason',
      PATIENCE_MS,
    );
  });

  test('a wrong password ends the wait, and so does a signal', async (context) => {
    const { url } = await ownRedis(context, { password: 'right' });
    const options = { guests: true, port: 0, logger, waitForRedis: true };
    await expect(startGateway({ ...options, redis: url.replace('right', 'wrong') })).rejects.toThrow(
      /refused the user/,
    );
    const [redis, signal] = [`127.0.0.1:${await freePort()}`, AbortSignal.timeout(100)];
    await expect(startGateway({ ...options, redis, signal })).rejects.toMatchObject({ name: 'TimeoutError' });
  });

  test('the backup runs as printed, with a password alone and with an ACL user', async (context) => {
    const redis = await ownRedis(context, { password: 'p@ss', args: ['--repl-diskless-sync-delay', '0'] });
    const { dir } = await Cluster.create(context, redis);
    const page = readFileSync(new URL('../../docs/operations.md', import.meta.url), 'utf8');
    const [[command], [, rule]] = [/^redis-cli .*--rdb .*$/m.exec(page), /^ACL (SETUSER .*)$/m.exec(page)];
    const admin = await connectTo(redis.url);
    context.onTestFinished(() => admin.close());
    await admin.client.call('ACL', rule.split(' '));
    // A build that the tests have unpacked is not on the PATH, and needs its own libraries.
    const { command: server, env } = await findRedisBinary();
    const PATH = [env.PATH, dirname(server)].join(delimiter);
    for (const [i, url] of [redis.url, `redis://backup:password@127.0.0.1:${redis.port}/1`].entries()) {
      await admin.client.set(`marker-${i}`, '');
      await promisify(execFile)('sh', ['-c', command], { cwd: dir, env: { ...env, PATH, SHARDLESS_REDIS: url } });
      expect(readFileSync(join(dir, 'world.rdb'), 'latin1')).toContain(`marker-${i}`);
    }
  });
});

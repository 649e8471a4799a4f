import { describe, expect } from 'vitest';
import { STORE_FORMAT } from '../../lib/store/store.ts';
import { freePort } from '../support/ports.ts';
import { beatOf, DEAD_LETTER, own } from './fixtures.ts';
import { certificate, expectSetupError, probe, run, test, WORLD_KEY } from './redis-lab.ts';

describe.concurrent('at start', () => {
  test('nothing listening, or nothing answering, fails in about 3 s', async ({ lab }) => {
    const paused = await lab.redis();
    paused.pause();
    const url = `redis://:hunter2@127.0.0.1:${await freePort()}`;
    const startMs = performance.now();
    await Promise.all([
      expectSetupError(lab.store(url), /^Can't reach Redis at 127.0.0.1:\d+ \(connect ECONNREFUSED.*is running/),
      expectSetupError(lab.bus(paused.url), /Can't reach.*timeout/),
      expectSetupError(lab.bus(`${url.replace('redis', 'redis+sentinel')}/main`), /Can't reach Redis master "main"/),
    ]);
    expect(performance.now() - startMs).toBeLessThan(4500);
  });

  test('a Redis that comes up a moment later is found', async ({ lab }) => {
    const redis = await lab.redis({ aof: true });
    await redis.kill();
    await Promise.all([lab.store(` 127.0.0.1:${redis.port} `), redis.restart()]);
    expect(lab.logs).toEqual([]);
  });

  test('passwords, users and permissions', async ({ lab }) => {
    const redis = await lab.redis({ password: 'p@ss/%:' });
    const admin = await lab.admin(redis.url);
    const as = (credentials) => `redis://${credentials}127.0.0.1:${redis.port}`;
    await expectSetupError(lab.store(as('')), /needs a password/);
    await expectSetupError(lab.bus(as(':hunter2@')), /refused the user name or password/);

    const rules = ['on', '>hunter2', '~{shardless:*', '+@all', '-@dangerous'];
    await admin.acl('SETUSER', 'game', ...rules, '&shardless:*');
    expect(await (await own(await lab.store(as('game:hunter2@')))).commit()).toEqual({ inboxEnd: 0 });
    await probe(await lab.bus(as('game:hunter2@')))();

    await admin.acl('SETUSER', 'mute', ...rules, 'resetchannels');
    await expectSetupError(lab.bus(as('mute:hunter2@')), /denied access.*ACL/);
    expect(await (await lab.store(as('mute:hunter2@'))).post(DEAD_LETTER)).toBe('posted');
  });

  test('databases keep worlds and channels apart, and a missing one is refused', async ({ lab }) => {
    const { url } = await lab.redis();
    await own(await lab.store(`${url}/1`));
    expect(await (await lab.store(url)).readSchema()).toBeNull();
    const [bus, other] = [await lab.bus(url), await lab.bus(`${url}/1`)];
    const heard = [];
    bus.subscribe('probe', ([serial]) => heard.push(serial));
    const gotThrough = probe(bus);
    await gotThrough();
    other.publish('probe', Uint8Array.of(99));
    await probe(other)();
    await gotThrough();
    expect(heard).not.toContain(99);
    await expectSetupError(lab.store(`${url}/99`), /has no database 99/);
  });

  test('an old Redis, a replica, a bad world name and a later format are refused', async ({ lab }) => {
    const redis = await lab.redis();
    const old = await lab.proxy(redis.port, (text) => text.replace(/redis_version:\d/, 'redis_version:6'));
    await expectSetupError(lab.bus(`127.0.0.1:${old.port}`), /is version 6.*Upgrade it to 7.0/);
    for (const name of ['', 'a}b', 'é', 'a\n', 'x'.repeat(65)]) {
      await expectSetupError(lab.store(redis.url, name), /can't be a world's name/);
    }
    const [store, admin] = [await lab.store(redis.url), await lab.admin(redis.url)];
    await own(store);
    expect(await admin.hget(WORLD_KEY, 'format')).toBe(`${STORE_FORMAT}`);
    await admin.hset(WORLD_KEY, 'format', STORE_FORMAT + 1);
    await expectSetupError(lab.store(redis.url), /stored in format.*Upgrade Shardless/);
    await expect(store.beat(beatOf('a'))).rejects.toThrow('later release');
    const replica = await lab.redis({ args: ['--replicaof', '127.0.0.1', `${redis.port}`] });
    await expectSetupError(lab.store(replica.url), /is a replica/);
  });

  test('settings that can lose the world are warned of, even without CONFIG', async ({ lab }) => {
    const redis = await lab.redis({ args: ['--maxmemory-policy', 'allkeys-lru', '--rename-command', 'CONFIG', ''] });
    await lab.store(redis.url);
    expect(lab.logs).toMatchObject([
      { level: 'warn', message: expect.stringContaining('appendonly yes') },
      { level: 'warn', message: expect.stringContaining('noeviction'), policy: 'allkeys-lru' },
    ]);
  });

  test('a replica is refused even without INFO', async ({ lab }) => {
    const args = ['--rename-command', 'INFO', '', '--replicaof', '127.0.0.1', `${(await lab.redis()).port}`];
    await expectSetupError(lab.store((await lab.redis({ args })).url), /is a replica/);
  });

  test('TLS trusts a private CA through NODE_EXTRA_CA_CERTS, also by way of Sentinel', async ({ lab }) => {
    const tls = await certificate(lab);
    const redis = await lab.redis({ tls, password: 'hunter2' });
    const sentinel = await lab.redis({ tls, sentinel: [`sentinel monitor main 127.0.0.1 ${redis.port} 1`] });
    await expectSetupError(lab.store(redis.url), /certificate.*NODE_EXTRA_CA_CERTS/);
    // Node reads the variable only at launch. That the child exits also shows that `close` leaves nothing running.
    const program = `
      import { openRedisStore } from '${new URL('../../lib/store/redis-store.ts', import.meta.url)}';
      for (const url of process.argv.slice(1)) {
        const store = await openRedisStore({ url, world: 'w', logger: { warn() {} } });
        console.log(await store.post(${JSON.stringify(DEAD_LETTER)}, 'key'));
        await store.close();
      }`;
    const urls = [redis.url, `rediss+sentinel://:hunter2@127.0.0.1:${sentinel.port}/main`];
    const [{ stdout }] = await Promise.all([
      run(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', program, ...urls], {
        env: { ...process.env, NODE_EXTRA_CA_CERTS: tls.cert },
        timeout: 30_000,
      }),
      expectSetupError(lab.store(redis.url.replace('rediss', 'redis')), /needs TLS \(rediss/),
    ]);
    expect(stdout).toBe('posted\nrepeat\n');
  });
});

import { Socket } from 'node:net';
import { Redis } from 'ioredis';
import { describe, expect } from 'vitest';
import { MAX_UNSENT_BYTES } from '../../lib/cluster/bus/redis-bus.ts';
import { freePort } from '../support/ports.ts';
import { waitFor } from '../support/wait.ts';
import { beatOf, claim, DEAD_LETTER, own, SCHEMA } from './fixtures.ts';
import { expectSetupError, failoverPair, msToReject, probe, test } from './redis-lab.ts';

describe.concurrent('once running', () => {
  test('a restart is logged once, queues nothing, and brings back scripts, bells and channels', async ({ lab }) => {
    const redis = await lab.redis({ aof: true });
    const [store, bus] = [await lab.store(redis.url), await lab.bus(redis.url)];
    const region = await own(store);
    await region.commit({ saved: ['1', 'kept'] });
    let rings = 0;
    store.listen('cluster', () => rings++);
    await redis.kill();
    await waitFor(() => lab.logs.length === 4, 'every connection to notice');
    const gotThrough = probe(bus);
    expect(await msToReject(store.post(DEAD_LETTER))).toBeLessThan(500);
    bus.publish('probe', Uint8Array.of(0));
    expect(lab.drops).toEqual(['disconnected']);

    await redis.restart();
    await waitFor(() => lab.logs.length === 8, 'every connection to return');
    await gotThrough();
    expect(await region.commit()).toEqual({ inboxEnd: 0 });
    expect((await own(store)).records).toEqual({ 1: 'kept' });
    await waitFor(async () => (await claim(store, 0, 'a')) && rings, 'a bell');
    expect((await store.look()).deadLetters).toBe(0);
    for (const name of ['store', 'store-bells', 'bus-publisher', 'bus-subscriber']) {
      expect(lab.levelsOf(name)).toEqual(['warn', 'info']);
    }
  });

  test('during a pause commands reject and publishes are dropped; after it, regions carry on', async ({ lab }) => {
    const redis = await lab.redis();
    const [store, bus] = [await lab.store(redis.url), await lab.bus(redis.url)];
    const region = await own(store);
    const gotThrough = probe(bus);
    redis.pause();
    const megabyte = new Uint8Array(2 ** 20);
    for (let bytes = 0; bytes < 2 * MAX_UNSENT_BYTES; bytes += megabyte.length) bus.publish('big', megabyte);
    expect(lab.drops).toEqual(Array(MAX_UNSENT_BYTES / megabyte.length).fill('backlog'));
    const commit = () => region.commit({ sequence: 1, posts: [DEAD_LETTER] });
    expect(await msToReject(commit())).toBeLessThan(3000);
    await waitFor(() => lab.drops.includes('unconfirmed'), 'the publisher to give up');
    redis.resume();
    expect(await waitFor(commit, 'the retry')).toEqual({ inboxEnd: 0 });
    expect((await store.beat(beatOf('b'))).deadLetters).toBe(1);
    expect(await claim(store, 0, 'b')).toBe('refused');
    await gotThrough();
  });

  test('a command lost on a half-open link rejects, and is not sent again', async ({ lab }) => {
    const proxy = await lab.proxy((await lab.redis()).port);
    const store = await lab.store(`127.0.0.1:${proxy.port}`);
    proxy.stall();
    expect(await msToReject(store.post(DEAD_LETTER))).toBeLessThan(3000);
    expect((await waitFor(() => store.look(), 'a new connection')).deadLetters).toBe(0);
  });

  test('a subscriber that is dropped, or stalls without closing, subscribes again', async ({ lab }) => {
    const redis = await lab.redis();
    const proxy = await lab.proxy(redis.port);
    const gotThrough = probe(await lab.bus(redis.url), await lab.bus(`127.0.0.1:${proxy.port}`));
    await gotThrough();
    expect(await (await lab.admin(redis.url)).client('KILL', 'TYPE', 'pubsub')).toBe(1);
    await gotThrough();
    proxy.stall();
    await gotThrough();
    expect(lab.levelsOf('bus-subscriber')).toEqual(['warn', 'info', 'warn', 'info']);
  });

  test('a demoted master is left for wherever its name now leads', async ({ lab }) => {
    const [old, next] = [await lab.redis(), await lab.redis()];
    const proxy = await lab.proxy(old.port);
    const store = await lab.store(`127.0.0.1:${proxy.port}`);
    await (await lab.admin(old.url)).replicaof('127.0.0.1', next.port);
    proxy.redirect(next.port);
    await expect(store.post(DEAD_LETTER)).rejects.toThrow(/read ?only/i);
    await waitFor(() => store.post(DEAD_LETTER), 'a write to the new master');
  });

  test.for([
    ['that allows everything', []],
    ['that forbids INFO and ROLE', ['--user', 'default', 'on', 'nopass', '~*', '&*', '+@all', '-info', '-role']],
    ['that has no INFO', ['--rename-command', 'INFO', '']],
  ])('after a FAILOVER behind one address, the bus follows, on a Redis %s', async ([, args], { lab }) => {
    const pair = await failoverPair(lab, args);
    const [early, direct] = [await lab.bus(pair.url), await lab.bus(pair.next.url)];
    await pair.failOver();
    // Until the address moves it leads to a replica, and one that starts meanwhile must not stay there either.
    const late = await lab.bus(pair.url);
    pair.moveAddress();
    await Promise.all([probe(early, direct)(), probe(late, await lab.bus(pair.next.url))()]);
    const oldClients = async () => String(await pair.admin.client('LIST')).match(/name=shardless-bus/g);
    await waitFor(async () => !(await oldClients()), 'every connection to leave');
    await probe(direct, early)();
    expect(lab.logs.filter(({ level }) => level === 'warn')).toMatchObject(
      Array(4).fill({ cause: 'it has become a replica' }),
    );
  });

  test('after a FAILOVER, bells and a store that only reads follow too', async ({ lab }) => {
    const pair = await failoverPair(lab, []);
    const store = await lab.store(pair.url);
    let rings = 0;
    store.listen('cluster', () => rings++);
    await pair.failOver();
    pair.moveAddress();
    await waitFor(() => ['store', 'store-bells'].every((name) => lab.levelsOf(name).includes('info')), 'both to move');
    await pair.old.kill();
    await own(store);
    await waitFor(async () => (await claim(store, 0, 'a')) && rings, 'a bell');
  });

  test('Sentinel leads to the master, and to its successor', async ({ lab }) => {
    const args = ['--masterauth', 'hunter2', '--repl-diskless-sync-delay', '0'];
    const master = await lab.redis({ password: 'hunter2', args });
    const replicaArgs = [...args, '--replicaof', '127.0.0.1', `${master.port}`];
    const replica = await lab.admin((await lab.redis({ password: 'hunter2', args: replicaArgs })).url);
    await waitFor(async () => (await replica.info()).includes('master_link_status:up'), 'replication');
    const sentinel = await lab.redis({
      password: 'watch',
      sentinel: [`sentinel monitor main 127.0.0.1 ${master.port} 1`, 'sentinel auth-pass main hunter2'],
    });
    const root = `redis+sentinel://:hunter2@127.0.0.1:${await freePort()},127.0.0.1:${sentinel.port}`;
    await expectSetupError(lab.store(`${root}/main`), /sentinelPassword/);
    await expectSetupError(lab.store(`${root}/other?sentinelPassword=watch`), /unknown to the Sentinels/);
    await expectSetupError(lab.store(sentinel.url), /is a Sentinel/);

    const url = `${root}/main?sentinelPassword=watch`;
    const [store, gotThrough] = [await lab.store(url), probe(await lab.bus(url))];
    const region = await own(store);
    await region.commit({ saved: ['1', 'kept'] });
    await waitFor(() => replica.exists('{shardless:w}:rows:0'), 'the commit to replicate');
    // The old master stays up and writable, so only the Sentinel's announcement can move the clients.
    const control = new Redis(sentinel.url);
    await lab.keep({ stop: () => control.disconnect() });
    await waitFor(() => control.call('SENTINEL', 'FAILOVER', 'main'), 'the failover to start');
    await waitFor(async () => (await replica.client('LIST')).includes('name=shardless-store '), 'the new master', 6000);
    await waitFor(() => store.look(), 'the store to answer');
    expect((await own(store)).records).toEqual({ 1: 'kept' });
    await master.kill();
    await gotThrough();
  });
});

describe.concurrent('scripts and publishes', () => {
  test('scripts survive SCRIPT FLUSH', async ({ lab }) => {
    const { url } = await lab.redis();
    const region = await own(await lab.store(url));
    await region.commit();
    await (await lab.admin(url)).script('FLUSH');
    expect(await region.commit()).toEqual({ inboxEnd: 0 });
  });

  test('a commit that fills Redis is whole, the next is refused whole, and leases go on', async ({ lab }) => {
    const { url } = await lab.redis();
    const [store, admin] = [await lab.store(url), await lab.admin(url)];
    const region = await own(store);
    // The arguments fit in the limit, but not together with their stored copies.
    const saved = Array.from({ length: 1500 }, (_, id) => [`${id}`, 'x'.repeat(2000)]).flat();
    const used = Number(/used_memory:(\d+)/.exec(await admin.info('memory'))[1]);
    await admin.config('SET', 'maxmemory', used + 5_000_000);
    expect(await region.commit({ saved, posts: [DEAD_LETTER] })).toEqual({ inboxEnd: 0 });
    await admin.config('SET', 'maxmemory', 1);
    const second = () => region.commit({ sequence: 2, deleted: ['1'], posts: [DEAD_LETTER] });
    await expect(second()).rejects.toThrow('OOM');
    expect(await admin.hlen('{shardless:w}:rows:0')).toBe(1500);
    expect(await store.beat(beatOf('a'))).toMatchObject({ members: [{ id: 'a' }], deadLetters: 1 });
    expect([await region.read(), await store.readSchema()]).toEqual([[], SCHEMA]);
    await admin.config('SET', 'maxmemory', 0);
    expect(await second()).toEqual({ inboxEnd: 0 });
  });

  test('a malformed commit writes nothing, and its error carries no rows', async ({ lab }) => {
    const store = await lab.store((await lab.redis()).url);
    const region = await own(store);
    const error = await region.commit({ saved: ['1', 'r'], inboxCursor: NaN }).catch((error) => error);
    expect(error.message).toContain('not an integer');
    expect(Object.keys(error)).toEqual([]);
    const { records, schemaVersion } = await own(store);
    expect([records, schemaVersion]).toEqual([{}, null]);
  });

  test('a script rings each bell once, and a turn of publishes is one write', async ({ lab }) => {
    const { url } = await lab.redis();
    const [region, admin] = [await own(await lab.store(url)), await lab.admin(url)];
    const stat = async (pattern) => Number(pattern.exec(await admin.info('all'))?.[1]);
    await admin.config('RESETSTAT');
    await region.commit({ posts: Array(50).fill(DEAD_LETTER) });
    expect(await stat(/cmdstat_publish:calls=(\d+)/)).toBe(1);

    const bus = await lab.bus(url);
    const writes = [];
    const { cork } = Socket.prototype;
    // The bus corks its socket within `publish`, which is the only way to get hold of it.
    Socket.prototype.cork = function () {
      const writev = this._writev;
      this._writev = (chunks, done) => (writes.push(chunks.length), writev.call(this, chunks, done));
      cork.call(this);
    };
    bus.publish('a', Uint8Array.of(1));
    delete Socket.prototype.cork;
    for (let i = 1; i < 100; i++) await bus.publish('a', Uint8Array.of(1));
    await waitFor(() => writes.length, 'the write');
    expect(writes).toEqual([100]);
  });
});

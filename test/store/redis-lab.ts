import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test as base } from 'vitest';
import { openRedisBus } from '../../lib/cluster/bus/redis-bus.ts';
import { SetupError } from '../../lib/runtime/errors.ts';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { openRedisStore } from '../../lib/store/redis-store.ts';
import { selfSigned } from '../support/certificate.ts';
import { startProxy } from '../support/proxy.ts';
import { startOwnRedis } from '../support/redis.ts';
import { waitFor } from '../support/wait.ts';
import { connectTo } from './fixtures.ts';

export const run = promisify(execFile);
export const WORLD_KEY = '{shardless:w}:world';

/** Opens things for one test, and closes them after it. */
export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern
  lab: async ({}, use) => {
    const opened = [];
    const keep = async (opening) => {
      const thing = await opening;
      opened.unshift(thing);
      return thing;
    };
    const logs = [];
    const drops = [];
    const log = (level) => (fields, message) => logs.push({ level, message, ...fields });
    const logger = { ...silentLogger, info: log('info'), warn: log('warn'), error: log('error') };
    await use({
      logs,
      drops,
      keep,
      levelsOf: (name) => logs.filter(({ connection }) => connection === name).map(({ level }) => level),
      redis: (options) => keep(startOwnRedis(options)),
      proxy: (port, rewrite) => keep(startProxy(port, rewrite)),
      admin: async (url) => (await keep(connectTo(url))).client,
      store: (url, world = 'w') => keep(openRedisStore({ url, world, logger })),
      bus: (url) => keep(openRedisBus({ url, world: 'w', logger, onDrop: (reason) => drops.push(reason) })),
    });
    for (const thing of opened) await (thing.close?.() ?? thing.stop?.());
  },
});

export async function expectSetupError(opening, pattern) {
  const error = await opening.catch((error) => error);
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).toMatch(pattern);
  expect(error.message).not.toMatch(/\n|hunter2/);
}

export async function msToReject(promise) {
  const startMs = performance.now();
  await expect(promise).rejects.toThrow();
  return performance.now() - startMs;
}

/** Subscribes once. The function it returns waits until a new message gets through. */
export function probe(sender, receiver = sender) {
  let [sent, heard] = [0, 0];
  receiver.subscribe('probe', ([serial]) => (heard = serial));
  return () => {
    const serial = ++sent;
    return waitFor(() => (sender.publish('probe', Uint8Array.of(serial)), heard === serial), 'a message');
  };
}

export async function certificate(lab) {
  const dir = await mkdtemp(join(tmpdir(), 'shardless-tls-'));
  await lab.keep({ stop: () => rm(dir, { recursive: true }) });
  return selfSigned(dir);
}

/** A master and its replica behind one address, which keeps its open connections when it moves. */
export async function failoverPair(lab, more) {
  const args = [...more, '--repl-diskless-sync-delay', '0'];
  const old = await lab.redis({ args });
  const next = await lab.redis({ args: [...args, '--replicaof', '127.0.0.1', `${old.port}`] });
  const [proxy, admin] = [await lab.proxy(old.port), await lab.admin(old.url)];
  const nextAdmin = await lab.admin(next.url);
  const failOver = async () => {
    await waitFor(() => admin.call('FAILOVER'), 'the replica to be online');
    await waitFor(async () => (await nextAdmin.hello()).includes('master'), 'the promotion');
  };
  return { old, next, admin, failOver, url: `127.0.0.1:${proxy.port}`, moveAddress: () => proxy.redirect(next.port) };
}

import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { loadLua } from '../../lib/store/memory/lua.ts';
import { SimulatedCluster } from '../../tools/testing/cluster.ts';
import game from '../fixtures/format-game.ts';
import { runningRegions } from '../support/regions.ts';
import { storedRows, storedWorld } from '../support/stored-world.ts';

const DAY_MS = 24 * 3600 * 1000;
const dump = JSON.parse(readFileSync(new URL('../fixtures/format-1.json', import.meta.url), 'utf8'));

/** A cluster whose store holds what release 0.1.0 left a day ago. */
async function restored() {
  const cluster = new SimulatedCluster(await loadLua(), {});
  const { hashes, lists } = cluster.store.keys;
  for (const [key, { type, value }] of Object.entries(dump)) {
    if (type === 'hash') hashes.set(key, new Map(Object.entries(value)));
    if (type === 'list') lists.set(key, [...value]);
  }
  cluster.wallOffsetMs = Number(dump.world.value.birthMs) + Number(dump.world.value.worldMs) + DAY_MS;
  return cluster;
}

test('a world of format 1 comes out the same, whichever step of its upgrade the zone is killed at', async () => {
  const killedAfter = new Set();
  for (let step = 1, finished = false; !finished; step++) {
    const cluster = await restored();
    const { host } = cluster.store.runner;
    const { run } = host;
    const { process } = cluster.addZone(game);
    let scripts = 0;
    host.run = (tag, script, list) => {
      // What was on its way when the zone died does not arrive.
      if (scripts === step) return new Promise(() => {});
      if (++scripts === step) process.kill(killedAfter.add(script.name));
      return run(tag, script, list);
    };
    await cluster.clock.advance(1500);
    finished = process.alive;
    process.kill();
    await cluster.clock.advance(10);
    host.run = run;
    cluster.addZone(game);
    await cluster.clock.advance(5000);

    const stored = storedWorld(cluster.store.keys);
    const rows = storedRows(stored).map(({ x, fields, mail = [] }) => [
      x,
      fields.gold,
      mail.map(({ payload }) => payload.amount),
    ]);
    // The chest has had its overdue timer and its inbox, and keeps the timer that is still to come.
    expect(rows, `step ${step}`).toEqual([
      [190, 120, [200]],
      [210, 0, []],
    ]);
    expect([...cluster.store.keys.hashes.get('rows:0').values()].join()).not.toContain('"mail"');
    expect(stored.avatars.get('ann')).toMatchObject({ fields: { gold: 3 }, mail: [{ payload: { amount: 400 } }] });
    expect([stored.mailboxes.get('ann').length, stored.logs.get('dead').length, stored.directory.length]).toEqual([
      1, 1, 3,
    ]);
    expect(runningRegions(cluster)).toHaveLength(2);
  }
  expect([...killedAfter]).toEqual(expect.arrayContaining(['upgrade', 'beat', 'load', 'read-inbox', 'commit']));
});

test('many rows of format 1 are parted a few at a time, and a kill meanwhile runs no timer twice', async () => {
  const cluster = await restored();
  const { hashes } = cluster.store.keys;
  const chest = JSON.parse(hashes.get('rows:1').get('86016'));
  const dueTick = Math.floor(cluster.store.keyspace.worldMs / 50);
  const ids = Array.from({ length: 3000 }, (_, i) => i + 1);
  for (const id of ids) {
    const timer = (amount, due) => ({ v: 1, name: 'credit', payload: { amount }, from: id, to: id, due });
    const mail = [timer(1, dueTick + (id % 10 === 0 ? 0 : 300)), timer(10, 1e12)];
    hashes.get('rows:1').set(`${id}`, JSON.stringify({ ...chest, id, mail }));
    hashes.get('directory').set(`${id}`, '1');
  }
  const commit = vi.spyOn(cluster.store, 'commit');
  const sizes = () => commit.mock.calls.flatMap(([{ region, saved }]) => (region === 1 ? saved.length / 2 : []));
  const { process } = cluster.addZone(game);
  while (sizes().length < 2) await cluster.clock.advance(10);
  process.kill();
  expect([...hashes.get('rows:1').values()].join()).toContain('"mail"');
  cluster.addZone(game);
  await cluster.clock.advance(18_000);

  expect(Math.max(...sizes().slice(0, 5))).toBeLessThan(2500);
  const rows = storedRows(storedWorld(cluster.store.keys)).filter(({ id }) => id <= ids.length);
  expect(rows.map(({ fields, mail }) => `${fields.gold} ${mail.length}`)).toEqual(ids.map(() => '1 1'));
});

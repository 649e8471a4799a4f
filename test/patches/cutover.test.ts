import { t } from 'shardless';
import { expect, test } from 'vitest';
import { goAheadNow, standstillIn } from '../../lib/cluster/patch.ts';
import { recordOf } from '../../lib/cluster/schema-record.ts';
import { sleep } from '../../lib/runtime/clock.ts';
import { commitOf } from '../store/fixtures.ts';
import { storedRows, storedWorld } from '../support/stored-world.ts';
import { range } from '../zone/fixtures.ts';
import { BANK, gold, heard, metricOf, patchable } from './builds.ts';

const SECOND = { version: 2, entities: { player: { title: t.string(8).default('new') }, wolf: { age: gold } } };
const migrate = (row) => void (row.kind === 'wolf' && (row.fields.age = 7));

test('players keep their sockets, views, watches and commands, and all that is in flight happens once', async () => {
  const { world, build, does, play, logOut } = await patchable({ zones: 3, gateways: 2, graceSeconds: 1 });
  const [ann, bob, cat] = [
    await world.connect(),
    await world.connect({ latencyMs: 120, loss: 0.2, jitterMs: 40 }),
    await world.connect(),
  ];
  const wolf = world.spawn('wolf', { x: 205, y: 205 });
  await play(ann, (_, ctx) => ctx.watch(BANK));
  await logOut(cat);
  const logs = [ann, bob].map(heard);
  await world.step(10);
  for (const log of logs) log.length = 0;
  const [seen, bank] = [ann.entities.get(wolf), ann.watched.get(BANK)];
  const totals = [];
  let [isDone, sent, gap, last] = [false, 0, 0, ann.tick];
  ann.on('snapshot', (tick) => ([gap, last] = [Math.max(gap, tick - last), tick]));
  const patching = world.upgrade(build(SECOND, { migrate })).then(() => (isDone = true));
  for (let after = 0; after < 5; after += +isDone, sent++) {
    // Ann crosses a border in every other tick.
    const script = (self, ctx) => {
      self.x = sent % 2 ? 197 : 203;
      self.gold -= 2;
      ctx.send(wolf, 'pay', { gold: 1 }, { afterTicks: 6 });
      ctx.send({ player: cat.player }, 'pay', { gold: 1 });
    };
    void ann.command('run', does(script));
    void bob.command('deposit', { gold: 1 }).then(({ total }) => totals.push(total));
    await world.step();
  }
  await world.until(patching);
  await world.until(() => totals.length === sent && world.get(wolf).gold === sent);
  await world.step(10);
  expect(totals.toSorted((a, b) => a - b)).toEqual(range(1, sent));
  expect([ann.self.gold, bob.self.gold, bank.gold]).toEqual([100 - 2 * sent, 100 - sent, sent]);
  expect([seen.age, seen.gold, ann.self.title]).toEqual([7, sent, 'new']);
  expect(logs).toEqual([['schema'], ['schema']]);
  expect(gap).toBeLessThanOrEqual(6);
  expect((await world.connect({ player: cat.player })).self).toMatchObject({ gold: 100 + sent, title: 'new' });
  expect(await world.deadLetters()).toEqual([]);
  expect(await metricOf(world, 'region_changes_total', { change: 'lost' })).toBe(0);
});

test('instances are loaded ahead, a held input goes on, and a new space is populated', async () => {
  const { world, build, play, patch } = await patchable();
  const clients = [];
  for (const key of 'abcde') {
    clients.push(await world.connect());
    await play(clients.at(-1), (_, ctx) => ctx.teleport(1, 1, { name: 'crypt', key }));
    clients.at(-1).setInput({ dx: 1 });
  }
  const logs = clients.map(heard);
  const ids = [];
  const populate = (region) => void ids.push(region.spawn('wolf', { x: 5, y: 5 }));
  const upgrade = (region) => void region.spawn('wolf', { x: region.bounds.x, y: region.bounds.y });
  await patch(build({ ...SECOND, spaces: { isles: { width: 100, height: 100 } } }, { populate, upgrade }));
  await world.step(10);
  const before = clients.map(({ self }) => self.x);
  await world.step(5);
  expect(clients.map(({ self, space }, i) => [space.key, Math.round(self.x - before[i])])).toEqual(
    [...'abcde'].map((key) => [key, 5]),
  );
  expect(logs.flat().filter((line) => !/^enter|^schema/.test(line))).toEqual([]);
  expect(storedRows(storedWorld(world.cluster.store.keys)).filter(({ kind }) => kind === 'wolf')).toHaveLength(
    4 + 5 + 1,
  );
  expect(world.spaceOf(ids.at(-1)).name).toBe('isles');
});

test('it waits for as many zones as were running, or for --now, and the old zones then own nothing', async () => {
  const { world, build, start, version } = await patchable({ zones: 3 });
  const ann = await world.connect();
  const added = [start(build(SECOND)), start(build(SECOND))];
  await world.step(100);
  expect(await version()).toBe(1);
  expect(added[0].zone.member.service.readiness()).toBe('the zone waits to patch the world, with 2 of 3 zones there');
  expect(await metricOf(world, 'patch_waiting')).toBe(2);
  expect(await goAheadNow(world.cluster.store)).toBe(true);
  await world.until(Promise.all(added.map(({ started }) => started)));
  await world.until(() => ann.self.title === 'new');
  expect(world.zones.map(({ regions }) => regions.length > 0)).toEqual([false, false, false, true, true]);
  expect(world.zones[0].member.service.readiness()).toMatch(/waits to be stopped/);
  expect(await goAheadNow(world.cluster.store)).toBe(false);
  await world.until(start(build(SECOND)).started);
  expect(world.zones.at(-1).regions).not.toEqual([]);
});

test.each([
  ['is stored', 'migrate', false],
  ['is written while the new zones wait', 'migrate', true],
  ['would be spawned', 'upgrade', false],
])('the old zones go on if the game throws for a row that %s', async (_, rule, isLate) => {
  const { world, build, start, version, play } = await patchable();
  const ann = await world.connect();
  const wolf = world.spawn('wolf', { x: 9, y: 9, gold: isLate ? 0 : 13 });
  const log = heard(ann);
  await world.step(2);
  const throwing = (row) => {
    if (rule === 'upgrade' || row.fields?.gold === 13) throw new Error('unlucky');
  };
  const added = [0, 1].map(() => start(build(SECOND, { [rule]: throwing })).started);
  while (isLate && standstillIn(await world.cluster.store.look()) === null) await world.cluster.clock.advance(1);
  if (isLate) world.set(wolf, { gold: 13 });
  await expect(world.until(Promise.all(added))).rejects.toThrow(/unlucky/);
  await play(ann, () => {});
  expect([await version(), log.filter((line) => !line.startsWith('enter'))]).toEqual([1, []]);
});

test('a second patch is refused while one waits, and restarted old zones do not undo the first', async () => {
  const { world, game, build, start, version } = await patchable();
  const first = [start(build(SECOND))];
  await world.step(5);
  await expect(world.until(start(build({ version: 3 })).started)).rejects.toThrow(
    /Another patch is waiting already, .* version 2/,
  );
  first.push(start(build(SECOND)));
  await world.until(Promise.all(first.map(({ started }) => started)));
  for (const zone of world.zones) zone.kill();
  const again = [start(game), start(game)];
  await world.step(200);
  expect([await version(), again[0].zone.member.service.readiness()]).toEqual([
    2,
    expect.stringMatching(/upgrade --now/),
  ]);
  await expect(world.addZone(game)).rejects.toThrow(/pass --upgrade to go back/);
});

const VICTIMS = {
  'an old zone': (world) => world.zones[1].kill(),
  'the planner': (world) => world.zones[0].kill(),
  'the first new zone': (world) => world.zones[2].kill(),
  'the other new zone': (world) => world.zones[3].kill(),
  'every new zone': (world) => world.zones.slice(2).forEach((zone) => zone.kill()),
  'Redis, with its last writes': ({ cluster }, kept) => cluster.store.restart(kept),
};

test.each(Object.keys(VICTIMS))(
  '%s dies at each step, and one schema then runs the world with nothing lost',
  async (victim) => {
    const versions = new Set();
    for (const delayMs of [3, 10, 40, 90, 140, 152, 156, 160, 164, 170, 200, 260]) {
      const { world, build, start, version } = await patchable();
      const { clock, store } = world.cluster;
      const ann = await world.connect();
      const paying = range(0, 12).map((i) =>
        sleep(clock, 25 * i)
          .then(() => ann.command('deposit', { gold: 1 }))
          .catch(() => {}),
      );
      const next = build(SECOND);
      for (const { started } of [start(next), start(next)]) started.catch(() => {});
      await clock.advance(Math.max(0, delayMs - 30));
      const kept = store.dump();
      await clock.advance(Math.min(30, delayMs));
      VICTIMS[victim](world, kept);
      await world.step(70);
      versions.add(await version());
      if (victim === 'every new zone' && (await version()) === 2) await world.until(start(next).started);
      await world.until(Promise.all([...paying, ann.command('deposit', { gold: 1 })]));
      const running = world.zones.filter(({ regions }) => regions.length > 0);
      expect(new Set(running.map(({ member }) => member.service.parts.model.spec.version))).toEqual(
        new Set([await version()]),
      );
      expect([ann.status, ann.self.gold + world.get(BANK).gold]).toEqual(['connected', 100]);
      await world.close();
    }
    expect(versions).toEqual(new Set(victim.includes('new') ? [1, 2] : [2]));
  },
);

test('a zone that sleeps through a patch can store nothing afterwards', async () => {
  const { world, build, play, start } = await patchable();
  const ann = await world.connect();
  await play(ann, (_, ctx) => ctx.teleport(1, 1, { name: 'crypt', key: 'a' }));
  const sleeper = world.zones.find(({ instances }) => instances.length > 0);
  const [{ courier }] = [...sleeper.member.service.parts.hosting.running.values()].filter(
    ({ region }) => region.instance,
  );
  const { store } = world.cluster;
  const { region, epoch, sequence, lastMark } = courier.standing();
  const commit = commitOf({
    region,
    zoneId: sleeper.id,
    epoch,
    sequence: sequence + 1,
    lastMark,
    inboxCursor: courier.inbox.cursor,
  });
  for (const zone of world.zones) zone.pause();
  await world.step(45);
  await store.writeSchema(
    recordOf({ current: build(SECOND).schema.spec, earlier: [], patched: true }),
    (await store.readSchema()).hash,
  );
  expect(await store.commit(commit)).toBe('stale');
  for (const zone of world.zones) zone.resume();
  await world.until(start(build(SECOND)).started);
  await world.until(() => ann.self.title === 'new');
  expect(sleeper.member.service.readiness()).toMatch(/waits to be stopped/);
});

import { expect, test } from 'vitest';
import { guild, town, townGame } from './town.ts';

const visit = (self) => void self.visits++;

test('every key exists, is compared exactly, and is stored only once it is written', async () => {
  const { world, at, asleep, stored, metric } = await town();
  const seen = [];
  await at(
    guild('read'),
    (self, ctx) => void seen.push([self.kind, self.key, self.address, self.id, self.x, ctx.from, ctx.fromPlayer]),
  );
  const keys = ['é', 'e\u0301', 'É', '\ud800', '\ud801', '"', '__proto__', 'x'.repeat(1024)];
  for (const key of keys) await at(guild(key), visit);
  expect(await metric('wakes_total', { what: 'key' })).toBe(9);
  await asleep();
  expect(seen).toEqual([['guild', 'read', guild('read'), undefined, undefined, null, null]]);
  expect(keys.map((key) => world.get(guild(key)).visits)).toEqual(keys.map(() => 1));
  expect([stored('keyed').size, stored('rows:0').size, stored('rows:1').size]).toEqual([keys.length, 0, 0]);
  await expect(world.send(guild('é'.repeat(513)), 'stray', {})).rejects.toThrow(/at most 1024 bytes/);
  await expect(world.send({ kind: 'rock', key: 'a' }, 'stray', {})).rejects.toThrow(/keyed kind \(guild, vault\)/);
});

test('two zones send a key its first message in one tick, and more come whenever it falls asleep', async () => {
  const { world, does, asleep } = await town();
  const clients = [await world.connect(), await world.connect()];
  world.set(clients[1].self.id, { x: 350 });
  await world.step(10);
  for (let gap = 94; gap < 104; gap++) {
    for (const client of clients)
      void client.command(
        'run',
        does((_, ctx) => ctx.send(guild('a'), 'run', does(visit))),
      );
    await world.step(gap + 3);
  }
  await asleep();
  expect(world.get(guild('a')).visits).toBe(20);
});

test("a sleeper's timer fires on time with nobody online, and once if its zone is dead then", async () => {
  const { world, at, does, asleep, zoneOf, guildIn, stored } = await town();
  const address = guildIn(1);
  const late = [];
  await at(address, (self, ctx) => {
    for (const afterTicks of [300, 600]) {
      const due = ctx.tick + afterTicks;
      ctx.send(
        self.address,
        'run',
        does((self, { tick }) => void late.push(tick - due, self.visits++)),
        { afterTicks },
      );
    }
  });
  await asleep();
  expect(late).toEqual([]);
  await world.until(() => late.length > 0);
  await world.step(280);
  zoneOf(1).kill();
  await world.until(() => late.length > 2);
  await asleep();
  expect([late[0], late.length, world.get(address).visits]).toEqual([0, 4, 2]);
  expect(world.cluster.store.keys.sortedSets.has('alarms') + stored('rows:1').size).toBe(0);
});

test('a return wakes its sender, and one for an earlier life is a dead letter', async () => {
  const { world, at, does, asleep, returned } = await town();
  const pay = (self, ctx) => {
    self.visits++;
    ctx.send(
      guild('miser'),
      'run',
      does((_, ctx) => ctx.reject('no'), 5),
      { afterTicks: 200 },
    );
  };
  await at(guild('lasts'), pay);
  await at(guild('ends'), pay);
  await at(guild('ends'), (self, ctx) => {
    ctx.send(self.address, 'run', does(visit), { afterTicks: 20 });
    ctx.despawn();
  });
  await at(guild('ends'), (self) => void (self.motto = 'a stranger'));
  await world.step(220);
  await asleep();
  expect(returned).toEqual([{ to: guild('miser'), reason: 'no' }]);
  expect([world.get(guild('lasts')).gold, world.get(guild('ends'))]).toMatchObject([5, { gold: 0, visits: 0 }]);
  expect(await world.deadLetters()).toMatchObject([{ from: guild('ends'), reason: 'no', payload: { gold: 5 } }]);
});

test("a despawn frees the storage, and others' messages meet the defaults", async () => {
  const { world, at, as, does, asleep, stored } = await town();
  const met = [];
  await at(guild('a'), (self) => void self.members.set(1, true));
  await as(await world.connect({ player: 'ann' }), (_, ctx) =>
    ctx.send(
      guild('a'),
      'run',
      does((self, { fromPlayer }) => void met.push(self.members.size, fromPlayer)),
      { afterTicks: 20 },
    ),
  );
  await at(guild('a'), (_, ctx) => ctx.despawn());
  await asleep();
  expect([met, stored('keyed').size]).toEqual([[0, 'ann'], 0]);
});

test('a key spawns, outputs and emits to everyone, as its address, and has no senses', async () => {
  const { world, at, returned, does } = await town({ failOnRuleError: false });
  const ann = await world.connect();
  const heard = [];
  ann.onEvent('said', (_, from) => heard.push(from));
  world.consume('g', 'filed', ({ n }) => void heard.push(n));
  await at(guild('a'), (self, ctx) => {
    for (const x of [60, 340]) ctx.spawn('rock', { x, y: 100 });
    ctx.emit('said', { n: 1 }, { to: 'everyone' });
    ctx.output('filed', { n: 2 });
    for (const nobody of [null, guild('')]) ctx.send(nobody, 'run', does(visit));
  });
  await at(guild('a'), (_, ctx) => ctx.nearby(5));
  await world.step(10);
  expect(heard).toEqual(expect.arrayContaining([guild('a'), 2]));
  expect([...ann.entities.values()].map(({ kind }) => kind).sort()).toEqual(['player', 'rock']);
  expect(returned.map(({ reason }) => reason)).toEqual(['missing', 'missing']);
  expect(world.cluster.ruleErrors[0].error.message).toMatch(/keyed and has no place/);
});

test('a test sets and gets a key, awake or asleep', async () => {
  const { world, at, asleep } = await town();
  world.set(guild('a'), { gold: 7, members: new Map([[3, true]]) });
  expect(() => world.set(guild('a'), { gold: -1 })).toThrow(/guild.gold/);
  for (let i = 0; i < 120; i++, await world.step())
    expect(world.get(guild('a'))).toMatchObject({ gold: 7, members: new Map([[3, true]]) });
  await asleep();
  world.set(guild('a'), { motto: 'hi' });
  await at(guild('a'), (self) => void (self.motto += self.gold));
  expect(world.get(guild('a')).motto).toBe('hi7');
});

test('a key that migrate fails on stays as it is stored, and its mail goes back', async () => {
  const { world, at, does, asleep, stored, scripts } = await town({ zones: 1, failOnRuleError: false });
  await at(guild('a'), visit);
  await asleep();
  const before = new Map(stored('keyed'));
  await world.until(world.zones[0].stop());
  await world.addZone(
    townGame({ version: 2 }, { migrate: (row) => (row.type === 'keyed' ? { ...row, key: 'b' } : row) }, scripts).game,
  );
  await world.send(guild('a'), 'run', does(visit));
  await world.step(10);
  expect(stored('keyed')).toEqual(before);
  expect(await world.deadLetters()).toMatchObject([{ reason: 'failed' }]);
});

import { defineSchema, t } from 'shardless';
import { expect, test } from 'vitest';
import { changed, gold, heard, patchable } from './builds.ts';

const schemaWith = (changes) => defineSchema(changed(changes));

const LATER = {
  version: 2,
  oldestClient: 1,
  entities: {
    player: { name: t.string(30), level: t.int(0, 9).default(3) },
    wolf: { gold: t.int(0, 1e9), mood: t.enum('shy', 'angry', 'calm'), bag: t.map(gold, t.struct({ wear: gold }), 9) },
    dragon: {},
  },
  keyed: { guild: { gold: gold.shared() } },
  input: { jump: t.bool(), dx: t.int(-5, 5) },
  commands: { wave: {}, deposit: { tip: gold.default(4) } },
  results: { deposit: { rank: gold.default(1) } },
  replies: { pay: { rank: gold.default(1) } },
  events: { roar: {}, howl: { pitch: gold.default(2) } },
};

test('an older client plays on, and is shown only what it knows', async () => {
  const { world, game, build, patch, play } = await patchable();
  const ann = await world.connect({ schema: game.schema });
  const wolf = world.spawn('wolf', { x: 205, y: 205, mood: 'angry' });
  ann.predict((self, { dx }) => void (self.x += dx));
  await world.step(5);
  const [log, howls] = [heard(ann), []];
  ann.onEvent('howl', (payload) => howls.push(payload));
  await patch(build(LATER));
  world.spawn('dragon', { x: 201, y: 201 });
  world.set(wolf, { gold: 5e8, mood: 'shy' });
  await play(ann, (self, ctx) => {
    self.name = 'longer than eight';
    for (const name of ['roar', 'howl']) ctx.emit(name, name === 'howl' ? { n: 1 } : {}, { to: 'self' });
    for (const kind of ['guild', 'bank']) ctx.watch({ kind, key: 'main' });
  });
  expect(await world.until(ann.command('deposit', { gold: 5 }))).toEqual({ total: 5 });
  ann.setInput({ dx: 1 });
  await world.step(20);
  const { id } = ann.self;
  expect([...ann.entities.values()].map((entity) => ({ ...entity, x: Math.sign(entity.x - 210) }))).toEqual(
    expect.arrayContaining([
      { id, kind: 'player', x: 1, y: 200, name: 'longer than eight', gold: 95 },
      { id: wolf, kind: 'wolf', x: -1, y: 205, gold: 5e8, mood: 'calm' },
    ]),
  );
  expect(ann.sample().get(id).x).toBeGreaterThan(ann.self.x);
  expect([ann.entities.size, howls, [...ann.watched].map(({ kind, gold }) => [kind, gold])]).toEqual([
    2,
    [{ n: 1 }],
    [['bank', 5]],
  ]);
  expect(log.filter((line) => !line.startsWith('enter'))).toEqual(['outdated']);
});

test('a client that is shipped ahead reads defaults, and has all of it after the patch', async () => {
  const { world, build, patch } = await patchable({}, { oldestClient: 1 });
  const ann = await world.connect({
    schema: schemaWith({ ...LATER, params: { pet: t.bool() } }),
    params: { pet: true },
  });
  const wolf = world.spawn('wolf', { x: 205, y: 205, mood: 'angry' });
  const log = heard(ann);
  ann.setInput({ jump: true });
  expect(await world.until(ann.command('deposit', { gold: 5, tip: 1 }))).toEqual({ total: 5, rank: 1 });
  await expect(ann.command('wave')).rejects.toMatchObject({
    code: 'invalid',
    reason: expect.stringMatching(/no command "wave"/),
  });
  await expect(ann.command('deposit', { gold: 5, typo: 1 })).rejects.toMatchObject({ code: 'invalid' });
  expect([ann.self.level, ann.entities.get(wolf).mood, ann.entities.get(wolf).bag.size]).toEqual([3, 'angry', 0]);
  const jumps = [];
  await patch(
    build(
      { ...LATER, params: { pet: t.bool() } },
      { commands: { wave: (_, __, ctx) => void jumps.push(ctx.input.jump) } },
    ),
  );
  world.set(wolf, { bag: new Map([[1, { wear: 2 }]]) });
  await world.step(10);
  await world.until(ann.command('wave'));
  expect([jumps, [...ann.entities.get(wolf).bag], log.at(-1)]).toEqual([[true], [[1, { wear: 2 }]], 'schema']);
});

test("a map's entries are bound one by one", async () => {
  const bag = (key, fields) => ({ entities: { wolf: { bag: t.map(t.enum(...key), t.struct(fields), 9) } } });
  const { world, at } = await patchable({}, { oldestClient: 1, ...bag('abc', { n: gold, wear: gold }) });
  const ann = await world.connect({ schema: schemaWith(bag('ba', { n: gold, rare: t.bool() })) });
  const wolf = world.spawn('wolf', { x: 205, y: 205, bag: new Map([...'abc'].map((key) => [key, { n: 1, wear: 1 }])) });
  const changes = [];
  ann.on('change', (_, __, keys) => changes.push(keys.bag));
  await at(wolf, ({ bag }) => void bag.set('b', { n: 1, wear: 2 }));
  await at(wolf, ({ bag }) => void bag.delete('a'));
  await world.step(2);
  expect([[...ann.entities.get(wolf).bag], changes]).toEqual([[['b', { n: 1, rare: false }]], [['a']]]);
});

test.each([
  ['no oldestClient', { ...LATER, oldestClient: undefined }, /entities.player.name.maxBytes is 8 here, but 30/],
  ['too old a client', { version: 3, oldestClient: 2 }, /version is 1, and the oldest that is admitted is 2/],
  ['another type', { ...LATER, events: { howl: { n: t.string(9) } } }, /events.howl.n is t.int here, but t.string/],
])('%s gets the error schema, at the patch and at a login', async (_, changes, reason) => {
  const { world, game, build, patch } = await patchable();
  const [ann, bob] = [await world.connect({ schema: game.schema }), await world.connect()];
  const ended = new Promise((resolve) => ann.on('status', (_, error) => resolve(error)));
  await patch(build(changes));
  const refusal = { code: 'schema', reason: expect.stringMatching(reason) };
  expect([await world.until(ended), bob.status]).toMatchObject([refusal, 'connected']);
  await expect(world.connect({ schema: game.schema })).rejects.toMatchObject(refusal);
});

test('a command that the world has lost, or that needs a new field, fails and holds up no other', async () => {
  const { world, game, build, patch, does } = await patchable();
  const ann = await world.connect({ schema: game.schema });
  const patching = patch(build({ version: 2, oldestClient: 1, commands: { deposit: { pin: gold } } }));
  await world.until(() => world.cluster.zones[0].service.parts.ownership.isStill);
  const waiting = [
    ann.command('deposit', { gold: 1 }),
    ann.command(
      'run',
      does(() => {}),
    ),
  ];
  const outcomes = Promise.all(
    waiting.map((each) =>
      each.then(
        () => 'done',
        ({ code }) => code,
      ),
    ),
  );
  await patching;
  expect([await world.until(outcomes), ann.self.gold]).toEqual([['unknown', 'done'], 100]);
  await expect(ann.command('deposit', { gold: 1 })).rejects.toMatchObject({
    code: 'invalid',
    reason: expect.stringMatching(/pin/),
  });
});

test("a field that becomes the owner's is taken from everybody else", async () => {
  const { world, game, build, patch, play } = await patchable();
  const clients = [
    await world.connect({ schema: game.schema }),
    await world.connect({ schema: game.schema }),
    await world.connect(),
  ];
  const [ann] = clients;
  clients.forEach(heard);
  await play(ann, (self) => void (self.name = 'public'));
  await patch(build({ oldestClient: 1, entities: { player: { name: t.string(8).owner() } } }));
  await play(ann, (self) => void (self.name = 'secret'));
  await world.step(10);
  expect(clients.map((client) => [client.entities, client.sample()].map((all) => all.get(ann.self.id).name))).toEqual([
    ['secret', 'secret'],
    ['', ''],
    [undefined, undefined],
  ]);
});

test('a client that is away during a patch learns of it when it is back', async () => {
  const { world, build, patch } = await patchable();
  const ann = await world.connect();
  const log = heard(ann);
  world.gateways[0].kill();
  await patch(build(LATER));
  await world.addGateway();
  await world.until(() => ann.self.level === 3);
  expect(log).toEqual(['reconnecting failed', 'schema', 'connected', 'enter player']);
});

test.each([
  [{ oldestClient: 2 }, /oldestClient must be a whole number from 1 to 1/],
  [{ messages: { pay: { gold: gold.audited() } } }, /only an entity's own fields can be .audited/],
])('a schema is refused for %j', (changes, message) => expect(() => schemaWith(changes)).toThrow(message));

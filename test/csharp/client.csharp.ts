import { once } from 'node:events';
import { defineSchema } from 'shardless';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { CLOSE_CAUSES } from '../../lib/protocol/close-causes.ts';
import { pascalCase } from '../../tools/codegen/csharp-names.ts';
import { untimedWorld } from '../support/untimed-world.ts';
import { startChecks } from './checks.ts';
import { Puppet } from './puppet.ts';
import game from './town-game.ts';

const ask = startChecks();
const tokenOf = (sub) => JSON.stringify({ sub });

async function town(options = {}, prepare = () => {}) {
  const world = await untimedWorld(game, { gateways: 2, graceSeconds: 120 });
  onTestFinished(() => world.close());
  const puppet = new Puppet(ask, world);
  prepare(puppet);
  await puppet.start({ typed: true, params: { name: 'Ann' }, ...options });
  let commands = 0;
  const send = (name, payload?) => (puppet.act('command', `${++commands}`, { name, payload }), `${commands}`);
  return { world, puppet, send, run: (...command) => puppet.outcome(send(...command)) };
}

async function connected(options?) {
  const made = await town(options);
  expect(await made.puppet.outcome('connect')).toEqual([null]);
  return made;
}

test('the generated types read and write every sort of field', async () => {
  const { puppet } = await connected();
  await puppet.play(500);
  puppet.act('typed');
  expect(await puppet.outcome('typed')).toEqual([
    [
      ['Rare from owls', 'Rare from owls', 'slot 2 of Ann', 'slot 5 of Ann'],
      ['2 Rare ab', '5 Rare ab'],
      [true, true, true],
      [2, false, 5],
      'OnGuard',
    ],
  ]);
});

test('a command fails with the same codes as in JavaScript', async () => {
  const { puppet, run, send } = await connected();
  const item = { rarity: 'rare', runes: [] };
  expect(await run('refuse')).toEqual(['Rejected', 'no']);
  expect(await run('loot', { item, from: null })).toEqual(['Returned', 'plain']);
  expect(await run('fly')).toEqual(['Invalid', expect.stringContaining('no command "fly"')]);
  expect(await run('loot', { item, from: null, slot: 10 })).toEqual([
    'Invalid',
    'loot.slot must be from 0 to 9, but got 10',
  ]);
  expect(await run('loot', { from: null })).toEqual(['Invalid', 'loot.item is not set, and has no default']);
  const many = Array.from({ length: 65 }, () => send('count'));
  expect([await puppet.outcome(many[64]), await puppet.outcome(many[63]), puppet.self.count]).toEqual([
    ['Busy', expect.any(String)],
    [{ count: 64 }],
    64,
  ]);
  await run('quit');
  await puppet.play(300);
  expect(await run('wait')).toEqual(['Kicked', 'bye']);
});

test('cancelling takes back a command that has not been sent, and only ends the wait for one that has', async () => {
  const { world, puppet, send } = await connected();
  const sent = send('count');
  puppet.act('cancel', sent);
  await puppet.play(500);
  puppet.isOffline = true;
  world.gateways[0].kill();
  await puppet.play(100);
  const [unsent, kept] = [send('count'), send('count')];
  puppet.act('cancel', unsent);
  expect([await puppet.outcome(sent), await puppet.outcome(unsent)]).toEqual([['cancelled'], ['cancelled']]);
  puppet.isOffline = false;
  expect(await puppet.outcome(kept)).toEqual([{ count: 2 }]);
});

test.each([
  ['the game refuses', { params: { name: 'banned' } }, ['Rejected', 'no entry']],
  ['the params do not fit', { params: { name: 'far too long' } }, ['Invalid', expect.stringContaining('params.name')]],
  [
    'the token function hangs',
    { asksForTokens: true },
    ['Busy', 'not connected after 10000 ms: the token function does not answer'],
  ],
  [
    'the schema differs',
    {
      typed: false,
      schema: defineSchema({
        world: { width: 9, height: 400 },
        interest: { radius: 50 },
        avatar: 'player',
        entities: { player: {} },
      }),
    },
    ['Schema', expect.stringContaining('world.width is 9 here, but 400 on the server')],
  ],
])('connecting fails when %s', async (_, options, error) => {
  expect(await (await town(options)).puppet.outcome('connect')).toEqual(error);
});

test('connecting fails at once when nothing listens, and can be cancelled', async () => {
  const refused = await town({}, (puppet) => (puppet.isOffline = true));
  expect(await refused.puppet.outcome('connect')).toEqual(['Failed', 'could not connect to ws://test/']);
  const { puppet } = await town();
  puppet.act('cancel', 'connect');
  expect([await puppet.outcome('connect'), puppet.sockets[0].isClosed]).toEqual([['cancelled'], true]);
});

test.each(Object.entries(CLOSE_CAUSES))(
  'the close code of %s means what it does in JavaScript',
  async (_, { status, error, retry }) => {
    const { puppet } = await connected();
    puppet.act('closed', 0, status);
    await puppet.frame();
    expect(puppet.entries('status').at(-1)).toEqual(['status', retry ? 'Reconnecting' : 'Closed', pascalCase(error)]);
  },
);

test('a token function that fails or hangs is called again, and a client is one player for life', async () => {
  const { world, puppet, run } = await town({ asksForTokens: true });
  puppet.act('token', 0, tokenOf('ann'));
  await puppet.outcome('connect');
  world.gateways[0].kill();
  await puppet.play(500);
  puppet.act('token', 1);
  await puppet.play(7500);
  expect(puppet.entries('token')).toHaveLength(4);
  puppet.act('token', 2, tokenOf('ann'));
  expect(await run('count')).toEqual([{ count: 1 }]);
  puppet.sockets.at(-1).real.close();
  await puppet.play(500);
  puppet.act('token', 4, tokenOf('bob'));
  expect(await run('count')).toEqual(['Unauthorized', expect.stringContaining('"ann"')]);
});

test('a token that comes after its redirect was given up is never used', async () => {
  const { world, puppet, run } = await town({ asksForTokens: true });
  puppet.act('token', 0, tokenOf('ann'));
  await puppet.outcome('connect');
  puppet.act('message', 0, Buffer.from('\x0c{}').toString('hex'));
  await puppet.play(31_000);
  puppet.act('token', 1, 'expired');
  world.gateways[0].kill();
  await puppet.play(500);
  puppet.act('token', 2, tokenOf('ann'));
  expect([await run('count'), puppet.sockets.length]).toEqual([[{ count: 1 }], 2]);
});

test('a guest keeps its avatar through a pause that outlasts its socket, and through a socket that goes silent', async () => {
  const { puppet, run } = await connected({ token: null });
  const { id } = puppet.self;
  await puppet.frame(45_000);
  expect(await run('count')).toEqual([{ count: 1 }]);
  puppet.sockets.at(-1).real = undefined;
  const act = puppet.act.bind(puppet);
  puppet.act = (name, socket, ...rest) => socket !== 1 && act(name, socket, ...rest);
  expect([await run('count'), puppet.self.id, puppet.sockets.length]).toEqual([[{ count: 2 }], id, 3]);
});

test.each([
  [1, false],
  [1.5, true],
])(
  'a prediction of %d times the true speed answers a key at once, and is corrected: %s',
  async (speed, isCorrected) => {
    const { puppet } = await town({}, (each) => (each.delayMs = 100));
    await puppet.outcome('connect');
    puppet.act('predict', speed);
    await puppet.play(5000);
    const { x } = puppet.self;
    puppet.act('input', 'dx', 1);
    await puppet.play(40);
    expect([puppet.last.drawn[0].x > x, puppet.self.x]).toEqual([true, x]);
    for (const dx of [-1, 1, 0]) {
      await puppet.play(700);
      puppet.act('input', 'dx', dx);
    }
    await puppet.play(2000);
    expect([puppet.last.corrections > 0, Math.round(puppet.last.roundTripMs / 100)]).toEqual([isCorrected, 2]);
    expect(puppet.last.drawn[0].x).toBeCloseTo(puppet.self.x);
  },
);

test('a press that is shorter than a tick counts once, and a held input needs few updates', async () => {
  const { puppet } = await connected();
  await puppet.play(3000);
  const { y } = puppet.self;
  for (const isDown of [true, false]) puppet.act('input', 'jump', isDown);
  await puppet.play(1000);
  let updates = 0;
  for (let frame = 0; frame < 150; frame++) {
    await puppet.frame();
    updates += puppet.last.calls.filter(([call, , hex]) => call === 'send' && hex.startsWith('02')).length;
  }
  expect([puppet.self.y, updates]).toEqual([y + 1, 10]);
});

test('what a listener throws comes out of Update and stops nothing, and one may dispose of the client', async () => {
  const { puppet, run } = await connected();
  puppet.act('throw');
  puppet.act('listen');
  expect([await run('count'), puppet.entries('thrown')]).toEqual([[{ count: 1 }], [['thrown', "the game's own"]]]);
  expect(puppet.entries('heard')).toHaveLength(1);
  const other = await connected();
  other.puppet.act('dispose');
  other.puppet.act('listen');
  other.send('count');
  await other.puppet.play(500);
  expect(other.puppet.log.slice(-3).map(([what]) => what)).toEqual([
    'change',
    'status',
    expect.stringMatching(/done|failed/),
  ]);
});

test('the default socket keeps little for a game that is paused, and loses nothing', async () => {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => server.close());
  server.on('connection', (socket) => {
    for (let i = 0; i < 3000; i++) socket.send(Buffer.alloc(i % 1000 ? 20_000 : 300_000, i % 256));
    socket.close(4010);
  });
  await once(server, 'listening');
  const { grown, ...rest } = await ask('flood', { url: `ws://127.0.0.1:${server.address().port}` });
  expect(rest).toEqual({ count: 3000, closeCode: 4010 });
  expect(grown).toBeLessThan(5e6);
});

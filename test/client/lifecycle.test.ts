import { getEventListeners } from 'node:events';
import { connect } from 'shardless/client';
import { describe, expect, test } from 'vitest';
import { Credentials } from '../../lib/client/credentials.ts';
import { sleep } from '../../lib/runtime/clock.ts';
import { TO_GATEWAY } from '../../lib/protocol/protocol.ts';
import { signToken } from '../../services/host/tokens.ts';
import { arena } from '../gateway/arena.ts';

const tokenOf = (sub) => JSON.stringify({ sub });
const never = () => new Promise(() => {});

/** `wire` counts the client's open sockets, its timers and its hellos. */
async function stage(options) {
  const { world, wolf } = await arena(options);
  const real = world.cluster.platform(0);
  const wire = { sockets: new Set(), timers: new Set(), hellos: 0 };
  const platform = {
    ...real,
    open(url, events) {
      const closed = (...cause) => wire.sockets.delete(socket) && events.closed(...cause);
      const socket = real.open(url, { ...events, closed });
      wire.sockets.add(socket);
      const send = (bytes) => {
        wire.hellos += Number(bytes[0] === TO_GATEWAY.hello);
        socket.send(bytes);
      };
      return { ...socket, send };
    },
    clock: {
      now: () => real.clock.now(),
      after(delayMs, run) {
        const cancel = real.clock.after(delayMs, () => wire.timers.delete(cancel) && run());
        wire.timers.add(cancel);
        return () => void wire.timers.delete(cancel);
      },
    },
  };
  return {
    world,
    wolf,
    wire,
    clock: real.clock,
    dial: (more) => connect('ws://test', { platform, ...more }),
    cut: () => wire.sockets.forEach((socket) => socket.close()),
    async expectNothingLeft() {
      await world.step(10);
      expect([wire.sockets.size, wire.timers.size]).toEqual([0, 0]);
    },
  };
}

describe('a token function', () => {
  test('that hangs at the first call is named when connect gives up', async () => {
    const { world, dial, expectNothingLeft } = await stage();
    await expect(world.until(dial({ token: never, timeoutMs: 500 }))).rejects.toThrow(/token function does not answer/);
    await expectNothingLeft();
  });

  test.each([
    ['hangs once', (call) => (call === 2 ? never() : tokenOf('ann'))],
    ['always takes 12 s', (call, clock) => sleep(clock, call > 1 ? 12_000 : 0).then(() => tokenOf('ann'))],
    ['fails late', (call, clock) => (call === 2 ? sleep(clock, 7000).then(() => Promise.reject()) : tokenOf('ann'))],
  ])('that %s costs one reconnect, and no more', async (_, answer) => {
    const { world, dial, cut, clock, wire } = await stage();
    let calls = 0;
    const client = await world.until(dial({ token: () => answer(++calls, clock) }));
    const statuses = [];
    client.on('status', (status) => statuses.push(status));
    cut();
    await world.step(380);
    expect([statuses, wire.hellos, wire.sockets.size]).toEqual([['reconnecting', 'connected'], 2, 1]);
  });

  test.each([tokenOf('bob'), undefined])('that turns to %s ends the session, and its commands', async (other) => {
    const { world, dial, cut, expectNothingLeft } = await stage();
    let token = tokenOf('ann');
    const client = await world.until(dial({ token: () => token }));
    token = other;
    cut();
    await world.until(() => client.status === 'reconnecting');
    await expect(world.until(client.command('earn'))).rejects.toThrow(
      /^unauthorized: .*no longer for the player "ann"/,
    );
    expect([client.status, client.player]).toEqual(['closed', 'ann']);
    await expectNothingLeft();
    expect((await world.connect({ player: 'bob' })).self.gold).toBe(0);
  });

  test.each([
    ['hangs', never],
    ['turns to another player', () => tokenOf('bob')],
  ])('that %s in a redirect leaves the client playing', async (_, misbehave) => {
    const { world, dial } = await stage({ gateways: 2 });
    let calls = 0;
    const client = await world.until(dial({ token: () => (++calls === 2 ? misbehave() : tokenOf('ann')) }));
    const { id } = client.self;
    const stopped = world.gateways[0].stop();
    await world.until(() => calls === 2);
    await world.step(10);
    expect([client.status, client.self.id]).toEqual(['connected', id]);
    await world.until(stopped);
    await world.until(client.command('earn'));
    expect([client.player, world.get(id).gold]).toEqual(['ann', 1]);
  });

  test("that gives another player's JWT is found out before any gateway sees it", async () => {
    const credentials = Object.assign(new Credentials(undefined, undefined), { player: 'zoë???>>>' });
    const [own, other] = await Promise.all(
      [credentials.player, 'bob'].map((sub) => signToken(sub, { tokenSecret: 'a secret for these tests' }, 60)),
    );
    expect(credentials.proof(own)).toEqual({ token: own });
    expect(() => credentials.proof(other)).toThrow('no longer');
  });
});

describe('a signal', () => {
  test('cancels connect at every stage, and leaves nothing behind', async () => {
    const { world, dial, clock, wire, expectNothingLeft } = await stage();
    const stages = new Set();
    for (let atMs = 0; ; atMs += 7) {
      const controller = new AbortController();
      const { signal } = controller;
      const token = () => sleep(clock, 20).then(() => tokenOf('ann'));
      wire.hellos = 0;
      clock.after(atMs, () => {
        stages.add(`${wire.sockets.size} sockets, ${wire.hellos} hellos`);
        controller.abort();
      });
      const outcome = await world.until(dial({ signal, token, network: { latencyMs: 20 } })).catch((error) => error);
      expect(getEventListeners(signal, 'abort')).toEqual([]);
      if (outcome.status) {
        await world.step(5);
        expect([signal.aborted, outcome.status]).toEqual([true, 'connected']);
        break;
      }
      expect(outcome).toBe(signal.reason);
      await expectNothingLeft();
    }
    expect([...stages]).toEqual(['0 sockets, 0 hellos', '1 sockets, 0 hellos', '1 sockets, 1 hellos']);
  });

  test('that is aborted already asks for no token, and one with no reason gives an AbortError', async () => {
    const { dial } = await stage();
    const token = () => expect.unreachable();
    await expect(dial({ token, signal: AbortSignal.abort('mine') })).rejects.toBe('mine');
    const bare = Object.assign(new EventTarget(), { aborted: true });
    await expect(dial({ token, signal: bare })).rejects.toMatchObject({ name: 'AbortError' });
    await expect(dial({ token, signal: new AbortController() })).rejects.toThrow('must be an AbortSignal');
  });

  test('may be aborted by the token function', async () => {
    const { world, dial, wire, expectNothingLeft } = await stage();
    const controller = new AbortController();
    const token = () => (controller.abort(), tokenOf('ann'));
    await expect(world.until(dial({ token, signal: controller.signal }))).rejects.toMatchObject({ name: 'AbortError' });
    await expectNothingLeft();
    expect(wire.hellos).toBe(0);
  });
});

const PLACES = ['enter', 'change', 'leave', 'snapshot', 'event', 'drawn enter', 'drawn leave', 'drawn event'];

test.each([...PLACES, 'command', 'reconnecting', 'connected'])('close() in %s is the last word', async (place) => {
  const { world, wolf, dial, cut, expectNothingLeft } = await stage();
  const client = await world.until(dial({ token: tokenOf('ann') }));
  let late;
  const hear = (name) => {
    if (late) late.push(name);
    else if (name === place) {
      void client.close();
      late = [];
    }
  };
  const statuses = [];
  client.on('status', (status) => status === 'closed' || hear(status));
  client.on('status', (status) => statuses.push(status));
  for (let twice = 0; twice < 2; twice++) {
    for (const name of ['change', 'leave', 'snapshot']) client.on(name, () => hear(name));
    client.on('enter', ({ kind }) => kind === 'wolf' && hear('enter'));
    client.onEvent('earned', () => hear('event'));
    for (const name of ['enter', 'leave']) client.drawn.on(name, () => hear(`drawn ${name}`));
    client.drawn.onEvent('earned', () => hear('drawn event'));
  }
  let old = [];
  for (let tick = 0; tick < 40; tick++) {
    for (const id of old) world.set(id, { fate: 'die' });
    old = [wolf(), wolf()];
    client.command('earn').then(
      () => late || hear('command'),
      () => {},
    );
    if (tick === 15) cut();
    await world.step();
    client.sample();
  }
  client.on('enter', () => hear('a new listener'));
  expect([late, client.status, statuses.indexOf('closed')]).toEqual([[], 'closed', statuses.length - 1]);
  await expectNothingLeft();
});

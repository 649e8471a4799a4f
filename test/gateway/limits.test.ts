import { expect, test } from 'vitest';
import { BitWriter } from '../../lib/model/bits.ts';
import { encodeCommand } from '../../lib/protocol/commands.ts';
import { Model } from '../../lib/model/model.ts';
import { TO_GATEWAY, encodeJson, encodePing } from '../../lib/protocol/protocol.ts';
import { encodeUpdate } from '../../lib/protocol/update.ts';
import { arena } from './arena.ts';

const refusals = (world, reason) => world.gateways[0].metric('shardless_refusals_total', { reason });
const times = (count, act) => Array.from({ length: count }, (_, i) => act(i));

function command(model, number) {
  const type = model.commands.get('earn');
  return encodeCommand(model, { number, oldest: number, afterInput: 1e6, viewTick: 0, type, payload: [] });
}

test.each([
  ['oversized', 'invalid', /over 64 KiB/, (send) => send(new Uint8Array(65_537).fill(6))],
  ['flood', 'busy', /too fast/, (send) => times(1600, () => send(encodePing(1)))],
  ['flood', 'busy', /too fast/, (send) => times(30, () => send(new Uint8Array(60_000).fill(6, 0, 1)))],
  ['commands', 'busy', /too many commands/, (send, model) => times(65, (i) => send(command(model, i + 1)))],
  ['malformed', 'invalid', /unknown type/, (send) => send(Uint8Array.of(200))],
  ['malformed', 'invalid', /fingerprint/, (send) => send(encodeJson(TO_GATEWAY.udp, { ufrag: 'a\r\na=candidate' }))],
])('a client is closed as %s, counted, and told why', async (cause, code, words, misbehave) => {
  const { world, join } = await arena();
  const [bad, good] = [await join(), await join()];
  const errors = [];
  bad.client.on('status', (_, error) => errors.push(error));
  misbehave(bad.tap.send, new Model(bad.client.schema.spec));
  await world.step(2);
  expect([bad.client.status, good.client.status]).toEqual(['closed', 'connected']);
  expect(errors).toMatchObject([{ code, reason: expect.stringMatching(words) }]);
  expect(await refusals(world, cause)).toBe(1);
});

test('a socket that says no hello is closed after ten seconds', async () => {
  const { world } = await arena();
  const statuses = [];
  world.cluster.platform(0).open('ws://test', { opened() {}, message() {}, closed: (status) => statuses.push(status) });
  await world.step(195);
  expect(statuses).toEqual([]);
  await world.step(10);
  expect([statuses, await refusals(world, 'late')]).toEqual([[4017], 1]);
});

test('WebSocket pings count as messages, and their pongs may not pile up', async () => {
  const { world, join } = await arena();
  await join();
  await join();
  const [flooding, deaf] = world.cluster.gateways[0].service.sessions.values();
  times(1600, () => flooding.control());
  deaf.connection.socket.bufferedBytes = () => 2 ** 20 + 1;
  deaf.control();
  expect([await refusals(world, 'flood'), await refusals(world, 'overflow')]).toEqual([1, 1]);
});

test('the SDK spaces out commands that would count as a flood', async () => {
  const { world, join } = await arena();
  const { client } = await join();
  const keepSending = async () => {
    for (let i = 0; i < 50; i++) await client.command('earn');
  };
  await world.until(Promise.all(times(60, keepSending)));
  expect([client.self.gold, client.status]).toEqual([3000, 'connected']);
});

test('sending inputs ten times as fast moves an avatar no faster', async () => {
  const { world, join } = await arena();
  const [honest, cheat] = [await join(), await join()];
  const model = new Model(cheat.client.schema.spec);
  honest.client.setInput({ dx: 1 });
  cheat.tap.dropsUp = (bytes) => bytes[0] === TO_GATEWAY.update;
  let number = 100;
  const play = async (ticks) => {
    for (let tick = 0; tick < ticks; tick++) {
      times(10, () => {
        const inputs = [{ number: ++number, values: [1, false], viewTick: 0 }];
        const ack = { ticks: [cheat.client.tick], heldMs: 0, probed: 0 };
        cheat.tap.send(encodeUpdate(new BitWriter(), model, { ack, predicting: false, inputs }, 2));
      });
      await world.step();
    }
    return [honest, cheat].map(({ client }) => client.self.x);
  };
  const [before, after] = [await play(5), await play(200)];
  expect(after[0] - before[0]).toBeCloseTo(20, 1);
  expect(after[1] - before[1]).toBeCloseTo(20, 1);
  expect(cheat.client.status).toBe('connected');
});

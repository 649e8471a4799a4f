import { expect, test } from 'vitest';
import { TO_CLIENT, TO_GATEWAY, decodeJson, encodeJson } from '../../lib/protocol/protocol.ts';
import { NEW_GUEST_LIMITS, NewGuests } from '../../services/gateway/sessions/new-guests.ts';
import { arena } from './arena.ts';

const SCHOOL = '203.0.113.7';
const guest = (n) => ({ guest: `the secret of guest ${n}` });

async function doorway() {
  const { world } = await arena();
  const [gateway] = world.cluster.gateways;
  /** Logs in and leaves. Gives 'in', or the goodbye. */
  const visit = (address, hello) =>
    new Promise((resolve) => {
      const send = (bytes) => {
        if (bytes[0] === TO_CLIENT.goodbye) resolve(decodeJson(bytes));
        else if (bytes[0] === TO_CLIENT.welcome) resolve('in');
        handler.closed(1000);
        return true;
      };
      const handler = gateway.service.accept({ address, send, bufferedBytes: () => 0, close() {} });
      handler.message(encodeJson(TO_GATEWAY.hello, { protocol: 1, ...hello }));
    });
  let made = 0;
  /** How many of these new guests get in. They come a hundred at a time. */
  const admitted = async (address, count) => {
    const outcomes = [];
    while (outcomes.length < count) {
      outcomes.push(
        ...(await world.until(Promise.all(Array.from({ length: 100 }, () => visit(address, guest(made++)))))),
      );
    }
    return outcomes.filter((outcome) => outcome === 'in').length;
  };
  return { world, gateway, admitted, visit: (address, hello) => world.until(visit(address, hello)) };
}

test('an address makes 300 guests at once, and then one every 2 s; nobody else is held up', async () => {
  const { world, gateway, admitted, visit } = await doorway();
  expect(await admitted(SCHOOL, 400)).toBe(300);
  expect(await visit(SCHOOL, guest('late'))).toEqual({
    cause: 'address',
    reason: expect.stringContaining('new guests'),
  });
  expect(await world.gateways[0].metric('shardless_refused_guests_total')).toBe(101);
  expect(await world.cluster.store.hasPlayer((await gateway.service.options.authenticate(guest('late'))).id)).toBe(
    false,
  );
  expect(await visit(SCHOOL, guest(0))).toBe('in');
  expect(await visit(SCHOOL, { token: '{"sub":"ann"}' })).toBe('in');
  expect(await visit('203.0.113.8', guest('neighbour'))).toBe('in');
  await world.step(40);
  expect(await admitted(SCHOOL, 100)).toBe(1);
});

test('logins that the store refuses cost nothing, and are logged once with their cause', async () => {
  const { world, gateway, admitted, visit } = await doorway();
  const warnings = [];
  gateway.service.storeFailures.logger = {
    warn: (fields, message) => warnings.push({ ...fields, message }),
  };
  const { store } = world.cluster;
  store.login = () => Promise.reject(new Error("OOM command not allowed when used memory > 'maxmemory'."));
  expect(await admitted(SCHOOL, 300)).toBe(0);
  expect(await visit(SCHOOL, guest('a'))).toEqual({ cause: 'unavailable', reason: 'the store is full' });
  expect(warnings).toMatchObject([
    { message: 'the store is full', call: 'login', cause: expect.stringContaining('OOM') },
  ]);
  expect(await world.gateways[0].metric('shardless_store_errors_total', { call: 'login' })).toBe(301);
  delete store.login;
  expect(await admitted(SCHOOL, 100)).toBe(100);

  store.readLog = () => Promise.reject(new Error('WRONGTYPE Operation against a key holding the wrong kind of value'));
  await world.step(220);
  expect(warnings.slice(1)).toMatchObject(
    Array(2).fill({ message: 'the store answers with an error', call: 'broadcasts' }),
  );
});

test('a higher limit on sockets raises the allowance', () => {
  expect([new NewGuests(256), new NewGuests(1000)].map((guests) => guests.allowanceOf(SCHOOL).take(1000, 0))).toEqual([
    false,
    true,
  ]);
});

test('the address that has been quiet for longest is forgotten first', () => {
  const guests = new NewGuests(1);
  const [busy, quiet] = [guests.allowanceOf('busy'), guests.allowanceOf('quiet')];
  guests.allowanceOf('busy');
  for (let i = 1; i < NEW_GUEST_LIMITS.addresses; i++) guests.allowanceOf(`${i}`);
  expect(guests.allowanceOf('busy')).toBe(busy);
  expect(guests.allowanceOf('quiet')).not.toBe(quiet);
});

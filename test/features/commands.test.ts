import { ShardlessError } from 'shardless/client';
import { expect, test } from 'vitest';
import { range, stage } from './stage.ts';

const failure = (promise) =>
  promise.then(
    () => expect.unreachable('the command succeeded'),
    (error) => error,
  );

test.each([
  ['refuse', {}, 'rejected', /^not today$/],
  ['crash', {}, 'failed', /^the rule for crash threw an error$/],
  ['ruleless', {}, 'failed', /no rule for the command ruleless/],
  ['add', { n: -1 }, 'invalid', /add\.n/],
  ['nonsense', {}, 'invalid', /nonsense/],
])('%s %j gives %s, and changes nothing', async (name, payload, code, reason) => {
  const { world } = await stage({ failOnRuleError: false });
  const ann = await world.connect();
  const error = await world.until(failure(ann.command(name, payload)));
  expect(error).toBeInstanceOf(ShardlessError);
  expect(error).toMatchObject({ code, reason: expect.stringMatching(reason) });
  expect(await world.until(ann.command('add', { n: 1 }))).toEqual({ total: 1 });
});

test('64 commands in flight run in order, and one more is busy', async () => {
  const { world } = await stage();
  const ann = await world.connect({ latencyMs: 100 });
  const sent = range(1, 64).map((n) => ann.command('add', { n }));
  expect(await failure(ann.command('add', { n: 1 }))).toMatchObject({ code: 'busy' });
  expect(await world.until(Promise.all(sent))).toEqual(range(1, 64).map((n) => ({ total: (n * (n + 1)) / 2 })));
  expect(await world.until(ann.command('add', { n: 1 }))).toEqual({ total: 2081 });
});

test('a command resolves only once self shows it, however many snapshots are lost', async () => {
  const { world } = await stage();
  const ann = await world.connect({ latencyMs: 80, loss: 0.5 });
  for (const total of range(1, 20)) {
    expect(await world.until(ann.command('add', { n: 1 }).then(() => ann.self.total))).toBe(total);
  }
});

test('a command resolves only once it is committed', async () => {
  const { world, zoneOf } = await stage();
  const ann = await world.connect();
  await world.step(5);
  const zone = zoneOf(0);
  zone.cutOff('store');
  let resolved = false;
  const command = ann.command('add', { n: 5 }).finally(() => (resolved = true));
  await world.step(10);
  expect([ann.self.total, resolved]).toEqual([5, false]);
  zone.kill();
  expect(await world.until(command)).toEqual({ total: 5 });
});

test.each(range(0, 6))('commands run once if the gateway dies %i ticks after they are sent', async (ticks) => {
  const { world } = await stage();
  const ann = await world.connect({ gateway: 0, latencyMs: 100 });
  const sent = range(0, 3).map(() => ann.command('add', { n: 1 }));
  await world.step(ticks);
  world.gateways[0].kill();
  await world.step();
  sent.push(ann.command('add', { n: 1 }));
  expect(await world.until(Promise.all(sent))).toEqual(range(1, 4).map((total) => ({ total })));
});

test('a command whose session ends before its answer is unknown', async () => {
  const { world } = await stage();
  const ann = await world.connect({ latencyMs: 400 });
  const error = failure(ann.command('add', { n: 1 }));
  await world.step(3);
  await ann.close();
  expect(await world.until(error)).toMatchObject({ code: 'unknown' });
  expect(await failure(ann.command('add', { n: 1 }))).toMatchObject({ code: 'failed' });
});

import { defineGame, defineSchema, t } from 'shardless';
import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { range, spec, stage, total } from './fixtures.ts';

const ruleTimeoutMs = 200;
const hang = () => {
  for (;;);
};
const stops = (world) => total(world.zones, 'shardless_rule_timeouts_total');
const reported = (world) => world.cluster.ruleErrors.map(({ rule }) => rule);
const slowStage = (rules) => stage({ ruleTimeoutMs, failOnRuleError: false }, rules);

test('a command that never returns is undone, fails, and leaves the calls around it whole', async () => {
  const count = (self, { n }, ctx) => {
    self.gold++;
    ctx.spawn('wolf', { x: self.x, y: self.y });
    while (n === 0) ctx.nearby(10);
  };
  const { world, viewer } = await slowStage({ player: { commands: { count } } });
  const { client } = await viewer(50, 50);
  const outcomes = await world.until(Promise.allSettled([1, 0, 2].map((n) => client.command('count', { n }))));
  expect(outcomes.map(({ reason }) => reason?.code)).toEqual([undefined, 'failed', undefined]);
  expect([client.self.gold, client.entities.size, reported(world)]).toEqual([2, 3, ['player.commands.count']]);
});

test('a message whose handler never returns goes back, and a flood of them is spread out', async () => {
  const [back, tried] = [[], []];
  const kind = {
    messages: { ping: (_, __, { tick }) => hang(tried.push(tick)) },
    returned: { ping: (_, { n }, { reason }) => void back.push({ n, reason }) },
  };
  const { world, once } = await slowStage({ kind });
  const wolf = world.spawn('wolf', { x: 50, y: 50 });
  await world.step(2);
  await once(wolf, (self, ctx) => range(0, 5).forEach((n) => ctx.send(self.id, 'ping', { n })));
  await world.until(() => back.length === 5);
  expect(back).toMatchObject(range(0, 5).map((n) => ({ n, reason: 'failed' })));
  expect(tried[4] - tried[1]).toBeGreaterThanOrEqual(30);
  expect(world.cluster.ruleErrors.map(({ error }) => /\d+/.exec(error.message)[0])).toEqual([
    '200',
    '200',
    '50',
    '50',
    '50',
  ]);
});

test('a tick that never returns is tried ever more rarely, while its kind goes on, and runs again once it is well', async () => {
  const { world, scripts } = await slowStage();
  const [sick, well] = [50, 60].map((x) => world.spawn('wolf', { x, y: 50 }));
  let ticks = 0;
  scripts.set(sick, hang).set(well, () => void ticks++);
  await world.step(400);
  expect([await stops(world), ticks > 340]).toEqual([5, true]);
  scripts.set(sick, (self) => void (self.hp = 1));
  await world.until(() => world.get(sick).hp === 1, 400);
});

test.each(['join', 'connected', 'disconnected', 'visibleTo'])('%s is stopped too', async (name) => {
  let hangs = false;
  const rule = () => (hangs ? hang() : true);
  const { world } = await slowStage(name === 'join' ? { join: rule } : { player: { [name]: rule } });
  const ann = await world.connect({ player: 'ann' });
  hangs = true;
  const bob = await world.connect({ player: 'bob' }).catch((error) => error);
  if (name === 'disconnected') await world.connect({ player: 'bob' });
  await world.step(3);
  expect([reported(world)[0], bob.code, ann.tick]).toEqual([
    `player.${name}`,
    name === 'join' ? 'failed' : undefined,
    world.tick,
  ]);
  if (name === 'visibleTo') expect(ann.entities.size).toBe(1);
});

test('a migrate that never returns refuses the start, but populate may take its time', async () => {
  const populate = ({ bounds, spawn }) => {
    for (const end = performance.now() + 1.5 * ruleTimeoutMs; bounds.x + bounds.y === 0 && performance.now() < end;);
    spawn('wolf', { x: bounds.x + 5, y: bounds.y + 5 });
  };
  const { world } = await slowStage({ populate });
  await world.until(world.zones[0].stop());
  const next = defineGame(defineSchema({ ...spec, version: 2 }), { migrate: hang });
  await expect(world.addZone(next)).rejects.toThrow(/wolf \d+ of version 1 can't be loaded: it ran for over/);
});

test('a call that was only held up is made again from its start, and one that blocks for good is stopped', async () => {
  const { world, scripts } = await slowStage();
  const wolf = world.spawn('wolf', { x: 50, y: 50 });
  await world.step(2);
  // This process's other threads must not count as the rule's work.
  const usage = vi.spyOn(process, 'cpuUsage').mockReturnValue({ user: 0, system: 0 });
  onTestFinished(() => usage.mockRestore());
  const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  let calls = 0;
  scripts.set(wolf, (self) => void (self.hp++, calls++ !== 1 && block()));
  await world.step();
  expect([calls, world.get(wolf).hp, await stops(world)]).toEqual([2, 8, 0]);
  await world.step();
  expect([calls, world.get(wolf).hp, await stops(world)]).toEqual([4, 8, 1]);
});

test('useless declarations and calls are warned of once', async () => {
  const warnings = [];
  const logger = { ...silentLogger, warn: (_, message) => warnings.push(message) };
  const schema = defineSchema({ ...spec, entities: { ...spec.entities, chest: { loot: t.bool().owner() } } });
  const { world, scripts } = await stage({ logger }, { schema });
  const wolf = world.spawn('wolf', { x: 50, y: 50 });
  scripts.set(wolf, (_, ctx) => void ctx.nearby(40));
  await world.step(5);
  expect(warnings).toEqual([expect.stringMatching(/chest\.loot.*\.owner\(\)/)]);
  scripts.set(wolf, (_, ctx) => void ctx.nearby(41));
  await world.step(5);
  expect(warnings.slice(1)).toEqual([expect.stringMatching(/wolf called ctx\.nearby\(41\).*interest\.radius, 40/)]);
});

import { expect } from 'vitest';
import { outputOf, startCommand, stopCleanly, type Build } from './builds.ts';
import { command, eventually, walk } from './party.ts';
import { TOKEN_SECRET, guest, type World } from './world.ts';

/** Ten seconds: longer than the release takes to stop, and than today's zone takes to start. */
const TIMER_TICKS = 200;
const NO_SUCH_ID = 2 ** 40;
/** One in each region, and all in sight of the middle. */
const CHEST_PLACES = [
  { x: 90.5, y: 90 },
  { x: 110, y: 90.5 },
  { x: 110.5, y: 110 },
  { x: 90, y: 110.5 },
];

/** Consumes an output as a group, until `count` or more have come. */
export async function consume(backEnd, group: string, name: string, count: number) {
  const outputs = [];
  const stop = backEnd.consume(group, name, (payload, id) => outputs.push({ id, payload }));
  await eventually(() => expect(outputs.length, `${name}s for the group ${group}`).toBeGreaterThanOrEqual(count));
  await stop();
  return outputs;
}

export async function buildChest(client, place: { x: number; y: number }) {
  const contents = {
    ...place,
    locked: true,
    serial: Number.MAX_SAFE_INTEGER - 1,
    weight: -12.75,
    facing: Math.PI / 2,
    metal: 'silver',
    label: 'Ünï "quoted" \\ 🐺\n',
    maker: client.self.id,
    slots: [
      { item: 999, count: 1 },
      { item: 0, count: 99 },
    ],
    code: `code ${place.x}`,
  };
  const { id } = await command(client, 'build', contents);
  return { id, ...contents };
}

export const inView = (client, kind: string) =>
  [...client.entities.values()].filter((entity) => entity.kind === kind).sort((a, b) => a.id - b.id);
export const cartsSeenBy = (client) => inView(client, 'cart').map(({ id, cargo }) => ({ id, cargo }));

/** Has a release's own processes store one of everything, ends them with `signal`, and returns what they said. */
export async function storeWorld(world: World, release: Build, signal: 'SIGTERM' | 'SIGKILL') {
  const startZone = () => world.zone(release, 'game.ts', ['--grace-seconds', '0']);
  const zones = await Promise.all([startZone(), startZone()]);
  const gateway = await world.gateway(release);
  const backEnd = await world.backEnd(release);
  const tokenOf = async (player: string) =>
    (await outputOf(startCommand(release, ['token', player], { SHARDLESS_TOKEN_SECRET: TOKEN_SECRET }))).trim();
  // Ann will be asleep and Bob awake, and Cat will not have logged in yet.
  const logins = {
    ann: { token: await tokenOf('ann "the first": é') },
    bob: { guest: guest('bob') },
    cat: { token: await tokenOf('cat') },
  };
  const ann = await world.connect(release, gateway.url, { ...logins.ann, params: { name: 'Ann', x: 95, y: 95 } });
  const bob = await world.connect(release, gateway.url, { ...logins.bob, params: { name: 'Bob', x: 105, y: 105 } });
  const [toAnn, toBob] = [{ player: ann.player }, { player: bob.player }];

  await walk(ann, { x: 105, y: 95 });
  await command(ann, 'write', { text: "Ann's diary" });
  await command(bob, 'write', { text: "Bob's diary" });
  const chests = [];
  for (const place of CHEST_PLACES) chests.push(await buildChest(bob, place));

  const credit = (amount: number) => backEnd.send(toBob, 'credit', { amount }, { key: `order "${amount}"` });
  for (const amount of [1, 2]) await credit(amount);
  await consume(backEnd, 'halfway', 'receipt', 2);
  for (const amount of [3, 4]) await credit(amount);
  const receipts = await consume(backEnd, 'up to date', 'receipt', 4);

  await backEnd.send(NO_SUCH_ID, 'credit', { amount: 5 });
  await backEnd.send(chests[0].id, 'credit', { amount: 6 });
  await backEnd.send(toBob, 'note', { text: '' });
  const deadLetters = await eventually(async () => {
    const letters = await backEnd.deadLetters();
    expect(letters.map(({ reason }) => reason).sort()).toEqual(['an empty note', 'missing', 'unhandled']);
    return letters;
  });
  const carts = await eventually(() => {
    expect(cartsSeenBy(bob)).toHaveLength(4);
    return cartsSeenBy(bob);
  });
  const { tick } = await eventually(async () => {
    const status = await world.status(release);
    expect(status.zones.map(({ regions }) => regions.length)).toEqual([2, 2]);
    return status;
  });

  const remind = (client, to: number) => command(client, 'remind', { to, text: 'timer', afterTicks: TIMER_TICKS });
  await remind(ann, ann.self.id);
  const [annWas, bobWas] = [ann, bob].map(({ self: { id, x, y }, player }) => ({ id, x, y, player }));
  await ann.close();
  await eventually(() => expect(bob.entities.has(annWas.id), 'Ann is still awake').toBe(false));
  for (const text of ['first', 'second']) await backEnd.send(toAnn, 'note', { text });
  await command(bob, 'pay', { to: annWas.id, amount: 100 });
  await backEnd.send({ player: 'cat' }, 'note', { text: 'welcome' });
  await Promise.all([remind(bob, bobWas.id), remind(bob, chests[0].id)]);

  // What Bob builds in the regions of a dead zone stays on its way there.
  if (signal === 'SIGKILL') await zones.find(({ pid }) => pid !== bob.self.host).stop(signal);
  const lastChests = await Promise.all(CHEST_PLACES.map(({ x, y }) => buildChest(bob, { x: x + 1, y })));
  const stop = (service) => (signal === 'SIGKILL' ? service.stop(signal) : stopCleanly(service));
  await Promise.all(zones.map(stop));
  await bob.close();
  await stop(gateway);

  // With no zone running, these wait in inboxes.
  await credit(20);
  for (const { id } of chests) await backEnd.send(id, 'note', { text: 'unread' });
  await backEnd.close();
  return { logins, ann: annWas, bob: bobWas, chests, lastChests, carts, receipts, deadLetters, tick };
}

import { describe, expect, test, type TestContext } from 'vitest';
import { startProxy } from '../support/proxy.ts';
import { PAIRS, type Build } from './rig/builds.ts';
import { Party, command, eventually, walk } from './rig/party.ts';
import { follow } from './rig/python.ts';
import { World, guest } from './rig/world.ts';

/** The middle of the demo's camp, where there are no wolves, coins or obstacles. */
const CAMP = { x: 200, y: 200 };

async function cluster(context: TestContext, build: Build, game: string) {
  const world = await World.create(context);
  const zones = await Promise.all([world.zone(build, game), world.zone(build, game)]);
  return { world, zones, gateway: await world.gateway(build) };
}

async function demoPlayer(world: World, sdk: Build, url: string, name: string) {
  const client = await world.connect(sdk, url, { guest: guest(name), params: { name } }, 'demo/schema');
  const heard = [];
  for (const event of ['said', 'gained']) client.onEvent(event, (payload, from) => heard.push([event, payload, from]));
  return Object.assign(client, { heard });
}

async function proxyTo(world: World, port: number) {
  const proxy = await startProxy(port);
  world.atEnd(() => proxy.stop());
  return { url: `ws://127.0.0.1:${proxy.port}`, cut: proxy.cut };
}

describe.concurrent.each(PAIRS)('clients and $version', ({ release, today }) => {
  for (const [sdk, server] of [
    [release, today],
    [today, release],
  ]) {
    test(`the SDK of ${sdk.name} plays the released demo on a cluster of ${server.name}`, async (context) => {
      const { world, gateway } = await cluster(context, server, 'demo/game.ts');
      const proxy = await proxyTo(world, gateway.port);
      const ann = await demoPlayer(world, sdk, proxy.url, 'Ann');
      const bob = await demoPlayer(world, sdk, gateway.url, 'Bob');
      const [annId, bobId] = [ann.self.id, bob.self.id];
      expect(ann.self).toMatchObject({ kind: 'player', name: 'Ann', hp: 100, gold: 20 });

      await Promise.all([walk(ann, { x: CAMP.x - 4, y: CAMP.y - 4 }), walk(bob, { x: CAMP.x + 4, y: CAMP.y + 4 })]);
      await eventually(() => {
        const { name, hue, facing, x, y } = ann.self;
        const expected = { name, hue, facing, x: expect.closeTo(x, 1), y: expect.closeTo(y, 1) };
        expect(bob.entities.get(annId)).toMatchObject(expected);
        expect(bob.sample().get(annId)).toMatchObject(expected);
      });
      expect(bob.entities.get(annId).gold).toBeUndefined();

      await command(ann, 'give', { to: bobId, amount: 3 });
      await expect(command(ann, 'give', { to: bobId, amount: 18 })).rejects.toMatchObject({
        code: 'rejected',
        reason: 'not enough gold',
      });
      await eventually(async () => {
        await command(ann, 'say', { text: 'héllo 🐺' });
        expect(bob.heard).toContainEqual(['said', { text: 'héllo 🐺' }, annId]);
      });

      // The cut comes with a command on its way, which must then run once.
      const statuses = [];
      ann.on('status', (status) => statuses.push(status));
      const giving = command(ann, 'give', { to: bobId, amount: 4 });
      proxy.cut();
      await giving;
      await eventually(() => {
        expect(statuses).toEqual(['reconnecting', 'connected']);
        expect([ann.self.id, ann.self.gold, bob.self.gold]).toEqual([annId, 13, 27]);
        expect(bob.heard.filter(([event]) => event === 'gained')).toEqual([
          ['gained', { amount: 3 }, bobId],
          ['gained', { amount: 4 }, bobId],
        ]);
      });
      expect(ann.heard.filter(([event]) => event === 'gained')).toEqual([]);
      await walk(ann, CAMP);
      expect(await command(ann, 'shoot', { angle: Math.PI })).toHaveProperty('hit');
    });

    // The demo has no event for everyone, and can't tell a resumed session from a new one.
    test(`the SDK of ${sdk.name} hears each audience, and resumes, on a cluster of ${server.name}`, async (context) => {
      const { world, zones, gateway } = await cluster(context, server, 'game.ts');
      const proxy = await proxyTo(world, gateway.port);
      const party = await Party.gather(world, [sdk], [proxy.url]);
      await party.play(zones);
      proxy.cut();
      await party.play(zones);
    });
  }

  test("its Python client plays its demo on today's cluster", async (context) => {
    const { world, gateway } = await cluster(context, today, 'demo/game.ts');
    const ann = await demoPlayer(world, release, gateway.url, 'Ann');
    const python = follow(release, world, gateway.url, { dx: 0.02 }, 'say', { text: 'héllo' });
    const avatarIn = ({ self, entities }) => entities.find(({ id }) => id === self);

    const first = await eventually(() => {
      expect(python.answers()).toMatchObject([{ number: 1, status: 'done' }]);
      return python.snapshots()[0];
    });
    expect(first).toMatchObject({ full: true, owned: { gold: 20 } });
    await eventually(() => command(ann, 'give', { to: first.self, amount: 3 }));
    await eventually(async () => {
      await command(ann, 'say', { text: 'welcome' });
      expect(python.events()).toContainEqual(expect.objectContaining({ name: 'said', payload: { text: 'welcome' } }));
    });
    await eventually(() => {
      const latest = python.snapshots().at(-1);
      expect(latest).toMatchObject({ full: false, owned: { gold: 23 } });
      expect(avatarIn(latest).x).toBeGreaterThan(avatarIn(first).x + 0.2);
      expect(avatarIn(latest).y).toBeCloseTo(avatarIn(first).y, 1);
      const { id, hue, x, y } = ann.self;
      const seen = latest.entities.find((entity) => entity.id === id);
      expect(seen).toMatchObject({ name: 'Ann', hue, x: expect.closeTo(x, 1), y: expect.closeTo(y, 1) });
      expect(python.events().filter(({ name }) => name === 'gained')).toMatchObject([{ payload: { amount: 3 } }]);
    });
  });

  test("its Python client hears each audience on today's cluster", async (context) => {
    const { world, gateway } = await cluster(context, today, 'game.ts');
    const python = follow(release, world, gateway.url, {}, 'announce', { text: 'mine', audience: 'self' });
    const ann = await world.connect(release, gateway.url, { params: { name: 'Ann', x: 5, y: 5 } });
    const heard = (text: string) => python.events().filter(({ payload }) => payload.text === text);

    await eventually(() => expect(heard('mine')).toMatchObject([{ name: 'heard', from: python.snapshots()[0].self }]));
    await command(ann, 'announce', { text: 'hers', audience: 'self' });
    await command(ann, 'announce', { text: 'all', audience: 'everyone' });
    await eventually(async () => {
      await command(ann, 'announce', { text: 'near', audience: 'nearby' });
      expect(heard('near')[0]).toMatchObject({ from: ann.self.id, payload: { audience: 'nearby' } });
    });
    await eventually(() => expect(heard('all')).toMatchObject([{ from: ann.self.id }]));
    expect(heard('hers')).toEqual([]);
  });
});

import { describe, expect, test, type TestContext } from 'vitest';
import { PAIRS, stopCleanly, type Build } from './rig/builds.ts';
import { Party, eventually, within } from './rig/party.ts';
import { refusalIn, worksOrRefuses } from './rig/refusal.ts';
import { sell } from './rig/shop.ts';
import { World } from './rig/world.ts';

describe.each(PAIRS)('$version beside today', ({ release, today }) => {
  async function runningWorld(context: TestContext, build: Build) {
    const world = await World.create(context);
    const zone = await world.zone(build);
    const gateway = await world.gateway(build);
    const party = await Party.gather(world, [release, today], [gateway.url]);
    const zones = [zone];

    /** Whichever outcome a newcomer has, the world must play on, with nothing lost. */
    async function admit(newcomer: string, join: () => Promise<unknown>): Promise<void> {
      const outcome = await worksOrRefuses(join);
      await party.play(zones);
      await context.annotate(`${newcomer} ${outcome}`);
    }
    return { world, zone, gateway, party, zones, admit };
  }

  /** Moves some players to a new gateway. */
  async function addGateway(world: World, build: Build, party: Party) {
    const gateway = await world.gateway(build);
    for (const member of party.members.slice(0, 2)) await party.logIn(member, [gateway.url]);
    return gateway;
  }

  test.concurrent('an upgrade with a released back end left open, and then going back', async (context) => {
    const { world, zone, gateway, party } = await runningWorld(context, release);
    let services = [gateway, zone];
    async function restartOn(build: Build): Promise<void> {
      await Promise.all(party.members.map(({ client }) => client.close()));
      for (const service of services.splice(0)) await stopCleanly(service);
      const zone = await world.zone(build);
      services = [zone];
      services.unshift(await world.gateway(build));
      await Promise.all(party.members.map((member) => party.logIn(member, [services[0].url])));
    }
    const [buyer] = party.members;
    const to = { player: buyer.client.player };
    const lingering = await world.backEnd(release);
    await lingering.send(to, 'note', { text: '' });
    await eventually(async () => expect(await lingering.deadLetters()).toHaveLength(1));

    await restartOn(today);
    const named = (error: Error) => Promise.reject(refusalIn(error.message) ?? error);
    const order = (backEnd) => within(backEnd.send(to, 'credit', { amount: 9 }, { key: 'late' }), 'a send');
    const sending = await worksOrRefuses(() => order(lingering).catch(named));
    expect(await order(await world.backEnd(today))).toBe(sending !== 'works');
    buyer.gold += 9;
    const reading = await worksOrRefuses(async () => {
      const letters = await within(lingering.deadLetters(), 'the dead letters').catch(named);
      expect(letters).toMatchObject([{ name: 'note', to, reason: 'an empty note' }]);
    });
    await party.checkBooks();
    await context.annotate(`sending ${sending}; reading ${reading}`);

    const goingBack = await worksOrRefuses(() => restartOn(release));
    if (goingBack !== 'works') await restartOn(today);
    await party.play(services.slice(1));
    await context.annotate(`going back ${goingBack}`);
  });

  describe.concurrent.each([
    [release.name, today.name, release, today],
    [today.name, release.name, today, release],
  ])('a cluster of %s is joined, from %s, by', (_oldName, _freshName, old, fresh) => {
    test('a zone and then a gateway, and the old zone leaves', async (context) => {
      const { world, zone, party, zones, admit } = await runningWorld(context, old);
      await admit('the zone', async () => zones.push(await world.zone(fresh)));
      if (zones.length === 1) return;
      await admit('the gateway, with zones of both,', () => addGateway(world, fresh, party));
      await Promise.all([party.play(zones.slice(1)), stopCleanly(zone)]);
    });

    test('a gateway', async (context) => {
      const { world, party, admit } = await runningWorld(context, old);
      await admit('the gateway', () => addGateway(world, fresh, party));
    });

    test('a back end and status', async (context) => {
      const { world, zone, party, admit } = await runningWorld(context, old);
      await admit('the back end', () => sell(fresh, world, party));

      const own = await eventually(async () => {
        const status = await world.status(old);
        expect(status.gateways).toMatchObject([{ clients: party.members.length }]);
        return status;
      });
      expect(own.zones).toMatchObject([{ address: `127.0.0.1:${zone.port}`, regions: [0, 1, 2, 3] }]);
      await admit('status', async () => {
        const other = await world.status(fresh);
        expect(other.tick).toBeGreaterThanOrEqual(own.tick);
        // Today's may say more, but not less.
        const [released, present] = old === release ? [own, other] : [other, own];
        const changing = { load: expect.any(Number), entities: expect.any(Number) };
        const zones = released.zones.map((each) => ({ ...each, ...changing }));
        expect(present).toMatchObject({ ...released, tick: expect.any(Number), zones });
      });
    });
  });
});

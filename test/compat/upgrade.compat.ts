import { describe, expect, test } from 'vitest';
import { PAIRS, startCommand, stopCleanly } from './rig/builds.ts';
import { command, eventually, Party } from './rig/party.ts';
import { World } from './rig/world.ts';

describe.each(PAIRS)('a running world of $version is upgraded in the documented order', ({ release, today }) => {
  test.for(['SIGTERM', 'SIGKILL'] as const)('and its processes end by %s', async (signal, context) => {
    const world = await World.create(context);
    const [oldZone, oldGateway] = [await world.zone(release), await world.gateway(release)];
    const party = await Party.gather(world, [release, today], [oldGateway.url]);
    await party.play([oldZone]);

    const backEnd = await world.backEnd(today);
    const [buyer] = party.members;
    const buy = (key: string) => backEnd.send({ player: buyer.client.player }, 'credit', { amount: 9 }, { key });
    expect(await buy('before')).toBe(true);
    buyer.gold += 9;

    const starting = Promise.all([world.gateway(today), world.zone(today)]);
    const waiting = await eventually(async () => {
      const services = world.services.slice(2);
      const reasons = await Promise.all(services.map(async ({ admin }) => (await fetch(`${admin}/readyz`)).text()));
      expect(reasons).toEqual(Array(2).fill(expect.stringContaining('an earlier release still runs this world')));
      return services;
    });
    const urls = [oldGateway.url, waiting.find(({ stdout }) => stdout.includes('gateway listening')).url];
    await Promise.all(party.members.map((member) => party.logIn(member, urls)));
    await party.checkBooks();
    // A crash may roll back what is younger than a periodic commit, such as the count of logins.
    await Promise.all(party.members.map(({ client }) => command(client, 'write', { text: '' })));

    await Promise.all(
      [oldZone, oldGateway].map((each) => (signal === 'SIGKILL' ? each.stop(signal) : stopCleanly(each))),
    );
    expect(await buy('meanwhile')).toBe(true);
    buyer.gold += 9;
    const [, zone] = await starting;
    expect([await buy('before'), await buy('meanwhile')]).toEqual([false, false]);
    // The same clients, which have found the new gateway by themselves.
    await party.play([zone]);
  });
});

test.for(PAIRS)('a zone that waits for $version to stop can itself be stopped', async ({ release, today }, context) => {
  const world = await World.create(context);
  await world.zone(release);
  const zone = startCommand(today, ['zone', 'game.ts', ...world.flags]);
  await zone.waitForOutput(/an earlier release still runs this world/);
  expect(await zone.stop()).toMatchObject({ code: 0 });
  expect((await world.status(release)).zones).toHaveLength(1);
});

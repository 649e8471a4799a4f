import { expect, test } from 'vitest';
import { stage } from '../zone/fixtures.ts';

test.each(['knows', 'does not know'])(
  "an heir's word beats a later, superseded one, if the gateway %s",
  async (news) => {
    const { world, scripts, viewer, zoneOf } = await stage({ zones: 9 });
    const wolf = world.spawn('wolf', { x: 95, y: 95 });
    const clients = [];
    for (const x of [90, 110]) for (const y of [90, 110]) clients.push((await viewer(x, y)).client);
    const zombie = zoneOf(0);
    const { entities } = zombie.member.service.parts.hosting.running.get(0).region;
    const doomed = entities.selfOf(entities.find(wolf));
    zombie.cutOff('store');
    if (news === 'does not know') world.gateways[0].cutOff('store');
    scripts.set(wolf, (self, ctx) => void (self === doomed && (self.hp = 50 + (ctx.tick % 50))));
    const heir = () => world.zones.find((zone) => zone !== zombie && zone.member.service.parts.hosting.has(0));
    await world.until(heir);
    // So the old owner's word is the latest that anyone has, though the heir's stands.
    heir().cutOff('bus');
    await world.step(6);
    heir().reconnect();
    zombie.kill();
    await world.step(20);
    expect(clients.map((client) => client.entities.get(wolf)?.hp)).toEqual([7, 7, 7, 7]);
  },
);

import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../docs/pages.ts';
import { PAIRS } from './rig/builds.ts';
import { command, eventually } from './rig/party.ts';
import { follow } from './rig/python.ts';
import { World, guest } from './rig/world.ts';

const inView = (client, kind) => [...client.entities.values()].filter((entity) => entity.kind === kind);

describe.concurrent.each(PAIRS)('the demo of $version', ({ release, today }) => {
  test("its stored world goes on under today's demo, which today's Python client plays", async (context) => {
    const world = await World.create(context);
    const old = [await world.zone(release, 'demo/game.ts'), await world.gateway(release)];
    const logIn = (sdk, url, secret) =>
      world.connect(sdk, url, { guest: guest(secret), params: { name: 'Ann' } }, 'demo/schema');
    const [first, second] = [await logIn(release, old[1].url, 'first'), await logIn(release, old[1].url, 'second')];
    await eventually(() => command(first, 'give', { to: second.self.id, amount: 3 }));
    await eventually(() => expect(second.self.gold).toBe(23));
    const idsOf = (client) =>
      ['den', 'coins'].map((kind) =>
        inView(client, kind)
          .map(({ id }) => id)
          .sort(),
      );
    const before = idsOf(first);

    for (const client of [first, second]) await client.close();
    for (const service of old.toReversed()) await service.stop('SIGTERM');

    await world.zone(today, join(ROOT, 'examples/demo/game.ts'));
    const { url } = await world.gateway(today);
    // A page that was built with the released schema is still admitted.
    const ann = await logIn(today, url, 'first');
    expect(ann.self).toMatchObject({ id: first.self.id, name: 'Ann', gold: 17, hue: first.self.hue });
    await eventually(() => expect(idsOf(ann)).toEqual(before));

    const other = await world.connect(today, url, { guest: guest('second'), schema: undefined });
    await eventually(() => expect(other.self).toMatchObject({ id: second.self.id, name: '', gold: 23 }));
    await command(other, 'chooseName', { name: 'Annie' });
    await command(other, 'foundGuild', { name: 'Elders' });
    await command(other, 'deposit', { ware: 'gold', count: 23 });
    expect([ann.self.name, other.self.gold, inView(other, 'dragon').length]).toEqual(['Ann', 0, 1]);

    const heard = [];
    ann.onEvent('said', ({ text }) => heard.push(text));
    const python = follow({ root: ROOT }, world, url, { dx: 0.02 }, 'say', { text: 'héllo' });
    await eventually(() => expect([heard, python.snapshots().at(-1).owned.gold]).toEqual([['héllo'], 20]));
    expect(python.snapshots().at(-1).entities).toContainEqual(expect.objectContaining({ guild: 'Elders' }));
    await command(other, 'enterCrypt', {});
    expect([other.space.name, (await world.status(today)).deadLetters]).toMatchObject(['crypt', { total: 0 }]);
  });
});

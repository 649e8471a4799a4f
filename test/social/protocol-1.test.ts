import { defineGame, defineSchema, t } from 'shardless';
import { connect } from 'shardless/client';
import { createTestWorld } from 'shardless/testing';
import { expect, onTestFinished, test } from 'vitest';
import { PROTOCOL_1, withHello } from '../support/hello.ts';

async function oldClient(fields = {}, more = {}) {
  const schema = defineSchema({
    world: { width: 99, height: 99 },
    interest: { radius: 9 },
    avatar: 'player',
    entities: { player: fields },
    commands: { plain: {}, asks: {}, watching: {} },
    messages: { poke: {} },
    ...more,
  });
  const commands = {
    plain() {},
    asks: (self, _, ctx) => ctx.ask(self.id, 'poke', {}),
    watching: (self, _, ctx) => ctx.watch(self.id),
  };
  const world = await createTestWorld(defineGame(schema, { entities: { player: { commands } } }));
  onTestFinished(() => world.close());
  const platform = withHello(world.cluster.platform(0), PROTOCOL_1);
  return { world, client: await world.until(connect('ws://test', { token: '{"sub":"old"}', platform })) };
}

const map = t.map(t.entity(), t.bool(), 9);
const refusal = (feature) => ({
  code: 'schema',
  reason: expect.stringContaining(`uses ${feature}, which protocol 1 lacks`),
});

test.each([
  ['maps', { map }, {}],
  ['watching', { on: t.bool().shared() }, {}],
  ['keyed entities', {}, { keyed: { guild: {} } }],
  ['asks', {}, { replies: { poke: {} } }],
])('a client of protocol 1 is refused by a schema that has %s', async (feature, fields, more) => {
  await expect(oldClient(fields, more)).rejects.toMatchObject(refusal(feature));
});

test.each(['asks', 'watching'])(
  "it plays beside a map that is the server's, until its avatar uses %s",
  async (feature) => {
    const { world, client } = await oldClient({ map: map.server() });
    await world.until(client.command('plain'));
    const ending = new Promise((resolve) => client.on('status', (_, error) => resolve(error)));
    client.command(feature).catch(() => {});
    expect(await world.until(ending)).toMatchObject(refusal(feature));
  },
);

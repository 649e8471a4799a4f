import { defineGame, defineSchema, t, type Id } from 'shardless';
import type { Client } from 'shardless/client';
import type { BackEnd } from 'shardless/server';
import { schema as plain } from './schema.ts';

const n = t.int(0, 100);
const schema = defineSchema({
  world: { width: 99, height: 99 },
  interest: { radius: 9 },
  avatar: 'player',
  entities: {
    player: { bag: t.map(n, t.struct({ wear: n }), 9).owner(), mood: n.shared(), tags: t.map(t.string(9), n, 9) },
  },
  keyed: {
    guild: { gold: n.shared(), secret: n, members: t.map(t.entity(), t.enum('member', 'officer'), 9).shared() },
  },
  commands: { good: {}, bad: {}, silent: {} },
  results: { good: { total: n }, bad: { name: t.string(9) } },
  messages: { deposit: { n }, poke: {} },
  replies: { deposit: { total: n } },
  events: { said: {} },
});
const guild = { kind: 'guild', key: 'a' } as const;

defineGame(schema, {
  entities: {
    player: {
      tick(self, ctx) {
        self.bag.set(1, { wear: 2 }).delete(1);
        self.bag = new Map([[1, { wear: 2 }]]);
        ctx.watch(guild);
        // @ts-expect-error The key has the wrong type.
        self.bag.get('1');
        // @ts-expect-error A value is changed by setting a new one.
        self.bag.get(1)!.wear = 3;
        // @ts-expect-error Another's map is read-only.
        ctx.nearby(5)[0].tags.set('a', 1);
        // @ts-expect-error Only watchers see a shared field.
        self.mood = ctx.nearby(5)[0].mood;
        // @ts-expect-error There is no such keyed kind.
        ctx.send({ kind: 'player', key: 'a' }, 'poke', {});
        // @ts-expect-error There is no such way to treat an offline player.
        ctx.send(guild, 'poke', {}, { offline: 'drop' });
        // @ts-expect-error A key is not spawned.
        ctx.spawn('guild', { x: 0, y: 0 });
      },
      // @ts-expect-error Nobody waits for this rule's answer.
      connected: (_self, ctx) => ctx.ask(guild, 'poke', {}),
      commands: {
        good: (_self, _payload, ctx) => ctx.ask(guild, 'deposit', { n: 1 }),
        // @ts-expect-error The reply does not fit the result.
        bad: (_self, _payload, ctx) => ctx.ask(guild, 'deposit', { n: 1 }),
        silent: (_self, _payload, ctx) => ctx.ask({ player: 'bob' }, 'deposit', { n: 1 }, { offline: 'wake' }),
      },
      // @ts-expect-error A message with no reply can't give this one.
      messages: { deposit: (_self, _payload, ctx) => ctx.ask(guild, 'poke', {}) },
    },
  },
  keyed: {
    guild: {
      canWatch(self, player) {
        // @ts-expect-error canWatch changes nothing.
        self.members.delete(player.avatar);
        return self.secret > 0 && self.members.has(player.avatar);
      },
      messages: {
        // @ts-expect-error The reply is missing.
        deposit() {},
        poke(self, _payload, ctx) {
          ctx.send(self.address, 'poke', {}, { afterTicks: 9 });
          // @ts-expect-error The sender may be a key.
          self.members.has(ctx.from);
          // @ts-expect-error A key has no position.
          self.x = 1;
          // @ts-expect-error Nor senses.
          ctx.nearby(5);
          // @ts-expect-error Nor anyone near.
          ctx.emit('said', {}, { to: 'nearby' });
          // @ts-expect-error Only an avatar watches.
          ctx.watch(guild);
        },
      },
    },
  },
  migrate: (row) => (row.type === 'keyed' || row.type === 'reply' ? null : row),
});

// @ts-expect-error A key has no tick.
defineGame(schema, { keyed: { guild: { tick() {} } } });
// @ts-expect-error A map is no part of another field.
t.list(t.map(n, n, 9), 9);
// @ts-expect-error A bool is no key.
t.map(t.bool(), n, 9);

// Nothing widens in a game that has no keys.
defineGame(plain, {
  entities: { player: { messages: { credit: (_self, _payload, ctx) => void (ctx.from satisfies Id | null) } } },
  migrate: (row) => void (row.type satisfies 'entity' | 'message'),
});

export function watch(client: Client<typeof schema>, world: BackEnd<typeof schema>, id: Id): unknown[] {
  client.on('change', (_entity, _fields, keys) => keys.bag satisfies number[] | undefined);
  client.watched.on(
    'change',
    (entity, _fields, keys) => entity.kind === 'guild' && keys.members?.map((key) => entity.members.get(key)),
  );
  // @ts-expect-error The emitter may be a key.
  client.onEvent('said', (_payload, from) => client.entities.get(from));
  // @ts-expect-error A client's map is read-only.
  client.self.bag.clear();
  return [
    world.send(guild, 'poke', {}, { offline: 'wake' }),
    client.self.mood + client.watched.get(guild)!.gold + client.watched.get({ player: 'bob' })!.mood,
    // @ts-expect-error A field with no modifier is the server's.
    client.watched.get(guild)!.secret,
    // @ts-expect-error A watcher gets no position.
    client.watched.get(id)!.x,
    // @ts-expect-error Nor what is the owner's.
    client.watched.get(id)!.bag,
  ];
}

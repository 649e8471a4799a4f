import { defineGame, defineSchema, t } from 'shardless';
import { LATER, WORLD } from './common.ts';

const name = t.string(32);

const schema = defineSchema({
  ...WORLD,
  entities: { player: { name } },
  keyed: { name: { owner: t.entity(), grants: t.int(0, 1e15) } },
  commands: { rename: { name }, find: { name } },
  results: { find: { owner: t.entity() } },
  messages: { claim: { name }, granted: { name }, release: {}, find: {} },
  replies: { find: { owner: t.entity() } },
});

/** Keys are compared exactly, so names that should count as one are folded first. */
const keyOf = (name: string): { kind: 'name'; key: string } => ({
  kind: 'name',
  key: name.normalize('NFKC').trim().toLowerCase(),
});

export default defineGame(schema, {
  entities: {
    player: {
      commands: {
        rename: (_self, { name }, ctx) => ctx.ask(keyOf(name), 'claim', { name }),
        find: (_self, { name }, ctx) => ctx.ask(keyOf(name), 'find', {}),
      },
      messages: {
        granted(self, { name }, ctx) {
          if (self.name !== '') ctx.send(keyOf(self.name), 'release', {});
          self.name = name;
        },
      },
      returned: { release: (_self, _payload, ctx) => ctx.send(ctx.to, 'release', {}, LATER), claim() {}, find() {} },
    },
  },
  keyed: {
    name: {
      messages: {
        claim(self, payload, ctx) {
          if (typeof ctx.from !== 'number' || (self.owner ?? ctx.from) !== ctx.from) return ctx.reject('taken');
          self.owner = ctx.from;
          // Its owner may claim it again while a release is on its way. Each grant is released once.
          self.grants++;
          ctx.send(ctx.from, 'granted', payload, { offline: 'wake' });
        },
        release: (self, _payload, ctx) => void (--self.grants === 0 && ctx.despawn()),
        find: ({ owner }) => ({ owner }),
      },
      returned: { granted: (self, _payload, ctx) => void (--self.grants === 0 && ctx.despawn()) },
    },
  },
});

import { defineGame, defineSchema, t, type Ctx, type Id, type Self } from 'shardless';
import { WORLD } from './common.ts';

const MOST = 5;
const name = t.string(40);

const schema = defineSchema({
  ...WORLD,
  entities: {
    player: {
      hp: t.int(0, 100).clamp().default(100).shared(),
      party: name.owner(),
      mates: t.list(t.entity(), MOST).owner(),
    },
  },
  keyed: { party: { members: t.map(t.entity(), t.bool(), MOST) } },
  commands: { join: { name }, leave: {} },
  messages: { join: {}, leave: {}, roster: { members: t.list(t.entity(), MOST) } },
});

function setMates(
  self: Self<typeof schema, 'player'>,
  mates: readonly (Id | null)[],
  ctx: Ctx<typeof schema, 'player'>,
): void {
  for (const mate of self.mates) ctx.unwatch(mate);
  self.mates = mates.filter((mate) => mate !== self.id);
  for (const mate of self.mates) ctx.watch(mate);
}

/** Waking those who are offline keeps their mailboxes empty. */
function tellRoster(self: Self<typeof schema, 'party'>, ctx: Ctx<typeof schema, 'party'>): void {
  const members = [...self.members.keys()];
  for (const member of members) ctx.send(member, 'roster', { members }, { offline: 'wake' });
}

export default defineGame(schema, {
  entities: {
    player: {
      canWatch: (self, player) => self.mates.includes(player.avatar),
      connected: (self, ctx) => setMates(self, self.mates, ctx),
      commands: {
        join(self, { name }, ctx) {
          if (self.party !== '') return ctx.reject('already in a party');
          self.party = name;
          return ctx.ask({ kind: 'party', key: name }, 'join', {});
        },
        leave(self, _payload, ctx) {
          const key = self.party;
          self.party = '';
          setMates(self, [], ctx);
          return ctx.ask({ kind: 'party', key }, 'leave', {});
        },
      },
      messages: {
        roster(self, { members }, ctx) {
          if (typeof ctx.from === 'object' && ctx.from?.key === self.party) setMates(self, members, ctx);
        },
      },
      returned: {
        join(self, _payload, { to }) {
          // The player may have gone on to another party meanwhile.
          if (typeof to === 'object' && to && 'key' in to && to.key === self.party) self.party = '';
        },
        leave() {},
      },
    },
  },
  keyed: {
    party: {
      messages: {
        join(self, _payload, ctx) {
          if (typeof ctx.from !== 'number' || self.members.size === MOST) return ctx.reject('the party is full');
          self.members.set(ctx.from, true);
          tellRoster(self, ctx);
        },
        leave(self, _payload, ctx) {
          if (typeof ctx.from === 'number') self.members.delete(ctx.from);
          if (self.members.size === 0) ctx.despawn();
          else tellRoster(self, ctx);
        },
      },
      returned: { roster: (self, _payload, ctx) => tellRoster(self, ctx) },
    },
  },
});

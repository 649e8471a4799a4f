import { defineGame, defineSchema, t, type Ctx, type Self } from 'shardless';
import { gold, LATER, playerId, WORLD } from './common.ts';

const name = t.string(40);
const line = { text: t.string(200) };
const MOST = 10_000;

const schema = defineSchema({
  ...WORLD,
  entities: { player: { gold: gold.default(100).owner(), guild: name.owner() } },
  keyed: {
    guild: {
      gold: gold.shared(),
      members: t.map(playerId, t.enum('member', 'officer'), MOST).shared(),
      /** Payouts that have not been acknowledged. */
      owed: t.int(0, 1e9),
    },
  },
  commands: {
    join: { name },
    donate: { gold },
    withdraw: { gold },
    say: line,
    expel: { player: playerId },
    disband: {},
  },
  results: { donate: { total: gold } },
  messages: {
    join: {},
    joined: {},
    donate: { gold },
    withdraw: { gold },
    payout: { gold },
    thanks: {},
    say: line,
    expel: { player: playerId },
    disband: {},
  },
  replies: { donate: { total: gold } },
  events: { said: { player: playerId, ...line } },
});

const guildAt = (key: string): { kind: 'guild'; key: string } => ({ kind: 'guild', key });
const isOfficer = (self: Self<typeof schema, 'guild'>, player: string | null): boolean =>
  self.members.get(player) === 'officer';
const ignore = (): void => {};

function belong(self: Self<typeof schema, 'player'>, key: string, ctx: Ctx<typeof schema, 'player'>): void {
  ctx.unwatch(guildAt(self.guild));
  self.guild = key;
  ctx.watch(guildAt(key));
}

export default defineGame(schema, {
  entities: {
    player: {
      connected: (self, ctx) => ctx.watch(guildAt(self.guild)),
      commands: {
        join: (_self, { name }, ctx) => ctx.ask(guildAt(name), 'join', {}),
        donate(self, { gold }, ctx) {
          if (self.gold < gold) return ctx.reject('not enough gold');
          self.gold -= gold;
          return ctx.ask(guildAt(self.guild), 'donate', { gold });
        },
        withdraw: (self, payload, ctx) => ctx.ask(guildAt(self.guild), 'withdraw', payload),
        say: (self, payload, ctx) => ctx.ask(guildAt(self.guild), 'say', payload),
        expel: (self, payload, ctx) => ctx.ask(guildAt(self.guild), 'expel', payload),
        disband: (self, payload, ctx) => ctx.ask(guildAt(self.guild), 'disband', payload),
      },
      messages: {
        joined(self, _payload, ctx) {
          if (typeof ctx.from === 'object' && ctx.from) belong(self, ctx.from.key, ctx);
        },
        payout(self, { gold }, ctx) {
          self.gold += gold;
          ctx.send(ctx.from, 'thanks', {});
        },
      },
      returned: {
        donate: (self, { gold }) => void (self.gold += gold),
        thanks: (_self, _payload, ctx) => ctx.send(ctx.to, 'thanks', {}, LATER),
        ...{ join: ignore, withdraw: ignore, say: ignore, expel: ignore, disband: ignore },
      },
    },
  },
  keyed: {
    guild: {
      canWatch: (self, player) => self.members.has(player.id),
      messages: {
        // The first to join founds it.
        join({ members }, _payload, ctx) {
          if (!ctx.fromPlayer || members.size === MOST) return ctx.reject('the guild is full');
          if (!members.has(ctx.fromPlayer)) members.set(ctx.fromPlayer, members.size === 0 ? 'officer' : 'member');
          ctx.send(ctx.from, 'joined', {});
        },
        donate(self, { gold }, ctx) {
          if (!self.members.has(ctx.fromPlayer)) return ctx.reject('not a member');
          return { total: (self.gold += gold) };
        },
        withdraw(self, { gold }, ctx) {
          if (!isOfficer(self, ctx.fromPlayer)) return ctx.reject('not an officer');
          if (self.gold < gold) return ctx.reject('not enough gold');
          self.gold -= gold;
          self.owed++;
          ctx.send(ctx.from, 'payout', { gold });
        },
        thanks: (self) => void self.owed--,
        say(self, { text }, ctx) {
          if (!self.members.has(ctx.fromPlayer)) return ctx.reject('not a member');
          ctx.emit('said', { player: ctx.fromPlayer!, text }, { to: 'watchers' });
        },
        expel(self, { player }, ctx) {
          if (!isOfficer(self, ctx.fromPlayer) || isOfficer(self, player)) return ctx.reject('not allowed');
          self.members.delete(player);
        },
        disband(self, _payload, ctx) {
          if (!isOfficer(self, ctx.fromPlayer)) return ctx.reject('not an officer');
          if (self.gold + self.owed > 0) return ctx.reject('the bank is not empty');
          ctx.despawn();
        },
      },
      returned: { payout: (_self, payout, ctx) => ctx.send(ctx.to, 'payout', payout, LATER), joined: ignore },
    },
  },
});

import { defineGame, defineSchema, t } from 'shardless';
import { playerId, WORLD } from './common.ts';

const MOST = 200;
const friend = { player: playerId };

const schema = defineSchema({
  ...WORLD,
  entities: { player: { friends: t.map(playerId, t.bool(), MOST).owner(), status: t.string(60).shared() } },
  commands: { befriend: friend, unfriend: friend, status: { status: t.string(60) } },
});

// A friend is online while `client.watched.get({ player })` has them. Each side must have added the other.
export default defineGame(schema, {
  entities: {
    player: {
      canWatch: (self, { id }) => self.friends.has(id),
      connected(self, ctx) {
        for (const player of self.friends.keys()) ctx.watch({ player });
      },
      commands: {
        befriend({ friends }, { player }, ctx) {
          if (player === '' || friends.size === MOST) return ctx.reject(player ? 'too many friends' : 'no name');
          friends.set(player, true);
          ctx.watch({ player });
        },
        unfriend({ friends }, { player }, ctx) {
          if (friends.delete(player)) ctx.unwatch({ player });
        },
        status: (self, { status }) => void (self.status = status),
      },
    },
  },
});

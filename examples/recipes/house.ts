import { type Ctx, defineGame, defineSchema, t } from 'shardless';
import { LATER, playerId, WORLD } from './common.ts';

const chairs = t.int(0, 1e9);

const schema = defineSchema({
  ...WORLD,
  spaces: { house: { width: 30, height: 30, instances: { keep: true } } },
  entities: {
    player: { chairs: chairs.default(3).owner(), doorstep: t.list(t.float(0, 512, 0.01), 2).server() },
    chair: {},
  },
  keyed: { removers: {} },
  commands: { home: {}, invite: { player: playerId }, out: {}, place: {}, sell: {} },
  messages: { invitation: {}, chair: {} },
});

const isOwner = ({ space, player }: Ctx<typeof schema, 'player'>): boolean => space.key === player.id;

function goIn(
  self: { x: number; y: number; doorstep: readonly number[] },
  owner: string,
  ctx: Ctx<typeof schema, 'player'>,
): void {
  if (ctx.space.name === 'world') self.doorstep = [self.x, self.y];
  ctx.teleport(15, 2, { name: 'house', key: owner });
}

export default defineGame(schema, {
  entities: {
    player: {
      commands: {
        home: (self, _payload, ctx) => goIn(self, ctx.player.id, ctx),
        // A key that came from a client would let it open any number of houses, and each is stored for good.
        invite: (_self, { player }, ctx) =>
          isOwner(ctx) ? ctx.ask({ player }, 'invitation', {}) : ctx.reject('not your house'),
        out({ doorstep: [x, y] }, _payload, ctx) {
          if (ctx.space.name !== 'house') return ctx.reject('not in a house');
          ctx.teleport(x, y, { name: 'world' });
        },
        place(self, _payload, ctx) {
          if (!isOwner(ctx) || self.chairs === 0) return ctx.reject('not your house, or no chair');
          self.chairs--;
          ctx.spawn('chair', { x: self.x, y: self.y });
        },
        sell: (_self, _payload, ctx) => (isOwner(ctx) ? ctx.closeSpace() : ctx.reject('not your house')),
      },
      messages: {
        invitation: (self, _payload, ctx) => (ctx.fromPlayer ? goIn(self, ctx.fromPlayer, ctx) : ctx.reject('no host')),
        chair: (self) => void self.chairs++,
      },
      returned: { invitation() {} },
    },
    chair: {
      // It is gone by the time that a message could come back, so a key takes it to its owner.
      closing: (_self, ctx) => ctx.send({ kind: 'removers', key: ctx.space.key ?? '' }, 'chair', {}),
    },
  },
  keyed: {
    removers: {
      messages: { chair: ({ key }, _payload, ctx) => ctx.send({ player: key }, 'chair', {}, { offline: 'wake' }) },
      returned: { chair: ({ address }, _payload, ctx) => ctx.send(address, 'chair', {}, LATER) },
    },
  },
});

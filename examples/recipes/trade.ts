import { defineGame, defineSchema, t, type Ctx, type Self } from 'shardless';
import { gold, LATER, WORLD } from './common.ts';

const OPEN_TICKS = 1200;
const goods = { gold: gold.default(0), gems: gold.default(0) };
const key = t.string(40);
const revision = t.int(0, 1e9);

export const schema = defineSchema({
  ...WORLD,
  entities: { player: { gold: gold.default(100).owner(), gems: gold.default(3).owner(), trade: key.owner() } },
  keyed: {
    trade: {
      sides: t.map(t.entity(), t.struct({ ...goods, accepts: t.bool().default(false) }), 2).shared(),
      /** Rises with each offer, so that nobody accepts what they have not seen. */
      revision: revision.shared(),
      /** Deliveries that have not been acknowledged. */
      owed: t.int(0, 2),
    },
  },
  commands: { open: { other: t.entity() }, offer: goods, accept: { revision }, cancel: {} },
  messages: {
    open: { other: t.entity() },
    invite: {},
    offer: goods,
    accept: { revision },
    cancel: {},
    deliver: goods,
    thanks: {},
  },
});

type Player = Self<typeof schema, 'player'>;
const tradeAt = (key: string): { kind: 'trade'; key: string } => ({ kind: 'trade', key });

function attend(self: Player, key: string, ctx: Ctx<typeof schema, 'player'>): void {
  ctx.unwatch(tradeAt(self.trade));
  self.trade = key;
  ctx.watch(tradeAt(key));
}

function receive(self: Player, { gold, gems }: { gold: number; gems: number }): void {
  self.gold += gold;
  self.gems += gems;
}

/** Gives each side its own goods back, or the other's. */
function close(self: Self<typeof schema, 'trade'>, swaps: boolean, ctx: Ctx<typeof schema, 'trade'>): void {
  const sides = [...self.sides];
  for (const [i, [avatar]] of sides.entries()) {
    const [, { gold, gems }] = sides[swaps ? 1 - i : i];
    ctx.send(avatar, 'deliver', { gold, gems });
    self.owed++;
  }
  self.sides.clear();
}

export default defineGame(schema, {
  entities: {
    player: {
      connected: (self, ctx) => ctx.watch(tradeAt(self.trade)),
      commands: {
        open(self, { other }, ctx) {
          if (ctx.get(other)?.kind !== 'player' || other === self.id) return ctx.reject('nobody to trade with');
          if (self.trade !== '') return ctx.reject('already trading');
          attend(self, `${self.id} ${ctx.tick}`, ctx);
          return ctx.ask(tradeAt(self.trade), 'open', { other });
        },
        offer(self, goods, ctx) {
          if (self.gold < goods.gold || self.gems < goods.gems) return ctx.reject('not enough');
          receive(self, { gold: -goods.gold, gems: -goods.gems });
          return ctx.ask(tradeAt(self.trade), 'offer', goods);
        },
        accept: (self, seen, ctx) => ctx.ask(tradeAt(self.trade), 'accept', seen),
        cancel: (self, _payload, ctx) => ctx.ask(tradeAt(self.trade), 'cancel', {}),
      },
      messages: {
        invite(self, _payload, ctx) {
          if (self.trade !== '' || typeof ctx.from !== 'object' || !ctx.from) return ctx.reject('they are busy');
          attend(self, ctx.from.key, ctx);
        },
        deliver(self, goods, ctx) {
          receive(self, goods);
          if (typeof ctx.from === 'object' && ctx.from?.key === self.trade) attend(self, '', ctx);
          ctx.send(ctx.from, 'thanks', {});
        },
      },
      returned: {
        offer: receive,
        thanks: (_self, _payload, ctx) => ctx.send(ctx.to, 'thanks', {}, LATER),
        open: (self, _payload, ctx) => attend(self, '', ctx),
        accept() {},
        cancel() {},
      },
    },
  },
  keyed: {
    trade: {
      canWatch: (self, player) => self.sides.has(player.avatar),
      messages: {
        open(self, { other }, ctx) {
          if (typeof ctx.from !== 'number' || !other || self.sides.size + self.owed > 0) return ctx.reject('in use');
          for (const avatar of [ctx.from, other]) self.sides.set(avatar, { gold: 0, gems: 0, accepts: false });
          ctx.send(self.address, 'cancel', {}, { afterTicks: OPEN_TICKS });
          return ctx.ask(other, 'invite', {});
        },
        offer(self, goods, ctx) {
          if (typeof ctx.from !== 'number' || !self.sides.has(ctx.from)) return ctx.reject('the trade is over');
          for (const [avatar, side] of self.sides) {
            const more = avatar === ctx.from ? goods : { gold: 0, gems: 0 };
            self.sides.set(avatar, { gold: side.gold + more.gold, gems: side.gems + more.gems, accepts: false });
          }
          self.revision++;
        },
        accept(self, { revision }, ctx) {
          if (typeof ctx.from !== 'number' || !self.sides.has(ctx.from)) return ctx.reject('the trade is over');
          if (revision !== self.revision) return ctx.reject('the offer has changed');
          self.sides.set(ctx.from, { ...self.sides.get(ctx.from)!, accepts: true });
          if ([...self.sides.values()].every(({ accepts }) => accepts)) close(self, true, ctx);
        },
        cancel: (self, _payload, ctx) => close(self, false, ctx),
        // Not before: a delivery that came back would then be a dead letter.
        thanks: (self, _payload, ctx) => void (--self.owed === 0 && ctx.despawn()),
      },
      returned: {
        deliver: (_self, goods, ctx) => ctx.send(ctx.to, 'deliver', goods, LATER),
        invite: (self, _payload, ctx) => close(self, false, ctx),
      },
    },
  },
});

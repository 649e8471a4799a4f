import { defineGame, defineSchema, t, type Ctx, type Self } from 'shardless';
import { item, LATER, WORLD } from './common.ts';

const SLOTS = 120;
const slot = t.int(0, SLOTS - 1);
const thing = { item, wear: t.int(0, 100) };

const schema = defineSchema({
  ...WORLD,
  entities: { player: { bag: t.map(slot, t.struct(thing), SLOTS).owner() } },
  commands: { swap: { from: slot, to: slot }, use: { slot }, give: { slot, to: t.entity() } },
  messages: { gift: thing, keep: thing },
});

type Player = Self<typeof schema, 'player'>;
type Thing = { item: number; wear: number };

function stow({ bag }: Player, thing: Thing): boolean {
  let free = 0;
  while (bag.has(free)) free++;
  if (free < SLOTS) bag.set(free, thing);
  return free < SLOTS;
}

/** The bag may have filled up meanwhile. What does not fit waits as a timer. */
function keep(self: Player, thing: Thing, ctx: Ctx<typeof schema, 'player'>): void {
  if (!stow(self, thing)) ctx.send(self.id, 'keep', thing, LATER);
}

export default defineGame(schema, {
  entities: {
    player: {
      commands: {
        swap({ bag }, { from, to }) {
          for (const [at, thing] of [[to, bag.get(from)] as const, [from, bag.get(to)] as const]) {
            if (thing) bag.set(at, thing);
            else bag.delete(at);
          }
        },
        use({ bag }, { slot }, ctx) {
          const thing = bag.get(slot);
          if (!thing?.wear) return ctx.reject('nothing to use');
          bag.set(slot, { ...thing, wear: thing.wear - 1 });
        },
        give({ bag }, { slot, to }, ctx) {
          const thing = bag.get(slot);
          if (!thing) return ctx.reject('nothing to give');
          bag.delete(slot);
          return ctx.ask(to, 'gift', thing);
        },
      },
      messages: { gift: (self, thing, ctx) => (stow(self, thing) ? undefined : ctx.reject('no room')), keep },
      returned: { gift: keep, keep },
    },
  },
});

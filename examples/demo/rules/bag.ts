// A thing of value is always in exactly one place: a field, or a message. So a rule that sends goods takes them in the
// same call, and gets them back in `returned`.
import { CATALOGUE, countOf, POTION_HP, type Stack } from '../goods.ts';
import { MAX_HP } from '../schema.ts';
import { retry, type AnyCtx, type Feature, type Player } from './common.ts';
import { book } from './ledger.ts';

const WELCOME: Stack[] = [
  { ware: 'gold', count: 20 },
  { ware: 'potion', count: 2 },
  { ware: 'pelt', count: 1 },
];

export function add(self: Player, { ware, count }: Stack): void {
  const total = countOf(self, ware) + count;
  if (ware === 'gold') self.gold = total;
  else if (total === 0) self.bag.delete(ware);
  else self.bag.set(ware, total);
}

/** Returns the reason to reject with, if the player has too few. */
export function take(self: Player, { ware, count }: Stack): string | undefined {
  if (countOf(self, ware) < count) return `not enough ${CATALOGUE[ware].many}`;
  add(self, { ware, count: -count });
}

export function welcomeGift(self: Player, ctx: AnyCtx): void {
  for (const stack of WELCOME) {
    add(self, stack);
    book(stack.ware, stack.count, ctx);
  }
}

export const bag: Feature = {
  commands: {
    drink(self, _payload, ctx) {
      if (self.hp === 0) return ctx.reject('you are dead');
      const problem = self.hp === MAX_HP.player ? 'you are not hurt' : take(self, { ware: 'potion', count: 1 });
      if (problem) return ctx.reject(problem);
      self.hp += POTION_HP;
      book('potion', -1, ctx);
    },
    give(self, { to, amount }, ctx) {
      if (to === self.id || ctx.get(to)?.kind !== 'player') return ctx.reject('there is no such player nearby');
      const problem = take(self, { ware: 'gold', count: amount });
      return problem ? ctx.reject(problem) : ctx.ask(to, 'credit', { amount, giver: self.name });
    },
  },
  messages: {
    credit(self, { amount, giver }, ctx) {
      self.gold += amount;
      ctx.emit('gained', { amount, why: 'gift', giver }, { to: 'self' });
    },
    deliver(self, { ware, count, why, wantsThanks }, ctx) {
      add(self, { ware, count });
      ctx.emit('gained', { amount: count, ware, why }, { to: 'self' });
      // A sender that means to despawn must wait for this, since it could take nothing back afterwards.
      if (wantsThanks && ctx.from !== null) ctx.send(ctx.from, 'thanks', {});
    },
  },
  returned: {
    credit: (self, { amount }) => add(self, { ware: 'gold', count: amount }),
    thanks: retry('thanks'),
    book: retry('book'),
  },
};

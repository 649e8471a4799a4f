import { defineGame, defineSchema, t } from 'shardless';
import { gold, playerId, WORLD } from './common.ts';

const MOST = 100;
const text = t.string(500);
const number = t.int(0, 1e15);
const letter = { text, gold: gold.default(0) };

const schema = defineSchema({
  ...WORLD,
  entities: {
    player: {
      gold: gold.default(100).owner(),
      letters: t.map(number, t.struct({ from: playerId, ...letter }), MOST).owner(),
      lastLetter: number.server(),
    },
  },
  commands: { whisper: { to: playerId, text }, post: { to: playerId, ...letter }, take: { number } },
  messages: { whisper: { text }, letter },
  events: { whispered: { from: playerId, text } },
});

export default defineGame(schema, {
  entities: {
    player: {
      commands: {
        // It fails with 'offline' if they are.
        whisper: (_self, { to, text }, ctx) => ctx.ask(to ? { player: to } : null, 'whisper', { text }),
        post(self, { to, ...letter }, ctx) {
          if (self.gold < letter.gold) return ctx.reject('not enough gold');
          self.gold -= letter.gold;
          // So the sender hears at once whether it fits, even if its reader is away.
          return ctx.ask(to ? { player: to } : null, 'letter', letter, { offline: 'wake' });
        },
        take(self, { number }, ctx) {
          const letter = self.letters.get(number);
          if (!letter) return ctx.reject('no such letter');
          self.letters.delete(number);
          self.gold += letter.gold;
        },
      },
      messages: {
        whisper: (_self, { text }, ctx) => ctx.emit('whispered', { from: ctx.fromPlayer ?? '', text }, { to: 'self' }),
        letter(self, letter, ctx) {
          if (self.letters.size === MOST) return ctx.reject('their postbox is full');
          self.letters.set(++self.lastLetter, { from: ctx.fromPlayer ?? '', ...letter });
        },
      },
      returned: { letter: (self, { gold }) => void (self.gold += gold), whisper() {} },
    },
  },
});

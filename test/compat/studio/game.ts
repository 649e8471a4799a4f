import { defineGame, type Ctx, type Input, type Rules, type Self } from 'shardless';
import { schema, type Studio } from './schema.ts';

const SPEED = 20;

export function move(self: { x: number; y: number }, { dx, dy }: Input<Studio>, dt: number): void {
  self.x += dx * SPEED * dt;
  self.y += dy * SPEED * dt;
}

function reminded({ text, due }: { text: string; due: number }, tick: number): string {
  return `${text}, ${tick < due ? 'early' : 'when due'}, in ${process.pid}`;
}

function tick(self: Self<Studio, 'player'>, ctx: Ctx<Studio, 'player'>): void {
  move(self, ctx.input, ctx.dt);
  self.host = process.pid;
}

const player: Rules<Studio, 'player'> = {
  tick,
  connected(self) {
    self.logins++;
  },
  commands: {
    pay(self, { to, amount }, ctx) {
      if (self.gold < amount) return ctx.reject('not enough gold');
      self.gold -= amount;
      self.paid += amount;
      ctx.send(to, 'credit', { amount });
      return { left: self.gold };
    },
    announce(_self, payload, ctx) {
      ctx.emit('heard', payload, { to: payload.audience });
    },
    build(_self, fields, ctx) {
      const id = ctx.spawn('chest', fields);
      ctx.send(id, 'note', { text: 'built' });
      return { id };
    },
    remind(_self, { to, text, afterTicks }, ctx) {
      ctx.send(to, 'reminder', { text, due: ctx.tick + afterTicks }, { afterTicks });
    },
    write(self, { text }) {
      const before = self.diary;
      self.diary = text;
      return { before };
    },
  },
  messages: {
    credit(self, { amount }, ctx) {
      self.gold += amount;
      if (ctx.from === null) ctx.output('receipt', { name: self.name, amount });
    },
    note(self, { text }, ctx) {
      if (text === '') return ctx.reject('an empty note');
      self.notes = [...self.notes, text];
    },
    reminder(self, payload, ctx) {
      self.notes = [...self.notes, reminded(payload, ctx.tick)];
    },
  },
  returned: {
    credit(self, { amount }) {
      self.gold += amount;
    },
  },
};

export default defineGame(schema, {
  populate({ bounds, spawn }) {
    spawn('cart', { x: bounds.x + 50, y: bounds.y + 50, cargo: 1 + bounds.x + 2 * bounds.y });
  },
  join(self, { params }) {
    self.name = params.name;
    self.x = params.x;
    self.y = params.y;
    self.gold = 1000;
  },
  entities: {
    player,
    chest: {
      messages: {
        note(self, { text }) {
          self.notes = [...self.notes, text];
        },
        reminder(self, payload, ctx) {
          self.notes = [...self.notes, reminded(payload, ctx.tick)];
        },
        report(self, _payload, ctx) {
          const { id, x, y, locked, serial, weight, facing, metal, label, maker, slots, code, notes } = self;
          ctx.output('report', { id, x, y, locked, serial, weight, facing, metal, label, maker, slots, code, notes });
        },
      },
    },
    cart: {
      tick(self, ctx) {
        const angle = ctx.tick / 8 + self.cargo;
        self.x = 100 + 8 * Math.cos(angle);
        self.y = 100 + 8 * Math.sin(angle);
      },
    },
  },
});

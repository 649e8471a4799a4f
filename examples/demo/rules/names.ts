// Each name is a key, and the first to ask owns it for good.
import type { Rules } from 'shardless';
import type { Demo } from '../schema.ts';
import { fold, problemWithName, tidy } from '../text.ts';
import { idOf, retry, tell, WAKE, type Feature, type Player, type PlayerCtx } from './common.ts';

export const NAMELESS = 'choose a name first';

const nameAt = (name: string): { kind: 'name'; key: string } => ({ kind: 'name', key: fold(name) });

/** For a client that brings a name to its first login. If it is refused, the player can still choose another. */
export function wishForName(self: Player, name: string, ctx: Pick<PlayerCtx, 'send'>): void {
  if (!problemWithName(name)) claim(self, tidy(name), ctx);
}

function claim(self: Player, name: string, ctx: Pick<PlayerCtx, 'send'>): void {
  self.naming = 'claiming';
  ctx.send(nameAt(name), 'claim', { name });
}

export const names: Feature = {
  // In version 1 any number of players could have one name. The first of them to log in keeps it.
  connected(self, ctx) {
    if (self.naming === 'unclaimed' && self.name !== '') claim(self, self.name, ctx);
  },
  commands: {
    chooseName(self, { name }, ctx) {
      const problem = self.naming === 'unclaimed' ? problemWithName(name) : 'you have chosen a name already';
      if (problem) return ctx.reject(problem);
      self.naming = 'claiming';
      return ctx.ask(nameAt(name), 'claim', { name: tidy(name) });
    },
  },
  messages: {
    granted(self, { name }) {
      self.name = name;
      self.naming = 'owned';
    },
  },
  returned: {
    claim(self, { name }, ctx) {
      self.naming = 'unclaimed';
      // A full inbox says nothing about the name, so an old one is claimed again at the next login.
      if (ctx.reason === 'full' || self.name === '') return;
      self.name = '';
      tell(`Someone else has the name ${name} now. Choose another.`, ctx);
    },
  },
};

export const name: Rules<Demo, 'name'> = {
  messages: {
    claim(self, payload, ctx) {
      if (self.owner !== null) return ctx.reject('that name is taken');
      self.owner = idOf(ctx.from);
      ctx.send(ctx.from, 'granted', payload, WAKE);
    },
  },
  returned: { granted: retry('granted') },
};

// Nobody is put in a party, a guild or a trade unasked. An invitation waits in the guest's own fields, so it outlives a
// reload, and a client can't accept one that was never made.
import { MOST } from '../schema.ts';
import { ignore, idOf, SECOND, tell, type Feature, type Player, type PlayerCtx, type Refusal } from './common.ts';
import { joinGuild } from './guild.ts';
import { NAMELESS } from './names.ts';
import { joinParty, ownParty } from './party.ts';
import { openTrade } from './trade.ts';

const OPEN_TICKS = 30 * SECOND;

type What = 'party' | 'guild' | 'trade';

function isEngaged(self: Player, what: What): boolean {
  return { party: self.mates.length > 1, guild: self.guildKey !== '', trade: self.trade !== '' }[what];
}

function accept(self: Player, what: What, ctx: PlayerCtx): ReturnType<PlayerCtx['ask']> | Refusal {
  const invitation = self.invitations.get(what)!;
  self.invitations.delete(what);
  if (isEngaged(self, what)) return ctx.reject(`you are in a ${what} already`);
  if (what === 'party') return joinParty(self, invitation.key, invitation.from, ctx);
  if (what === 'guild') return joinGuild(self, invitation.key, invitation.from, ctx);
  return openTrade(self, invitation, ctx);
}

export const invitations: Feature = {
  tick({ invitations }, ctx) {
    if (invitations.size === 0) return;
    for (const [what, { endsAt }] of invitations) if (endsAt <= ctx.tick) invitations.delete(what);
  },

  commands: {
    invite(self, { to, what }, ctx) {
      if (self.name === '') return ctx.reject(NAMELESS);
      if (to === self.id || ctx.get(to)?.kind !== 'player') return ctx.reject('there is no such player nearby');
      if (what === 'party' && self.mates.length === MOST.inParty) return ctx.reject('your party is full');
      if (what === 'guild' && self.guild === '') return ctx.reject('you are in no guild');
      if (what === 'trade' && isEngaged(self, what)) return ctx.reject('you are in a trade already');
      // Two who invite each other want the same. Each accepting would leave the party that the other is joining.
      if (self.invitations.get(what)?.from === to && !isEngaged(self, what)) return accept(self, what, ctx);
      const key = what === 'party' ? ownParty(self, ctx) : what === 'guild' ? self.guild : '';
      return ctx.ask(to, 'invitation', { what, name: self.name, key });
    },
    answer(self, { from, what, yes }, ctx) {
      if (self.invitations.get(what)?.from !== from) return ctx.reject('that invitation has lapsed');
      if (yes) return accept(self, what, ctx);
      self.invitations.delete(what);
      ctx.send(from, 'declined', { name: self.name }, { offline: 'return' });
    },
  },

  messages: {
    invitation(self, { what, name, key }, ctx) {
      if (self.name === '') return ctx.reject('they have not chosen a name yet');
      if (isEngaged(self, what)) return ctx.reject(`${self.name} is in a ${what} already`);
      // It is never replaced, so the button that a player is about to press keeps its meaning.
      if (self.invitations.has(what)) return ctx.reject(`${self.name} has an invitation to answer first`);
      self.invitations.set(what, { from: idOf(ctx.from), name, key, endsAt: ctx.tick + OPEN_TICKS });
    },
    declined: (_self, { name }, ctx) => tell(`${name} has declined.`, ctx),
  },

  returned: { invitation: ignore, declined: ignore },
};

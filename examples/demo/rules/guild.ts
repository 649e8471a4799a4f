// A guild is a key with a roster and a bank. Its members watch it, and its chat is an event for its watchers.
import type { Id, Rules, Self, Target } from 'shardless';
import { CATALOGUE } from '../goods.ts';
import { MOST, type Demo } from '../schema.ts';
import { fold, problemWithLine, problemWithName, tidy } from '../text.ts';
import { add, take } from './bag.ts';
import { idOf, ignore, keyOf, retry, tell, WAKE, type Feature, type Player, type PlayerCtx } from './common.ts';
import { NAMELESS } from './names.ts';

const NO_GUILD = 'you are in no guild';
const NOT_OFFICER = 'only an officer may do that';

const guildAt = (key: string): { kind: 'guild'; key: string } => ({ kind: 'guild', key });

/** With no sponsor, it founds the guild. The key is noted at once, so that nobody joins two. */
export function joinGuild(
  self: Player,
  guild: string,
  sponsor: Id | null,
  ctx: PlayerCtx,
): ReturnType<PlayerCtx['ask']> {
  self.guildKey = fold(guild);
  ctx.watch(guildAt(self.guildKey));
  return ctx.ask(guildAt(self.guildKey), 'joinGuild', { guild, name: self.name, sponsor });
}

function forget(self: Player, ctx: PlayerCtx): void {
  ctx.unwatch(guildAt(self.guildKey));
  Object.assign(self, { guild: '', guildKey: '' });
}

/** A command that the guild answers. */
function forward(name: 'guildSay' | 'withdraw' | 'promote' | 'dismiss') {
  return (self: Player, payload: object, ctx: PlayerCtx): ReturnType<PlayerCtx['ask' | 'reject']> =>
    self.guild === '' ? ctx.reject(NO_GUILD) : ctx.ask(guildAt(self.guildKey), name, payload as never);
}

export const guilds: Feature = {
  connected: (self, ctx) => ctx.watch(guildAt(self.guildKey)),
  commands: {
    foundGuild(self, { name }, ctx) {
      if (self.name === '') return ctx.reject(NAMELESS);
      const problem = self.guildKey === '' ? problemWithName(name) : 'you are in a guild already';
      return problem ? ctx.reject(problem) : joinGuild(self, tidy(name), null, ctx);
    },
    deposit(self, stack, ctx) {
      const problem = self.guild === '' ? NO_GUILD : take(self, stack);
      return problem ? ctx.reject(problem) : ctx.ask(guildAt(self.guildKey), 'deposit', stack);
    },
    guildSay: forward('guildSay'),
    withdraw: forward('withdraw'),
    promote: forward('promote'),
    dismiss: forward('dismiss'),
  },
  messages: {
    enrolled(self, { guild }, ctx) {
      if (keyOf(ctx.from) === self.guildKey) self.guild = guild;
    },
    dismissed(self, _payload, ctx) {
      tell('You are no longer in the guild.', ctx);
      forget(self, ctx);
    },
  },
  returned: {
    joinGuild: (self, _payload, ctx) => forget(self, ctx),
    deposit: add,
    ...{ guildSay: ignore, withdraw: ignore, promote: ignore, dismiss: ignore },
  },
};

function isOfficer({ members }: Self<Demo, 'guild'>, who: Target<Demo>): boolean {
  return members.get(idOf(who))?.isOfficer === true;
}

// It never despawns, so a payout can always come back. One that is empty can be founded again.
export const guild: Rules<Demo, 'guild'> = {
  canWatch: ({ members }, { avatar }) => members.has(avatar),
  messages: {
    joinGuild(self, { guild, name, sponsor }, ctx) {
      const [id, { members }] = [idOf(ctx.from), self];
      if (id === null || members.size === MOST.inGuild) return ctx.reject('the guild is full');
      if (sponsor === null && members.size > 0) return ctx.reject('there is a guild of that name already');
      if (sponsor !== null && !members.has(sponsor)) return ctx.reject('they have left that guild');
      if (sponsor === null) self.name = guild;
      members.set(id, { name, isOfficer: sponsor === null });
      ctx.send(id, 'enrolled', { guild: self.name }, WAKE);
    },
    guildSay({ members }, { text }, ctx) {
      const member = members.get(idOf(ctx.from));
      const problem = problemWithLine(text);
      if (!member || problem) return ctx.reject(problem ?? NO_GUILD);
      ctx.emit('guildSaid', { name: member.name, text }, { to: 'watchers' });
    },
    deposit({ members, bank }, { ware, count }, ctx) {
      if (!members.has(idOf(ctx.from))) return ctx.reject(NO_GUILD);
      bank.set(ware, (bank.get(ware) ?? 0) + count);
    },
    withdraw(self, { ware, count }, ctx) {
      if (!isOfficer(self, ctx.from)) return ctx.reject(NOT_OFFICER);
      const left = (self.bank.get(ware) ?? 0) - count;
      if (left < 0) return ctx.reject(`the bank has not enough ${CATALOGUE[ware].many}`);
      if (left === 0) self.bank.delete(ware);
      else self.bank.set(ware, left);
      ctx.send(ctx.from, 'deliver', { ware, count, why: 'withdrawn' }, WAKE);
    },
    promote(self, { member }, ctx) {
      const found = self.members.get(member);
      if (!isOfficer(self, ctx.from)) return ctx.reject(NOT_OFFICER);
      if (member === null || !found) return ctx.reject('they have left the guild');
      self.members.set(member, { ...found, isOfficer: true });
    },
    // To leave is to dismiss oneself.
    dismiss(self, { member }, ctx) {
      const { members, bank } = self;
      if (member !== ctx.from && !isOfficer(self, ctx.from)) return ctx.reject(NOT_OFFICER);
      if (member !== ctx.from && isOfficer(self, member)) return ctx.reject("an officer can't be dismissed");
      if (!members.delete(member)) return ctx.reject('they have left the guild');
      if (members.size === 0 && bank.size > 0) return ctx.reject('empty the bank first');
      ctx.send(member, 'dismissed', {}, WAKE);
      const [heir] = members;
      if (heir && ![...members.values()].some(({ isOfficer }) => isOfficer))
        members.set(heir[0], { ...heir[1], isOfficer: true });
    },
  },
  returned: { enrolled: retry('enrolled'), dismissed: retry('dismissed'), deliver: retry('deliver') },
};

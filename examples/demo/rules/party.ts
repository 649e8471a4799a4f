// A key holds the roster, and tells it to its members. They watch one another, which shows health at any distance.
import type { Ctx, Id, Rules, Self } from 'shardless';
import { hasMate } from '../mates.ts';
import { MOST, type Demo } from '../schema.ts';
import { idOf, keyOf, retry, WAKE, type Feature, type Player, type PlayerCtx } from './common.ts';

const partyAt = (key: string): { kind: 'party'; key: string } => ({ kind: 'party', key });

/** The player's party, which is formed if there is none. */
export function ownParty(self: Player, ctx: PlayerCtx): string {
  if (self.party === '') {
    self.party = `${self.id} ${ctx.tick}`;
    ctx.send(partyAt(self.party), 'joinParty', { name: self.name, sponsor: self.id });
  }
  return self.party;
}

export function joinParty(self: Player, key: string, sponsor: Id | null, ctx: PlayerCtx): ReturnType<PlayerCtx['ask']> {
  if (self.party !== key) leave(self, ctx);
  self.party = key;
  return ctx.ask(partyAt(key), 'joinParty', { name: self.name, sponsor });
}

function leave(self: Player, ctx: PlayerCtx): void {
  if (self.party !== '') ctx.send(partyAt(self.party), 'leaveParty', {});
  forget(self, ctx);
}

function forget(self: Player, ctx: PlayerCtx): void {
  Object.assign(self, { party: '', roster: 0 });
  setMates(self, [], ctx);
}

function setMates(self: Player, mates: Player['mates'], ctx: PlayerCtx): void {
  for (const { id } of self.mates) if (!hasMate({ mates }, id)) ctx.unwatch(id);
  for (const { id } of mates) if (id !== self.id) ctx.watch(id);
  self.mates = mates;
}

export const parties: Feature = {
  canWatch: (self, { avatar }) => hasMate(self, avatar),
  connected: (self, ctx) => setMates(self, self.mates, ctx),
  commands: { leaveParty: (self, _payload, ctx) => leave(self, ctx) },
  messages: {
    // Messages can overtake one another when a player crosses a border, so a roster may be old or unexpected.
    roster(self, { mates, revision }, ctx) {
      const isListed = hasMate({ mates }, self.id);
      if (keyOf(ctx.from) !== self.party) return isListed ? ctx.send(ctx.from, 'leaveParty', {}) : undefined;
      if (revision < self.roster) return;
      self.roster = revision;
      if (isListed) setMates(self, mates, ctx);
      else forget(self, ctx);
    },
  },
  returned: {
    joinParty(self, _payload, ctx) {
      if (keyOf(ctx.to) === self.party) leave(self, ctx);
    },
    leaveParty: retry('leaveParty'),
  },
};

function tellRoster(self: Self<Demo, 'party'>, to: Iterable<Id>, ctx: Ctx<Demo, 'party'>): void {
  const roster = { mates: [...self.members].map(([id, name]) => ({ id, name })), revision: ++self.revision };
  for (const id of to) ctx.send(id, 'roster', roster, WAKE);
}

export const party: Rules<Demo, 'party'> = {
  messages: {
    joinParty(self, { name, sponsor }, ctx) {
      const [id, { members }] = [idOf(ctx.from), self];
      if (id === null || (sponsor !== id && !members.has(sponsor))) return ctx.reject('they have left that party');
      if (members.size === MOST.inParty && !members.has(id)) return ctx.reject('the party is full');
      members.set(id, name);
      tellRoster(self, members.keys(), ctx);
    },
    leaveParty(self, _payload, ctx) {
      const before = [...self.members.keys()];
      const wasMember = self.members.delete(idOf(ctx.from));
      if (self.members.size === 0) ctx.despawn();
      else if (wasMember) tellRoster(self, before, ctx);
    },
  },
  returned: { roster: retry('roster') },
};

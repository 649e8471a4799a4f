import { countOf } from '../goods.ts';
import { hasMate } from '../mates.ts';
import { mateOf } from '../play.ts';
import { inCamp } from '../terrain.ts';
import type { Bot } from './bot.ts';

const TREES = ['Ash', 'Birch', 'Clover', 'Fern', 'Heather', 'Ivy', 'Juniper', 'Moss', 'Reed', 'Rowan', 'Sage', 'Yew'];
const ENDINGS = ['', 'wood', 'ford', 'ley', 'by', 'wick'];
const GUILDS = ['Night Owls', 'Pelt Pickers', 'Old Oaks'];
const SMALL_TALK = [
  'Anyone for the crypt?',
  'Wolves to the north.',
  'Selling pelts.',
  'Mind the dragon.',
  'Good hunting!',
];
const GUILD_TALK = ['There is gold in the bank.', 'The lich has a bow.', 'Who wants a potion?', 'Back from the wood.'];
const BOTS_IN_PARTY = 3;

const isBot = (name: string): boolean => TREES.some((tree) => name.startsWith(tree));

/** Takes a name, chats, and joins parties and guilds. */
export class Neighbour {
  private nameTries = 0;

  constructor(private readonly bot: Bot) {
    bot.client.onEvent('guildSaid', ({ name, text }) => {
      const isGreeting = /^(hi|hello|hey)\b/i.test(text) && name !== bot.client.self.name;
      if (isGreeting && bot.chance(0.3)) bot.attempt(bot.client.command('guildSay', { text: `Well met, ${name}.` }));
    });
  }

  act(): void {
    const { bot } = this;
    const { client } = bot;
    if (client.self.name === '') return this.chooseName();
    if (bot.chance(0.006)) bot.attempt(client.command('say', { text: bot.pick(SMALL_TALK)! }));
    this.answerInvitations();
    this.tendParty();
    this.tendGuild();
  }

  private chooseName(): void {
    const { client, context } = this.bot;
    const name =
      TREES[context.index % TREES.length] + ENDINGS[Math.floor(context.index / TREES.length) % ENDINGS.length];
    const number =
      this.nameTries++ === 0 ? '' : ` ${Math.floor(context.random() * 10 ** Math.min(6, 1 + this.nameTries))}`;
    this.bot.attempt(client.command('chooseName', { name: name + number }));
  }

  private answerInvitations(): void {
    const { bot } = this;
    const { client, context } = bot;
    for (const [what, { from, name }] of client.self.invitations) {
      // A third of the bots keep out of the bots' guilds, so that a visitor's guild finds members.
      const yes = !(what === 'guild' && isBot(name) && context.index % 3 === 2);
      const answered = client.command('answer', { from, what, yes });
      bot.attempt(what === 'party' ? answered.then(() => (bot.leader = from)) : answered);
    }
  }

  private tendParty(): void {
    const { bot } = this;
    const { client, context } = bot;
    const { self } = client;
    if (bot.leader === null) {
      // A leader keeps the last seats for visitors.
      const hasRoom = self.mates.length < BOTS_IN_PARTY;
      if (context.index % 8 === 0 && inCamp(self) && bot.chance(hasRoom ? 0.2 : 0.03))
        bot.invite('party', ({ name }) => hasRoom || !isBot(name));
    } else if (!hasMate(self, bot.leader) || (!mateOf(client, bot.leader) && bot.chance(0.1))) {
      bot.leader = null;
      bot.attempt(client.command('leaveParty'));
    }
  }

  private tendGuild(): void {
    const { bot } = this;
    const { client, context } = bot;
    const { self } = client;
    const founds = context.index % 3 === 0 ? GUILDS[context.index / 3] : undefined;
    // In a stored world an earlier bot may have that guild already.
    if (founds && self.guildKey === '') {
      const name = bot.every('found', Infinity) ? founds : `${self.name.slice(0, 13)}'s Band`;
      return bot.attempt(client.command('foundGuild', { name }));
    }
    const guild = client.watched.get({ kind: 'guild', key: self.guildKey });
    if (!guild) return;
    // After a quarter of an hour or so, which frees it for the next visitor.
    if (!founds && bot.chance(0.0015)) return bot.attempt(client.command('dismiss', { member: self.id }));
    if (founds && bot.chance(0.25)) bot.invite('guild', (other) => other.guild === '');
    if (bot.chance(0.008)) bot.attempt(client.command('guildSay', { text: bot.pick(GUILD_TALK)! }));
    const ware = bot.pick(['gold', 'pelt', 'potion'] as const)!;
    const count = Math.floor(countOf(self, ware) / 3);
    if (count > 0 && bot.chance(0.03)) bot.attempt(client.command('deposit', { ware, count }));
    if (!guild.members.get(self.id)?.isOfficer) return;
    if (guild.bank.has(ware) && countOf(self, ware) === 0) bot.attempt(client.command('withdraw', { ware, count: 1 }));
    const member = bot.pick([...guild.members.keys()])!;
    if (founds && bot.chance(0.05)) bot.attempt(client.command('promote', { member }));
  }
}

// Plays one bot, with nothing that a player's page lacks. It acts on snapshots, so it runs on a test's clock too.
import type { Game } from '../play.ts';
import { Adventurer } from './adventurer.ts';
import { Bot, type BotContext } from './bot.ts';
import { Merchant } from './merchant.ts';
import { Neighbour } from './neighbour.ts';

export default function play(client: Game, context: BotContext): void {
  const bot = new Bot(client, context);
  const [adventurer, neighbour, merchant] = [new Adventurer(bot), new Neighbour(bot), new Merchant(bot)];
  client.on('snapshot', () => {
    if (bot.every('move', 0.35)) adventurer.act();
    if (!bot.every('think', 1 + context.random())) return;
    neighbour.act();
    if (client.self.name !== '') merchant.act();
  });
}

import { SetupError } from '../../lib/runtime/errors.ts';
import type { BotScript } from '../../lib/swarm/swarm.ts';
import { loadGameModule, type Role } from './load-game.ts';

const BOT_SCRIPT: Role = {
  noun: 'bot script',
  example: 'bot.ts',
  without: 'have the bots choose for themselves',
  exported: '(client, bot) => { … }',
};

export async function loadBotScript(path: string | undefined): Promise<{ script?: BotScript; files: string[] }> {
  if (path === undefined) return { files: [] };
  const { exported, files } = await loadGameModule(path, BOT_SCRIPT);
  if (typeof exported === 'function') return { script: exported as BotScript, files };
  throw new SetupError(`The default export of ${path} must be a function, (client, bot) => …, that plays one bot.`);
}

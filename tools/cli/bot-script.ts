import { SetupError } from '../../lib/runtime/errors.ts';
import type { BotScript } from '../../lib/swarm/swarm.ts';
import { loadGameModule } from './load-game.ts';

export async function loadBotScript(path: string | undefined): Promise<BotScript | undefined> {
  if (path === undefined) return undefined;
  const { exported } = await loadGameModule(path);
  if (typeof exported === 'function') return exported as BotScript;
  throw new SetupError(`The default export of ${path} must be a function, (client, bot) => …, that plays one bot.`);
}

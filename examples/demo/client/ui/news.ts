import { html } from 'lit-html';
import { describe } from '../../goods.ts';
import { isolated, type View } from './parts.ts';
import type { Ui } from './ui.ts';

const HELP =
  'Drag or use WASD to walk. Click, tap or Space shoots. Click a player to choose them. Enter to chat, Escape to close.';

/** Says what has happened to the player. */
export function reportNews(ui: Ui): void {
  const { client } = ui;
  if (client.self.name !== '') ui.write('news', '', HELP);
  client.onEvent('notice', ({ text }) => ui.tell(text));
  client.onEvent('gained', ({ amount, ware, why, giver }) => {
    const goods = describe({ ware, count: amount });
    if (why === 'found') return ware === 'gold' || ui.write('news', '', `You found ${goods}.`);
    const news = {
      gift: `${isolated(giver)} gave you ${goods}.`,
      traded: `The trade has brought you ${goods}.`,
      returned: `You have ${goods} back from the trade.`,
      withdrawn: `You took ${goods} from the bank.`,
      sold: `Your lot was sold for ${goods}.`,
      bought: `You bought ${goods}.`,
      unsold: `You have ${goods} back from the auction house.`,
    };
    ui.tell(news[why]);
  });
  client.on(
    'space',
    ({ name }) => name === 'crypt' && ui.tell("This crypt is your party's own. The lich waits in the north."),
  );
  client.on('change', (entity, fields) => {
    const { id, name, guild, hp } = client.self;
    if (entity.id !== id) return;
    if (fields.includes('name') && name !== '') ui.write('news', '', HELP);
    if (fields.includes('guild') && guild !== '') ui.tell(`You are in ${isolated(guild)} now.`);
    if (fields.includes('hp') && hp === 0) ui.write('news', '', causeOfDeath(ui));
  });
}

function causeOfDeath({ client }: Ui): string {
  const { by, lost } = client.self.death;
  return `You were killed${by && ` by ${isolated(by)}`}${lost > 0 ? `, and dropped ${lost} gold` : ''}.`;
}

export function deathCard(ui: Ui): View {
  const { self, tick, schema } = ui.client;
  if (self.hp > 0) return '';
  const seconds = Math.max(1, Math.ceil((self.death.risesAt - tick) / schema.world.tickRate));
  return html`<p id="death" class="card problem" role="alert">
    ${causeOfDeath(ui)} You rise in the camp in ${seconds} s.
  </p>`;
}

import { html } from 'lit-html';
import { mateOf } from '../../play.ts';
import { MAX_HP } from '../../schema.ts';
import { inCamp } from '../../terrain.ts';
import { button, healthBar, nameOr, type View } from './parts.ts';
import type { Ui } from './ui.ts';

/** The player's own health and gold, the way into the crypt, and the party. */
export function hud(ui: Ui): View {
  const { client } = ui;
  const { self } = client;
  const potions = self.bag.get('potion') ?? 0;
  return html`<section id="hud" class="card" aria-label="You">
    <div class="row">
      <bdi id="name">${nameOr(self.name)}</bdi><span><b id="gold">${self.gold}</b> gold</span>
    </div>
    ${healthBar(self.hp, MAX_HP.player, 'Health')}
    <div class="row">
      ${button(`Drink (${potions})`, () => ui.attempt(client.command('drink')), potions > 0)}
      ${
        self.inCrypt
          ? button('Leave crypt', () => ui.attempt(client.command('leaveCrypt')))
          : button('Enter crypt', () => ui.attempt(client.command('enterCrypt')), inCamp(self))
      }
    </div>
    ${party(ui)}
  </section>`;
}

function party(ui: Ui): View {
  const { client } = ui;
  const others = client.self.mates.filter(({ id }) => id !== client.self.id);
  if (others.length === 0) return '';
  const row = ({ id, name }: (typeof others)[number]): View => {
    const mate = mateOf(client, id);
    const place = mate?.inCrypt === client.self.inCrypt ? '' : mate?.inCrypt ? 'in the crypt' : 'in the wood';
    const where = !mate ? 'offline' : mate.hp === 0 ? 'dead' : place;
    return html`<li>
      <div class="row"><bdi>${name}</bdi><small>${where}</small></div>
      ${healthBar(mate?.hp ?? 0, MAX_HP.player, name)}
    </li>`;
  };
  return html`<ul id="party" aria-label="Party">
      ${others.map(row)}
    </ul>
    ${button('Leave party', () => ui.attempt(client.command('leaveParty'), 'You have left the party.'))}`;
}

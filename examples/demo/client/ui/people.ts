import { html } from 'lit-html';
import { keyed } from 'lit-html/directives/keyed.js';
import { repeat } from 'lit-html/directives/repeat.js';
import { othersOf, type Of } from '../../play.ts';
import { button, isolated, nameOr, numberField, submitted, type View } from './parts.ts';
import type { Ui } from './ui.ts';

/** Those in view. While the list is open it only grows at its end, so that no row moves under a finger. */
export function peoplePanel(ui: Ui): () => View {
  const people = new Map<number, Of<'player'>>();
  ui.client.on('snapshot', () => ui.panel !== 'People' && people.clear());
  const row = (other: Of<'player'>): View =>
    html`<li class="row">
      <span
        ><bdi>${nameOr(other.name)}</bdi> <small><bdi>${other.guild}</bdi></small></span
      >${button('Choose', () => ui.choose(other), ui.client.entities.has(other.id))}
    </li>`;
  return () => {
    for (const other of othersOf(ui.client).sort((a, b) => a.name.localeCompare(b.name))) people.set(other.id, other);
    return html`<small>${people.size > 0 ? 'Choose someone here, or click on them.' : 'Nobody is near.'}</small>
      <ul id="people">
        ${repeat(people.values(), ({ id }) => id, row)}
      </ul>`;
  };
}

export function targetCard(ui: Ui): View {
  const { client, target } = ui;
  if (!target) return '';
  const [to, name] = [target.id, isolated(target.name)];
  const isNear = client.entities.has(to);
  const invite = (label: string, what: 'party' | 'guild' | 'trade'): View => {
    const done = client.self.invitations.get(what)?.from === to ? 'You have joined' : 'You have invited';
    return button(label, () => ui.attempt(client.command('invite', { to, what }), `${done} ${name}.`), isNear);
  };
  const give = submitted(({ amount }) =>
    ui.confirm(`Give ${amount} gold to ${name}?`, 'Give', () =>
      ui.attempt(client.command('give', { to, amount: Number(amount) }), `You gave ${name} ${Number(amount)} gold.`),
    ),
  );
  const card = html`<section id="target" class="card" aria-label="Chosen player">
    <header>
      <h2><bdi>${nameOr(target.name)}</bdi></h2>
      <small>${isNear ? '' : 'out of sight'}</small>${button('Close', () => (ui.target = null))}
    </header>
    <div class="row">
      ${invite('Party', 'party')}${invite('Trade', 'trade')}${client.self.guild && invite('Guild', 'guild')}
    </div>
    <form class="row" @submit=${give}>
      ${numberField('amount', 'Gold to give', 5, 1e12)}<button ?disabled=${!isNear}>Give gold</button>
    </form>
  </section>`;
  return html`${keyed(to, card)}`;
}

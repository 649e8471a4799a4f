import { html } from 'lit-html';
import { repeat } from 'lit-html/directives/repeat.js';
import { button, isolated, type View } from './parts.ts';
import type { Ui } from './ui.ts';

/** One at a time, the oldest first, so that a new one never slips under the pointer. */
export function invitationCards(ui: Ui): View {
  const { client } = ui;
  const oldest = [...client.self.invitations].sort(([, a], [, b]) => a.endsAt - b.endsAt).slice(0, 1);
  const card = ([what, { from, name, key }]: (typeof oldest)[number]): View => {
    const to = { party: 'a party', guild: `the guild ${isolated(key)}`, trade: 'trade' }[what];
    const answer = (yes: boolean): Promise<boolean> => ui.attempt(client.command('answer', { from, what, yes }));
    return html`<div id="invitation" class="card row" role="alert">
      <span>${isolated(name)} invites you to ${to}.</span
      >${button('Decline', () => answer(false))}${button('Accept', () => answer(true))}
    </div>`;
  };
  return html`${repeat(oldest, ([what, { endsAt }]) => `${what} ${endsAt}`, card)}`;
}

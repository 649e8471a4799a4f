import { html } from 'lit-html';
import { describe, goodsOf, type Stack } from '../../goods.ts';
import { stackList } from './bag.ts';
import { button, stackFields, stackOf, submitted, type View } from './parts.ts';
import type { Ui } from './ui.ts';

/** So that nobody is caught by a change just as they press. */
const LOOK_MS = 1000;

export function tradeWindow(ui: Ui): () => View {
  const { client } = ui;
  const offer = submitted((values) => ui.attempt(client.command('offer', stackOf(values))));
  const side = (
    title: string,
    { offer = [], accepts = false }: { offer?: readonly Stack[]; accepts?: boolean } = {},
  ): View =>
    html`<div class=${accepts ? 'side accepts' : 'side'}>
      <h3><bdi>${title}</bdi>${accepts ? ' ✓' : ''}</h3>
      ${stackList(offer)}
    </div>`;
  let seen = { key: '', revision: 0, at: 0 };
  return () => {
    const { trade: key, id } = client.self;
    if (key === '') return '';
    const trade = client.watched.get({ kind: 'trade', key });
    const revision = trade?.revision ?? 0;
    if (seen.key !== key) ui.panel = ui.target = null;
    if (seen.key !== key || seen.revision !== revision) seen = { key, revision, at: performance.now() };
    const own = trade?.sides.get(id);
    const other = [...(trade?.sides.values() ?? [])].find((each) => each !== own);
    const mayAccept = own?.accepts === false && performance.now() > seen.at + LOOK_MS;
    return html`<section id="trade" class="card" aria-label="Trade">
      <h2>Trade</h2>
      <div class="sides">${side('You', own)}${side(other?.name ?? '…', other)}</div>
      <small>You have ${goodsOf(client.self).map(describe).join(', ')}.</small>
      <form class="row" @submit=${offer}>${stackFields()}<button>Offer</button></form>
      <div class="row">
        ${button('Cancel', () => ui.attempt(client.command('cancelTrade'), 'You have left the trade.'))}
        ${button('Accept', () => ui.attempt(client.command('acceptTrade', { revision })), mayAccept)}
      </div>
    </section>`;
  };
}

import { html, render } from 'lit-html';
import { classMap } from 'lit-html/directives/class-map.js';
import { keyed } from 'lit-html/directives/keyed.js';
import { auctionPanel } from './auction.ts';
import { bagPanel } from './bag.ts';
import { chatBox } from './chat.ts';
import { guildPanel } from './guild.ts';
import { hud } from './hud.ts';
import { invitationCards } from './invitations.ts';
import { minimap } from './minimap.ts';
import { nameDialog } from './name.ts';
import { networkPanel } from './network.ts';
import { deathCard, reportNews } from './news.ts';
import { button, modal, type View } from './parts.ts';
import { peoplePanel, targetCard } from './people.ts';
import { tradeWindow } from './trade.ts';
import type { Panel, Ui } from './ui.ts';

const REDRAW_MS = 125;

/** Lays out all that lies over the world. lit-html changes only what differs, so focus and half-typed text stay. */
export function runScreen(ui: Ui): void {
  const panels = {
    People: peoplePanel(ui),
    Bag: bagPanel(ui),
    Guild: guildPanel(ui),
    Auction: auctionPanel(ui),
    Network: networkPanel(ui),
  };
  const [chat, naming, trade, map] = [chatBox(ui), nameDialog(ui), tradeWindow(ui), minimap(ui.client)];
  const tab = (panel: Panel): View =>
    html`<button class=${panel} aria-expanded=${ui.panel === panel} @click=${() => ui.toggle(panel)}>${panel}</button>`;
  const sheet = (): View =>
    ui.panel === null || ui.panel === 'Chat'
      ? ''
      : html`<section id="panel" class="card" aria-label=${ui.panel}>
          <header>
            <h2>${ui.panel}</h2>
            ${button('Close', () => ui.toggle(ui.panel!))}
          </header>
          ${keyed(ui.panel, panels[ui.panel]())}
        </section>`;

  ui.redraw = () =>
    render(
      html`${hud(ui)}${map}
        <div id="alerts">${deathCard(ui)}${invitationCards(ui)}${toast(ui)}</div>
        <nav class="card">${([...Object.keys(panels), 'Chat'] as Panel[]).map(tab)}</nav>
        <div id="side">${trade()}${targetCard(ui)}${sheet()}</div>
        ${chat()}${naming()}${question(ui)}`,
      document.getElementById('screen')!,
    );
  reportNews(ui);
  ui.redraw();
  setInterval(ui.redraw, REDRAW_MS);
}

function toast({ toast }: Ui): View {
  const isShown = toast !== null && performance.now() < toast.endsAt;
  return html`<p id="toast" role="status" class=${classMap({ card: isShown, problem: toast?.isProblem ?? false })}>
    ${isShown ? toast.text : ''}
  </p>`;
}

function question(ui: Ui): View {
  const { question } = ui;
  if (!question) return '';
  const close = (): void => {
    ui.question = null;
    ui.redraw();
  };
  const agree = (): void => {
    close();
    question.onYes();
  };
  const content = html`<p>${question.text}</p>
    <div class="row">${button('Cancel', close)}${button(question.action, agree)}</div>`;
  return modal('question', 'Are you sure?', content, close);
}

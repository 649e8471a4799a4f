import { html, render } from 'lit-html';
import type { ShardlessError } from 'shardless/client';
import type { Game } from '../../play.ts';
import { button, modal, type View } from './parts.ts';

/** Longer than a bad network's gaps, and shorter than a failover. */
const STALLED_MS = 1200;
const CHECK_MS = 250;

const ENDINGS: Partial<Record<ShardlessError['code'], string>> = {
  replaced: 'This character is being played in another tab.',
  kicked: 'You have been removed from the game.',
  schema: 'The game has been updated.',
  unauthorized: 'The server does not admit you.',
  failed: "The server can't be reached.",
  busy: 'The server is busy, or its world is not running.',
};

function show(view: View): void {
  render(view, document.getElementById('connection')!);
}

function banner(text: string): View {
  return html`<p class="card" role="status">${text}</p>`;
}

export function showConnecting(): void {
  show(banner('Connecting…'));
}

export function showClosed(error?: ShardlessError): void {
  const content = html`<h2>Not connected</h2>
    <p>${(error && ENDINGS[error.code]) ?? 'The connection has ended.'} <small>${error?.reason}</small></p>
    ${button('Try again', () => location.reload())}`;
  show(modal('closed', 'Not connected', content));
}

/** Says why the world stands still. */
export function watchConnection(client: Game): void {
  let heardAt = performance.now();
  let isOutdated = false;
  client.on('snapshot', () => (heardAt = performance.now()));
  client.on('schema', ({ outdated }) => (isOutdated = outdated));
  const check = (): void => {
    const silence = performance.now() - heardAt;
    const since = `${Math.floor(silence / 1000)} s`;
    if (client.status === 'reconnecting') show(banner(`The connection is lost. Trying again… ${since}`));
    else if (silence > STALLED_MS)
      show(banner(`The world has stopped answering. It goes on when a server has taken over… ${since}`));
    else
      show(
        isOutdated
          ? html`<p class="card row">The game has been updated. ${button('Reload', () => location.reload())}</p>`
          : '',
      );
  };
  const checking = setInterval(check, CHECK_MS);
  check();
  client.on('status', (status, error) => {
    if (status !== 'closed') return;
    clearInterval(checking);
    showClosed(error);
  });
}

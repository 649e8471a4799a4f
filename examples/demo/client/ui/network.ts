import { html } from 'lit-html';
import type { Game } from '../../play.ts';
import type { View } from './parts.ts';
import type { Ui } from './ui.ts';

/** Shows what the connection costs, and makes it worse on request. */
export function networkPanel(ui: Ui): () => View {
  const { client } = ui;
  const { network } = client;
  let last = { at: performance.now(), ...client.stats };
  let rates = { bytes: 0, json: 0, snapshots: 0 };
  setInterval(() => {
    const now = { at: performance.now(), ...client.stats };
    const perSecond = (name: 'bytesReceived' | 'snapshots'): number =>
      (1000 * (now[name] - last[name])) / (now.at - last.at);
    // JSON is charged only for the snapshots that have arrived, or loss would look like a saving.
    const snapshots = perSecond('snapshots');
    rates = { bytes: perSecond('bytesReceived'), json: snapshots * jsonSnapshotBytes(client), snapshots };
    last = now;
  }, 1000);

  const slider = (
    id: string,
    label: string,
    most: number,
    value: number,
    unit: string,
    apply: (value: number) => void,
  ): View =>
    html`<label
      >${label} <output>${value}${unit}</output
      ><input
        id=${id}
        type="range"
        max=${most}
        step=${most / 50}
        value=${value}
        @input=${({ target }: Event) => apply((target as HTMLInputElement).valueAsNumber)}
    /></label>`;
  return () => {
    const { roundTripMs, transport } = client.stats;
    return html`<dl>
        <dt>Round trip, on ${transport === 'udp' ? 'UDP' : 'a WebSocket'}</dt>
        <dd id="round-trip">${roundTripMs.toFixed(0)} ms</dd>
        <dt>Entities in view</dt>
        <dd>${client.entities.size}</dd>
        <dt>Snapshots a second</dt>
        <dd id="snapshots">${rates.snapshots.toFixed(0)}</dd>
        <dt>Received, events too</dt>
        <dd>${(rates.bytes / 1000).toFixed(2)} kB/s</dd>
        <dt>Those snapshots as JSON</dt>
        <dd id="json">${(rates.json / 1000).toFixed(1)} kB/s</dd>
      </dl>
      <p id="saving">${rates.json > 0 ? `${Math.round(rates.json / rates.bytes)}× smaller` : 'Nothing is arriving'}</p>
      ${slider('loss', 'Added loss', 50, Math.round(100 * (network.loss ?? 0)), '%', (percent) => (network.loss = percent / 100))}
      ${slider('latency', 'Added latency', 500, network.latencyMs ?? 0, ' ms', (ms) => (network.latencyMs = ms))}
      <label
        ><input
          id="overlay"
          type="checkbox"
          ?checked=${ui.showsBorders}
          @change=${() => (ui.showsBorders = !ui.showsBorders)}
        />
        Region borders and interest radius</label
      >`;
  };
}

/** Everything in view, with numbers cut to two decimals as a careful server would, and without the player's own maps. */
function jsonSnapshotBytes(client: Game): number {
  const rounded = (_key: string, value: unknown): unknown =>
    typeof value === 'number' ? Math.round(value * 100) / 100 : value;
  return new Blob([JSON.stringify([...client.entities.values()], rounded)]).size;
}

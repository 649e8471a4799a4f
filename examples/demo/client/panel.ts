import { element, show, type Game } from './page.ts';

/** Shows what the connection costs, and makes it worse on request. */
export function runPanel(client: Game) {
  element<HTMLDetailsElement>('panel').open = innerWidth > 700;
  slider('loss', '%', (percent) => (client.network.loss = percent / 100));
  slider('latency', ' ms', (ms) => (client.network.latencyMs = ms));

  let last = { at: performance.now(), bytes: client.stats.bytesReceived };
  setInterval(() => {
    const { bytesReceived, roundTripMs, baselineAgeTicks } = client.stats;
    const perSecond = ((bytesReceived - last.bytes) * 1000) / (performance.now() - last.at);
    last = { at: performance.now(), bytes: bytesReceived };
    const jsonPerSecond = jsonSnapshotBytes(client) * client.schema.world.tickRate;
    show('round-trip', `${roundTripMs.toFixed(0)} ms`);
    show('baseline-age', `${baselineAgeTicks} ${baselineAgeTicks === 1 ? 'tick' : 'ticks'}`);
    show('in-view', `${client.entities.size}`);
    show('bandwidth', `${(perSecond / 1000).toFixed(2)} kB/s`);
    show('json', `${(jsonPerSecond / 1000).toFixed(1)} kB/s`);
    show('saving', perSecond > 0 ? `${Math.round(jsonPerSecond / perSecond)}× smaller` : '');
  }, 1000);
}

/** Everything in view, with numbers cut to two decimals as a careful server would. */
function jsonSnapshotBytes(client: Game) {
  const rounded = (_key: string, value: unknown) => (typeof value === 'number' ? Math.round(value * 100) / 100 : value);
  return new Blob([JSON.stringify([...client.entities.values()], rounded)]).size;
}

function slider(id: string, unit: string, apply: (value: number) => void) {
  const input = element<HTMLInputElement>(id);
  const update = () => {
    show(`${id}-value`, input.value + unit);
    apply(input.valueAsNumber);
  };
  input.oninput = update;
  // The arrow keys are for walking.
  input.onpointerup = () => input.blur();
  update();
}

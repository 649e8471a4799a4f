import { connect } from 'shardless/client';
import { move } from '../movement.ts';
import { schema } from '../schema.ts';
import { listenToControls } from './controls.ts';
import { Effects } from './effects.ts';
import { runHud } from './hud.ts';
import { element, notify } from './page.ts';
import { runPanel } from './panel.ts';
import { Scene } from './scene.ts';

async function play() {
  // The secret is kept for the tab, so a reload gets the same avatar and a second tab gets another.
  const guest = (sessionStorage.guest ??= crypto.getRandomValues(new Uint32Array(8)).join('-'));
  const name = new URLSearchParams(location.search).get('name') ?? '';
  const client = await connect(location.origin, { schema, guest, params: { name } });
  client.predict(move);
  client.on('status', (status, error) =>
    notify(
      status === 'connected' ? '' : status === 'reconnecting' ? 'Reconnecting…' : `Disconnected: ${error?.reason}`,
    ),
  );

  const scene = new Scene(element<HTMLCanvasElement>('world'), new Effects(client));
  listenToControls(client, scene);
  runHud(client);
  runPanel(client);
  const frame = () => {
    scene.draw(client.sample(), client.self.id, element<HTMLInputElement>('overlay').checked);
    requestAnimationFrame(frame);
  };
  frame();
  // To look at from the browser's console.
  Object.assign(window, { client, scene });
}

play().catch((error: Error) => notify(error.message));

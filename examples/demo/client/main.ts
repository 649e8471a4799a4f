import { connect } from 'shardless/client';
import { move } from '../movement.ts';
import type { Game } from '../play.ts';
import { schema } from '../schema.ts';
import { guestSecret } from './characters.ts';
import { listenToControls } from './controls.ts';
import { showClosed, showConnecting, watchConnection } from './ui/connection.ts';
import { runScreen } from './ui/screen.ts';
import { Ui } from './ui/ui.ts';
import { Scene } from './world/scene.ts';

function play(client: Game): void {
  client.predict(move);
  const ui = new Ui(client);
  const scene = new Scene(document.querySelector('canvas')!, client);
  watchConnection(client);
  runScreen(ui);
  listenToControls(ui, scene);
  const frame = (): void => {
    scene.draw(ui.target?.id, ui.showsBorders);
    requestAnimationFrame(frame);
  };
  frame();
  // To look at from the browser's console.
  Object.assign(window, { client, scene });
}

showConnecting();
connect(location.origin, { schema, guest: guestSecret() }).then(play, showClosed);

import type { Game } from '../play.ts';
import type { Ui } from './ui/ui.ts';
import type { Scene } from './world/scene.ts';

const KEYS = {
  left: ['KeyA', 'ArrowLeft'],
  right: ['KeyD', 'ArrowRight'],
  up: ['KeyW', 'ArrowUp'],
  down: ['KeyS', 'ArrowDown'],
};
const WALKING = Object.values(KEYS).flat();
/** In pixels: a shorter drag is a tap, and a longer one is full speed. */
const TAP = 10;
const FULL_DRAG = 50;

const TYPED_IN = 'input:not([type=range], [type=checkbox])';
/** These have their own use for the arrow keys. */
const STEPPED = 'select, input[type=range]';

export function listenToControls(ui: Ui, scene: Scene): void {
  const { client } = ui;
  const held = new Set<string>();
  const pressed = (codes: string[]): number => Number(codes.some((code) => held.has(code)));
  const steer = (): void =>
    client.setInput({ dx: pressed(KEYS.right) - pressed(KEYS.left), dy: pressed(KEYS.down) - pressed(KEYS.up) });
  const release = (): void => {
    held.clear();
    steer();
  };

  addEventListener('keydown', (event) => {
    const target = event.target as HTMLElement;
    if (document.querySelector('dialog:modal') || event.isComposing || event.ctrlKey || event.metaKey || event.altKey)
      return;
    if (event.key === 'Escape') return target.matches(TYPED_IN) ? target.blur() : ui.closeAll();
    if (target.matches(TYPED_IN) || (target.matches(STEPPED) && event.code.startsWith('Arrow'))) return;
    if (event.key === 'Enter' && !target.matches('button')) ui.startChat();
    else if (event.code === 'Space' && !target.matches('button, input, select')) shoot(client, client.self.facing);
    else if (WALKING.includes(event.code)) {
      // To walk is to be back in the game, whichever button had the focus.
      target.blur();
      held.add(event.code);
      steer();
    } else return;
    event.preventDefault();
  });
  addEventListener('keyup', (event) => held.delete(event.code) && steer());
  // A key that is let go in another window sends no keyup here.
  addEventListener('blur', release);
  addEventListener('focusin', ({ target }) => (target as Element).matches?.(`${TYPED_IN}, dialog *`) && release());
  // Only the keyboard leaves the focus on a control, or Enter and the arrows would go on working it after a click.
  for (const type of ['click', 'pointerup'])
    addEventListener(type, (event) => {
      const control = document.activeElement as HTMLElement;
      const isByPointer = type === 'pointerup' || (event as MouseEvent).detail > 0;
      if (isByPointer && control.matches(':is(button, [type=range], [type=checkbox]):not(dialog *)'))
        setTimeout(() => control.blur());
    });
  addEventListener('change', ({ target }) => {
    if ((target as Element).matches('select:hover')) (target as HTMLElement).blur();
  });

  listenToPointers(ui, scene, steer);
}

function shoot(client: Game, angle: number): void {
  // It is rejected while the bow reloads, which needs no message.
  client.command('shoot', { angle }).catch(() => {});
}

/** A drag walks, with a mouse or a finger. A click or a tap shoots, and so does a second finger or button. */
function listenToPointers(ui: Ui, scene: Scene, stop: () => void): void {
  const { client } = ui;
  const { canvas } = scene;
  const shootAt = ({ clientX, clientY }: MouseEvent): void => shoot(client, scene.angleTo(clientX, clientY));
  let drag: { id: number; x: number; y: number; moved: boolean } | null = null;
  canvas.onpointerdown = (event) => {
    (document.activeElement as HTMLElement).blur();
    if (drag) return shootAt(event);
    if (event.button !== 0) return;
    drag = { id: event.pointerId, x: event.clientX, y: event.clientY, moved: false };
    // So that it goes on over a panel, and ends even outside the window.
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onmousedown = (event) => void (event.button === 2 && shootAt(event));
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.onpointermove = ({ pointerId, clientX, clientY }) => {
    if (pointerId !== drag?.id) return;
    const [dx, dy] = [clientX - drag.x, clientY - drag.y];
    const length = Math.hypot(dx, dy);
    drag.moved ||= length > TAP;
    if (drag.moved) client.setInput({ dx: dx / Math.max(length, FULL_DRAG), dy: dy / Math.max(length, FULL_DRAG) });
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (event.pointerId !== drag?.id) return;
    if (!drag.moved && event.type === 'pointerup') {
      const player = scene.playerAt(event.clientX, event.clientY);
      if (player) ui.choose(player);
      else shootAt(event);
    }
    drag = null;
    stop();
  };
}

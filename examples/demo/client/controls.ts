import { element, type Game } from './page.ts';
import type { Scene } from './scene.ts';

const KEYS = {
  left: ['KeyA', 'ArrowLeft'],
  right: ['KeyD', 'ArrowRight'],
  up: ['KeyW', 'ArrowUp'],
  down: ['KeyS', 'ArrowDown'],
};
/** In pixels: a shorter drag is a tap, and a longer one is full speed. */
const TAP = 10;
const FULL_DRAG = 50;

export function listenToControls(client: Game, scene: Scene) {
  const held = new Set<string>();
  const pressed = (codes: string[]) => Number(codes.some((code) => held.has(code)));
  const steer = () =>
    client.setInput({ dx: pressed(KEYS.right) - pressed(KEYS.left), dy: pressed(KEYS.down) - pressed(KEYS.up) });
  const release = () => {
    held.clear();
    steer();
  };
  const say = element<HTMLInputElement>('say');
  addEventListener('keydown', (event) => {
    if (event.target === say) return;
    if (event.code === 'Enter') {
      event.preventDefault();
      return say.focus();
    }
    held.add(event.code);
    steer();
  });
  addEventListener('keyup', (event) => held.delete(event.code) && steer());
  // A key that is let go in another window sends no keyup here.
  addEventListener('blur', release);
  say.addEventListener('focus', release);

  const shoot = ({ clientX, clientY }: PointerEvent) => {
    // It is rejected while the bow reloads, which needs no message.
    client.command('shoot', { angle: scene.angleTo(clientX, clientY) }).catch(() => {});
  };
  let drag: { id: number; x: number; y: number; moved: boolean } | null = null;
  const { canvas } = scene;
  canvas.onpointerdown = (event) => {
    if (event.pointerType === 'mouse' || drag) shoot(event);
    else drag = { id: event.pointerId, x: event.clientX, y: event.clientY, moved: false };
  };
  canvas.onpointermove = ({ pointerId, clientX, clientY }) => {
    if (pointerId !== drag?.id) return;
    const [dx, dy] = [clientX - drag.x, clientY - drag.y];
    const length = Math.hypot(dx, dy);
    drag.moved ||= length > TAP;
    if (drag.moved) client.setInput({ dx: dx / Math.max(length, FULL_DRAG), dy: dy / Math.max(length, FULL_DRAG) });
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (event.pointerId !== drag?.id) return;
    if (!drag.moved && event.type === 'pointerup') shoot(event);
    drag = null;
    steer();
  };
}

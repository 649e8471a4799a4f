import { connect, type ShardlessError } from 'shardless/client';
import { move } from '../move.ts';
import { schema } from '../schema.ts';

const ZOOM = 14;
const canvas = document.querySelector('canvas')!;
const status = document.querySelector('p')!;
const pen = canvas.getContext('2d')!;
const notice = document.querySelector<HTMLElement>('[role=alert]')!;
const retry = document.querySelector('button')!;
retry.onclick = () => location.reload();

let fading: ReturnType<typeof setTimeout>;
function tell(text: string, forMs?: number) {
  clearTimeout(fading);
  notice.textContent = text;
  if (forMs) fading = setTimeout(() => tell(''), forMs);
}

function showClosed(error: ShardlessError | undefined) {
  tell(`Not connected: ${error?.reason ?? 'the game has ended'}`);
  retry.hidden = false;
}

// A command that fails, and that nothing catches, ends up here.
addEventListener('unhandledrejection', (event) => {
  if (event.reason?.name !== 'ShardlessError') return;
  event.preventDefault();
  if (retry.hidden) tell(event.reason.reason, 3000);
});

// The same secret gets the same avatar, so a reload keeps it and a second tab gets another.
const guest = (sessionStorage.guest ??= crypto.getRandomValues(new Uint32Array(8)).join('-'));
const client = await connect(location.origin, { schema, guest }).catch((error) => {
  status.textContent = '';
  showClosed(error);
  throw error;
});
client.on('status', (now, error) => {
  if (now === 'closed') showClosed(error);
  else tell(now === 'reconnecting' ? 'The connection is lost. Trying again…' : '');
});
client.predict(move);

const held = new Set<string>();
function steer() {
  const axis = (less: string, more: string) => Number(held.has(more)) - Number(held.has(less));
  client.setInput({ dx: axis('ArrowLeft', 'ArrowRight'), dy: axis('ArrowUp', 'ArrowDown') });
}
addEventListener('keydown', ({ code }) => held.add(code) && steer());
addEventListener('keyup', ({ code }) => held.delete(code) && steer());
addEventListener('blur', () => {
  held.clear();
  steer();
});

// The drawing runs a little behind the snapshots. The listeners of client.drawn keep time with it.
const sparks = new Set<{ x: number; y: number }>();
client.drawn.on('leave', (entity, reason) => {
  if (entity.kind !== 'coin' || reason !== 'despawned') return;
  sparks.add(entity);
  setTimeout(() => sparks.delete(entity), 150);
});

function draw() {
  const entities = client.sample();
  const me = entities.get(client.self.id) ?? client.self;
  canvas.width = innerWidth;
  canvas.height = innerHeight;
  pen.setTransform(ZOOM, 0, 0, ZOOM, innerWidth / 2 - me.x * ZOOM, innerHeight / 2 - me.y * ZOOM);
  // The view follows the player, so it takes a grid to see that it moves and where the world ends.
  const { width, height } = schema.world;
  pen.fillStyle = '#2c394b';
  for (let x = 0; x <= width; x += 10) pen.fillRect(x, 0, 0.1, height);
  for (let y = 0; y <= height; y += 10) pen.fillRect(0, y, width, 0.1);
  for (const entity of entities.values()) {
    pen.fillStyle = entity.kind === 'player' ? `hsl(${entity.hue} 80% 65%)` : 'gold';
    pen.beginPath();
    pen.arc(entity.x, entity.y, entity.kind === 'player' ? 1.2 : 0.5, 0, 2 * Math.PI);
    pen.fill();
  }
  pen.fillStyle = 'white';
  for (const { x, y } of sparks) pen.fillRect(x - 0.3, y - 0.3, 0.6, 0.6);
  status.textContent = `${client.self.gold} gold. Walk with the arrow keys.`;
  requestAnimationFrame(draw);
}
draw();

import type { Input, Self } from 'shardless';
import type { schema } from './schema.ts';

const SPEED = 12;

// The server runs this for each input. The browser runs it too, to show the result at once.
export function move(self: Self<typeof schema, 'player'>, { dx, dy }: Input<typeof schema>, dt: number) {
  const step = (SPEED * dt) / Math.max(1, Math.hypot(dx, dy));
  self.x += dx * step;
  self.y += dy * step;
}

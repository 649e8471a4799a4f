import type { Input } from 'shardless';
import type { Demo } from './schema.ts';
import { obstacleAt } from './terrain.ts';

export const BODY_RADIUS = 0.7;
const WALK_SPEED = 9;

interface Walker {
  x: number;
  y: number;
  facing: number;
}

/** The server runs this for each input, and the browser runs it too, to show the result at once. */
export function move(self: Walker & { hp: number }, { dx, dy }: Input<Demo>, dt: number): void {
  const push = Math.min(1, Math.hypot(dx, dy));
  if (push > 0 && self.hp > 0) walk(self, Math.atan2(dy, dx), push * WALK_SPEED * dt);
}

/** Takes one step, sliding around whatever is in the way. */
export function walk(self: Walker, angle: number, distance: number): void {
  let x = self.x + Math.cos(angle) * distance;
  let y = self.y + Math.sin(angle) * distance;
  const obstacle = obstacleAt(x, y);
  if (obstacle) {
    const away = Math.atan2(y - obstacle.y, x - obstacle.x);
    const clearance = Math.max(Math.hypot(x - obstacle.x, y - obstacle.y), obstacle.radius + BODY_RADIUS);
    x = obstacle.x + Math.cos(away) * clearance;
    y = obstacle.y + Math.sin(away) * clearance;
  }
  self.x = x;
  self.y = y;
  self.facing = angle;
}

import type { Input } from 'shardless';
import type { Demo } from './schema.ts';
import { bearing, distance, obstacleAt, type Point } from './terrain.ts';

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
export function walk(self: Walker, angle: number, length: number): void {
  const { x, y } = standingRoom({ x: self.x + Math.cos(angle) * length, y: self.y + Math.sin(angle) * length });
  self.x = x;
  self.y = y;
  self.facing = angle;
}

/** The nearest place that is clear of obstacles. */
export function standingRoom(point: Point): Point {
  const obstacle = obstacleAt(point.x, point.y);
  if (!obstacle) return point;
  const away = bearing(obstacle, point);
  const clearance = Math.max(distance(obstacle, point), obstacle.radius + BODY_RADIUS);
  return { x: obstacle.x + Math.cos(away) * clearance, y: obstacle.y + Math.sin(away) * clearance };
}

import type { View } from 'shardless';
import { BODY_RADIUS } from './movement.ts';
import type { Demo } from './schema.ts';
import { distance, obstacleAt, type Point } from './terrain.ts';

export const SHOT_RANGE = 24;

/** How near an arrow must pass. It goes through any other kind. */
const GIRTH: Partial<Record<View<Demo>['kind'], number>> = {
  player: 1.5 * BODY_RADIUS,
  wolf: 1.5 * BODY_RADIUS,
  ghoul: 1.5 * BODY_RADIUS,
  lich: 1.8,
  dragon: 4,
};

/** What a shot hits among `others`, which come nearest first, and how far it flies. */
export function aim(from: Point, angle: number, others: View<Demo>[]): { target?: View<Demo>; range: number } {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  let range = 0;
  while (range < SHOT_RANGE && !isBlocked({ x: from.x + cos * range, y: from.y + sin * range })) range += 0.5;
  for (const other of others) {
    if (!('hp' in other) || other.hp === 0) continue;
    const along = (other.x - from.x) * cos + (other.y - from.y) * sin;
    const across = (other.y - from.y) * cos - (other.x - from.x) * sin;
    if (along > 0 && along <= range && Math.abs(across) < GIRTH[other.kind]!) return { target: other, range: along };
  }
  return { range };
}

function isBlocked(point: Point): boolean {
  const obstacle = obstacleAt(point.x, point.y);
  return obstacle !== undefined && distance(point, obstacle) < obstacle.radius;
}

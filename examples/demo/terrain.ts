// The map is a formula, so the server and the browser agree on it without sending it.

export interface Point {
  x: number;
  y: number;
}

export interface Obstacle extends Point {
  radius: number;
  kind: 'tree' | 'rock';
}

/** Each cell holds at most one obstacle, which stays clear of its edges. */
export const CELL = 10;

/** Players start in this clearing, where four regions meet. Wolves keep out of it. */
export const CAMP = { x: 200, y: 200, radius: 14 };

/** A fixed number in [0, 1) for each cell and salt. */
export function noise(column: number, row: number, salt: number): number {
  let hash = Math.imul(column, 0x2c1b3c6d) ^ Math.imul(row, 0x297a2d39) ^ Math.imul(salt + 1, 0x61c88647);
  hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return ((hash ^ (hash >>> 16)) >>> 0) / 2 ** 32;
}

export function obstacleIn(column: number, row: number): Obstacle | undefined {
  const x = (column + 0.35 + 0.3 * noise(column, row, 1)) * CELL;
  const y = (row + 0.35 + 0.3 * noise(column, row, 2)) * CELL;
  if (noise(column, row, 0) > 0.45 || inCamp({ x, y }, 4)) return undefined;
  return { x, y, radius: 1.3 + 1.2 * noise(column, row, 3), kind: noise(column, row, 4) < 0.7 ? 'tree' : 'rock' };
}

export function obstacleAt(x: number, y: number): Obstacle | undefined {
  return obstacleIn(Math.floor(x / CELL), Math.floor(y / CELL));
}

/** Some corner of a cell. Those are always clear. */
export function clearSpot(bounds: Point & { width: number; height: number }, random: () => number): Point {
  return {
    x: bounds.x + CELL * (1 + Math.floor(random() * (bounds.width / CELL - 1))),
    y: bounds.y + CELL * (1 + Math.floor(random() * (bounds.height / CELL - 1))),
  };
}

export function inCamp(point: Point, margin = 0): boolean {
  return distance(point, CAMP) < CAMP.radius + margin;
}

/** The dungeon. It has the same formula, so the walk needs no space: its trees and rocks are drawn as pillars. */
export const CRYPT = { width: 60, height: 80, door: { x: 30, y: 70 }, throne: { x: 30, y: 10 } };

/** The steps down to it, at the edge of the camp. */
export const CRYPT_GATE = { x: 200, y: 189 };

export function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

export function bearing(from: Point, to: Point): number {
  return Math.atan2(to.y - from.y, to.x - from.x);
}

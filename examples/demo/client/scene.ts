import type { Id } from 'shardless';
import { schema } from '../schema.ts';
import { CELL } from '../terrain.ts';
import { Brush } from './brush.ts';
import type { Effects } from './effects.ts';
import { drawCamp, drawGrass, drawObstacle } from './landscape.ts';
import type { Entity } from './page.ts';
import { drawEntity, drawLabel } from './sprites.ts';

const LAYERS = ['den', 'coins', 'wolf', 'player'];
const { world, interest } = schema;

/** Draws the world around the player. */
export class Scene {
  /** Pixels to a world unit. */
  zoom = 0;
  private readonly brush: Brush;

  constructor(
    readonly canvas: HTMLCanvasElement,
    private readonly effects: Effects,
  ) {
    this.brush = new Brush(canvas.getContext('2d')!);
  }

  /** From the player, who is in the middle, to a point of the window. */
  angleTo(x: number, y: number) {
    return Math.atan2(y - innerHeight / 2, x - innerWidth / 2);
  }

  draw(entities: ReadonlyMap<Id, Entity>, selfId: Id, overlay: boolean) {
    const { brush } = this;
    const self = entities.get(selfId);
    if (!self) return;
    const seconds = performance.now() / 1000;
    const cells = this.aim(self, overlay);
    const sorted = [...entities.values()].sort((a, b) => LAYERS.indexOf(a.kind) - LAYERS.indexOf(b.kind));

    brush.context.fillStyle = '#4f8a4b';
    brush.context.fillRect(0, 0, world.width, world.height);
    for (const [column, row] of cells) drawGrass(brush, column, row);
    drawCamp(brush, seconds);
    for (const entity of sorted) drawEntity(brush, entity, seconds);
    for (const [column, row] of cells) drawObstacle(brush, column, row);
    for (const entity of sorted) drawLabel(brush, entity);
    this.effects.draw(brush, entities);
    if (overlay) this.drawOverlay(self);
  }

  /** Centres the canvas on the player, and returns the terrain's cells that it shows. */
  private aim({ x, y }: Entity, wholeRadius: boolean) {
    const { canvas, brush } = this;
    const [width, height] = [innerWidth, innerHeight].map((pixels) => Math.round(pixels * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    // Without the overlay the window's corners are at the interest radius, so nothing is seen to appear.
    const zoom = wholeRadius
      ? Math.min(innerWidth, innerHeight) / 2.3 / interest.radius
      : Math.hypot(innerWidth, innerHeight) / 2 / interest.radius;
    this.zoom += (zoom - this.zoom) * (this.zoom === 0 ? 1 : 0.2);
    const scale = this.zoom * devicePixelRatio;
    brush.context.resetTransform();
    brush.context.clearRect(0, 0, width, height);
    brush.context.setTransform(scale, 0, 0, scale, width / 2 - x * scale, height / 2 - y * scale);

    const span = (centre: number, pixels: number, size: number) => {
      const first = Math.max(0, Math.floor((centre - pixels / 2 / scale) / CELL) - 1);
      const last = Math.min(size / CELL - 1, Math.floor((centre + pixels / 2 / scale) / CELL) + 1);
      return Array.from({ length: last - first + 1 }, (_, i) => first + i);
    };
    return span(y, height, world.height).flatMap((row) => span(x, width, world.width).map((column) => [column, row]));
  }

  private drawOverlay({ x, y }: Entity) {
    const { brush } = this;
    const [columns, rows] = world.regions;
    for (let i = 1; i < columns; i++)
      brush.line(
        '#7fe3ff',
        0.2,
        [0, world.height].map((at) => [(i * world.width) / columns, at]),
      );
    for (let i = 1; i < rows; i++)
      brush.line(
        '#7fe3ff',
        0.2,
        [0, world.width].map((at) => [at, (i * world.height) / rows]),
      );
    brush.arc('#ffd75e', 0.25, x, y, interest.radius);
    brush.arc('#ffd75e66', 0.15, x, y, interest.radius + interest.hysteresis);
  }
}

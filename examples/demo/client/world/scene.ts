import type { Id } from 'shardless';
import { hasMate } from '../../mates.ts';
import type { Entity, Game, Of } from '../../play.ts';
import { MAX_HP, schema } from '../../schema.ts';
import { bearing, distance, type Point } from '../../terrain.ts';
import { Brush } from './brush.ts';
import { Effects } from './effects.ts';
import { Ground } from './ground.ts';
import { drawFire } from './landscape.ts';
import { drawEntity, drawHealth, drawLabel } from './sprites.ts';

const LAYERS: Entity['kind'][] = ['den', 'coins', 'drop', 'wolf', 'ghoul', 'lich', 'player', 'dragon'];
const { world, interest } = schema;
/** How near a click must be to choose a player. */
const REACH = 1.2;
/** So that names can be read on a phone. */
const LEAST_ZOOM = 14;

/** Draws the world around the player. */
export class Scene {
  /** Pixels to a world unit. */
  zoom = 1;
  private centre: Point = { x: 0, y: 0 };
  private readonly brush: Brush;
  private readonly effects: Effects;
  private readonly ground = new Ground();

  constructor(
    readonly canvas: HTMLCanvasElement,
    private readonly client: Game,
  ) {
    this.brush = new Brush(canvas.getContext('2d', { alpha: false })!);
    this.effects = new Effects(client);
  }

  /** From the player, who is in the middle, to a point of the window. */
  angleTo(x: number, y: number): number {
    return Math.atan2(y - innerHeight / 2, x - innerWidth / 2);
  }

  playerAt(x: number, y: number): Of<'player'> | undefined {
    const { client, centre, zoom } = this;
    const point = { x: centre.x + (x - innerWidth / 2) / zoom, y: centre.y + (y - innerHeight / 2) / zoom };
    return [...client.sample().values()]
      .filter((each): each is Of<'player'> => each.kind === 'player' && each.id !== client.self.id)
      .sort((a, b) => distance(a, point) - distance(b, point))
      .find((each) => distance(each, point) < REACH);
  }

  draw(target: Id | undefined, showsBorders: boolean): void {
    const { brush, client } = this;
    const entities = client.sample();
    const self = entities.get(client.self.id);
    if (!self) return;
    const seconds = performance.now() / 1000;
    const sorted = [...entities.values()].sort((a, b) => LAYERS.indexOf(a.kind) - LAYERS.indexOf(b.kind));

    this.aim(self, showsBorders);
    this.ground.draw(brush.context, client.space.name);
    if (client.space.name === 'world') drawFire(brush, seconds);
    for (const entity of sorted) {
      const ring =
        entity.id === target ? '#ffd75e' : entity === self ? '#ffffffaa' : hasMate(client.self, entity.id) && '#7fe3ff';
      if (ring) brush.arc(ring, 0.12, entity.x, entity.y, 1.15);
      drawEntity(brush, entity, seconds);
    }
    for (const entity of sorted) drawLabel(brush, entity);
    this.effects.draw(brush, entities);
    for (const entity of sorted) if (entity.kind === 'dragon') this.pointAt(entity);
    if (showsBorders && client.space.name === 'world') this.drawBorders();
  }

  /** Centres the canvas on the player. */
  private aim({ x, y }: Entity, wholeRadius: boolean): void {
    const { canvas, brush } = this;
    const [width, height] = [innerWidth, innerHeight].map((pixels) => Math.round(pixels * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    // Without the borders the window's corners are within the interest radius, so nothing is seen to appear.
    const zoom = wholeRadius
      ? Math.min(innerWidth, innerHeight) / 2.3 / interest.radius
      : Math.max(LEAST_ZOOM, Math.hypot(innerWidth, innerHeight) / 2 / interest.radius);
    // Whole pixels, so that the ground's tiles are copied as they are.
    const scale = Math.ceil(zoom * devicePixelRatio);
    [this.zoom, this.centre] = [scale / devicePixelRatio, { x, y }];
    brush.context.setTransform(
      scale,
      0,
      0,
      scale,
      Math.round(width / 2 - x * scale),
      Math.round(height / 2 - y * scale),
    );
  }

  /** An arrow towards what is seen from afar, while it is outside the window. */
  private pointAt(dragon: Of<'dragon'>): void {
    const { brush, centre, zoom } = this;
    const [across, down] = [innerWidth / 2 / zoom, innerHeight / 2 / zoom];
    if (Math.abs(dragon.x - centre.x) < across + 3 && Math.abs(dragon.y - centre.y) < down + 3) return;
    const [angle, radius] = [bearing(centre, dragon), 0.72 * Math.min(across, down)];
    const at = { x: centre.x + radius * Math.cos(angle), y: centre.y + radius * Math.sin(angle) };
    brush.at(at.x, at.y, angle, () =>
      brush.polygon('#ff5a3c', [
        [0.9, 0],
        [-0.5, 0.6],
        [-0.2, 0],
        [-0.5, -0.6],
      ]),
    );
    brush.text('#ffc2b5', `Dragon, ${Math.round(distance(centre, dragon))} m`, at.x, at.y - 1.3, 0.7);
    drawHealth(brush, at.x, at.y + 1.2, 1.2, dragon.hp / MAX_HP.dragon, '#ef6a5b');
  }

  private drawBorders(): void {
    const { brush, centre } = this;
    const [columns, rows] = world.regions;
    for (let i = 1; i < columns; i++) brush.box('#7fe3ff', (i * world.width) / columns - 0.15, 0, 0.3, world.height);
    for (let i = 1; i < rows; i++) brush.box('#7fe3ff', 0, (i * world.height) / rows - 0.15, world.width, 0.3);
    brush.arc('#ffd75e', 0.25, centre.x, centre.y, interest.radius);
    brush.arc('#ffd75e66', 0.15, centre.x, centre.y, interest.radius + interest.hysteresis);
  }
}

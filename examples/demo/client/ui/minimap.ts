import type { Entity, Game } from '../../play.ts';
import { CAMP } from '../../terrain.ts';
import { Brush } from '../world/brush.ts';

const PIXELS = 280;
const REDRAW_MS = 250;
const DOTS: Partial<Record<Entity['kind'], [colour: string, radius: number]>> = {
  player: ['#cfe8ff', 2.5],
  wolf: ['#2b2f36', 2.5],
  ghoul: ['#9fc48a', 5],
  lich: ['#c08bff', 9],
  dragon: ['#ff5a3c', 9],
};

/** The whole space, with all that the server shows of it: what is near, and the dragon. */
export function minimap(client: Game): HTMLCanvasElement {
  const canvas = Object.assign(document.createElement('canvas'), { id: 'map', width: PIXELS, height: PIXELS });
  canvas.setAttribute('aria-label', 'Map');
  const brush = new Brush(canvas.getContext('2d')!);
  setInterval(() => {
    const { schema, space, self } = client;
    const { width, height } = space.name === 'crypt' ? schema.spaces.crypt : schema.world;
    const scale = PIXELS / Math.max(width, height);
    brush.context.reset();
    brush.context.setTransform(scale, 0, 0, scale, (PIXELS - scale * width) / 2, 0);
    brush.box(space.name === 'crypt' ? '#3a3744' : '#3f7040', 0, 0, width, height);
    if (space.name === 'world') {
      brush.blob('#ffffff1c', self.x, self.y, schema.interest.radius);
      brush.blob('#a58e5e', CAMP.x, CAMP.y, CAMP.radius);
    }
    for (const { kind, x, y } of client.entities.values())
      if (DOTS[kind]) brush.blob(DOTS[kind][0], x, y, DOTS[kind][1] / scale);
    brush.blob('#ffd75e', self.x, self.y, 6 / scale);
  }, REDRAW_MS);
  return canvas;
}

import { CELL } from '../../terrain.ts';
import { Brush } from './brush.ts';
import { drawCrypt, drawWood } from './landscape.ts';

/** More than a wide window shows with the whole interest radius. */
const MOST_TILES = 300;

/** What never moves is drawn once, into a tile for each cell. */
export class Ground {
  private readonly tiles = new Map<string, OffscreenCanvas>();

  /** Fills the canvas, whose transform says which part of the space it shows. */
  draw(context: Brush['context'], space: 'world' | 'crypt'): void {
    const { a: scale, e: left, f: top } = context.getTransform();
    const size = CELL * scale;
    context.save();
    context.resetTransform();
    for (let row = Math.floor(-top / size); top + row * size < context.canvas.height; row++)
      for (let column = Math.floor(-left / size); left + column * size < context.canvas.width; column++)
        context.drawImage(this.tile(space, scale, column, row), left + column * size, top + row * size);
    context.restore();
  }

  private tile(space: 'world' | 'crypt', scale: number, column: number, row: number): OffscreenCanvas {
    const key = `${space} ${scale} ${column} ${row}`;
    let tile = this.tiles.get(key);
    if (!tile) {
      tile = new OffscreenCanvas(CELL * scale, CELL * scale);
      const context = tile.getContext('2d', { alpha: false })!;
      context.setTransform(scale, 0, 0, scale, -column * CELL * scale, -row * CELL * scale);
      (space === 'crypt' ? drawCrypt : drawWood)(new Brush(context), column, row);
      if (this.tiles.size === MOST_TILES) this.tiles.delete(this.tiles.keys().next().value!);
    }
    // The first in the map is the one that was used longest ago.
    this.tiles.delete(key);
    this.tiles.set(key, tile);
    return tile;
  }
}

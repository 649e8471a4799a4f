import { schema } from '../../schema.ts';
import { CAMP, CELL, CRYPT, CRYPT_GATE, noise, obstacleIn, type Obstacle } from '../../terrain.ts';
import type { Brush } from './brush.ts';
import { SHADOW } from './sprites.ts';

const FLOWERS = ['#f6f0d0', '#f2b8cf', '#c9b6f2'];

const BEYOND = '#0f1712';

/** One cell of the wood, with what reaches into it from its neighbours. */
export function drawWood(brush: Brush, column: number, row: number): void {
  const isInside = column >= 0 && row >= 0 && column * CELL < schema.world.width && row * CELL < schema.world.height;
  brush.box(isInside ? '#4f8a4b' : BEYOND, column * CELL, row * CELL, CELL, CELL);
  if (!isInside) return;
  const around = [-1, 0, 1].flatMap((down) => [-1, 0, 1].map((across) => [column + across, row + down]));
  for (const [each, line] of around) drawGrass(brush, each, line);
  drawCamp(brush);
  drawObstacle(brush, column, row);
}

export function drawCrypt(brush: Brush, column: number, row: number): void {
  const [left, top] = [column * CELL, row * CELL];
  const isInside = column >= 0 && row >= 0 && left < CRYPT.width && top < CRYPT.height;
  brush.box(isInside ? '#24222c' : '#0c0b10', left, top, CELL, CELL);
  if (!isInside) return;
  for (let i = 0; i < 16; i++) {
    const shade = `hsl(255 10% ${21 + 6 * noise(column, row, 60 + i)}%)`;
    brush.box(shade, left + 2.5 * (i % 4) + 0.06, top + 2.5 * Math.floor(i / 4) + 0.06, 2.38, 2.38);
  }
  for (const radius of [4, 6]) brush.arc('#a06bff66', 0.2, CRYPT.throne.x, CRYPT.throne.y, radius);
  drawSteps(brush, CRYPT.door.x, CRYPT.door.y + 3);
  const pillar = obstacleIn(column, row);
  if (!pillar) return;
  brush.blob('#00000066', pillar.x + 0.5, pillar.y + 0.6, pillar.radius * 1.1);
  brush.blob('#5d596b', pillar.x, pillar.y, pillar.radius);
  brush.blob('#7a7589', pillar.x - 0.1, pillar.y - 0.15, pillar.radius * 0.75);
}

function drawSteps(brush: Brush, x: number, y: number): void {
  brush.box('#8b8d8a', x - 1.9, y - 1.8, 3.8, 3.3);
  for (let i = 0; i < 5; i++) brush.box(`hsl(255 8% ${6 + 9 * i}%)`, x - 1.5, y - 1.45 + 0.6 * i, 3, 0.6);
}

function drawGrass(brush: Brush, column: number, row: number): void {
  const spot = (salt: number): number[] => [
    (column + noise(column, row, salt)) * CELL,
    (row + noise(column, row, salt + 1)) * CELL,
  ];
  const [patchX, patchY] = spot(10);
  brush.blob(noise(column, row, 12) < 0.5 ? '#7fb35a1f' : '#2c5a3524', patchX, patchY, 5.5, 4);
  for (let i = 0; i < 5; i++) {
    const [x, y] = spot(20 + 2 * i);
    if (i === 0) brush.blob(FLOWERS[Math.abs(column + row) % FLOWERS.length], x, y, 0.14);
    else
      brush.line('#3b7040', 0.09, [
        [x - 0.2, y - 0.35],
        [x, y],
        [x + 0.15, y - 0.42],
      ]);
  }
}

function drawCamp(brush: Brush): void {
  brush.at(CAMP.x, CAMP.y, 0, () => {
    brush.blob('#a08c5a55', 0, 0, CAMP.radius);
    brush.blob('#a58e5e99', 0, 0, CAMP.radius - 1.5);
    for (let i = 0; i < 28; i++)
      brush.at(0, 0, (i * Math.PI) / 14, () => brush.blob('#c6c3b4', CAMP.radius, 0, 0.28, 0.4));
  });
  drawSteps(brush, CRYPT_GATE.x, CRYPT_GATE.y);
  brush.text('#e4dcff', 'The crypt', CRYPT_GATE.x, CRYPT_GATE.y - 2.2, 0.7);
}

export function drawFire(brush: Brush, seconds: number): void {
  brush.at(CAMP.x, CAMP.y, 0, () => {
    const flicker = 1 + 0.1 * Math.sin(11 * seconds) + 0.06 * Math.sin(17 * seconds);
    for (const radius of [5, 3.5, 2.2]) brush.blob('#ffb8471c', 0, 0, radius * flicker);
    for (const angle of [0.5, 1.55, 2.6])
      brush.at(0, 0, angle, () =>
        brush.line('#4f3420', 0.4, [
          [-1.1, 0],
          [1.1, 0],
        ]),
      );
    brush.blob('#f2702e', 0, -0.1, 0.7 * flicker);
    brush.blob('#ffd75e', 0, -0.15, 0.4 / flicker);
  });
}

function drawObstacle(brush: Brush, column: number, row: number): void {
  const obstacle = obstacleIn(column, row);
  if (!obstacle) return;
  const { x, y, radius } = obstacle;
  brush.blob(SHADOW, x + 0.6, y + 0.8, radius * 1.1);
  if (obstacle.kind === 'tree') return drawTree(brush, obstacle, noise(column, row, 5));
  const outline = (scale: number, lift: number): number[][] =>
    Array.from({ length: 7 }, (_, i) => {
      const reach = radius * scale * (0.9 + 0.25 * noise(column, row, 40 + i));
      return [x - lift + Math.cos(i * 0.9) * reach, y - lift + Math.sin(i * 0.9) * reach];
    });
  brush.polygon('#6f7773', outline(1, 0));
  brush.polygon('#959d96', outline(0.68, 0.25));
}

function drawTree(brush: Brush, { x, y, radius }: Obstacle, variety: number): void {
  const hue = variety < 0.15 ? 38 : 110 + 45 * variety;
  [1, 0.72, 0.42].forEach((scale, layer) => {
    const colour = `hsl(${hue} 45% ${(variety < 0.15 ? 32 : 20) + 6 * layer}%)`;
    const [size, lift] = [radius * scale, 0.2 * layer];
    brush.blob(colour, x - lift, y - lift, size * 0.7);
    for (let i = 0; i < 6; i++) {
      const angle = i * 1.05 + variety * 9 + layer;
      brush.blob(
        colour,
        x - lift + Math.cos(angle) * size * 0.62,
        y - lift + Math.sin(angle) * size * 0.62,
        size * 0.5,
      );
    }
  });
}

import type { View } from 'shardless';
import { MAX_HP, type Demo } from '../schema.ts';
import type { Brush } from './brush.ts';
import type { Entity } from './page.ts';

export const SHADOW = '#0a180f47';

export function colourOf({ hue }: View<Demo, 'player'>, lightness: number) {
  return `hsl(${hue} 70% ${lightness}%)`;
}

export function drawEntity(brush: Brush, entity: Entity, seconds: number) {
  const { x, y } = entity;
  if (entity.kind === 'den') return brush.at(x, y, 0, () => drawDen(brush));
  if (entity.kind === 'coins') return brush.at(x, y + 0.08 * Math.sin(4 * seconds + x), 0, () => drawCoins(brush));
  brush.blob(SHADOW, x + 0.2, y + 0.3, 0.9, 0.8);
  brush.at(x, y, entity.facing, () =>
    entity.kind === 'wolf' ? drawWolf(brush, entity, seconds) : drawPlayer(brush, entity),
  );
}

/** Names and health, which go above the treetops. */
export function drawLabel(brush: Brush, entity: Entity) {
  const { x, y } = entity;
  if (entity.kind === 'player') brush.text(colourOf(entity, 85), entity.name, x, y - 1.6, 0.7);
  if ((entity.kind !== 'player' && entity.kind !== 'wolf') || entity.hp === MAX_HP[entity.kind]) return;
  const bar = (share: number) => [
    [x - 0.8, y - 1.25],
    [x - 0.8 + 1.6 * share, y - 1.25],
  ];
  brush.line('#0c1710', 0.3, bar(1));
  brush.line(entity.kind === 'wolf' ? '#ef6a5b' : '#8be071', 0.18, bar(entity.hp / MAX_HP[entity.kind]));
}

function drawPlayer(brush: Brush, player: View<Demo, 'player'>) {
  brush.arc('#6b4423', 0.14, 0.35, 0, 0.8, 0.95);
  brush.line('#f3efdf', 0.04, [
    [0.82, -0.65],
    [0.82, 0.65],
  ]);
  brush.blob(colourOf(player, 35), -0.1, 0, 0.62, 0.8);
  brush.blob(colourOf(player, 55), 0, 0, 0.52, 0.72);
  brush.blob('#f2cda5', 0.18, 0, 0.36);
  brush.blob(colourOf(player, 28), -0.03, 0, 0.34, 0.38);
}

function drawWolf(brush: Brush, wolf: View<Demo, 'wolf'>, seconds: number) {
  const wag = wolf.mood === 'resting' ? 0.3 : 0.25 * Math.sin(9 * seconds + (wolf.id % 7));
  brush.line('#59606b', 0.3, [
    [-0.8, 0],
    [-1.5, wag],
  ]);
  brush.blob('#7d8591', -0.15, 0, 0.9, 0.48);
  brush.blob('#59606b', -0.2, 0, 0.65, 0.22);
  brush.blob('#99a1ac', 0.65, 0, 0.42);
  brush.polygon('#b9c0c9', [
    [0.8, -0.26],
    [1.42, 0],
    [0.8, 0.26],
  ]);
  for (const side of [-1, 1]) {
    brush.polygon('#454b55', [
      [0.62, 0.2 * side],
      [0.3, 0.62 * side],
      [0.3, 0.15 * side],
    ]);
    brush.blob(wolf.mood === 'hunting' ? '#ff4638' : '#1d2026', 0.85, 0.19 * side, 0.08);
  }
}

function drawDen(brush: Brush) {
  brush.blob('#5b4a33', 0, 0, 1.9, 1.5);
  brush.blob('#715d41', -0.1, -0.2, 1.6, 1.15);
  brush.blob('#1e170f', 0, 0.3, 0.95, 0.7);
}

function drawCoins(brush: Brush) {
  brush.blob('#ffe08a30', 0, 0, 0.95);
  for (const [x, y] of [
    [-0.25, 0.12],
    [0.27, 0.15],
    [0, -0.2],
  ]) {
    brush.blob('#b07d14', x, y + 0.07, 0.33);
    brush.blob('#ffd75e', x, y, 0.3);
  }
}

import type { Entity, Of } from '../../play.ts';
import { MAX_HP } from '../../schema.ts';
import type { Brush } from './brush.ts';

export const SHADOW = '#0a180f47';

const ITEM_COLOURS = { pelt: '#b9c0c9', potion: '#ff6f91', bow: '#f3efdf', scale: '#ff7a2e' };
/** Half the width of a health bar, and how far above its bearer it is. */
const BARS = { player: [0.8, 1.25], wolf: [0.8, 1.25], ghoul: [0.8, 1.25], lich: [2, 2.5], dragon: [3, 5] };

function colourOf({ hue }: Of<'player'>, lightness: number): string {
  return `hsl(${hue} 70% ${lightness}%)`;
}

export function drawEntity(brush: Brush, entity: Entity, seconds: number): void {
  const { x, y } = entity;
  const bob = 0.08 * Math.sin(4 * seconds + x);
  if (entity.kind === 'den') return brush.at(x, y, 0, () => drawDen(brush));
  if (entity.kind === 'coins') return brush.at(x, y + bob, 0, () => drawCoins(brush));
  if (entity.kind === 'drop') return brush.at(x, y + bob, Math.PI / 4, () => drawDrop(brush, entity));
  if (entity.kind === 'dragon') {
    brush.at(x + 2, y + 3, entity.facing, () => drawDragon(brush, seconds, SHADOW, SHADOW));
    return brush.at(x, y, entity.facing, () => drawDragon(brush, seconds, '#b8321f', '#e2603a'));
  }
  brush.blob(SHADOW, x + 0.2, y + 0.3, 0.9, 0.8);
  brush.at(x, y, entity.facing, () => {
    if (entity.hp === 0) brush.context.globalAlpha = 0.35;
    if (entity.kind === 'player') drawPlayer(brush, entity);
    else if (entity.kind === 'wolf') drawWolf(brush, entity, seconds);
    else drawUndead(brush, entity);
  });
}

/** Names and health, which go above everyone. */
export function drawLabel(brush: Brush, entity: Entity): void {
  const { x, y } = entity;
  if (entity.kind === 'player') {
    brush.text(colourOf(entity, 85), entity.name, x, y - 1.6, 0.7);
    if (entity.guild) brush.text('#d5e6cd', `‹${entity.guild}›`, x, y + 1.6, 0.5);
  }
  if (!('hp' in entity) || entity.hp === MAX_HP[entity.kind]) return;
  const [half, lift] = BARS[entity.kind];
  drawHealth(
    brush,
    x,
    y - lift,
    half,
    entity.hp / MAX_HP[entity.kind],
    entity.kind === 'player' ? '#8be071' : '#ef6a5b',
  );
}

export function drawHealth(brush: Brush, x: number, y: number, half: number, share: number, colour: string): void {
  brush.box('#0c1710', x - half - 0.06, y - 0.15, 2 * half + 0.12, 0.3);
  brush.box(colour, x - half, y - 0.09, 2 * half * share, 0.18);
}

function drawDragon(brush: Brush, seconds: number, body: string, wings: string): void {
  const span = 5.5 + Math.sin(3 * seconds);
  for (const side of [-1, 1])
    brush.polygon(wings, [
      [1.2, 0],
      [2, 0.55 * span * side],
      [-0.6, span * side],
      [-0.7, 0.6 * span * side],
      [-1.8, 0.5 * span * side],
      [-1.4, 0],
    ]);
  brush.polygon(body, [
    [-1.5, 0.7],
    [-6.5, 0.6 * Math.sin(2 * seconds)],
    [-1.5, -0.7],
  ]);
  brush.blob(body, 0, 0, 2.4, 1.1);
  brush.polygon(body, [
    [1.8, 0.55],
    [3.2, 0.35],
    [3.5, 0.7],
    [5.2, 0],
    [3.5, -0.7],
    [3.2, -0.35],
    [1.8, -0.55],
  ]);
  if (body !== SHADOW) for (const side of [-1, 1]) brush.blob('#ffd75e', 4, 0.28 * side, 0.12);
}

function drawUndead(brush: Brush, { kind, mood }: Of<'ghoul' | 'lich'>): void {
  if (kind === 'lich') brush.context.scale(2, 2);
  for (const side of [-1, 1]) brush.blob('#c9d6b8', 0.65, 0.55 * side, 0.45, 0.12);
  brush.blob(kind === 'lich' ? '#5b34a3' : '#5f7a52', -0.1, 0, 0.6, 0.8);
  brush.blob('#dfe6d2', 0.15, 0, 0.38);
  for (const side of [-1, 1]) brush.blob(mood === 'hunting' ? '#ff4638' : '#1d2026', 0.35, 0.14 * side, 0.08);
}

function drawDrop(brush: Brush, { item }: Of<'drop'>): void {
  brush.blob('#ffffff30', 0, 0, 0.9);
  brush.box('#0c1710', -0.42, -0.42, 0.84, 0.84);
  brush.box(ITEM_COLOURS[item], -0.34, -0.34, 0.68, 0.68);
}

function drawPlayer(brush: Brush, player: Of<'player'>): void {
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

function drawWolf(brush: Brush, wolf: Of<'wolf'>, seconds: number): void {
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

function drawDen(brush: Brush): void {
  brush.blob('#5b4a33', 0, 0, 1.9, 1.5);
  brush.blob('#715d41', -0.1, -0.2, 1.6, 1.15);
  brush.blob('#1e170f', 0, 0.3, 0.95, 0.7);
}

function drawCoins(brush: Brush): void {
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

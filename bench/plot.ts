import type { Results } from './scenarios.ts';

const BAR_SPACE = 200;
const ROW = 26;

function panel(title: string, left: number, top: number, bars: [string, number][]): string {
  const longest = Math.max(...bars.map(([, value]) => value));
  const rows = bars.map(([label, value], i) => {
    const [y, width] = [top + 14 + i * ROW, (BAR_SPACE * value) / longest];
    return (
      `<text x="${left + 165}" y="${y + 14}" text-anchor="end">${label}</text>` +
      `<rect x="${left + 172}" y="${y}" width="${width.toFixed(1)}" height="19" fill="${i === 0 ? '#1f6feb' : '#9aa4b2'}"/>` +
      `<text x="${(left + 178 + width).toFixed(1)}" y="${y + 14}">${value.toFixed(value < 100 ? 1 : 0)}</text>`
    );
  });
  return [`<text x="${left}" y="${top}" font-weight="600">${title}</text>`, ...rows].join('\n');
}

/** Bytes and CPU beside the peer's, as an SVG. */
export function plot(results: Results): string {
  const panels = (['roam', 'steer'] as const).flatMap((name, row) =>
    (['bytes', 'micros'] as const).map((measure, column) =>
      panel(
        `${name}: ${column === 0 ? 'bytes' : 'replication µs'} a client a tick`,
        16 + 440 * column,
        28 + 124 * row,
        [
          ['Shardless', results[name][measure]],
          ['Colyseus', results[`${name}Colyseus`][measure]],
          ['Colyseus, own tracks', results[`${name}ColyseusTracks`][measure]],
        ],
      ),
    ),
  );
  const open =
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 260" font-family="system-ui, sans-serif" font-size="14">';
  return `${[open, '<rect width="900" height="260" fill="#fff"/>', ...panels, '</svg>'].join('\n')}\n`;
}

import type { Replay } from './replays.ts';
import type { Results } from './scenarios.ts';

const BAR_SPACE = 200;
const ROW = 26;
const PANEL = 124;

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
export function plot(replays: Replay[], results: Results): string {
  const made = (['roam', 'steer'] as const).map((name) => ({
    name,
    shardless: results[name],
    colyseus: results[`${name}Colyseus`],
    tracks: results[`${name}ColyseusTracks`],
  }));
  const workloads = [...replays, ...made];
  const panels = workloads.flatMap(({ name, shardless, colyseus, tracks }, row) =>
    (['bytes', 'micros'] as const).map((measure, column) =>
      panel(
        `${name.replace(/[&<]/g, (sign) => `&#${sign.charCodeAt(0)};`)}: ${column === 0 ? 'bytes' : 'replication µs'} a client a tick`,
        16 + 440 * column,
        28 + PANEL * row,
        [
          ['Shardless', shardless[measure]],
          ['Colyseus', colyseus[measure]],
          ['Colyseus, own tracks', tracks[measure]],
        ],
      ),
    ),
  );
  const height = 12 + PANEL * workloads.length;
  const open = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 ${height}" font-family="system-ui, sans-serif" font-size="14">`;
  return `${[open, `<rect width="900" height="${height}" fill="#fff"/>`, ...panels, '</svg>'].join('\n')}\n`;
}

import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

const COLUMNS = ['track', 'tick', 'x', 'y', 'heading'];

/** Each track is one person's unbroken movement, with a point for each tick. */
export type Recording = { x: number; y: number; heading: number }[][];

/** Reads a CSV file, which is gzipped if its name says so. */
export function readRecording(file: string): Recording {
  const bytes = readFileSync(file);
  const text = new TextDecoder().decode(/\.gz$/i.test(file) ? gunzipSync(bytes) : bytes);
  const [header, ...lines] = text.trimEnd().split(/\r\n?|\n/);
  if (header !== COLUMNS.join()) throw new Error(`${file} must start with the line "${COLUMNS.join()}"`);
  const tracks: Recording = [];
  lines.forEach((line, i) => {
    const numbers = line.split(',').map((cell) => (cell.trim() === '' ? NaN : Number(cell)));
    const [, tick, x, y, heading] = numbers;
    if (numbers.length !== COLUMNS.length || !numbers.every(Number.isFinite)) {
      throw new Error(`${file}, line ${i + 2}: expected ${COLUMNS.length} numbers`);
    }
    if (tick === 0) tracks.push([]);
    if (tick !== tracks.at(-1)?.length) throw new Error(`${file}, line ${i + 2}: a track's ticks must count up from 0`);
    tracks.at(-1)!.push({ x, y, heading });
  });
  if (tracks.length === 0) throw new Error(`${file} has no tracks`);
  return tracks;
}

import type { Random } from '../../lib/runtime/random.ts';

export const below = (random: Random, limit: number): number => Math.floor(random() * limit);
export const anyOf = (random: Random, items) => items[below(random, items.length)];

/** One to four changes. Runs of zeros and ones make the longest numbers that a bit stream can spell. */
export function mutateBytes(random: Random, original: Uint8Array): Uint8Array {
  let bytes = Uint8Array.from(original);
  for (let left = 1 + below(random, 1 + below(random, 4)); left > 0; left--) {
    const at = below(random, bytes.length);
    const noise = () => Uint8Array.from({ length: 1 + below(random, 12) }, () => below(random, 256));
    const spliced = (removed, added) =>
      Uint8Array.from([...bytes.subarray(0, at), ...added, ...bytes.subarray(at + removed)]);
    const choice = below(random, 10);
    if (choice < 4) bytes[at] ^= 1 << below(random, 8);
    else if (choice === 4) bytes[at] = below(random, 256);
    else if (choice === 5) bytes.fill(anyOf(random, [0, 255]), at, at + 1 + below(random, 8));
    else if (choice === 6) bytes = bytes.slice(0, at);
    else if (choice === 7) bytes = spliced(0, noise());
    else if (choice === 8) bytes = spliced(1 + below(random, 4), []);
    else bytes = spliced(0, [...new Uint8Array(1 + below(random, 6)), ...noise()]);
  }
  return bytes;
}

const ODD_VALUES = [
  undefined,
  null,
  true,
  0,
  -1,
  1.5,
  7,
  2 ** 31,
  2 ** 53 - 1,
  1e300,
  '',
  'x',
  '__proto__',
  '\ud83d',
  [],
  [null],
  [[]],
  {},
  { player: '' },
];

/** Mostly replaces one value somewhere within, since changed bytes seldom get past JSON.parse. */
export function mutateJson(random: Random, json: string): string {
  if (random() < 0.15) return Buffer.from(mutateBytes(random, Buffer.from(json))).toString();
  const root = { value: JSON.parse(json) };
  const places = [];
  const visit = (holder) => {
    for (const key of Object.keys(holder)) {
      places.push([holder, key]);
      if (typeof holder[key] === 'object' && holder[key] !== null) visit(holder[key]);
    }
  };
  visit(root);
  const [[holder, key], [other, otherKey]] = [anyOf(random, places), anyOf(random, places)];
  holder[key] = structuredClone(random() < 0.8 ? anyOf(random, ODD_VALUES) : other[otherKey]);
  return JSON.stringify(root.value) ?? '';
}

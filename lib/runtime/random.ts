/** Uniform in [0, 1). */
export type Random = () => number;

/** A Weyl sequence through an integer hash: fast and repeatable, and no good for secrets. */
export function seededRandom(seed: number): Random {
  let state = scramble(scramble(Math.floor(seed / 2 ** 32)) ^ seed);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    return scramble(state) / 2 ** 32;
  };
}

function scramble(value: number): number {
  let mixed = Math.imul(value ^ (value >>> 16), 0x7feb352d);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x846ca68b);
  return (mixed ^ (mixed >>> 16)) >>> 0;
}

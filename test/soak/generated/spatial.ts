import { SIZE } from '../../support/bank-game.ts';

/*
 * What some generated games have besides: more spaces, and a radius for each kind. Entities travel at random, and instances
 * close under them, fail to open, and meet their limit.
 */

const size = { width: SIZE, height: SIZE };

export const SPACES = {
  isles: { ...size, regions: [2, 1] },
  crypt: { ...size, instances: { lingerSeconds: 0.5 } },
  house: { ...size, instances: { keep: true, lingerSeconds: 0.3 } },
};
export const RADII = { walker: 70, stone: 12 };
/** A step can't count itself in `y`, since an entity may be put back where it was. */
export const SPATIAL_WRITES = ['field', 'blink', 'travel'];
/** Its `populate` throws. */
export const CURSED = 'cursed';

const DESTINATIONS = [
  { name: 'world' },
  { name: 'isles' },
  ...['a', 'a', 'b', CURSED].map((key) => ({ name: 'crypt', key })),
  ...['a', 'b'].map((key) => ({ name: 'house', key })),
];

export const someSpace = (ctx) => DESTINATIONS[Math.floor(ctx.random() * DESTINATIONS.length)];

/** What a rule may meet in a closed instance, or for an avatar that is logged out. */
export const isSpatialRefusal = ({ message }) => /is closing or has closed|can't close its instance/.test(message);

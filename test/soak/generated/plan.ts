import { seededRandom } from '../../../lib/runtime/random.ts';
import { SOCIAL_EFFECTS } from './social.ts';
import { SPATIAL_WRITES } from './spatial.ts';

/*
 * A generated game's entities go through numbered steps. What a step does follows from the seed, the entity's id and
 * the step's number, so the audit can work out from a stored entity every effect that it must have had.
 */

/** How a step counts itself. All but the first leave nothing in the entity but its position. */
export const WRITES = ['field', 'nudge', 'stride', 'teleport'];
export const EFFECTS = ['spawn', 'send', 'timer', 'mail', 'output', 'broadcast'];
/** What a handler does with the token that a message brings. */
export const FATES = ['keep', 'output', 'forward', 'reject', 'throw'];
export const MAX_STEPS = 14;
/** Entities of this generation spawn no more. */
const LAST_GENERATION = 2;

/** Picks with weights of its own, some of them 0, so that each game leans its own way. */
function leaning(random, choices) {
  const favourite = choices[Math.floor(random() * choices.length)];
  const pool = [favourite, ...choices.flatMap((choice) => Array(Math.floor(random() * 3)).fill(choice))];
  return (draw) => pool[Math.floor(draw() * pool.length)];
}

export function planOf(seed) {
  const social = [3, 6, 7].includes(seed % 8);
  const spatial = [6, 10, 11, 15].includes(seed % 16);
  const random = seededRandom(seed);
  const [write, effect, fate] = [
    spatial ? SPATIAL_WRITES : WRITES,
    social ? [...EFFECTS, ...SOCIAL_EFFECTS] : EFFECTS,
    FATES,
  ].map((choices) => leaning(random, choices));
  const mostEffects = 1 + Math.floor(random() * 3);
  return {
    fate,
    /** Whether it has what social.ts adds. And spatial.ts. A game with neither can be played on protocol 1. */
    social,
    spatial,
    detail: seed % 3 === 0 ? [{ beyond: 8, precision: 0.25 }] : undefined,
    /** The share of calls that do everything and then reject or throw, and of steps that despawn. */
    undone: 0.3 * random(),
    mortality: 0.15 * random(),
    /** Which kinds handle a message, and take one back. */
    handles: () => random() < 0.8,
    step(id, generation, number) {
      const draw = seededRandom(seed * 2 ** 32 + ((id * 31 + number * 7919) % 2 ** 31));
      const kinds = Array.from({ length: Math.floor(draw() * (mostEffects + 1)) }, () => effect(draw));
      const allowed = kinds.filter((kind) => kind !== 'spawn' || generation < LAST_GENERATION);
      return { write: write(draw), effects: allowed.map((kind, i) => ({ kind, token: `${id}.${number}.${i}` })) };
    },
  };
}

/** The thousandths of `y` count the steps that wrote no field. */
export const movesOf = (y) => Math.round((y % 1) * 1000);
export const stepsOf = (y, fields) => fields.writes + movesOf(y);

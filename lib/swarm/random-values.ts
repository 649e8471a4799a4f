import type { Random } from '../runtime/random.ts';
import { mapValues, type FieldSpec, type RecordSpec, type Value } from '../schema/spec.ts';
import { EMPTY_MAP } from '../schema/values.ts';

const WORDS = ['hello', 'nice sword', 'over here', 'watch out', 'good game', 'anyone trading?', 'this way'];

export function pick<T>(choices: readonly T[], random: Random): T {
  return choices[Math.floor(random() * choices.length)];
}

/** Makes up a payload. `ids` are the entities that it may name. */
export function randomRecord(fields: RecordSpec, random: Random, ids: readonly number[]): Record<string, Value> {
  return mapValues(fields, (field) => randomValue(field, random, ids));
}

function randomValue(spec: FieldSpec, random: Random, ids: readonly number[]): Value {
  switch (spec.type) {
    case 'bool':
      return random() < 0.2;
    case 'int': {
      // Small values are the ones that a game is likeliest to accept.
      const low = Math.max(spec.min, Math.min(-10, spec.max - 20));
      return low + Math.floor(random() * (Math.min(spec.max, low + 20) - low + 1));
    }
    case 'float':
      return spec.min + random() * (spec.max - spec.min);
    case 'angle':
      return random() * 2 * Math.PI;
    case 'enum':
      return pick(spec.choices, random);
    case 'string':
      return pick(WORDS, random).slice(0, spec.maxBytes);
    case 'entity':
      return pick(ids, random) ?? null;
    case 'list':
      return Array.from({ length: Math.floor(random() * Math.min(4, spec.maxLength + 1)) }, () =>
        randomValue(spec.item, random, ids),
      );
    case 'struct':
      return randomRecord(spec.fields, random, ids);
    case 'map':
      return EMPTY_MAP;
  }
}

// What the inspector's page is told of the store.
import type { Target } from '../../../lib/model/identity.ts';
import type { Value } from '../../../lib/schema/spec.ts';
import type { DeadLetter } from './dead-letters.ts';
import type { Change } from './history.ts';

export interface StoredRecord {
  target: Target;
  /** What those who watch it call it. */
  watched: string;
  fields: Record<string, Value>;
  /** The latest, newest first. */
  history: Change[];
}

export interface NameList {
  names: string[];
  isWhole: boolean;
}

export interface LetterList {
  /** The latest, newest first. */
  letters: DeadLetter[];
  count: number;
}

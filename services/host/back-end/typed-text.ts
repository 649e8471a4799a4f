// What staff type, at a terminal or in the inspector.
import { messageOf, SetupError } from '../../../lib/runtime/errors.ts';
import type { SchemaSpec } from '../../../lib/schema/spec.ts';

/** An id, `KIND:KEY`, `player:NAME`, JSON, or else a player's name as it is. */
export function parseTarget(text: string, { keyed = {} }: SchemaSpec): never {
  if (/^\d+$/.test(text)) return Number(text) as never;
  if (text.startsWith('{')) return parseJsonArgument(text, 'The target', `'{"player":"ann"}'`) as never;
  const kind = Object.keys(keyed).find((each) => text.startsWith(`${each}:`));
  return (kind ? { kind, key: text.slice(kind.length + 1) } : { player: text.replace(/^player:/, '') }) as never;
}

export function parseJsonArgument(text: string, what: string, example: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new SetupError(`${what} must be JSON, such as ${example}: ${messageOf(error)}`);
  }
}

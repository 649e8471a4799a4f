import { createHash } from 'node:crypto';
import { FIRST_INSTANCE, MAX_REGIONS } from '../schema/spaces.ts';
import { PARTS, SCRIPTS } from './generated/sources.ts';
import { BUCKETS } from './partitions.ts';
import { LIMITS, STORE_FORMAT } from './store.ts';

export interface Script {
  readonly name: string;
  readonly source: string;
  readonly sha: string;
}

export type ScriptName = keyof typeof SCRIPTS;

const FUNCTION = /^local function (\w+)\(.*\n(?:(?: .*)?\n)*end$/gm;
const assembled = new Map<ScriptName, Script>();

/**
 * A file of `scripts/`, after the prelude and the parts that its `-- uses:` line names.
 *
 * Redis checks a script that has a `#!lua` line against `maxmemory` once, before it starts, so memory can't stop one
 * halfway. A full Redis refuses those that grow the world. Those that keep it up say `allow-oom`, and write little.
 */
export function scriptNamed(name: ScriptName): Script {
  const known = assembled.get(name);
  if (known) return known;
  const [shebang, ...body] = SCRIPTS[name].split('\n');
  const uses = (/^-- uses: (.*)/.exec(body[0])?.[1].split(' ') ?? []) as (keyof typeof PARTS)[];
  const source = lean(
    [
      shebang,
      `local STORE_FORMAT, FIRST_INSTANCE, MAX_REGIONS = ${STORE_FORMAT}, ${FIRST_INSTANCE}, ${MAX_REGIONS}`,
      `local BUCKETS = ${BUCKETS}`,

      PARTS.prelude,
      ...uses.map((part) => PARTS[part]),
      'local function main()',
      ...body,
      'end',
      'return finish(main())',
    ].join('\n'),
  );
  const script = { name, source, sha: createHash('sha1').update(source).digest('hex') };
  assembled.set(name, script);
  return script;
}

/** Redis runs all of a script's top level in each call. So it gets no table of limits, and no function that it doesn't use. */
function lean(whole: string): string {
  let source = whole
    .replace(/^ *--.*\n/gm, '')
    .replace(/LIMITS\.(\w+)/g, (_, name: keyof typeof LIMITS) => `${LIMITS[name]}`);
  for (let before; source !== before;) {
    const all = (before = source);
    source = all.replace(FUNCTION, (text, name: string) =>
      new RegExp(`\\b${name}\\b`).test(all.replace(text, '')) ? text : '',
    );
  }
  return source;
}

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

const LIMITS_TABLE = Object.entries(LIMITS).map(([name, value]) => `${name} = ${value}`);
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
  const source = [
    shebang,
    `local STORE_FORMAT, FIRST_INSTANCE, MAX_REGIONS = ${STORE_FORMAT}, ${FIRST_INSTANCE}, ${MAX_REGIONS}`,
    `local BUCKETS = ${BUCKETS}`,
    `local LIMITS = { ${LIMITS_TABLE.join(', ')} }`,
    PARTS.prelude,
    ...uses.map((part) => PARTS[part]),
    'local function main()',
    ...body,
    'end',
    'return finish(main())',
  ].join('\n');
  const script = { name, source, sha: createHash('sha1').update(source).digest('hex') };
  assembled.set(name, script);
  return script;
}

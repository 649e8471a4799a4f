import { createHash } from 'node:crypto';
import { PRELUDE } from './prelude.ts';

export interface Script {
  source: string;
  sha: string;
}

/**
 * Redis checks a script that has a `#!lua` line against `maxmemory` once, before it starts, so memory can't stop one
 * halfway. A full Redis refuses those that grow the world. Those that keep it up write little, or free memory.
 */
const SHEBANGS = {
  reads: '#!lua flags=no-writes',
  upkeep: '#!lua flags=allow-oom',
  grows: '#!lua',
} as const;

/** KEYS[1] is the world's hash and ARGV[1] the bells' channel prefix. `body` takes the other arguments. */
export function script(effect: keyof typeof SHEBANGS, helpers: string[], body: string): Script {
  const source = `${SHEBANGS[effect]}
${PRELUDE}
${helpers.join('')}
local function main()
${body}
end

local reply = main()
-- A bell is only a hint, so one that is refused must not fail a script that has done its work.
for bell in pairs(bells) do redis.pcall('PUBLISH', BELL_PREFIX .. bell, '') end
return reply
`;
  return { source, sha: createHash('sha1').update(source).digest('hex') };
}

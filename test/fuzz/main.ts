// The fuzzing of `npm run soak`. It runs in a child with a small heap and a deadline, so a hang or a huge allocation fails it.
import { spawnSync } from 'node:child_process';
import { table } from '../../tools/cli/terminal.ts';
import { KINDS, fuzzCluster } from './cluster.ts';
import { fuzzParsers } from './parsers.ts';

const SEED = Number(process.env.SEED ?? 1);
const CASES = 1_000_000;
const WORLDS = Number(process.env.WORLDS ?? 40);
const HEAP = '--max-old-space-size=256';

if (!process.execArgv.includes(HEAP)) {
  const args = [HEAP, ...process.execArgv, process.argv[1]];
  const { status, signal } = spawnSync(process.execPath, args, { stdio: 'inherit', timeout: 15 * 60_000 });
  if (signal) console.error(`The fuzzer hung, or ran out of memory (${signal}).`);
  process.exit(status ?? 1);
}

const rows = Object.entries(await fuzzParsers(CASES, SEED)).map(([name, { accepted, refused }]) => [
  name,
  `${accepted}`,
  `${refused}`,
]);
console.log(table([['Parser', 'Accepted', 'Refused'], ...rows]));
for (const kind of KINDS) {
  let damaged = 0;
  for (let seed = SEED; seed < SEED + WORLDS; seed++) {
    damaged += await fuzzCluster(kind, seed).catch((error) => {
      console.error(`Damage to each ${kind} failed at seed ${seed}:`, error);
      process.exitCode = 1;
      return 0;
    });
  }
  console.log(`${WORLDS} running clusters, with ${damaged} of each ${kind} damaged`);
}

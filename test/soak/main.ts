import { fork, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { isPartitioned, simulate } from './simulate.ts';

const USAGE =
  'npm run soak -- [--first 1] [--count 2000] [--workers 2] [--bail] [--partitioned] [--seed N, to replay one]';

function options() {
  const text = { type: 'string' };
  const { bail, partitioned, ...numbers } = parseArgs({
    options: {
      first: text,
      count: text,
      workers: text,
      seed: text,
      bail: { type: 'boolean' },
      partitioned: { type: 'boolean' },
    },
  }).values;
  for (const [name, value] of Object.entries(numbers)) {
    if (!/^[1-9]\d{0,8}$/.test(value)) throw new Error(`--${name} takes a positive whole number, not "${value}"`);
    numbers[name] = Number(value);
  }
  return { first: 1, count: 2000, workers: 2, bail, partitioned, ...numbers };
}

/** Runs seeds in a worker until `take` has none left. A worker that dies fails its seed, and is replaced. */
function work(take, report) {
  return new Promise((resolve) => {
    let seed = take();
    if (seed === undefined) return resolve();
    const worker = fork(new URL('worker.ts', import.meta.url));
    worker.send(seed);
    worker.on('message', (result) => {
      report(seed, result);
      seed = take();
      if (seed === undefined) worker.disconnect();
      else worker.send(seed);
    });
    worker.on('exit', (code, signal) => {
      if (seed === undefined) return resolve();
      report(seed, { failure: `the worker exited with ${signal ?? code}` });
      resolve(work(take, report));
    });
  });
}

async function soak({ first, count, workers, bail, partitioned }) {
  const start = performance.now();
  const tally = { seeds: 0, failed: 0, commands: 0 };
  const summary = () =>
    `${tally.seeds - tally.failed} of ${tally.seeds} seeds passed, with ${tally.commands} commands, ` +
    `in ${((performance.now() - start) / 1000).toFixed(0)} s`;
  const seeds = [];
  for (let seed = first; seeds.length < count; seed++) if (!partitioned || isPartitioned(seed)) seeds.push(seed);
  const take = () => (bail && tally.failed > 0 ? undefined : seeds.shift());
  const report = (seed, { failure, commands = 0 }) => {
    tally.seeds++;
    tally.commands += commands;
    if (failure !== undefined) {
      tally.failed++;
      console.error(`Seed ${seed} failed at ${failure}\n  Replay it: npm run soak -- --seed ${seed}`);
    }
    if (tally.seeds % 250 === 0 && tally.seeds < count) console.log(`So far, ${summary()}`);
  };
  await Promise.all(Array.from({ length: workers }, () => work(take, report)));
  console.log(summary());
  if (tally.failed > 0) process.exitCode = 1;
}

let given;
try {
  given = options();
} catch (error) {
  console.error(`${error.message}\nUsage: ${USAGE}`);
  process.exit(2);
}
if (given.seed === undefined) await soak(given);
else {
  await simulate(given.seed, console.log);
  console.log(`Seed ${given.seed} passed`);
}

if (process.argv.length === 2) {
  const fuzzer = fileURLToPath(new URL('../fuzz/main.ts', import.meta.url));
  if (spawnSync(process.execPath, [...process.execArgv, fuzzer], { stdio: 'inherit' }).status !== 0)
    process.exitCode = 1;
}

import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { Argument, Command, Option } from 'commander';
import { table } from '../tools/cli/table.ts';
import { plot } from './plot.ts';
import { runCluster } from './processes/cluster.ts';
import { SCENARIOS, type Results, type ScenarioName } from './scenarios.ts';
import { ROWS } from './targets.ts';
import type { Verdict } from './verdicts.ts';

const NAMES = Object.keys(SCENARIOS) as ScenarioName[];
const SUSTAIN_SECONDS = 20;

const program = new Command('npm run bench --')
  .addArgument(new Argument('[scenario...]', 'default: all').choices(NAMES))
  .option('--json', 'print every figure as JSON')
  .option('--plot <file>', 'also write a plot, as SVG')
  .option('--sustain <bots...>', 'only try the real cluster with each of these numbers of bots')
  .addOption(new Option('--here').hideHelp())
  .parse();
const flags = program.opts<{ json?: boolean; plot?: string; sustain?: string[]; here?: boolean }>();
const chosen = program.args.length > 0 ? (program.args as ScenarioName[]) : NAMES;

function inChild(name: ScenarioName): unknown {
  console.error(`running ${name}`);
  const command = [...process.execArgv, fileURLToPath(import.meta.url), '--here', name];
  return JSON.parse(
    execFileSync(process.execPath, command, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }),
  );
}

/** Leaves out the rows that need a scenario that was not chosen. */
function judge(results: Partial<Results>): Verdict[] {
  const absent = new Error();
  const guarded = new Proxy(results, {
    get(target, name: ScenarioName) {
      if (!(name in target)) throw absent;
      return target[name];
    },
  });
  return ROWS.flatMap((row) => {
    try {
      return [row(guarded as Results)];
    } catch (error) {
      if (error === absent) return [];
      throw error;
    }
  });
}

if (flags.here) console.log(JSON.stringify(await SCENARIOS[chosen[0]]()));
else if (flags.sustain) {
  for (const bots of flags.sustain) {
    const { connected, reconnects, slowestSnapshotsPerSecond, swarmBusy } = (
      await runCluster(Number(bots), SUSTAIN_SECONDS)
    ).report;
    console.log(JSON.stringify({ bots: Number(bots), connected, reconnects, slowestSnapshotsPerSecond, swarmBusy }));
  }
} else {
  const results = Object.fromEntries(chosen.map((name) => [name, inChild(name)])) as Partial<Results>;
  const verdicts = judge(results);
  const machine = `${cpus().length} cores of ${cpus()[0].model.trim()}, Node ${process.versions.node}`;
  const rows = verdicts.map(({ what, measured, target = '', met }) => [
    what,
    measured,
    target,
    met === false ? 'MISSED' : '',
  ]);
  const withoutTicks = (key: string, value: unknown): unknown => (key === 'zoneTickMs' ? undefined : value);
  console.log(
    flags.json
      ? JSON.stringify({ machine, verdicts, results }, withoutTicks, 2)
      : `${machine}\n\n${table([['', 'Measured', 'Target'], ...rows])}`,
  );
  if (flags.plot) writeFileSync(flags.plot, plot(results as Results));
  process.exitCode = verdicts.some(({ met }) => met === false) ? 1 : 0;
}

import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { Argument, Command, Option } from 'commander';
import { messageOf } from '../lib/runtime/errors.ts';
import { plot } from './plot.ts';
import { runCluster } from './processes/cluster.ts';
import { readRecording } from './recording.ts';
import { judgeReplay, nameOf, type Replay, type ReplayName, REPLAYS } from './replays.ts';
import { type Results, type ScenarioName, SCENARIOS } from './scenarios.ts';
import { ROWS } from './targets.ts';
import { tableOf, type Verdict } from './verdicts.ts';

const NAMES = Object.keys(SCENARIOS) as ScenarioName[];
const SUSTAIN_SECONDS = 20;

const program = new Command('npm run bench --')
  .addArgument(new Argument('[scenario...]', 'default: all').choices(NAMES))
  .option('--trace <file...>', 'also replay these recordings of people')
  .option('--json', 'print every figure as JSON')
  .option('--plot <file>', 'also write a plot, as SVG')
  .option('--sustain <bots...>', 'only try the real cluster with each of these numbers of bots')
  .addOption(new Option('--here').hideHelp())
  .addOption(new Option('--replay <name>').hideHelp())
  .parse();
const flags = program.opts<{
  trace?: string[];
  json?: boolean;
  plot?: string;
  sustain?: string[];
  here?: boolean;
  replay?: ReplayName;
}>();
const traces = flags.trace ?? [];
const chosen = program.args.length > 0 ? (program.args as ScenarioName[]) : NAMES;

/** Its figures are its last line, since a build may print before them. */
function inChild(...parameters: string[]): unknown {
  console.error(`running ${parameters.slice(1).join(' ')}`);
  const command = [...process.execArgv, fileURLToPath(import.meta.url), ...parameters];
  const output = execFileSync(process.execPath, command, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
  return JSON.parse(output.trimEnd().split('\n').at(-1)!);
}

function replay(file: string): Replay {
  const runs = Object.keys(REPLAYS).map((name) => [name, inChild('--replay', name, '--trace', file)]);
  return { name: nameOf(file), ...Object.fromEntries(runs) } as Replay;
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
else if (flags.replay) console.log(JSON.stringify(await REPLAYS[flags.replay](traces[0])));
else if (flags.sustain) {
  for (const bots of flags.sustain) {
    const { connected, reconnects, slowestSnapshotsPerSecond, swarmBusy } = (
      await runCluster(Number(bots), SUSTAIN_SECONDS)
    ).report;
    console.log(JSON.stringify({ bots: Number(bots), connected, reconnects, slowestSnapshotsPerSecond, swarmBusy }));
  }
} else {
  try {
    traces.forEach(readRecording);
  } catch (error) {
    program.error(`error: --trace: ${messageOf(error)}`);
  }
  const replays = traces.map(replay);
  const results = Object.fromEntries(chosen.map((name) => [name, inChild('--here', name)])) as Partial<Results>;
  const verdicts = [...replays.flatMap(judgeReplay), ...judge(results)];
  const machine = `${cpus().length} cores of ${cpus()[0].model.trim()}, Node ${process.versions.node}`;

  const withoutTicks = (key: string, value: unknown): unknown => (key === 'zoneTickMs' ? undefined : value);
  console.log(
    flags.json
      ? JSON.stringify({ machine, verdicts, replays, results }, withoutTicks, 2)
      : `${machine}\n\n${tableOf(verdicts)}`,
  );
  if (flags.plot) writeFileSync(flags.plot, plot(replays, results as Results));
  process.exitCode = verdicts.some(({ met }) => met === false) ? 1 : 0;
}

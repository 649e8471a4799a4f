import { Argument, Command } from 'commander';
import { atMost, fixed, multiple, tableOf, type Verdict } from '../verdicts.ts';
import { runCrossings } from './crossings.ts';
import { type Growth, runGrowth } from './growth.ts';
import { runMembers } from './members.ts';
import { POPULATION, runShards } from './shards.ts';

const SIZES = [4, 16, 64];
const COSTS: [keyof Growth, string, hasTarget?: true][] = [
  ['storeCalls', 'store calls', true],
  ['busBytes', 'bus bytes', true],
  ['linkMessages', 'link messages', true],
  ['storeBytes', 'store bytes'],
];

async function shards(): Promise<Verdict[]> {
  const [one, four] = [await runShards(1), await runShards(4)];
  const loadOf = ({ perSecond }: typeof one): string =>
    Object.values(perSecond)
      .map((rate) => fixed(rate, 0))
      .join('; ');
  return [
    multiple(
      `The busiest of 4 shards against 1, for ${fixed(POPULATION)} players: CPU ms a second`,
      Math.max(...four.cpuMs),
      one.cpuMs[0],
      0.4,
    ),
    { what: 'The same: each of the 4', measured: four.cpuMs.map((ms) => fixed(ms)).join('; ') },
    { what: 'The same: commands, commits and handoffs a second', measured: `${loadOf(four)} against ${loadOf(one)}` },
  ];
}

async function growth(): Promise<Verdict[]> {
  const verdicts: Verdict[] = [];
  for (const affinity of [true, false]) {
    const runs: Growth[] = [];
    for (const zones of SIZES) runs.push(await runGrowth(zones, affinity));
    const how = `${affinity ? 'With' : 'Without'} affinity, at ${SIZES.join(', ')} zones`;
    const figures = (cost: keyof Growth): string =>
      runs.map((run) => (Number.isNaN(run[cost]) ? '-' : fixed(run[cost], 2))).join('; ');
    for (const [cost, name, hasTarget] of COSTS) {
      const ratio = runs[2][cost] / runs[1][cost];
      const verdict = {
        what: `${how}: ${name} a second for each player`,
        measured: `${figures(cost)}: ${fixed(ratio, 2)} ×`,
      };
      verdicts.push(affinity && hasTarget ? { ...verdict, target: '≤ 1.5 ×', met: ratio <= 1.5 } : verdict);
    }
    verdicts.push({ what: `${how}: a gateway's links`, measured: figures('linksPerGateway') });
    verdicts.push({
      what: `${how}: partition 0's further calls a second for each member`,
      measured: figures('membershipCalls'),
    });
  }
  return verdicts;
}

async function crossings(): Promise<Verdict[]> {
  const { within, between } = await runCrossings();
  return [
    atMost(`Gaps in views, in ${between.crossings} handoffs between partitions`, between.gaps, 0, 'ticks'),
    { what: `The same in ${within.crossings} within one`, measured: `${within.gaps} ticks` },
    {
      what: 'Ticks that an avatar waits, at the mean: between partitions; within one',
      measured: `${fixed(between.meanWait, 3)}; ${fixed(within.meanWait, 3)}`,
      target: '≤ 1 more',
      met: between.meanWait <= within.meanWait + 1,
    },
  ];
}

async function members(): Promise<Verdict[]> {
  const [few, many] = [await runMembers(120), await runMembers(1200)];
  return [multiple("A beat among 1,200 members against 120: Redis's CPU µs", many, few)];
}

const PARTS = { members, shards, growth, crossings };
const { args } = new Command('npm run bench:scale --')
  .addArgument(new Argument('[part...]', 'default: all').choices(Object.keys(PARTS)))
  .parse();
const verdicts: Verdict[] = [];
for (const name of args.length > 0 ? args : Object.keys(PARTS)) {
  console.error(`running ${name}`);
  verdicts.push(...(await PARTS[name as keyof typeof PARTS]()));
}
console.log(tableOf(verdicts));
process.exitCode = verdicts.some(({ met }) => met === false) ? 1 : 0;

import type { Results } from '../scenarios.ts';
import { atMost, fixed, multiple, type Verdict } from '../verdicts.ts';

export const IDLE_ROWS: ((results: Results) => Verdict)[] = [
  ({ empty: { small, large } }) =>
    multiple('Empty 64 × 64 against 4 × 4: CPU ms a second', large.cpuMs, small.cpuMs, 2),
  ({ empty: { small, large } }) => multiple('The same: Redis commands a second', large.commands, small.commands, 2),
  ({ empty: { small, large } }) => multiple('The same: AOF bytes a second', large.aofBytes, small.aofBytes),
  ({ idleMemory: { made, loaded } }) =>
    atMost('An idle entity, of a million', Math.max(made.live, loaded.live), 400, 'bytes'),
  ({ timers: { none, waiting } }) =>
    multiple('100,000 timers against none: CPU ms a second', waiting.cpuMs, none.cpuMs, 1.1),
  ({ writes }) =>
    multiple('Bytes a command writes: 9,000 timers against none', writes.withTimersBytes, writes.plainBytes, 2),
  ({ writes: { chestWrites } }) => ({
    ...atMost('Calls that change nothing of 500 kB', chestWrites.looked, 0, 'rows written'),
    met: chestWrites.made === 1 && chestWrites.looked === 0,
  }),
  (r) => atMost('Adding a zone to 400,000: longest gap', r.addZone.gapMs, 250, 'ms'),
  (r) => atMost('Adding a zone to a million: longest gap', r.addZoneMillion.gapMs, 250, 'ms'),
  (r) => atMost('The same: slowest script', r.addZoneMillion.slowestScriptMs, 50, 'ms'),
  (r) => atMost('The same: regions lost', r.addZoneMillion.lost, 0, 'regions'),
  (r) => atMost('Killing one zone of two, 400,000: longest gap', r.killZone.gapMs, 3000, 'ms'),
  (r) => atMost('Placing 4,096 regions', r.placement.worst.ms, 20, 'ms'),
  (r) => atMost('Redis 50 ms away: wait for borders in a tick', r.farRedis.waitMs, 1, 'ms'),
  ...(['near', 'far'] as const).map((name) => (r: Results) => {
    const { ticksBehind, commandMs } = r[`${name}Redis`];
    return {
      what: `A ${name} Redis: across a border; a command`,
      measured: `${ticksBehind} ticks behind; ${fixed(commandMs, 0)} ms`,
    };
  }),
];

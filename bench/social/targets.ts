import type { Results } from '../scenarios.ts';
import { atMost, fixed, multiple, type Verdict } from '../verdicts.ts';

export const SOCIAL_ROWS: ((results: Results) => Verdict)[] = [
  ({ maps: { small, large } }) =>
    multiple('A change in a map of 100,000 against 100: CPU µs', large.cpuMicros, small.cpuMicros, 2),
  ({ maps: { small, large } }) => multiple('The same: bytes to Redis', large.redisBytes, small.redisBytes, 2),
  ({ maps: { large } }) => atMost('The same: to a client', large.clientBytes, 39, 'bytes'),
  ({ sleepers: { none, million } }) =>
    multiple("A million keys asleep against none: a zone's CPU ms a second", million.cpuMs, none.cpuMs, 1.1),
  ({ sleepers: { none, million } }) =>
    multiple('The same: its live kB', million.liveBytes / 1000, none.liveBytes / 1000, 1.1),
  ({ hotKey: { asks } }) => ({
    what: 'Asks to one key, a second',
    measured: fixed(asks, 0),
    target: '≥ 5,000',
    met: asks >= 5000,
  }),
  ({ hotKey: { zones, gateway, redis, clients } }) => ({
    what: 'The same: cores for zones, gateway, Redis, clients',
    measured: [zones, gateway, redis, clients].map((cores) => fixed(cores, 2)).join('; '),
  }),
  ({ askDelay: { plain, awake } }) =>
    atMost('Asking a key in another zone, beyond a plain command', awake - plain, 3, 'ticks'),
  ({ askDelay: { plain, asleep } }) => ({
    what: 'The same, if the key sleeps',
    measured: `${fixed(asleep - plain)} ticks`,
  }),
  ({ chat: { few, all } }) =>
    multiple('Chat to 5,000 watchers against 4: bytes a second to Redis', all.redis, few.redis, 2),
  ({ chat: { few, all } }) => multiple('The same: on each link', all.link, few.link, 2),
];

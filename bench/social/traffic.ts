import { setTimeout } from 'node:timers/promises';
import { homeOf } from '../../lib/cluster/targets.ts';
import { metric } from '../../test/support/cluster.ts';
import { waitFor } from '../../test/support/wait.ts';
import { cpuMicros, infoOf } from '../processes/probes.ts';
import { quantile } from '../statistics.ts';
import { ratesOf, withTown } from './site.ts';
import { hall } from './town.ts';

const ASKERS = 200;
const ASKS_IN_FLIGHT = 16;
const WATCH_MS = 20_000;
const WATCHERS = 5000;
const GATEWAYS = 4;
const LINES_PER_SECOND = 5;

/** Answers in a second, and the share of a core that each part takes. */
export type HotKey = Record<'asks' | 'zones' | 'gateway' | 'redis' | 'clients', number>;

export function runHotKey(): Promise<HotKey> {
  return withTown({ zones: 2, players: ASKERS }, async ({ players, zones, gateways, redisPid }) => {
    const counts = new Set<number>();
    let [asks, asking] = [0, true];
    const askers = players.flatMap((player) =>
      Array.from({ length: ASKS_IN_FLIGHT }, async () => {
        for (; asking; asks++) counts.add((await player.command('count', { key: 'hot' })).count);
      }),
    );
    const cores = (pids: number[]): number => cpuMicros(pids) / 1e6;
    const read = async (): Promise<HotKey> => ({
      asks,
      zones: cores(zones.map(({ pid }) => pid)),
      gateway: cores([gateways[0].pid]),
      redis: cores([redisPid]),
      clients: cores([process.pid]),
    });
    await setTimeout(WATCH_MS / 2);
    const rates = await ratesOf(read, () => setTimeout(WATCH_MS));
    asking = false;
    await Promise.all(askers);
    if (counts.size !== asks || counts.has(asks + 1)) throw new Error('the asks were not each counted once');
    return rates;
  });
}

/** Medians, in ticks. */
export function runAskDelay(): Promise<Record<'plain' | 'awake' | 'asleep', number>> {
  return withTown({ zones: 2 }, async ({ players: [player], zones }) => {
    await waitFor(async () => (await metric(zones[0], 'shardless_regions')) === 1, 'a region in each zone');
    const far = Array.from({ length: 400 }, (_, i) => `k${i}`).filter((key) => homeOf(hall(key), player.schema) === 1);
    const ticksOf = async (command: (i: number) => Promise<unknown>): Promise<number> => {
      const times: number[] = [];
      for (let i = 0; i < 100; i++, await setTimeout((17 * i) % 50)) {
        const sentAt = performance.now();
        await command(i);
        times.push(performance.now() - sentAt);
      }
      return quantile(times, 0.5) / 50;
    };
    return {
      plain: await ticksOf(() => player.command('plain', {})),
      awake: await ticksOf(() => player.command('count', { key: far[0] })),
      asleep: await ticksOf((i) => player.command('count', { key: far[i + 1] })),
    };
  });
}

/** What the lines add in a second. */
export type ChatBytes = Record<'redis' | 'link', number>;

/** The world ticks twice a second, so that two cores can play 5,000 real clients beside it. */
export function runChat(): Promise<{ few: ChatBytes; all: ChatBytes }> {
  return withTown(
    { gateways: GATEWAYS, players: WATCHERS, tickRate: 2 },
    async ({ players, zones, redis, backEnd }) => {
      const guild = hall('guild');
      let heard = 0;
      for (const player of players) player.onEvent('said', () => heard++);
      const read = async (): Promise<ChatBytes> => ({
        redis: await infoOf(redis, 'total_net_input_bytes'),
        link: (await metric(zones, 'shardless_watch_sent_bytes_total')) / GATEWAYS,
      });
      const measure = async (count: number): Promise<ChatBytes> => {
        const watchers = players.slice(0, count);
        await Promise.all(watchers.map((player) => player.command('watch', { key: guild.key })));
        await waitFor(() => watchers.every((player) => player.watched.get(guild)), 'the watchers', 60_000);
        await setTimeout(WATCH_MS);
        const before = await ratesOf(read, () => setTimeout(WATCH_MS / 2));
        const lines = (LINES_PER_SECOND * WATCH_MS) / 1000;
        const say = (i: number): Promise<unknown> =>
          setTimeout((1000 * i) / LINES_PER_SECOND).then(() =>
            backEnd.send(guild, 'say', { text: `who is up for the crypt tonight? (${i})` }),
          );
        heard = 0;
        const busy = await ratesOf(read, () => Promise.all(Array.from({ length: lines }, (_, i) => say(i))));
        await waitFor(() => heard === lines * count, 'every watcher to hear every line', 30_000);
        const after = await ratesOf(read, () => setTimeout(WATCH_MS / 2));
        return {
          redis: busy.redis - (before.redis + after.redis) / 2,
          link: busy.link - (before.link + after.link) / 2,
        };
      };
      return { few: await measure(GATEWAYS), all: await measure(WATCHERS) };
    },
  );
}

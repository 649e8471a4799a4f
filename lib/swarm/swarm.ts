import { performance } from 'node:perf_hooks';
import { type Client, connect, type ConnectOptions } from '../client/index.ts';
import { messageOf } from '../runtime/errors.ts';
import { seededRandom } from '../runtime/random.ts';
import { emptySample, type Sample } from './sample.ts';
import { type BotContext, wander } from './wander.ts';

const DEFAULT_PER_SECOND = 200;
const DEFAULT_COMMANDS_PER_SECOND = 0.05;
/** A bot's own snapshot rate counts once it has played this long. */
const RATED_AFTER_MS = 1000;

export interface SwarmOptions {
  urls: readonly string[];
  count: number;
  /** When it is one of several: it runs only every `stride`th bot, from `first` on. */
  first?: number;
  stride?: number;
  /** The time over which the bots connect. Default: 200 a second. */
  rampSeconds?: number;
  seed?: number;
  commandsPerSecond?: number;
  network?: ConnectOptions['network'];
  udp?: boolean;
  /** Gives each bot its token. Default: they are guests. */
  token?(index: number): Promise<string>;
  /** Plays one bot, in place of the random player. */
  script?: BotScript;
}

export type BotScript = (client: Client, bot: BotContext) => unknown;

interface Bot {
  client: Client;
  connectedAt: number;
  /** When it was last sampled, and its stats then. */
  sampledAt: number;
  stats: Pick<Client['stats'], 'bytesReceived' | 'snapshots' | 'fullSnapshots' | 'lostSnapshots'>;
}

/** Bots in one thread, on the public SDK. */
export class Swarm {
  private readonly bots: Bot[] = [];
  private readonly timers: NodeJS.Timeout[] = [];
  private pending = emptySample();
  private loop = performance.eventLoopUtilization();
  private closed = false;

  constructor(private readonly options: SwarmOptions) {}

  start(): void {
    const { count, first = 0, stride = 1, rampSeconds = count / DEFAULT_PER_SECOND } = this.options;
    for (let i = first; i < count; i += stride) {
      this.timers.push(setTimeout(() => void this.launch(i), (1000 * rampSeconds * i) / count));
    }
  }

  /** What has happened since the last sample. */
  sample(): Sample {
    const sample = this.pending;
    const now = performance.now();
    this.pending = emptySample();
    const loop = performance.eventLoopUtilization();
    sample.busy = performance.eventLoopUtilization(loop, this.loop).utilization;
    this.loop = loop;
    for (const bot of this.bots) {
      const { stats, status } = bot.client;
      sample.botSeconds += (now - bot.sampledAt) / 1000;
      sample.bytes += stats.bytesReceived - bot.stats.bytesReceived;
      sample.snapshots += stats.snapshots - bot.stats.snapshots;
      sample.fullSnapshots += stats.fullSnapshots - bot.stats.fullSnapshots;
      sample.lostSnapshots += stats.lostSnapshots - bot.stats.lostSnapshots;
      Object.assign(bot, { sampledAt: now, stats });
      if (now - bot.connectedAt >= RATED_AFTER_MS) {
        sample.slowestRate = Math.min(sample.slowestRate, (1000 * stats.snapshots) / (now - bot.connectedAt));
      }
      if (status !== 'connected') continue;
      sample.connected++;
      if (stats.transport === 'udp') sample.onUdp++;
      if (stats.roundTripMs > 0) sample.roundTripsMs.push(stats.roundTripMs);
    }
    return sample;
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const timer of this.timers) clearTimeout(timer);
    await Promise.all(this.bots.map(({ client }) => client.close()));
  }

  private async launch(index: number): Promise<void> {
    const {
      urls,
      network,
      udp = false,
      token,
      script,
      seed = 1,
      commandsPerSecond = DEFAULT_COMMANDS_PER_SECOND,
    } = this.options;
    const fail = (error: unknown): void => {
      const message = messageOf(error);
      this.pending.errors[message] = (this.pending.errors[message] ?? 0) + 1;
    };
    try {
      const client = await connect(urls, { network, udp, token: token && (() => token(index)) });
      if (this.closed) return await client.close();
      const stats = { bytesReceived: 0, snapshots: 0, fullSnapshots: 0, lostSnapshots: 0 };
      this.bots.push({ client, connectedAt: performance.now(), sampledAt: performance.now(), stats });
      client.on('status', (status, error) => {
        if (status === 'reconnecting') this.pending.reconnects++;
        else if (error) fail(error);
      });
      const bot = { index, random: seededRandom(seed * 2 ** 32 + index), fail };
      await (script ? script(client, bot) : wander(client, bot, commandsPerSecond));
    } catch (error) {
      if (!this.closed) fail(error);
    }
  }
}

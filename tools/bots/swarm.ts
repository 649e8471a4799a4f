import { connect, type Client, type ConnectOptions } from '../../lib/client/index.ts';
import { messageOf } from '../../lib/runtime/errors.ts';
import { seededRandom } from '../../lib/runtime/random.ts';
import { emptySample, type Sample } from './report.ts';
import { wander, type BotContext } from './wander.ts';

const DEFAULT_PER_SECOND = 200;
const DEFAULT_COMMANDS_PER_SECOND = 0.05;

export interface SwarmOptions {
  urls: readonly string[];
  count: number;
  /** The index of this swarm's first bot, when it is one of several. */
  first?: number;
  /** The time over which the bots connect. Default: 200 a second. */
  rampSeconds?: number;
  seed?: number;
  commandsPerSecond?: number;
  network?: ConnectOptions['network'];
  /** Gives each bot its token. Default: they are guests. */
  token?(index: number): Promise<string>;
  /** Plays one bot, in place of the random player. */
  script?(client: Client, bot: BotContext): unknown;
}

interface Bot {
  client: Client;
  /** When it was last sampled, and its stats then. */
  sampledAt: number;
  stats: Pick<Client['stats'], 'bytesReceived' | 'snapshots' | 'fullSnapshots' | 'lostSnapshots'>;
}

/** Bots in one thread, on the public SDK. */
export class Swarm {
  private readonly bots: Bot[] = [];
  private readonly timers: NodeJS.Timeout[] = [];
  private pending = emptySample();
  private closed = false;

  constructor(private readonly options: SwarmOptions) {}

  start(): void {
    const { count, first = 0, rampSeconds = count / DEFAULT_PER_SECOND } = this.options;
    for (let i = 0; i < count; i++) {
      this.timers.push(setTimeout(() => void this.launch(first + i), (1000 * rampSeconds * i) / count));
    }
  }

  /** What has happened since the last sample. */
  sample(): Sample {
    const sample = this.pending;
    const now = performance.now();
    this.pending = emptySample();
    for (const bot of this.bots) {
      const { stats, status } = bot.client;
      sample.botSeconds += (now - bot.sampledAt) / 1000;
      sample.bytes += stats.bytesReceived - bot.stats.bytesReceived;
      sample.snapshots += stats.snapshots - bot.stats.snapshots;
      sample.fullSnapshots += stats.fullSnapshots - bot.stats.fullSnapshots;
      sample.lostSnapshots += stats.lostSnapshots - bot.stats.lostSnapshots;
      Object.assign(bot, { sampledAt: now, stats });
      if (status !== 'connected') continue;
      sample.connected++;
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
    const { urls, network, token, script, seed = 1, commandsPerSecond = DEFAULT_COMMANDS_PER_SECOND } = this.options;
    const fail = (error: unknown): void => {
      const message = messageOf(error);
      this.pending.errors[message] = (this.pending.errors[message] ?? 0) + 1;
    };
    try {
      const client = await connect(urls, { network, token: token && (() => token(index)) });
      if (this.closed) return await client.close();
      const stats = { bytesReceived: 0, snapshots: 0, fullSnapshots: 0, lostSnapshots: 0 };
      this.bots.push({ client, sampledAt: performance.now(), stats });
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

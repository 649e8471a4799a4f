import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../../lib/client/index.ts';
import { seededRandom } from '../../../lib/runtime/random.ts';
import { PATIENCE_MS } from '../../support/node-process.ts';
import { waitFor } from '../../support/wait.ts';
import { GOLD, schema } from './game.ts';

/** Bots that walk and pay one another, and note anything that a player would notice. */
export class Traders {
  readonly clients = [];
  readonly faults: string[] = [];
  payments = 0;
  private gapMs = 0;
  private waiting = 0;
  private readonly random = seededRandom(1);
  private timer;

  static async join(context, urls: string[], count: number, span: number): Promise<Traders> {
    const traders = new Traders();
    context.onTestFinished(() => traders.leave());
    while (traders.clients.length < count) {
      const batch = Array.from({ length: 10 }, () =>
        connect(urls, { schema, params: { span }, udp: false, timeoutMs: PATIENCE_MS }),
      );
      for (const client of await Promise.all(batch)) traders.watch(client);
    }
    traders.timer = setInterval(() => traders.act(), 50);
    return traders;
  }

  /** The longest that any client went without a snapshot while `change` ran, and just after. */
  async gapDuring(change: () => Promise<unknown>): Promise<number> {
    this.gapMs = 0;
    await change();
    await this.playOn();
    return this.gapMs;
  }

  /** Until a payment has gone through, and each client has had half a second's snapshots. */
  async playOn(): Promise<void> {
    const [ticks, payments] = [this.clients.map(({ tick }) => tick), this.payments];
    const playing = () => this.payments > payments && this.clients.every(({ tick }, i) => tick > ticks[i] + 10);
    await waitFor(playing, 'every client to play on', PATIENCE_MS);
  }

  /** Stops trading, and lists what has gone wrong since the start. */
  async audit(): Promise<string[]> {
    clearInterval(this.timer);
    const total = () => this.clients.reduce((sum, { self }) => sum + self.gold, 0);
    const minted = GOLD * this.clients.length;
    await waitFor(() => this.waiting === 0 && total() === minted, 'the gold', PATIENCE_MS).catch(() => {});
    // A credit that was duplicated could arrive after the total has passed through the right value.
    await sleep(500);
    const again = this.clients.filter(({ self }) => self.logins !== 1).length;
    return [
      ...this.faults,
      ...(this.waiting > 0 ? [`${this.waiting} commands were never answered`] : []),
      ...(total() === minted ? [] : [`the total is ${total()}, not ${minted}`]),
      ...(again > 0 ? [`${again} players got a second session`] : []),
    ];
  }

  async leave(): Promise<void> {
    clearInterval(this.timer);
    await Promise.all(this.clients.map((client) => client.close()));
  }

  private watch(client): void {
    let seenAt = performance.now();
    this.clients.push(client);
    client.on('status', (status, error) => error && this.faults.push(`a client was ${status}: ${error.message}`));
    client.on('snapshot', () => {
      this.gapMs = Math.max(this.gapMs, performance.now() - seenAt);
      seenAt = performance.now();
    });
  }

  /** Each bot turns every two seconds or so, and pays every four. */
  private act(): void {
    const { clients, random } = this;
    const anyone = () => clients[Math.floor(random() * clients.length)];
    for (let i = 0; i < clients.length / 40; i++) anyone().setInput({ dx: 2 * random() - 1, dy: 2 * random() - 1 });
    for (let i = 0; i < clients.length / 80; i++) {
      this.waiting++;
      anyone()
        .command('pay', { player: anyone().player, amount: 1 + Math.floor(random() * 20) })
        .then(
          () => this.payments++,
          (error) => error.code !== 'rejected' && this.faults.push(`a command ended as ${error.message}`),
        )
        .finally(() => this.waiting--);
    }
  }
}

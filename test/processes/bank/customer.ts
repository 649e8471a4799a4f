import { setTimeout as sleep } from 'node:timers/promises';
import { connect, type Client } from 'shardless/client';
import { signToken } from '../../../services/host/tokens.ts';
import { nearMiddle, playerName, SIZE } from '../../support/bank-game.ts';

export const TOKEN_SECRET = 'a secret for the fault tests';
export const CUSTOMERS = 6;
const MAX_IN_FLIGHT = 4;

const below = (limit) => Math.floor(Math.random() * limit);

/** A player who keeps sending random commands, and notes what became of each. */
export class Customer {
  client: Client | undefined;
  /** The number of the latest command that was sent. */
  sent = 0;
  readonly resolved: number[] = [];
  /** Failed in a way that promises no effect. */
  readonly refused: number[] = [];
  readonly faults: string[] = [];
  /** The longest that a command has taken, and that it has had no snapshot. Only one that is not `fickle` notes these. */
  waited = { commandMs: 0, snapshotMs: 0 };
  private readonly inFlight = new Set<Promise<void>>();
  private readonly playing: Promise<void>;
  private resting = false;
  private left = false;

  /** One that is `fickle` logs out now and then, with commands in flight. */
  constructor(
    readonly name: string,
    private readonly urls: () => string[],
    private readonly fickle: boolean,
  ) {
    this.playing = this.play();
  }

  /** It logs in again by itself, at the gateways that there are by then. */
  async logOut(): Promise<void> {
    const { client } = this;
    this.client = undefined;
    await client?.close();
  }

  /** Sends no more, but stays. */
  rest(): void {
    this.resting = true;
  }

  get idle(): boolean {
    return this.inFlight.size === 0 && this.client?.status === 'connected';
  }

  async leave(): Promise<void> {
    this.left = true;
    await this.playing;
    await this.logOut();
  }

  private async play(): Promise<void> {
    while (!this.left) {
      if (!this.client) await this.logIn();
      else if (!this.resting && this.inFlight.size < MAX_IN_FLIGHT) {
        this.send(this.client);
        // Sometimes it is away for longer than the grace period, and its avatar is stored.
        if (this.fickle && below(30) === 0) await this.logOut().then(() => sleep(below(1500)));
      }
      await sleep(20 + below(80));
    }
  }

  private async logIn(): Promise<void> {
    const token = await signToken(this.name, { tokenSecret: TOKEN_SECRET }, 3600);
    try {
      this.client = await connect(this.urls(), { token, timeoutMs: 5000 });
      let lastAt = performance.now();
      this.client.on('snapshot', () => {
        this.noteWait('snapshotMs', lastAt);
        lastAt = performance.now();
      });
      this.client.on('status', (status, error) => {
        if (status === 'closed' && error) this.faults.push(`${this.name} was sent away: ${error.message}`);
      });
    } catch (error) {
      if (!['busy', 'failed'].includes(error.code)) this.faults.push(`${this.name} was refused: ${error.message}`);
    }
  }

  private noteWait(what: keyof Customer['waited'], since: number): void {
    if (!this.fickle) this.waited[what] = Math.max(this.waited[what], Math.round(performance.now() - since));
  }

  private send(client: Client): void {
    const sentAt = performance.now();
    const n = ++this.sent;
    const [name, payload] = choose(client);
    const settled = client.command(name, { n, ...payload }).then(
      (result) => {
        this.resolved.push(n);
        this.noteWait('commandMs', sentAt);
        if (result.n !== n) this.faults.push(`${this.name}'s command ${n} got the answer to ${result.n}`);
      },
      (error) => {
        if (error.code !== 'unknown') this.refused.push(n);
        if (error.code !== 'rejected' && client === this.client) {
          this.faults.push(`${this.name}'s command ${n} ended as ${error.code}: ${error.message}`);
        }
      },
    );
    this.inFlight.add(settled);
    void settled.then(() => this.inFlight.delete(settled));
  }
}

function choose(client: Client): [string, object] {
  const seen = [...client.entities.values()];
  const other = seen[below(seen.length)];
  const amount = 1 + below(4);
  if (other.kind === 'loot') return ['grab', { loot: other.id }];
  if (other.kind === 'escrow' && below(2)) return ['accept', { escrow: other.id, amount }];
  const choices: [string, object][] = [
    ['pay', { to: other.id, amount }],
    ['wire', { player: playerName(below(CUSTOMERS + 1)), amount }],
    ['offer', { amount }],
    ['drop', { amount }],
    ['renege', { to: other.id, amount }],
    ['walk', { x: nearMiddle(Math.random), y: nearMiddle(Math.random) }],
    ['teleport', below(4) ? { x: nearMiddle(Math.random), y: nearMiddle(Math.random) } : { x: below(SIZE), y: 5 }],
  ];
  return choices[below(choices.length)];
}

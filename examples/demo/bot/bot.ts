import type { Id } from 'shardless';
import type { ShardlessError } from 'shardless/client';
import { othersOf, type Game, type Of } from '../play.ts';
import { distance } from '../terrain.ts';

export interface BotContext {
  index: number;
  random(): number;
  fail(error: unknown): void;
}

const INVITE_RANGE = 20;
const ASK_AGAIN_SECONDS = 300;

/** What a bot's habits share. */
export class Bot {
  /** The player whose party it has joined, and whom it follows. */
  leader: Id | null = null;
  private readonly dueAt = new Map<string, number>();

  constructor(
    readonly client: Game,
    readonly context: BotContext,
  ) {}

  /** True at once, and then when that many seconds have passed. */
  every(what: string, seconds: number): boolean {
    const { tick, schema } = this.client;
    if (tick < (this.dueAt.get(what) ?? 0)) return false;
    this.dueAt.set(what, tick + seconds * schema.world.tickRate);
    return true;
  }

  chance(share: number): boolean {
    return this.context.random() < share;
  }

  pick<T>(choices: readonly T[]): T | undefined {
    return choices[Math.floor(this.context.random() * choices.length)];
  }

  /** The world is busy, so a refusal is no error. */
  attempt(command: Promise<unknown>): void {
    command.catch((error: ShardlessError) => {
      const isRefusal = error.code === 'rejected' || (error.code === 'returned' && error.reason !== 'failed');
      if (!isRefusal && this.client.status !== 'closed') this.context.fail(error);
    });
  }

  /** Invites someone nearby, and does not pester them. */
  invite(what: 'party' | 'guild' | 'trade', suits: (other: Of<'player'>) => boolean = () => true): void {
    const { client } = this;
    const near = othersOf(client).filter((other) => distance(other, client.self) < INVITE_RANGE);
    const guest = this.pick(near.filter((other) => other.name !== '' && suits(other)));
    if (guest && this.every(`${what} ${guest.id}`, ASK_AGAIN_SECONDS))
      this.attempt(client.command('invite', { to: guest.id, what }));
  }
}

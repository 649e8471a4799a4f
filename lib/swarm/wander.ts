import { ShardlessError, type Client } from '../client/index.ts';
import type { Random } from '../runtime/random.ts';
import { mapValues } from '../schema/spec.ts';
import { initialValue } from '../schema/values.ts';
import { pick, randomRecord } from './random-values.ts';

/** A leg lasts from one to four seconds, and a quarter of them are spent standing. */
const SHORTEST_LEG_SECONDS = 1;
const LONGEST_LEG_SECONDS = 4;
const STANDING = 0.25;

export interface BotContext {
  /** From 0. */
  readonly index: number;
  /** Uniform in [0, 1), and seeded. */
  readonly random: Random;
  /** Counts an error in the swarm's report. */
  fail(error: unknown): void;
}

/** Plays any game from its schema: it holds a random input for a while, and now and then sends a random command. */
export function wander(client: Client, { random, fail }: BotContext, commandsPerSecond: number): void {
  const { input, commands, world } = client.schema.spec;
  const names = Object.keys(commands);
  let legEnds = 0;
  client.on('snapshot', (tick) => {
    if (tick >= legEnds) {
      legEnds =
        tick + world.tickRate * (SHORTEST_LEG_SECONDS + random() * (LONGEST_LEG_SECONDS - SHORTEST_LEG_SECONDS));
      client.setInput(
        random() < STANDING ? mapValues(input, initialValue) : randomRecord(input, random, othersOf(client)),
      );
    }
    if (names.length === 0 || random() >= commandsPerSecond / world.tickRate) return;
    const name = pick(names, random);
    client.command(name, randomRecord(commands[name], random, othersOf(client))).catch((error: unknown) => {
      // A game is right to reject nonsense, and a bot that is closing gets no answers.
      if (client.status !== 'closed' && !isRefusal(error)) fail(error);
    });
  });
}

/** By the command's rule, or by the one that it has asked. A handler that threw or is missing has refused nothing. */
function isRefusal(error: unknown): boolean {
  if (!(error instanceof ShardlessError)) return false;
  return (
    error.code === 'rejected' || (error.code === 'returned' && !['failed', 'unhandled', 'full'].includes(error.reason))
  );
}

function othersOf(client: Client): number[] {
  return [...client.entities.keys()].filter((id) => id !== client.self.id);
}

import assert from 'node:assert/strict';
import { createTestWorld } from 'shardless/testing';
import play from '../bot/main.ts';
import game from '../game.ts';
import type { Game } from '../play.ts';
import { census, type World } from './census.ts';
import { haggle } from './haggler.ts';

const [BOTS, HAGGLERS] = [9, 4];
const FAULTS = 10;
/** Long enough for every session to end, and then for the last crypt to close. */
const SETTLE_TICKS = 600;

/**
 * Bots and hagglers play while zones and gateways are killed, paused and cut off. Afterwards the world must hold
 * exactly what it held before, and what its ledger has made. Returns the ways in which goods have reached players.
 */
export async function audit(seed: number, partitions = 1): Promise<Set<string>> {
  const world = await createTestWorld(game, {
    seed,
    partitions,
    zones: 2,
    gateways: 2,
    graceSeconds: 2,
    ruleTimeoutMs: 0,
  });
  let state = seed;
  const random = (): number => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const before = await census(world);

  const ways = new Set<string>();
  const clients: Game[] = [];
  const logIn = async (index: number): Promise<void> => {
    const client = (clients[index] = await world.connect({ player: `player ${index}`, latencyMs: 100 * random() }));
    client.onEvent('gained', ({ why }) => ways.add(why));
    client.on('space', ({ name }) => ways.add(name));
    if (index < BOTS) play(client, { index, random, fail() {} });
    else haggle(client, random);
  };
  for (let i = 0; i < BOTS + HAGGLERS; i++) await logIn(i);

  for (let round = 0; round < FAULTS; round++) {
    await world.step(60);
    // Someone leaves with business unfinished, and is back after the fault.
    const leaver = Math.floor(random() * clients.length);
    await clients[leaver].close();
    await strike(world, random, partitions);
    for (const [index, { status }] of clients.entries()) if (status === 'closed') await logIn(index);
  }
  for (const client of clients) await client.close();
  await world.step(SETTLE_TICKS);

  assert.deepEqual(await census(world), before);
  assert.deepEqual(await world.deadLetters(), []);
  await world.close();
  return ways;
}

/** One fault, and its end. The last two zones and gateways are those that are alive. */
async function strike(world: World, random: () => number, partitions: number): Promise<void> {
  const members = random() < 0.75 ? world.zones : world.gateways;
  const choice = random();
  const lasting = (): Promise<void> => world.step(5 + Math.floor(60 * random()));
  if (partitions > 1 && random() < 0.3) return world.failOver(Math.floor(random() * partitions));
  if (choice < 0.5) {
    members.at(-2)!.kill();
    await lasting();
    await (members === world.zones ? world.addZone() : world.addGateway());
    return;
  }
  const member = members.at(random() < 0.5 ? -1 : -2)!;
  if (choice < 0.75) member.pause();
  else member.cutOff();
  await lasting();
  if (choice < 0.75) member.resume();
  else member.reconnect();
}

import { expect } from 'vitest';
import { startProgram, type Build } from './builds.ts';
import type { Party } from './party.ts';
import { resultOf } from './refusal.ts';
import type { World } from './world.ts';

const AMOUNT = 77;

/** Runs the studio's back end on a build, and enters its sale in the party's books. */
export async function sell(build: Build, world: World, party: Party): Promise<void> {
  const [buyer] = party.members;
  const { player } = buyer.client;
  const result = await resultOf(startProgram(build, 'back-end', [world.redis, world.name, player, `${AMOUNT}`]));
  expect(result).toMatchObject({
    sent: [true, false],
    receipt: { name: buyer.name, amount: AMOUNT, id: expect.any(String) },
    letters: [{ number: 1, name: 'note', payload: { text: '' }, from: null, to: { player }, reason: 'an empty note' }],
  });
  buyer.gold += AMOUNT;
}

import { expect, test } from 'vitest';
import { arena } from './arena.ts';

const bitsOf = (value, count) => [...value.toString(2).padStart(count, '0')].reverse().join('');
const bitsOfBytes = (bytes) => Array.from(bytes, (byte) => bitsOf(byte, 8)).join('');

/** Whether a marker is in any message at any bit offset, as bits or as JSON would have it. */
function holds(messages, marker) {
  const forms = [bitsOfBytes(new TextEncoder().encode(String(marker)))];
  if (typeof marker === 'number') forms.push(bitsOf(marker, 48));
  return messages.map(bitsOfBytes).some((bits) => forms.some((form) => bits.includes(form)));
}

const FIRST = {
  gold: 0xa1b2c3d4e5f6,
  diary: 'dear diary',
  cheat: 0x9f8e7d6c5b4a,
  plan: 0xc0ffee15600d,
  far: 0xdeadbeef4321,
  farX: 260,
};
const SECOND = {
  gold: 0x8badf00d1234,
  diary: 'no news here',
  cheat: 0xfeedface9876,
  plan: 0xb16b00b5cafe,
  far: 0xabad1dea7777,
  farX: 300,
};
const NEAR = 0xd15ea5e0ddba;

/** Whatever `secrets` changes, the other client may not see. It gets full snapshots, deltas, and a border crossing. */
async function capture(options, { gold, diary, cheat, plan, far, farX }, near = NEAR) {
  const { world, join, wolf } = await arena(options);
  const owner = await join();
  const { id } = owner.client.self;
  world.set(id, { gold, diary, cheat });
  const nearWolf = wolf({ tag: near, plan, fate: 'age' });
  const farWolf = wolf({ x: farX, tag: far, fate: 'age' });
  for (let i = 0; i < 8; i++) wolf({ fate: 'age' });
  await world.step(3);
  const other = await join();
  for (let i = 1; i <= 20; i++) {
    // One run's secrets change in ticks in which the other's don't.
    const salt = Math.floor(i / diary.length) * 1000;
    world.set(id, { x: 190 + i, gold: gold + salt, cheat: cheat + salt });
    world.set(other.client.self.id, { x: 190 + i * 0.75 });
    world.set(nearWolf, { plan: plan + salt });
    world.set(farWolf, { y: 100 + salt / 1000 });
    await world.step(2);
  }
  expect([id, nearWolf, farWolf].map((each) => other.client.entities.has(each))).toEqual([true, true, false]);
  return { owner: owner.tap.received, other: other.tap.received };
}

test.each([{ zones: 1 }, { zones: 2, gateways: 2 }, { zones: 2, budgetBytes: 24 }])(
  "hidden fields and entities out of range leave no trace in another client's bytes: %j",
  async (options) => {
    const first = await capture(options, FIRST);
    const { gold, diary, cheat, plan, far } = FIRST;
    const found = (messages) => [NEAR, gold, diary, cheat, plan, far].filter((marker) => holds(messages, marker));
    expect(found(first.owner)).toEqual([NEAR, gold, diary]);
    expect(found(first.other)).toEqual([NEAR]);
    expect(['gold', 'cheat', 'plan'].filter((name) => holds(first.other, name))).toEqual(['gold']);

    const second = await capture(options, SECOND);
    expect(second.other).toEqual(first.other);
    expect(second.owner).not.toEqual(first.owner);
    expect((await capture(options, FIRST, NEAR + 1)).other).not.toEqual(first.other);
  },
);

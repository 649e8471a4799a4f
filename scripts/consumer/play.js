// Plays game.ts through the installed SDK.
import assert from 'node:assert/strict';
import { connect } from 'shardless/client';
import { startZone } from 'shardless/server';
import { createTestWorld } from 'shardless/testing';

assert.equal(typeof startZone, 'function');
assert.equal(typeof createTestWorld, 'function');

const deadline = setTimeout(() => assert.fail('The avatar never moved.'), 30_000);
const client = await connect(process.argv[2]);
assert.equal(client.self.gold, 7);
const { x } = client.self;
client.setInput({ dx: 1 });
await new Promise((resolve) => client.on('snapshot', () => client.self.x > x + 1 && resolve()));
await client.close();
clearTimeout(deadline);

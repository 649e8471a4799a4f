import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTestWorld } from 'shardless/testing';
import game from './game.ts';

test('a player walks, and another sees it', async () => {
  const world = await createTestWorld(game, { zones: 2 });
  const ann = await world.connect();
  const bob = await world.connect();

  ann.setInput({ dx: 1 });
  await world.step(20);

  assert.ok(bob.entities.get(ann.self.id)!.x > bob.self.x + 5);
  await world.close();
});

test('of two players on one coin, only one gets it', async () => {
  const world = await createTestWorld(game, { zones: 2 });
  const ann = await world.connect();
  const bob = await world.connect();
  await world.step(10);
  const before = ann.self.gold + bob.self.gold;

  const coin = world.spawn('coin', { x: ann.self.x, y: ann.self.y });
  await world.step(10);

  assert.equal(world.get(coin), undefined);
  assert.equal(ann.self.gold + bob.self.gold, before + 1);
  await world.close();
});

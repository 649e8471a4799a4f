import type { createTestWorld } from 'shardless/testing';
import { goodsOf, stacksOf, WARES, type Stack, type Ware } from '../goods.ts';
import { HOUSE, LEDGER, schema, type Demo } from '../schema.ts';

export type World = Awaited<ReturnType<typeof createTestWorld<Demo>>>;

/** Views from this far apart leave no gap between them. */
const STRIDE = 50;

/**
 * All the gold and items of a world in which nobody plays, less what its ledger says has been made. So it never changes.
 * A trade holds nothing by then, since it is called off when a player logs out.
 */
export async function census(world: World): Promise<Record<Ware, number>> {
  const stacks = await onTheGround(world);
  for await (const player of world.players()) stacks.push(...goodsOf((await world.read({ player }))!));
  for await (const key of world.keys('guild'))
    stacks.push(...stacksOf((await world.read({ kind: 'guild', key }))?.bank));
  for (const { item } of (await world.read(HOUSE))?.lots.values() ?? []) stacks.push({ ware: item, count: 1 });
  for (const { ware, count } of stacksOf((await world.read(LEDGER))?.made)) stacks.push({ ware, count: -count });

  const totals = Object.fromEntries(WARES.map((ware) => [ware, 0])) as Record<Ware, number>;
  for (const { ware, count } of stacks) totals[ware] += count;
  return totals;
}

/** A ghost goes over the whole wood. The dead pick nothing up. */
async function onTheGround(world: World): Promise<Stack[]> {
  const ghost = await world.connect({ player: 'ghost' });
  world.set(ghost.self.id, { hp: 0, death: { by: '', lost: 0, risesAt: Number.MAX_SAFE_INTEGER } });
  const piles = new Map<number, Stack>();
  for (let x = STRIDE / 2; x < schema.world.width; x += STRIDE) {
    for (let y = STRIDE / 2; y < schema.world.height; y += STRIDE) {
      world.set(ghost.self.id, { x, y });
      await world.until(() => ghost.self.x === x && ghost.self.y === y);
      await world.step(3);
      for (const each of ghost.entities.values()) {
        if (each.kind === 'coins') piles.set(each.id, { ware: 'gold', count: each.amount });
        if (each.kind === 'drop') piles.set(each.id, { ware: each.item, count: 1 });
      }
    }
  }
  await ghost.close();
  return [...piles.values()];
}

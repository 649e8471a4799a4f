import { createTestWorld } from 'shardless/testing';
import { onTestFinished } from 'vitest';

export const loadRecipe = (name: string) => import(`../../examples/recipes/${name.replace('.ts', '')}.ts`);

/** Runs a recipe with Ann and Bob two units apart. Where it has regions, they meet between them. */
export async function play(name: string) {
  const recipe = await loadRecipe(name);
  const world = await createTestWorld(recipe.default, { zones: 2, graceSeconds: 0 });
  onTestFinished(() => world.close());
  const [ann, bob] = [await world.connect({ player: 'ann' }), await world.connect({ player: 'bob' })];
  // From afar, since an entity just over a border stays with the region that it came from.
  for (const away of [40, 1]) {
    world.set(ann.self.id, { x: 256 - away, y: 256 - away });
    world.set(bob.self.id, { x: 256 + away, y: 256 + away });
    await world.step(10);
  }
  return {
    ...{ recipe, world, ann, bob },
    inView: (kind: string) => [...bob.entities.values()].filter((entity) => entity.kind === kind),
    /** A command's result, or the reason for which it has failed. */
    run: (client, command, payload = {}) => world.until(client.command(command, payload).catch(({ reason }) => reason)),
    async logOut(client) {
      await client.close();
      await world.until(() => !world.get(client.self.id));
    },
  };
}

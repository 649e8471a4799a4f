import { expect, test, vi } from 'vitest';
import { SteadyDetails } from '../../lib/cluster/steady-details.ts';
import { MemoryStore } from '../../lib/store/memory-store.ts';
import { beatOf, many, SCHEMA } from './fixtures.ts';
import { describeStores } from './stores.ts';

test("a beat's reply holds what has changed, and does not grow with the cluster or the plan", async () => {
  const sizesWith = async (count) => {
    const store = await MemoryStore.open(() => 1e12);
    await store.writeSchema(SCHEMA, null);
    const plan = many(20 * count, (i) => `z${i % count}`);
    for (const id of plan.slice(0, count)) await store.beat(beatOf(id, { plan: plan.join() }));
    let [known, planner] = [await store.beat(beatOf('z1')), await store.beat(beatOf('z0'))];
    const run = vi.spyOn(store.runner.host, 'run');
    const sizes = [];
    for (const changes of [
      {},
      { member: { id: 'z0', role: 'zone', details: 'busy' } },
      { plan: plan.with(3, 'z0').join() },
    ]) {
      planner = await store.beat(beatOf('z0', { ...changes, known: planner }));
      known = await store.beat(beatOf('z1', { known }));
      sizes.push(JSON.stringify(await run.mock.results.at(-1).value).length);
      expect(known).toMatchObject(await store.look());
    }
    return sizes;
  };
  const [small, large] = [await sizesWith(4), await sizesWith(400)];
  for (const [i, size] of large.entries()) expect(size).toBeLessThan(small[i] + 10);
});

describeStores((open) => {
  test('a member that has missed two plans, or a reply, has the latest', async () => {
    const { store } = await open();
    await store.writeSchema(SCHEMA, null);
    const plan = many(40, (i) => `zone-${i}`);
    let planner = await store.beat(beatOf('a', { plan: plan.join() }));
    const known = await store.beat(beatOf('b'));
    for (const place of [1, 2])
      planner = await store.beat(beatOf('a', { plan: plan.fill('x', place, place + 1).join(), known: planner }));
    for (let tries = 0; tries < 2; tries++) expect((await store.beat(beatOf('b', { known }))).plan).toBe(plan.join());
  });
});

test('figures that waver are told less often in a larger cluster, and facts at once', () => {
  const changesWith = (members) => {
    let now = 0;
    const steady = new SteadyDetails({ now: () => now }, ({ draining }) => draining);
    const texts = many(100, (load) => ((now += 200), steady.textOf({ load, draining: load > 49 }, members)));
    expect(JSON.parse(texts[50]).draining).toBe(true);
    return new Set(texts).size;
  };
  expect([8, 80, 8000].map(changesWith)).toEqual([100, 10, 2]);
});

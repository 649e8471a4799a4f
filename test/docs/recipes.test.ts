import { expect, test } from 'vitest';
import { play } from './recipe-world.ts';

test('loot goes to one asker, only from nearby, and back on the ground if it does not fit', async () => {
  const { world, ann, bob, inView } = await play('loot.ts');
  const drop = async (x: number) => {
    const loot = world.spawn('loot', { x, y: 256, item: 'shield' });
    await world.step(5);
    return { loot };
  };
  const contested = await drop(256);
  await world.until(Promise.all([ann.command('grab', contested), bob.command('grab', contested)]));
  await world.step(20);
  expect([...ann.self.bag, ...bob.self.bag]).toEqual(['shield']);
  expect(inView('loot')).toEqual([]);

  world.set(ann.self.id, { bag: ['sword', 'sword'] });
  await world.until(ann.command('grab', await drop(256)));
  await world.step(20);
  expect(ann.self.bag).toEqual(['sword', 'sword']);
  expect(inView('loot')).toMatchObject([{ item: 'shield', x: 256, y: 256 }]);

  await expect(world.until(ann.command('grab', await drop(270)))).rejects.toMatchObject({ reason: 'too far away' });
  expect(await world.deadLetters()).toEqual([]);
});

test('arrows kill, the dead are hidden, and they come back even across a crash and a logout', async () => {
  const { world, ann, bob, inView } = await play('arrows.ts');
  world.set(bob.self.id, { x: 275, y: 255 });
  await world.step(10);
  await world.until(ann.command('shoot', { angle: 0 }));
  await world.until(() => inView('arrow').length === 1, 10);
  await world.until(() => bob.self.hp === 50, 30);
  await world.until(ann.command('shoot', { angle: 0 }));
  await world.until(() => bob.self.hp === 0, 30);
  await expect(world.until(bob.command('shoot', { angle: 0 }))).rejects.toThrow('you are dead');
  await world.step(5);
  expect([ann.self.hp, ann.entities.has(bob.self.id), inView('arrow')]).toEqual([100, false, []]);

  await bob.close();
  world.zones[0].kill();
  await world.step(120);
  const back = await world.connect({ player: 'bob' });
  await world.until(() => back.self.hp === 100, 70);
  await world.step(5);
  expect(back.self).toMatchObject({ id: bob.self.id, x: 20, y: 20 });
});

test('an arrow in flight costs no bytes, and one that misses ends', async () => {
  const { world, ann, bob, inView } = await play('arrows.ts');
  const bytesInTenTicks = async () => {
    const before = bob.stats.bytesReceived;
    await world.step(10);
    return bob.stats.bytesReceived - before;
  };
  const idle = Math.max(await bytesInTenTicks(), await bytesInTenTicks());
  await world.until(ann.command('shoot', { angle: 4 }));
  await world.step(6);
  const [{ id, x }] = inView('arrow');
  expect(await bytesInTenTicks()).toBeLessThanOrEqual(idle);
  expect(inView('arrow')[0].x).toBeLessThan(x - 9);
  await world.until(() => !world.get(id), 30);
});

test('an order pays once, online or not, and has one receipt', async () => {
  const { recipe, world, ann, bob } = await play('shop.ts');
  const receipts: unknown[] = [];
  world.consume('shop', 'receipt', (receipt) => void receipts.push(receipt));
  await bob.close();
  await world.until(() => !world.get(bob.self.id));
  for (let call = 0; call < 2; call++) {
    await recipe.onPaid(world, 'ann', 'order-1', 50);
    await recipe.onPaid(world, 'bob', 'order-2', 7);
  }
  const back = await world.connect({ player: 'bob' });
  await world.step(60);
  expect([ann.self.gems, back.self.gems]).toEqual([50, 7]);
  expect(receipts).toEqual([
    { order: 'order-1', gems: 50 },
    { order: 'order-2', gems: 7 },
  ]);
});

import { connect } from 'shardless/client';
import { createTestWorld } from 'shardless/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import game from '../../examples/starter/game.ts';
import { move } from '../../examples/starter/move.ts';
import { defineGame } from '../../lib/schema/index.ts';

const walkers = defineGame(game.schema, {
  entities: { player: { tick: (self, { input, dt }) => move(self, input, dt), messages: { take() {}, credit() {} } } },
});

test('a tab whose timers fire once a second, then once a minute, stays connected, still and current', async () => {
  const world = await createTestWorld(walkers);
  const platform = world.cluster.platform(0);
  const { clock } = platform;
  const document = { hidden: false };
  vi.stubGlobal('document', document);
  onTestFinished(() => void vi.unstubAllGlobals());

  // As in a browser, timers that are due wait for the next wake-up, and messages don't.
  const overdue = new Set<() => void>();
  const wake = () => [...overdue].forEach((run) => overdue.delete(run) && run());
  const after = (delayMs: number, callback: () => void) => {
    const run = () => callback();
    const cancel = clock.after(delayMs, () => (document.hidden ? overdue.add(run) : run()));
    return () => {
      cancel();
      overdue.delete(run);
    };
  };
  const throttled = { ...platform, clock: { now: () => clock.now(), after } };
  const ann = await world.until(connect('ws://test', { schema: game.schema, platform: throttled }));
  const statuses: string[] = [];
  ann.on('status', (status) => statuses.push(status));
  const coin = world.spawn('coin', { x: 190, y: 190 });
  const x = () => world.get(ann.self.id)!.x;
  ann.predict(move);
  ann.setInput({ dx: 1 });
  const start = x();
  await world.step(10);
  ann.sample();
  expect(x()).toBeGreaterThan(start + 3);

  document.hidden = true;
  await world.step(20);
  const stoppedAt = x();
  for (const ticks of [...Array(60).fill(20), 1200]) {
    wake();
    await world.step(ticks);
    expect([x(), ann.tick]).toEqual([stoppedAt, world.tick]);
  }
  world.set(coin, { x: stoppedAt, y: 180 });
  await world.step(5);

  document.hidden = false;
  wake();
  expect(ann.sample().get(coin)!.y).toBe(180);
  expect(ann.sample().get(ann.self.id)!.x).toBeCloseTo(stoppedAt, 1);
  await world.step(10);
  expect(x()).toBeGreaterThan(stoppedAt + 3);
  expect(statuses).toEqual([]);
  await world.close();
});

import { fileURLToPath } from 'node:url';
import type { Page as FullPage } from 'playwright-core';
import type { TestContext } from 'vitest';
import type { Game } from '../../examples/demo/play.ts';
import { Cluster, untilReady } from '../support/cluster.ts';
import { PATIENCE_MS } from '../support/node-process.ts';
import { waitFor } from '../support/wait.ts';

type Page = Pick<FullPage, 'evaluate'>;

declare global {
  const client: Game;
}

const DEMO = fileURLToPath(new URL('../../examples/demo', import.meta.url));
export const DEMO_GAME = `${DEMO}/game.ts`;

export async function startDemo(context: TestContext, zoneCount: number, gatewayArgs: string[] = []) {
  const cluster = await Cluster.create(context);
  const [gateway, ...zones] = await Promise.all([
    cluster.startGateway({ args: ['--client', `${DEMO}/client`, ...gatewayArgs] }),
    ...Array.from({ length: zoneCount }, () => cluster.startZone(DEMO_GAME)),
  ]);
  await untilReady(gateway, ...zones);
  return { cluster, gateway, zones, url: gateway.url.replace('ws', 'http') };
}

/** Resolves to the avatar's id. */
export function joined(page: Page): Promise<number> {
  return waitFor(() => page.evaluate(() => client.self.id), 'the page to connect', PATIENCE_MS);
}

/** Chooses another player from the list of people. */
export async function choose(page: FullPage, name: string): Promise<void> {
  await page.click('nav .People');
  await page.locator('#people li', { hasText: name }).locator('button').click();
}

/** An entity as of the page's latest snapshot. */
export function seen(page: Page, id: number) {
  return page.evaluate((id) => ({ ...client.entities.get(id) }), id);
}

/** Steers from inside the page, since keys sent from a busy machine would overshoot. */
export function walkTo(page: Page, goal: { x: number; y: number }): Promise<void> {
  return page.evaluate(
    ({ x, y }) =>
      new Promise<void>((resolve) => {
        const stop = client.on('snapshot', () => {
          const [dx, dy] = [x - client.self.x, y - client.self.y];
          const distance = Math.hypot(dx, dy);
          const push = distance < 0.3 ? 0 : 1 / Math.max(distance, 5);
          client.setInput({ dx: dx * push, dy: dy * push });
          if (push > 0) return;
          stop();
          resolve();
        });
      }),
    goal,
  );
}

/** Resolves when the avatar has not moved for ten snapshots. */
export function standsStill(page: Page): Promise<void> {
  return page.evaluate(
    () =>
      new Promise<void>((resolve) => {
        const places: string[] = [];
        const stop = client.on('snapshot', () => {
          places.unshift(`${client.self.x} ${client.self.y}`);
          if (places[10] !== places[0]) return;
          stop();
          resolve();
        });
      }),
  );
}

import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import { beforeAll, onTestFinished } from 'vitest';
import { PATIENCE_MS } from '../support/node-process.ts';
import { launch } from './launch.ts';

/** One browser for a file. */
export function useChromium() {
  let browser: Browser;
  beforeAll(async () => {
    const { endpoint, stop } = await launch();
    browser = await chromium.connectOverCDP(endpoint).catch(async (error) => {
      await stop();
      throw error;
    });
    return stop;
  });

  return {
    /** Small, because it is drawn in software. `problems` has every warning, error and uncaught exception. */
    async window(url: string, options: BrowserContextOptions = {}): Promise<Page & { problems: string[] }> {
      const context = await browser.newContext({ viewport: { width: 480, height: 360 }, ...options });
      onTestFinished(() => context.close());
      const page = await context.newPage();
      const problems: string[] = [];
      page.setDefaultTimeout(PATIENCE_MS);
      page.on('console', (line) => ['warning', 'error'].includes(line.type()) && problems.push(line.text()));
      page.on('pageerror', (error) => problems.push(String(error)));
      await page.goto(url);
      return Object.assign(page, { problems });
    },
  };
}

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Also a global set-up, so that a machine with no browser is told once, and before the build. */
export default function requireChromium(): void {
  findChromium();
}

export const findChromium = (): string => findBrowser('Chromium', ['chromium', 'google-chrome']);
export const findFirefox = (): string => findBrowser('Firefox', ['firefox-esr', 'firefox']);

function findBrowser(browser: string, commands: string[]): string {
  const variable = browser.toUpperCase();
  const { [variable]: given, PATH = '' } = process.env;
  const candidates = given
    ? [given]
    : commands.flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name)));
  const found = candidates.find((path) => existsSync(path));
  if (found) return found;
  const problem = given ? `there is no ${given}` : `neither ${commands.join(' nor ')} is on the PATH`;
  throw new Error(`These tests need a browser, but ${problem}. Install ${browser}, or set ${variable} to its path.`);
}

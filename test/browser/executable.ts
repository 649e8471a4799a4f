import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Also a global set-up, so that a machine with no browser is told once, and before the build. */
export default function requireChromium(): void {
  findChromium();
}

export function findChromium(): string {
  const { CHROMIUM, PATH = '' } = process.env;
  const candidates = CHROMIUM
    ? [CHROMIUM]
    : ['chromium', 'google-chrome'].flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name)));
  const found = candidates.find((path) => existsSync(path));
  if (found) return found;
  const problem = CHROMIUM ? `there is no ${CHROMIUM}` : 'neither chromium nor google-chrome is on the PATH';
  throw new Error(`These tests need a browser, but ${problem}. Install Chromium, or set CHROMIUM to its path.`);
}

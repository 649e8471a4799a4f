import { spawn } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findChromium } from './executable.ts';

const FLAGS = [
  '--headless',
  // Its sandbox does not start as root or in most containers.
  '--no-sandbox',
  '--no-first-run',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  // WebRTC would announce itself on the local network.
  '--disable-features=WebRtcHideLocalIpsWithMdns',
  '--disable-gpu',
  '--disable-dev-shm-usage',
  '--window-size=500,400',
  '--remote-debugging-port=0',
];

/** Starts Chromium with its throttling left on, which Playwright's own launch turns off. */
export async function launch(): Promise<{ endpoint: string; stop(): Promise<void> }> {
  const profile = await mkdtemp(join(tmpdir(), 'shardless-chromium-'));
  const child = spawn(findChromium(), [...FLAGS, `--user-data-dir=${profile}`, 'about:blank'], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  // Its helpers share its stderr, so this waits for them too.
  const ended = new Promise((resolve) => child.once('close', resolve).once('error', resolve));
  const stop = async () => {
    child.kill();
    await ended;
    await rm(profile, { recursive: true, force: true, maxRetries: 10 });
  };
  let said = '';
  const endpoint = await new Promise<string>((resolve, reject) => {
    child.stderr.on('data', (text) => {
      const match = /listening on (ws:\S+)\s/.exec((said += text));
      if (match) resolve(match[1]);
    });
    void ended.then((cause) => reject(new Error(`Chromium did not start:\n${said}`, { cause })));
  });
  return { endpoint, stop };
}

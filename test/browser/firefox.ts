import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findFirefox } from './executable.ts';

const PREFERENCES = {
  // Whatever it would still fetch by itself goes to a proxy that hangs up. Loopback is never proxied.
  'network.proxy.type': 1,
  'network.proxy.http': '127.0.0.1',
  'network.proxy.ssl': '127.0.0.1',
  'network.proxy.allow_bypass': false,
  'network.proxy.failover_direct': false,
  'network.dns.native-is-localhost': true,
  'network.dns.native_https_query': false,
  'network.dns.disablePrefetch': true,
  'network.trr.mode': 5,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'app.normandy.enabled': false,
  'browser.newtabpage.enabled': false,
  'browser.region.update.enabled': false,
  'browser.safebrowsing.malware.enabled': false,
  'browser.safebrowsing.phishing.enabled': false,
  'browser.startup.homepage_override.mstone': 'ignore',
  'datareporting.healthreport.uploadEnabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'dom.push.connection.enabled': false,
  'extensions.update.enabled': false,
  'extensions.systemAddon.update.enabled': false,
  'media.gmp-manager.updateEnabled': false,
  'media.peerconnection.enabled': false,
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
};

/** Opens a page in a headless Firefox with a fresh profile, and returns the function that ends it. */
export async function openInFirefox(url: string): Promise<() => Promise<void>> {
  const sink = createServer((socket) => socket.destroy());
  await once(sink.listen(0, '127.0.0.1'), 'listening');
  const { port } = sink.address() as AddressInfo;
  const preferences = { ...PREFERENCES, 'network.proxy.http_port': port, 'network.proxy.ssl_port': port };
  const lines = Object.entries(preferences).map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});`);
  const profile = await mkdtemp(join(tmpdir(), 'shardless-firefox-'));
  await writeFile(join(profile, 'user.js'), lines.join('\n'));
  const child = spawn(findFirefox(), ['--headless', '--no-remote', '--profile', profile, url], {
    stdio: 'ignore',
    env: { ...process.env, HOME: profile, MOZ_REMOTE_SETTINGS_DEVTOOLS: '1', MOZ_CRASHREPORTER_DISABLE: '1' },
  });
  const ended = once(child, 'close');
  return async () => {
    child.kill();
    await ended;
    sink.close();
    await rm(profile, { recursive: true, force: true, maxRetries: 10 });
  };
}

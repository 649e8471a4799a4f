import { expect, test } from 'vitest';
import { metric } from '../support/cluster.ts';
import { startUdpRelay } from '../support/udp-relay.ts';
import { useChromium } from './chromium.ts';
import { joined, startDemo, walkTo } from './demo-page.ts';

const browser = useChromium();

test('a page upgrades to UDP, plays, and goes back and forth as UDP is blocked and freed', async (context) => {
  const relay = await startUdpRelay(context);
  const { url, gateway } = await startDemo(context, 1, ['--udp-port', '0', '--udp-address', `127.0.0.1:${relay.port}`]);
  relay.target = gateway.logged('gateway listening')[0].udpPort;
  const page = await browser.window(url);
  await joined(page);
  const playsOn = async (transport, x) => {
    const both = async () => [
      await page.evaluate(() => client.stats.transport),
      await metric(gateway, 'shardless_udp_clients'),
    ];
    await expect.poll(both).toEqual([transport, Number(transport === 'udp')]);
    await walkTo(page, { x, y: 193 });
    return page.evaluate(() => client.stats.fullSnapshots);
  };

  const fullSnapshots = await playsOn('udp', 197);
  relay.blocked = { up: true, down: true };
  await playsOn('websocket', 203);
  relay.blocked = { up: false, down: false };
  expect(await playsOn('udp', 197)).toBe(fullSnapshots);
  expect(page.problems).toEqual([]);
});

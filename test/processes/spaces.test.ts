import { fileURLToPath } from 'node:url';
import { connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { Cluster, metric, untilReady } from '../support/cluster.ts';
import { waitFor } from '../support/wait.ts';

const GAME = fileURLToPath(new URL('../../bench/spaces/keep.ts', import.meta.url));

test(
  'instances on real processes outlive their zone, and status and metrics count them by space',
  { timeout: 60_000 },
  async (context) => {
    const cluster = await Cluster.create(context);
    const [gateway, ...zones] = await Promise.all([
      cluster.startGateway(),
      cluster.startZone(GAME),
      cluster.startZone(GAME),
    ]);
    await untilReady(gateway);
    const [ann, bob] = await Promise.all([connect(gateway.url), connect(gateway.url)]);
    context.onTestFinished(() => Promise.all([ann.close(), bob.close()]));
    await ann.command('visit', { n: 1 });
    await ann.command('enter', { key: 'secret-a' });
    await bob.command('enter', { key: 'secret-b' });
    await waitFor(async () => (await metric(zones, 'shardless_instances')) === 2, 'the house to be stored');
    expect(await metric(zones, 'shardless_space_avatars{space="crypt"}')).toBe(2);

    const counts = await Promise.all(zones.map((zone) => metric(zone, 'shardless_instances')));
    await zones[counts[0] > 0 ? 0 : 1].stop('SIGKILL');
    await Promise.all([ann.command('visit', { n: 1 }), bob.command('enter', { key: 'secret-a' })]);
    expect([ann.space, ann.entities.size, bob.space]).toEqual([
      { name: 'house', key: '1' },
      6,
      { name: 'crypt', key: 'secret-a' },
    ]);
    await waitFor(async () => (await cluster.status()).instances.house.open === 1, 'status to count the house');
    const { stdout } = await cluster.run(['status', ...cluster.worldFlags]).exited;
    expect(stdout).toMatch(/Instances of +Open +Stored\s+crypt +2 +0\s+house +1 +0/);
  },
);

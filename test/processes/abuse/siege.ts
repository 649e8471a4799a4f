import { fileURLToPath } from 'node:url';
import { untilReady, type Cluster } from '../../support/cluster.ts';
import { SIDE } from '../rescale/game.ts';
import { GAME } from '../rescale/steps.ts';
import { Traders } from '../rescale/traders.ts';

const HOSTILE = fileURLToPath(new URL('hostile.ts', import.meta.url));

/** A zone and a gateway, with as many hostile connections as honest players. */
export async function besiege(context, cluster: Cluster, engine: string, count: number) {
  const args = ['--engine', engine, '--udp-port', '0', '--log-level', 'info'];
  const [zone, gateway] = await Promise.all([cluster.startZone(GAME), cluster.startGateway({ args })]);
  await untilReady(gateway);
  const honest = await Traders.join(context, [gateway.url], count, SIDE);
  const { udpPort } = gateway.logged('gateway listening')[0];
  const hostile = cluster.node([
    '--import',
    import.meta.resolve('tsx'),
    HOSTILE,
    gateway.url,
    `${count}`,
    `${udpPort}`,
  ]);
  return { zone, gateway, honest, hostile };
}

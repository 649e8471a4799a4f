import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { connect } from '../../../lib/client/connect.ts';
import { type Cluster, untilReady } from '../../support/cluster.ts';
import { PATIENCE_MS } from '../../support/node-process.ts';
import { freePort } from '../../support/ports.ts';
import { waitFor } from '../../support/wait.ts';
import { REGIONS, SIDE } from './game.ts';
import { Traders } from './traders.ts';

export const GAME = fileURLToPath(new URL('game.ts', import.meta.url));

export interface Step {
  name: string;
  kind: 'zone' | 'gateway';
  gapMs: number;
}

/** By their logs, because polling their metrics would take the processor time that a move needs. */
export async function untilShared(zones): Promise<void> {
  const shared = () => {
    const counts = zones.map(({ logs }) => logs.findLast(({ regions }) => regions)?.regions.length ?? 0);
    return !counts.includes(0) && counts.reduce((a, b) => a + b) === REGIONS;
  };
  await waitFor(shared, 'the zones to share the regions', PATIENCE_MS);
}

/** Goes from one zone to four and back to two, then restarts each zone and each gateway, while bots trade. */
export async function rescale(context, cluster: Cluster, bots: number): Promise<{ steps: Step[]; faults: string[] }> {
  const startGateway = (port) => cluster.startGateway({ args: ['--port', `${port}`] });
  const ports = [await freePort(), await freePort()];
  const [first, ...gateways] = await Promise.all([cluster.startZone(GAME), ...ports.map(startGateway)]);
  const zones = [first];
  await untilReady(...gateways);
  const traders = await Traders.join(
    context,
    gateways.map(({ url }) => url),
    bots,
    SIDE,
  );

  const steps: Step[] = [];
  const step = async (name, kind, change) => steps.push({ name, kind, gapMs: await traders.gapDuring(change) });
  const stop = async (service) => {
    const { code, stderr } = await service.stop();
    if (code !== 0 || stderr !== '') traders.faults.push(`${service.id} exited with ${code}: ${stderr}`);
  };
  const addZone = async () => {
    zones.push(await cluster.startZone(GAME));
    await untilShared(zones);
  };
  const removeZone = async () => {
    await stop(zones.shift());
    await untilShared(zones);
  };

  await traders.playOn();
  await step('From 1 zone to 4', 'zone', () => addZone().then(addZone).then(addZone));
  await step('From 4 zones to 2', 'zone', () => removeZone().then(removeZone));
  await step('Restarting each zone', 'zone', () => removeZone().then(addZone).then(removeZone).then(addZone));
  await step('Restarting each gateway', 'gateway', async () => {
    for (const [i, port] of ports.entries()) {
      await stop(gateways[i]);
      gateways[i] = await startGateway(port);
      await untilReady(gateways[i]);
      // Its peers learn of it with their next heartbeat.
      await traders.playOn();
    }
  });
  const faults = await traders.audit();
  await traders.leave();
  await Promise.all([...zones, ...gateways].map((service) => service.stop('SIGKILL')));
  return { steps, faults };
}

/** Patches a world of three zones while bots trade, and then takes the patch back. It gives the longest gap of each. */
export async function patchAndGoBack(context, cluster: Cluster, bots: number, entities: number) {
  const game = fileURLToPath(new URL('crowded-game.ts', import.meta.url));
  const startZones = (build) =>
    Promise.all(
      [1, 2, 3].map(() =>
        cluster.startZone(game, { args: ['--upgrade'], env: { BUILD: `${build}`, ENTITIES: `${entities}` } }),
      ),
    );
  const [first, gateway] = await Promise.all([startZones(1), cluster.startGateway()]);
  await untilShared(first);
  await untilReady(gateway);
  const traders = await Traders.join(context, [gateway.url], bots, SIDE);
  await traders.playOn();
  const upgrade = async (...flags) =>
    JSON.parse((await cluster.run(['upgrade', '--json', ...flags, ...cluster.worldFlags]).exited).stdout);
  let second;
  const patchMs = await traders.gapDuring(async () => (second = await startZones(2)));
  await Promise.all(first.map((zone) => zone.stop()));
  const watcher = await connect(gateway.url, { params: { span: SIDE } });
  const armours = new Set(
    [...watcher.entities.values()].flatMap(({ kind, armour }) => (kind === 'player' ? [] : armour)),
  );
  if ([...armours].some((armour) => armour !== 51)) traders.faults.push(`things have the armours ${[...armours]}`);
  await watcher.close();
  let third;
  const backMs = await traders.gapDuring(async () => {
    const starting = startZones(1);
    await waitFor(
      async () => (await sleep(1000), (await upgrade()).waiting.length === 3),
      'three zones to wait',
      PATIENCE_MS,
    );
    await upgrade('--now');
    third = await starting;
  });
  if ((await upgrade()).version !== 1) traders.faults.push('the world has not gone back');
  const faults = await traders.audit();
  await traders.leave();
  await Promise.all([...second, ...third, gateway].map((service) => service.stop('SIGKILL')));
  return { patchMs, backMs, faults };
}

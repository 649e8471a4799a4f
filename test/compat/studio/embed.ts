// A zone and a gateway in one process, until SIGTERM.
import { startGateway, startZone } from 'shardless/server';
import type { GatewayHandle, GatewayOptions, Logger, ZoneHandle, ZoneOptions } from 'shardless/server';
import game from './game.ts';

const [redis, world, port, adminPort] = process.argv.slice(2);
const complain = (fields: object, message: string): void => console.error(message, fields);
const logger: Logger = { debug() {}, info() {}, warn: complain, error: complain };

const zoneOptions: ZoneOptions = { redis, world, logger, graceSeconds: 5, onFatal: () => process.exit(1) };
const zone: ZoneHandle = await startZone(game, zoneOptions);
const ports = { port: Number(port), adminPort: Number(adminPort) };
const gatewayOptions: GatewayOptions = { redis, world, logger, guests: true, drainSeconds: 0, ...ports };
const gateway: GatewayHandle = await startGateway(gatewayOptions);

// It does not call exit, so the process ends only if closing leaves nothing open.
process.once('SIGTERM', async () => {
  await gateway.close();
  await zone.close();
  console.log(JSON.stringify({ address: zone.address, url: gateway.url, port: gateway.port, engine: gateway.engine }));
});

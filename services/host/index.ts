export type { Logger } from '../../lib/runtime/logger.ts';
export type { BackEnd } from './back-end.ts';
export type { DeadLetter } from './dead-letters.ts';
export { openWorld } from './open-world.ts';
export { startDev, type DevOptions } from './start-dev.ts';
export { startGateway, type GatewayHandle, type GatewayOptions } from './start-gateway.ts';
export { startZone, type ZoneHandle, type ZoneOptions } from './start-zone.ts';

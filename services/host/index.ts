export type { Logger } from '../../lib/runtime/logger.ts';
export type { BackEnd } from './back-end/back-end.ts';
export type { DeadLetter } from './back-end/dead-letters.ts';
export { openWorld } from './open-world.ts';
export { startDev, type DevOptions } from './start-dev.ts';
export { startGateway, type GatewayHandle, type GatewayOptions } from './start-gateway.ts';
export { startZone, type ZoneHandle, type ZoneOptions } from './start-zone.ts';

export { AskError } from './back-end/asks.ts';
export type { OutputSource } from './back-end/back-end.ts';
export type { Change } from './back-end/history.ts';

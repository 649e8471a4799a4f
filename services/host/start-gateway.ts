import type { DialLink } from '../../lib/cluster/link/link.ts';
import { MAX_MESSAGE_BYTES } from '../../lib/protocol/protocol.ts';
import { readIdentity } from '../../lib/runtime/certificates.ts';
import { systemClock } from '../../lib/runtime/clock.ts';
import { SetupError } from '../../lib/runtime/errors.ts';
import { MetricMaker } from '../../lib/runtime/metrics.ts';
import { accept } from '../../lib/runtime/shape.ts';
import type { Store } from '../../lib/store/store.ts';
import { Gateway } from '../gateway/gateway.ts';
import type { DoorOptions } from '../gateway/sessions/door.ts';
import { type Authenticate, authenticator } from '../gateway/sessions/identity.ts';
import { MAX_BUFFERED_BYTES } from '../gateway/sessions/session.ts';
import { listen } from '../gateway/transport/listen.ts';
import type { Engine, Page } from '../gateway/transport/transport.ts';
import { listenUdp } from '../gateway/transport/udp-port.ts';
import { gatewayUrl } from './gateway-url.ts';
import { type DialOptions, linkDialler } from './links.ts';
import { GATEWAY_OPTIONS } from './options.ts';
import {
  hostAndPort,
  memberId,
  Service,
  type ServiceHandle,
  type ServiceOptions,
  type WorldOptions,
} from './service.ts';
import { buildSite } from './site/site.ts';
import { type TokenOptions, tokenVerifier } from './tokens.ts';

export const DEFAULT_PORT = 7700;

export type Pages = (path: string) => Page | undefined;

export interface SocketOptions extends TokenOptions, DoorOptions {
  /** For players. Default 7700; 0 picks a free one. */
  port?: number;
  /** Forces a WebSocket server. Default: uWebSockets.js if it loads, and otherwise ws. */
  engine?: Engine;
  /** The most that one snapshot holds. Default 1,000. */
  budgetBytes?: number;
  /** A folder with an index.html, to serve on the players' port. The scripts that it names are bundled. */
  client?: string;
  /** The paths of a PEM certificate chain and its key. With them, the players' port serves wss:// and https://. */
  tlsCert?: string;
  tlsKey?: string;
  /** Offers clients UDP on this port; 0 picks a free one. Default: no UDP. */
  udpPort?: number;
  /** The `host` or `host:port` at which clients reach that port. Default: where it binds. */
  udpAddress?: string;
}

export interface GatewayOptions extends WorldOptions, ServiceOptions, SocketOptions, DialOptions {
  /** Admits clients that have no token. */
  guests?: boolean;
  /** Where clients can reach this very gateway. Gateways that have one gather each part of the world on one of them. */
  publicUrl?: string;
  /** How long `close` may take to send the clients to other gateways. Default 20. */
  drainSeconds?: number;
}

export interface GatewayHandle extends ServiceHandle {
  readonly id: string;
  /** What a client connects to. */
  readonly url: string;
  readonly port: number;
  readonly engine: Engine;
  readonly udpPort: number | undefined;
}

/** Starts a gateway. It resolves once it listens, and turns ready when it has found a zone. */
export async function startGateway(options: GatewayOptions): Promise<GatewayHandle> {
  accept(GATEWAY_OPTIONS, options);
  const dial = linkDialler(options);
  return Service.start(options, async (service) => {
    const authenticate = authenticatorFor(service, options, options.guests ?? false);
    return (await runGateway(service, options, authenticate, await service.openStore(options), dial)).details;
  });
}

export function authenticatorFor(service: Service, options: TokenOptions, guests: boolean): Authenticate {
  const verify = tokenVerifier(service, options);
  if (!verify && !guests) {
    throw new SetupError(
      'This gateway could admit nobody. Set SHARDLESS_TOKEN_SECRET or --jwks to check tokens, or pass --guests.',
    );
  }
  return authenticator(verify, guests);
}

export async function runGateway(
  service: Service,
  options: SocketOptions & Pick<GatewayOptions, 'publicUrl' | 'drainSeconds'>,
  authenticate: Authenticate,
  store: Store,
  dial: DialLink,
  pages?: Pages,
): Promise<{ details: Omit<GatewayHandle, keyof ServiceHandle>; gateway: Gateway }> {
  const { logger, registry, host } = service;

  const tls = readIdentity('--tls', options.tlsCert, options.tlsKey);
  const site = pages || options.client === undefined ? undefined : await buildSite(options.client, { minify: true });
  const page = pages ?? site?.page ?? ((): undefined => undefined);
  const publicUrl = options.publicUrl === undefined ? undefined : gatewayUrl(options.publicUrl, '--public-url');
  const { budgetBytes, udpPort, udpAddress, maxClients, maxPerAddress, trustProxy, origins } = options;
  const udp =
    udpPort === undefined ? undefined : service.own(await listenUdp({ host, port: udpPort, address: udpAddress }));
  const id = memberId('gateway');
  const gateway = new Gateway({
    id,
    store,
    dial,
    clock: systemClock,
    logger,
    registry,
    authenticate,
    budgetBytes,
    publicUrl,
    drainSeconds: options.drainSeconds,
    openDatagrams: udp?.open,
    ...{ maxClients, maxPerAddress, trustProxy, origins },
  });
  // Up to twice the limit, the gateway can tell the client why it is closed. uWS would only cut the connection.
  const limits = { maxMessageBytes: 2 * MAX_MESSAGE_BYTES, maxBufferedBytes: MAX_BUFFERED_BYTES };
  const isReady = (): boolean => service.readiness() === true;
  const transport = await listen(
    { host, port: options.port ?? DEFAULT_PORT, ...limits, tls, accept: gateway.accept, page, isReady },
    options.engine,
  );
  const { engine, port } = service.own(transport);
  new MetricMaker(registry).gauge('socket_engine', 'The WebSocket server in use.', ['engine']).set({ engine }, 1);
  service.checks.push(() => gateway.readiness());
  service.own(gateway).start();
  return {
    details: { id, url: `${tls ? 'wss' : 'ws'}://${hostAndPort(host, port)}`, port, engine, udpPort: udp?.port },
    gateway,
  };
}

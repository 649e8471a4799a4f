import { createServer, type Socket } from 'node:net';
import { Metadata, Server, ServerCredentials, status, type ServerDuplexStream } from '@grpc/grpc-js';
import { HealthImplementation } from 'grpc-health-check';
import { ZoneLinkClient, ZoneLinkService, type ZoneLinkServer } from '../../../proto/generated/link.ts';
import { bind } from '../../runtime/bind.ts';
import type { Identity } from '../../runtime/certificates.ts';
import { advertisedAddress } from './advertised-address.ts';
import { GrpcEnd } from './grpc-end.ts';
import { hasProof } from './grpc-proof.ts';
import { CLOSE_GRACE_MS, GATEWAY_KEY, SERVER_OPTIONS } from './grpc-settings.ts';
import type { AcceptLink, Downlink, LinkServer, Uplink } from './link.ts';

export interface GrpcListenOptions {
  host: string;
  /** 0 picks a free port. */
  port: number;
  /** HOST or HOST:PORT, for when gateways must dial something other than what is bound. */
  advertise?: string;
  accept: AcceptLink;
  /** A gateway that can't prove that it has this is refused. The health check stays open. */
  secret?: string;
  otherSecret?: string;
  onRefusal?(): void;
  tls?: Identity;
}

/** Serves a zone's links and the standard gRPC health check. */
export async function listenGrpc(options: GrpcListenOptions): Promise<LinkServer> {
  const { host, port, advertise, tls } = options;
  const ends = new Set<GrpcEnd<Downlink>>();
  let closing: Promise<void> | undefined;

  const grpc = new Server({ ...SERVER_OPTIONS });
  grpc.addService(ZoneLinkService, {
    open(call) {
      if (closing) call.emit('error', { code: status.UNAVAILABLE, details: 'the zone is closing' });
      else serve(call, options, ends);
    },
  } satisfies ZoneLinkServer);
  const services = ['', ZoneLinkClient.serviceName];
  const health = new HealthImplementation(Object.fromEntries(services.map((name) => [name, 'SERVING'])));
  health.addToServer(grpc);

  // The listener is ours because grpc-js logs a failed bind, hides its error code, and can't cut a stalled socket.
  const injector = grpc.createConnectionInjector(
    tls
      ? ServerCredentials.createSsl(null, [{ cert_chain: tls.cert, private_key: tls.key }])
      : ServerCredentials.createInsecure(),
  );
  const sockets = new Set<Socket>();
  const listener = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
    injector.injectConnection(socket);
  });

  async function shutDown(): Promise<void> {
    const drained = new Promise((resolve) => listener.close(resolve));
    for (const name of services) health.setStatus(name, 'NOT_SERVING');
    for (const end of ends) end.close();
    injector.destroy();
    const deadline = setTimeout(() => sockets.forEach((socket) => socket.destroy()), CLOSE_GRACE_MS);
    await drained;
    clearTimeout(deadline);
    grpc.forceShutdown();
    for (const end of ends) end.finish('closed');
  }

  try {
    const bound = await bind(listener, { host, port, portFlag: '--port' });
    return { address: advertisedAddress(host, bound, advertise), close: () => (closing ??= shutDown()) };
  } catch (error) {
    await shutDown();
    throw error;
  }
}

function serve(
  call: ServerDuplexStream<Uplink, Downlink>,
  { accept, secret, otherSecret, onRefusal }: GrpcListenOptions,
  ends: Set<GrpcEnd<Downlink>>,
): void {
  const [gatewayId] = call.metadata.get(GATEWAY_KEY);
  if (gatewayId === undefined) {
    call.emit('error', { code: status.INVALID_ARGUMENT, details: `the "${GATEWAY_KEY}" metadata entry is missing` });
    return;
  }
  if (secret !== undefined && !hasProof(call.metadata, String(gatewayId), { secret, otherSecret })) {
    onRefusal?.();
    const details = "the gateway's SHARDLESS_CLUSTER_SECRET is missing, or is not the zone's";
    call.emit('error', { code: status.UNAUTHENTICATED, details });
    return;
  }
  // The headers tell the gateway that its dial has succeeded.
  call.sendMetadata(new Metadata());

  const end: GrpcEnd<Downlink> = new GrpcEnd(call, (reason) => {
    ends.delete(end);
    call.destroy();
    handler.closed(reason);
  });
  const handler = accept(String(gatewayId), end);
  ends.add(end);
  call.on('data', (message: Uplink) => {
    if (!end.finished) handler.message(message);
  });
  call.on('end', () => end.close());
  // grpc-js reports every ending as a cancellation, a clean one too.
  call.on('cancelled', () => end.finish(call.writableFinished ? 'closed' : 'the connection was lost'));
}

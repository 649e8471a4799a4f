import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { type ChannelCredentials, type ChannelOptions, credentials, Metadata } from '@grpc/grpc-js';
import { ZoneLinkClient } from '../../../proto/generated/link.ts';
import { bareHost, parseAddress } from '../../runtime/address.ts';
import { messageOf } from '../../runtime/errors.ts';
import { GrpcEnd } from './grpc-end.ts';
import { addProofs, type LinkSecrets } from './grpc-proof.ts';
import { CLIENT_OPTIONS, DIAL_TIMEOUT_MS, GATEWAY_KEY } from './grpc-settings.ts';
import type { DialLink, Downlink, LinkEnd, LinkHandler, Uplink } from './link.ts';

export interface GrpcDialOptions extends LinkSecrets {
  /** `name` is what a zone's certificate must name, in place of the host that is dialled. */
  tls?: { ca: Buffer; name?: string };
}

/** gRPC always sends a server name, and Node 26 refuses an IP address as one. No host has this name. */
const NO_SERVER_NAME = 'zone.invalid';

/** Each link to a zone gets a connection of its own. */
export function grpcDialler(options: GrpcDialOptions = {}): DialLink {
  return (address, gatewayId, handler) => {
    try {
      return open(address, gatewayId, handler, options);
    } catch (error) {
      queueMicrotask(() => handler.closed(`can't dial ${address}: ${messageOf(error)}`));
      return { send: () => {}, backlog: () => 0, close: () => {} };
    }
  };
}

function open(
  address: string,
  gatewayId: string,
  handler: LinkHandler<Downlink>,
  { tls, ...secrets }: GrpcDialOptions,
): LinkEnd<Uplink> {
  const metadata = new Metadata();
  metadata.set(GATEWAY_KEY, gatewayId);
  addProofs(metadata, gatewayId, secrets);
  const [security, naming] = tls ? secured(address, tls) : [credentials.createInsecure(), {}];
  // Without a scheme, a host named "unix" or "dns" would be taken for one.
  const client = new ZoneLinkClient(`dns:${address}`, security, { ...CLIENT_OPTIONS, ...naming });
  const call = client.open(metadata);

  const end = new GrpcEnd<Uplink>(call, (reason) => {
    clearTimeout(unanswered);
    call.cancel();
    client.close();
    handler.closed(reason);
  });
  const unanswered = setTimeout(() => end.finish(`no answer from ${address}`), DIAL_TIMEOUT_MS);
  call.on('metadata', () => clearTimeout(unanswered));
  call.on('data', (message: Downlink) => {
    if (!end.finished) handler.message(message);
  });

  // An error can overtake messages that have arrived. 'end' always follows both.
  let failure: string | undefined;
  call.on('error', (error) => (failure ??= error.message));
  call.on('end', () => end.finish(failure ?? 'closed'));
  return end;
}

function secured(address: string, { ca, name }: { ca: Buffer; name?: string }): [ChannelCredentials, ChannelOptions] {
  const expected = bareHost(name ?? parseAddress(address)?.host ?? address);
  return [
    credentials.createSsl(ca, null, null, {
      checkServerIdentity: (_sent, cert) => checkServerIdentity(expected, cert),
    }),
    { 'grpc.ssl_target_name_override': isIP(expected) ? NO_SERVER_NAME : expected },
  ];
}

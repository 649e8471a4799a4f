import { grpcDialler, listenGrpc } from '../../lib/cluster/link/grpc-link.ts';
import type { AcceptLink, DialLink, LinkServer } from '../../lib/cluster/link/link.ts';
import { isLoopback } from '../../lib/runtime/address.ts';
import { readCertificates, readIdentity } from '../../lib/runtime/certificates.ts';
import { SetupError } from '../../lib/runtime/errors.ts';
import { MetricMaker } from '../../lib/runtime/metrics.ts';
import { MAKE_A_SECRET, requireStrong } from '../../lib/runtime/secrets.ts';
import type { Service } from './service.ts';

export interface ClusterOptions {
  /** What gateways must have to link to zones. A zone needs one if its `host` is not loopback. */
  clusterSecret?: string;
  /** A second one that will do too, while secrets are rotated. */
  otherClusterSecret?: string;
}

export interface ListenOptions extends ClusterOptions {
  /** For gateways. Default: a free port. */
  port?: number;
  /** The `host:port` at which gateways reach this zone, if that is not where it binds. */
  advertise?: string;
  /** The paths of a PEM certificate chain and its key. With them, gateways must link over TLS. */
  linkCert?: string;
  linkKey?: string;
}

export interface DialOptions extends ClusterOptions {
  /** The path of the PEM certificate that signed the zones' own. With it, the gateway links over TLS. */
  linkCa?: string;
  /** The name in the zones' certificates. Default: the host that each zone advertises. */
  linkName?: string;
}

/** Checks the settings at once, and listens when it is called. */
export function linkListener(service: Service, options: ListenOptions): (accept: AcceptLink) => Promise<LinkServer> {
  const { host, registry } = service;
  const { port = 0, advertise } = options;
  const [secret, otherSecret] = secretsOf(options);
  if (secret === undefined && !isLoopback(host)) {
    throw new SetupError(
      `A zone that binds to ${host} needs SHARDLESS_CLUSTER_SECRET, or whoever reaches it could act for any player. ` +
        `Give every zone and gateway the same. ${MAKE_A_SECRET}`,
    );
  }
  const tls = readIdentity('--link', options.linkCert, options.linkKey);
  const refusals = new MetricMaker(registry).counter('link_refusals_total', 'Links refused for want of the secret.');
  return (accept) =>
    listenGrpc({ host, port, advertise, accept, secret, otherSecret, tls, onRefusal: () => refusals.inc() });
}

export function linkDialler(options: DialOptions): DialLink {
  const { linkCa, linkName } = options;

  const tls = linkCa === undefined ? undefined : { ca: readCertificates('--link-ca', linkCa), name: linkName };
  const [secret, otherSecret] = secretsOf(options);
  return grpcDialler({ secret, otherSecret, tls });
}

function secretsOf({ clusterSecret, otherClusterSecret }: ClusterOptions): (string | undefined)[] {
  if (otherClusterSecret && !clusterSecret)
    throw new SetupError('SHARDLESS_OTHER_CLUSTER_SECRET needs SHARDLESS_CLUSTER_SECRET.');
  return [
    clusterSecret ? requireStrong('SHARDLESS_CLUSTER_SECRET', clusterSecret) : undefined,
    otherClusterSecret ? requireStrong('SHARDLESS_OTHER_CLUSTER_SECRET', otherClusterSecret) : undefined,
  ];
}

import type { Registry } from 'prom-client';
import { MetricMaker } from '../../../lib/runtime/metrics.ts';
import { CLOSE_CAUSES } from '../../../lib/protocol/close-causes.ts';
import { STORE_CALLS } from './store-failures.ts';

const REDIRECTS = ['area', 'load', 'drain'];
const QUEUES = ['inputs', 'link', 'despawns', 'watch'];
const REFUSALS = ['ack', ...Object.keys(CLOSE_CAUSES).filter((cause) => cause !== 'moved')];

export type GatewayMetrics = ReturnType<typeof gatewayMetrics>;

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The list below is the type.
export function gatewayMetrics(registry: Registry) {
  const make = new MetricMaker(registry);
  return {
    sentBytes: make.counter('client_sent_bytes_total', 'Payload bytes sent to clients.'),
    ackLag: make.histogram(
      'ack_lag_seconds',
      'Time from sending a snapshot until its ACK, less the time that the client held it. Sampled.',
      [0.002, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.5, 1, 2],
    ),
    baselineAge: make.histogram(
      'baseline_age_ticks',
      'Age of the baseline that a delta was made against. Sampled.',
      [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64],
    ),
    clients: make.gauge('clients', 'Open client sockets.'),
    udpClients: make.gauge('udp_clients', 'Clients whose snapshots go by UDP.'),
    throttledClients: make.gauge('throttled_clients', 'Clients whose link cannot carry their whole stream.'),
    receivedBytes: make.counter('client_received_bytes_total', 'Payload bytes received from clients.'),
    snapshots: make.counter('snapshots_total', 'Snapshots sent.', ['kind']),
    partialSnapshots: make.counter('partial_snapshots_total', 'Snapshots that could not hold every change.'),
    skippedSnapshots: make.counter('skipped_snapshots_total', 'Snapshots not sent, because their client was behind.'),
    droppedEvents: make.counter(
      'dropped_events_total',
      "Nearby events that found no room in a client's stream in time.",
    ),
    viewedEntities: make.counter('viewed_entities_total', 'Entities in view, summed over the snapshots sent.'),
    sampledBytes: make.counterBy(
      'sampled_snapshot_bytes_total',
      'Bytes of about one snapshot a tick: as it was sent, and as a full snapshot would have been.',
      'as',
      ['sent', 'full'],
    ),
    frameSeconds: make.counter('frame_seconds_total', "Time spent turning zones' frames into snapshots."),
    redirects: make.counterBy('redirects_total', 'Clients asked to go to another gateway.', 'reason', REDIRECTS),
    overflows: make.counterBy(
      'gateway_overflows_total',
      'Times that a queue in the gateway was full.',
      'queue',
      QUEUES,
    ),
    watches: make.gauge('watches', "Watches of this gateway's clients, whether or not they are shown."),
    subscriptions: make.gauge('watch_subscriptions', 'Different targets among those watches.'),
    zoneLinks: make.gauge('zone_links', 'Zones that this gateway has a working link to.'),
    failingLinks: make.gauge('failing_zone_links', 'Zones that this gateway needs, and cannot reach.'),
    refusals: make.counterBy(
      'refusals_total',
      'Messages and sockets that were refused, or closed.',
      'reason',
      REFUSALS,
    ),
    refusedGuests: make.counter('refused_guests_total', 'New guests refused, because their address had made too many.'),
    storeErrors: make.counterBy('store_errors_total', 'Calls to the store that failed.', 'call', STORE_CALLS),
    missedBroadcasts: make.counter(
      'missed_broadcasts_total',
      'Events for everyone that were dropped before being read.',
    ),
  };
}

/** What the dashboard shows. `dashboard.ts` turns it into Grafana's JSON. */

export interface Panel {
  title: string;
  description: string;
  /** Grafana's name for it. */
  unit: string;
  /** By legend. */
  queries: Record<string, string>;
  stacked?: boolean;
}

/** Outside Kubernetes there is no such label, and "All" still matches. */
const SCOPE = 'namespace=~"$namespace"';

const of = (name: string, labels?: string): string => `shardless_${name}{${labels ? `${labels}, ` : ''}${SCOPE}}`;
const sum = (series: string, by?: string): string => (by ? `sum by (${by}) (${series})` : `sum(${series})`);
const rate = (name: string, labels?: string): string => `rate(${of(name, labels)}[$__rate_interval])`;
const total = (name: string, labels?: string): string => sum(rate(name, labels));
const totalBy = (by: string, name: string): string => sum(rate(name), by);
const quantile = (q: number, name: string, by = 'le'): string =>
  `histogram_quantile(${q}, ${totalBy(by, `${name}_bucket`)})`;
const quantiles = (name: string): Panel['queries'] => ({ p50: quantile(0.5, name), p99: quantile(0.99, name) });
/** Node's own metrics have no prefix, so they are narrowed to the processes that have one of ours. */
const ofProcesses = (series: string): string => `${series} and on (job, instance) ${of('ready')}`;

const SNAPSHOTS = total('snapshots_total');

/** By row. */
export const PANELS: Record<string, Panel[]> = {
  'What players get': [
    {
      title: 'Bandwidth per client',
      description: 'Payload bytes, without WebSocket, TLS, TCP or UDP headers.',
      unit: 'Bps',
      queries: {
        down: `${total('client_sent_bytes_total')} / ${sum(of('clients'))}`,
        up: `${total('client_received_bytes_total')} / ${sum(of('clients'))}`,
      },
    },
    {
      title: 'ACK lag',
      description: 'From sending a snapshot until its ACK, less the time that the client held it.',
      unit: 's',
      queries: quantiles('ack_lag_seconds'),
    },
    {
      title: 'Full, partial and skipped snapshots',
      description: 'Full ones follow logins. Partial ones mean crowds or thin links. Skipped ones mean slow clients.',
      unit: 'percentunit',
      queries: {
        full: `${total('snapshots_total', 'kind="full"')} / ${SNAPSHOTS}`,
        partial: `${total('partial_snapshots_total')} / ${SNAPSHOTS}`,
        skipped: `${total('skipped_snapshots_total')} / (${SNAPSHOTS} + ${total('skipped_snapshots_total')})`,
      },
    },
    {
      title: 'Compression',
      description: 'How many times larger full snapshots would be than those that were sent. Sampled.',
      unit: 'suffix:×',
      queries: {
        ratio: `${total('sampled_snapshot_bytes_total', 'as="full"')} / ${total('sampled_snapshot_bytes_total', 'as="sent"')}`,
      },
    },
  ],
  Zones: [
    {
      title: 'Tick time by phase',
      description: 'The mean over all zones.',
      unit: 's',
      stacked: true,
      queries: {
        '{{phase}}': `${totalBy('phase', 'tick_phase_seconds_total')} / scalar(${total('tick_duration_seconds_count')})`,
      },
    },
    {
      title: 'Tick time by zone, p99',
      description: 'Keep it under half a tick, which is how long neighbours wait.',
      unit: 's',
      queries: { '{{instance}}': quantile(0.99, 'tick_duration_seconds', 'le, instance') },
    },
    {
      title: 'Interest set size',
      description: 'Entities in view, in the mean snapshot.',
      unit: 'short',
      queries: { entities: `${total('viewed_entities_total')} / ${SNAPSHOTS}` },
    },
    {
      title: 'Border lateness',
      description: "The share of ticks whose frames went out without some neighbour's summary.",
      unit: 'percentunit',
      queries: {
        '{{instance}}': `${totalBy('instance', 'border_late_ticks_total')} / ${totalBy('instance', 'tick_duration_seconds_count')}`,
      },
    },
    {
      title: 'Handoffs',
      description: 'Entities that crossed into another region, and those that missed a tick on the way.',
      unit: 'ops',
      queries: { all: total('handoffs_total'), late: total('late_handoffs_total') },
    },
    {
      title: 'Regions by zone',
      description: 'Zones with busy regions get fewer.',
      unit: 'short',
      stacked: true,
      queries: { '{{instance}}': of('regions') },
    },
  ],
  Patches: [
    {
      title: 'Zones by schema version',
      description: 'Those that wait to patch the world, or to be stopped, count too.',
      unit: 'short',
      queries: {
        'version {{version}}': `count_values("version", ${of('schema_version')})`,
        waiting: `sum(${of('patch_waiting')})`,
      },
    },
    {
      title: 'Standstill',
      description: 'The share of time in which the longest-waiting zone has stopped its rules for a patch.',
      unit: 'percentunit',
      queries: { standstill: `max(${totalBy('instance', 'patch_standstill_seconds_total')})` },
    },
    {
      title: 'Left stored after going back',
      description: 'What only a later schema can hold, each time that it is met.',
      unit: 'ops',
      queries: { '{{what}}': totalBy('what', 'shelved_total') },
    },
    {
      title: 'Audited calls',
      description: 'Calls that added to a history.',
      unit: 'ops',
      queries: { '{{instance}}': totalBy('instance', 'audited_calls_total') },
    },
  ],
  Spaces: [
    {
      title: 'Players by space',
      description: 'Avatars in each seamless space, and in all the instances of each other.',
      unit: 'short',
      stacked: true,
      queries: { '{{space}}': `sum by (space) (${of('space_avatars')})` },
    },
    {
      title: 'Open instances',
      description: 'By space. A kept one that is stored does not count.',
      unit: 'short',
      stacked: true,
      queries: { '{{space}}': `sum by (space) (${of('instances')})` },
    },
    {
      title: 'Lives of instances',
      description: 'One has failed if its populate threw, or was stopped.',
      unit: 'ops',
      queries: { '{{space}} {{change}}': totalBy('space, change', 'instance_changes_total') },
    },
    {
      title: 'Teleports',
      description: 'By the space that they lead to.',
      unit: 'ops',
      queries: { '{{space}}': totalBy('space', 'teleports_total') },
    },
  ],
  Redis: [
    {
      title: 'Commit latency',
      description: 'From sending a commit until Redis confirmed it. Commands and handoffs wait for this.',
      unit: 's',
      queries: quantiles('commit_duration_seconds'),
    },
    {
      title: 'Redis traffic',
      description: 'As zones and gateways see it. The bus carries border summaries, and the store everything else.',
      unit: 'Bps',
      queries: { '{{connection}} {{direction}}': totalBy('connection, direction', 'redis_bytes_total') },
    },
    {
      title: 'Queues between partitions',
      description: 'What waits in each partition for the others, and how many queues have stopped for lost writes.',
      unit: 'short',
      queries: {
        'partition {{partition}}': `max by (partition) (${of('partition_queue_entries')})`,
        stopped: `sum(max by (partition) (${of('partition_broken_queues')}))`,
      },
    },
    {
      title: 'Age of the queues',
      description: "How long each partition's oldest entry has waited. It grows while a shard or a replica is down.",
      unit: 's',
      queries: { 'partition {{partition}}': `max by (partition) (${of('partition_queue_age_seconds')})` },
    },
    {
      title: 'Waiting for replicas',
      description: 'On Redis Cluster, each command waits for one WAIT, and each step between partitions for two.',
      unit: 's',
      queries: quantiles('replica_wait_seconds'),
    },
  ],
  Trouble: [
    {
      title: 'Refusals',
      description: 'Sockets that a gateway closed, by cause, and links that lacked the cluster secret.',
      unit: 'ops',
      queries: { '{{reason}}': totalBy('reason', 'refusals_total'), 'cluster secret': total('link_refusals_total') },
    },
    {
      title: 'Errors and full queues',
      description: 'All of these should stay at zero.',
      unit: 'ops',
      queries: {
        'rule errors': total('rule_errors_total'),
        'rules stopped': total('rule_timeouts_total'),
        'skipped ticks': total('skipped_ticks_total'),
        'zone queues': total('zone_overflows_total'),
        'gateway queues': total('gateway_overflows_total'),
        'bus drops': total('bus_drops_total'),
      },
    },
  ],
  Capacity: [
    {
      title: 'Clients by gateway',
      description: 'Open sockets.',
      unit: 'short',
      stacked: true,
      queries: { '{{instance}}': of('clients') },
    },
    {
      title: 'Clients by link',
      description: 'Those on UDP, and those that get less because their link cannot carry their stream.',
      unit: 'short',
      queries: { all: sum(of('clients')), UDP: sum(of('udp_clients')), throttled: sum(of('throttled_clients')) },
    },
    {
      title: 'Links by gateway',
      description: 'The zones that each is linked to. Area affinity keeps them few.',
      unit: 'short',
      queries: { '{{instance}}': of('zone_links'), failing: sum(of('failing_zone_links')) },
    },
    {
      title: 'Entities by zone',
      description: 'Those that each zone owns, without ghosts.',
      unit: 'short',
      stacked: true,
      queries: { '{{instance}}': of('entities') },
    },
    {
      title: 'Keys and watches',
      description:
        'A key is awake while it gets messages or is watched. Many watches of one target share a subscription.',
      unit: 'short',
      queries: {
        'awake keys': sum(of('awake_keys')),
        watches: sum(of('watches')),
        subscriptions: sum(of('watch_subscriptions')),
      },
    },
    {
      title: 'CPU',
      description: 'A process can use little more than one core.',
      unit: 'percentunit',
      queries: { '{{job}} {{instance}}': ofProcesses('rate(process_cpu_seconds_total[$__rate_interval])') },
    },
    {
      title: 'Memory',
      description: 'Resident.',
      unit: 'bytes',
      queries: { '{{job}} {{instance}}': ofProcesses('process_resident_memory_bytes') },
    },
  ],
};

import type { Registry } from 'prom-client';
import type { Model } from '../../../lib/model/model.ts';
import { MetricMaker } from '../../../lib/runtime/metrics.ts';
import { spacesOf } from '../../../lib/schema/spaces.ts';

const QUEUES = ['link', 'outbox', 'mail', 'summaries', 'events', 'asks', 'hops', 'watches', 'instances'];
const INSTANCE_CHANGES = ['opened', 'failed', 'loaded', 'moved', 'lost', 'stored', 'closed'];

export type ZoneMetrics = ReturnType<typeof zoneMetrics>;

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The list below is the type.
export function zoneMetrics(registry: Registry, { tickMs, spec }: Pick<Model, 'tickMs' | 'spec'>) {
  const make = new MetricMaker(registry);
  const seconds = [0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 2, 5, 20].map((ticks) => (ticks * tickMs) / 1000);
  const spaces = spacesOf(spec);
  const instanceChanges = make.counter('instance_changes_total', 'What has become of instances.', ['space', 'change']);
  for (const [space, { instances }] of spaces) {
    for (const change of instances ? INSTANCE_CHANGES : []) instanceChanges.inc({ space, change }, 0);
  }
  make.gauge('schema_version', "The version of this zone's schema.").set(spec.version);
  return {
    patchWaiting: make.gauge('patch_waiting', 'Whether this zone waits to patch the world.'),
    standstill: make.counter(
      'patch_standstill_seconds_total',
      'Time for which this zone has stopped its rules for a patch.',
    ),
    shelved: make.counterBy('shelved_total', 'What was left stored, because only a later schema can hold it.', 'what', [
      'entity',
      'avatar',
      'key',
      'message',
    ]),
    audited: make.counter('audited_calls_total', 'Calls that changed an audited field.'),
    instances: make.gauge('instances', 'Open instances that this zone runs.', ['space']),
    instanceChanges,
    spaceEntities: make.gauge('space_entities', 'Entities that this zone owns, by space.', ['space']),
    spaceAvatars: make.gauge('space_avatars', 'Avatars that this zone owns, by space.', ['space']),
    teleports: make.counterBy(
      'teleports_total',
      'Teleports, by the space that they lead to.',
      'space',
      spaces.map(([name]) => name),
    ),
    regions: make.gauge('regions', 'Regions that this zone owns.'),
    worldRegions: make.gauge('world_regions', 'Regions that the world has.'),
    entities: make.gauge('entities', 'Entities that this zone owns.'),
    awakeKeys: make.gauge('awake_keys', 'Keyed entities, and logged-out avatars, that are awake in this zone.'),
    wakes: make.counterBy('wakes_total', 'Sleepers that were woken.', 'what', ['key', 'avatar']),
    watchedTargets: make.gauge('watched_targets', "This zone's entities and keys that some gateway watches."),
    watchBytes: make.counter('watch_sent_bytes_total', 'Bytes sent to gateways for their watches.'),
    watchChecks: make.counter('watch_checks_total', 'Calls of canWatch.'),
    tickDuration: make.histogram(
      'tick_duration_seconds',
      'Time spent working in a tick, without the wait for neighbours.',
      seconds,
    ),
    tickPhases: make.counter('tick_phase_seconds_total', 'Time spent in each phase of the tick.', ['phase']),
    skippedTicks: make.counter(
      'skipped_ticks_total',
      'Ticks whose rules were never run, because the zone was too far behind.',
    ),
    lateTicks: make.counter('border_late_ticks_total', "Ticks whose frames went out without some neighbour's summary."),
    borderWait: make.counter('border_wait_seconds_total', "Time spent waiting for neighbours' summaries."),
    resyncs: make.counter('border_resyncs_total', 'Border streams that lost a summary and needed a keyframe.'),
    borderBytes: make.counter('border_sent_bytes_total', 'Bytes of border summaries published.'),
    handoffs: make.counter('handoffs_total', 'Entities that left a region of this zone for another region.'),
    lateHandoffs: make.counter('late_handoffs_total', 'Entities that missed a tick on their way to this zone.'),
    commitDuration: make.histogram(
      'commit_duration_seconds',
      'Time from sending a commit until the store confirmed it.',
      seconds,
    ),
    queueDepth: make.gauge('partition_queue_entries', 'What waits in a partition for the others.', ['partition']),
    queueAge: make.gauge('partition_queue_age_seconds', 'How long the oldest of those has waited.', ['partition']),
    brokenQueues: make.gauge(
      'partition_broken_queues',
      "A partition's queues whose stamps show that confirmed writes were lost.",
      ['partition'],
    ),
    commitRetries: make.counter('commit_retries_total', 'Commits sent again because the store did not answer.'),
    regionChanges: make.counterBy('region_changes_total', 'Regions loaded, moved away and lost.', 'change', [
      'loaded',
      'moved',
      'lost',
    ]),
    ruleErrors: make.counter('rule_errors_total', 'Calls of a rule that threw, and were rolled back.'),
    ruleTimeouts: make.counter('rule_timeouts_total', 'Calls of a rule that ran too long, and were stopped.'),
    returned: make.counter('returned_messages_total', 'Returned messages that reached their sender.'),
    deadLetters: make.gauge('dead_letters', "Dead letters filed since the world's birth."),
    droppedOutputs: make.gauge('dropped_outputs', "Outputs dropped unconsumed since the world's birth."),
    overflows: make.counterBy('zone_overflows_total', 'Times that a queue in the zone was full.', 'queue', QUEUES),
  };
}

# Run with: promtool test rules alerts.test.yml
# Each alert must stay quiet for the "well" namespace, and fire for the "sick" one.
rule_files: [alerts.yml]
evaluation_interval: 30s
tests:
  - interval: 30s
    input_series:
      - series: up{namespace="well", job="zone", instance="w"}
        values: 1x20
      - series: up{namespace="sick", job="zone", instance="a"}
        values: 0x20
    alert_rule_test:
      - alertname: ShardlessDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: sick, job: zone, instance: a }
            exp_annotations: { summary: 'Prometheus cannot reach a' }
  - interval: 30s
    input_series:
      - series: shardless_ready{namespace="well", job="gateway", instance="w"}
        values: 1x20
      - series: shardless_ready{namespace="sick", job="gateway", instance="a"}
        values: 1x4 stale
    alert_rule_test:
      - alertname: ShardlessMetricsMissing
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: sick }
            exp_annotations: { summary: 'No zone or gateway reports any metrics' }
  - interval: 30s
    input_series:
      - series: shardless_world_regions{namespace="well", job="zone", instance="w"}
        values: 16x20
      - series: shardless_world_regions{namespace="sick", job="zone", instance="a"}
        values: 16x20
      - series: shardless_regions{namespace="well", job="zone", instance="w"}
        values: 16x20
      - series: shardless_regions{namespace="sick", job="zone", instance="a"}
        values: 12x20
    alert_rule_test:
      - alertname: ShardlessRegionsUnowned
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: sick }
            exp_annotations: { summary: 'Part of the world has no zone' }
  - interval: 30s
    input_series:
      - series: shardless_ready{namespace="well", job="zone", instance="w"}
        values: 1x20
      - series: shardless_ready{namespace="sick", job="zone", instance="a"}
        values: 0x20
    alert_rule_test:
      - alertname: ShardlessUnready
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: sick, job: zone, instance: a }
            exp_annotations: { summary: 'a is not ready' }
  - interval: 30s
    input_series:
      - series: shardless_failing_zone_links{namespace="well", job="gateway", instance="w"}
        values: 0x20
      - series: shardless_failing_zone_links{namespace="sick", job="gateway", instance="a"}
        values: 1x20
    alert_rule_test:
      - alertname: ShardlessLinkMissing
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: sick }
            exp_annotations: { summary: 'A gateway cannot reach a zone that its players need' }
  - interval: 30s
    input_series:
      - series: shardless_tick_duration_seconds_sum{namespace="well", job="zone", instance="w"}
        values: 0+12x20
      - series: shardless_tick_duration_seconds_sum{namespace="sick", job="zone", instance="a"}
        values: 0+18x20
    alert_rule_test:
      - alertname: ShardlessTickOverloaded
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: sick, job: zone, instance: a }
            exp_annotations: { summary: 'a works for more than half of each tick' }
  - interval: 30s
    input_series:
      - series: shardless_skipped_ticks_total{namespace="well", job="zone", instance="w"}
        values: 0+1x20
      - series: shardless_skipped_ticks_total{namespace="sick", job="zone", instance="a"}
        values: 0+60x20
    alert_rule_test:
      - alertname: ShardlessTicksSkipped
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: sick, job: zone, instance: a }
            exp_annotations: { summary: 'a is skipping ticks' }
  - interval: 30s
    input_series:
      - series: shardless_border_late_ticks_total{namespace="well", job="zone", instance="w"}
        values: 0+12x20
      - series: shardless_border_late_ticks_total{namespace="sick", job="zone", instance="a"}
        values: 0+60x20
      - series: shardless_tick_duration_seconds_count{namespace="well", job="zone", instance="w"}
        values: 0+600x20
      - series: shardless_tick_duration_seconds_count{namespace="sick", job="zone", instance="a"}
        values: 0+600x20
    alert_rule_test:
      - alertname: ShardlessBordersLate
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: sick, job: zone, instance: a }
            exp_annotations: { summary: "a gets its neighbours' summaries late" }
  - interval: 30s
    input_series:
      - series: shardless_commit_duration_seconds_bucket{namespace="well", job="zone", instance="w", le="0.025"}
        values: 0+100x20
      - series: shardless_commit_duration_seconds_bucket{namespace="sick", job="zone", instance="a", le="0.025"}
        values: 0+90x20
      - series: shardless_commit_duration_seconds_bucket{namespace="well", job="zone", instance="w", le="0.25"}
        values: 0+100x20
      - series: shardless_commit_duration_seconds_bucket{namespace="sick", job="zone", instance="a", le="0.25"}
        values: 0+100x20
      - series: shardless_commit_duration_seconds_bucket{namespace="well", job="zone", instance="w", le="+Inf"}
        values: 0+100x20
      - series: shardless_commit_duration_seconds_bucket{namespace="sick", job="zone", instance="a", le="+Inf"}
        values: 0+100x20
    alert_rule_test:
      - alertname: ShardlessCommitsSlow
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: sick }
            exp_annotations: { summary: 'Commits take more than 50 ms' }
  - interval: 30s
    input_series:
      - series: shardless_replica_wait_seconds_bucket{namespace="well", job="zone", instance="a", le="0.05"}
        values: 0+100x20
      - series: shardless_replica_wait_seconds_bucket{namespace="well", job="zone", instance="a", le="0.1"}
        values: 0+100x20
      - series: shardless_replica_wait_seconds_bucket{namespace="well", job="zone", instance="a", le="+Inf"}
        values: 0+100x20
      - series: shardless_replica_wait_seconds_bucket{namespace="sick", job="zone", instance="a", le="0.05"}
        values: 0+90x20
      - series: shardless_replica_wait_seconds_bucket{namespace="sick", job="zone", instance="a", le="0.1"}
        values: 0+100x20
      - series: shardless_replica_wait_seconds_bucket{namespace="sick", job="zone", instance="a", le="+Inf"}
        values: 0+100x20
    alert_rule_test:
      - alertname: ShardlessReplicasSlow
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: sick }
            exp_annotations: { summary: 'Replicas take more than 50 ms to confirm a write' }
  - interval: 30s
    input_series:
      - series: shardless_partition_queue_age_seconds{namespace="well", job="zone", instance="a", partition="2"}
        values: 4x20
      - series: shardless_partition_queue_age_seconds{namespace="sick", job="zone", instance="a", partition="2"}
        values: 6x20
    alert_rule_test:
      - alertname: ShardlessQueueStuck
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: sick, partition: 2 }
            exp_annotations: { summary: 'What partition 2 has for the others is not getting through' }
  - interval: 30s
    input_series:
      - series: shardless_partition_broken_queues{namespace="well", job="zone", instance="a", partition="2"}
        values: 0x20
      - series: shardless_partition_broken_queues{namespace="sick", job="zone", instance="a", partition="2"}
        values: 1x20
    alert_rule_test:
      - alertname: ShardlessQueueBroken
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: sick, partition: 2 }
            exp_annotations: { summary: 'A shard has lost confirmed writes, and a queue of partition 2 has stopped' }
  - interval: 30s
    input_series:
      - series: process_cpu_seconds_total{namespace="well", job="gateway", instance="w"}
        values: 0+15x20
      - series: process_cpu_seconds_total{namespace="sick", job="gateway", instance="a"}
        values: 0+27x20
      - series: shardless_clients{namespace="well", job="gateway", instance="w"}
        values: 900x20
      - series: shardless_clients{namespace="sick", job="gateway", instance="a"}
        values: 900x20
      - series: process_cpu_seconds_total{namespace="well", job="other", instance="b"}
        values: 0+30x20
      - series: process_cpu_seconds_total{namespace="sick", job="other", instance="b"}
        values: 0+30x20
    alert_rule_test:
      - alertname: ShardlessGatewayBusy
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: sick, job: gateway, instance: a }
            exp_annotations: { summary: 'a uses most of its core' }
  - interval: 30s
    input_series:
      - series: shardless_ack_lag_seconds_bucket{namespace="well", job="gateway", instance="w", le="0.1"}
        values: 0+80x20
      - series: shardless_ack_lag_seconds_bucket{namespace="sick", job="gateway", instance="a", le="0.1"}
        values: 0+10x20
      - series: shardless_ack_lag_seconds_bucket{namespace="well", job="gateway", instance="w", le="1"}
        values: 0+100x20
      - series: shardless_ack_lag_seconds_bucket{namespace="sick", job="gateway", instance="a", le="1"}
        values: 0+100x20
      - series: shardless_ack_lag_seconds_bucket{namespace="well", job="gateway", instance="w", le="+Inf"}
        values: 0+100x20
      - series: shardless_ack_lag_seconds_bucket{namespace="sick", job="gateway", instance="a", le="+Inf"}
        values: 0+100x20
    alert_rule_test:
      - alertname: ShardlessAckLagHigh
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: sick, job: gateway, instance: a }
            exp_annotations: { summary: 'Half of the clients of a lag by more than 250 ms' }
  - interval: 30s
    input_series:
      - series: shardless_snapshots_total{namespace="well", job="gateway", instance="w", kind="full"}
        values: 0+10x20
      - series: shardless_snapshots_total{namespace="sick", job="gateway", instance="a", kind="full"}
        values: 0+100x20
      - series: shardless_snapshots_total{namespace="well", job="gateway", instance="w", kind="delta"}
        values: 0+1000x20
      - series: shardless_snapshots_total{namespace="sick", job="gateway", instance="a", kind="delta"}
        values: 0+1000x20
    alert_rule_test:
      - alertname: ShardlessFullSnapshots
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: sick }
            exp_annotations: { summary: 'More than 5% of snapshots are full' }
  - interval: 30s
    input_series:
      - series: shardless_refusals_total{namespace="well", job="gateway", instance="w", reason="unauthorized"}
        values: 0+3x20
      - series: shardless_refusals_total{namespace="sick", job="gateway", instance="a", reason="unauthorized"}
        values: 0+90x20
      - series: shardless_refusals_total{namespace="well", job="gateway", instance="w", reason="kicked"}
        values: 0+90x20
      - series: shardless_refusals_total{namespace="sick", job="gateway", instance="a", reason="kicked"}
        values: 0+90x20
    alert_rule_test:
      - alertname: ShardlessRefusals
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: sick, reason: unauthorized }
            exp_annotations: { summary: 'Gateways keep refusing clients as unauthorized' }
  - interval: 30s
    input_series:
      - series: shardless_store_errors_total{namespace="well", job="gateway", instance="w"}
        values: 0 0 5x18
      - series: shardless_store_errors_total{namespace="sick", job="gateway", instance="a"}
        values: 0+1x20
    alert_rule_test:
      - alertname: ShardlessStoreErrors
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: sick }
            exp_annotations: { summary: "Gateways' calls to Redis keep failing" }
  - interval: 30s
    input_series:
      - series: shardless_key_set_failures_total{namespace="well", job="gateway", instance="w"}
        values: 0 0 5x18
      - series: shardless_key_set_failures_total{namespace="sick", job="gateway", instance="a"}
        values: 0+15x20
    alert_rule_test:
      - alertname: ShardlessKeySetUnreachable
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: sick }
            exp_annotations: { summary: 'Gateways cannot fetch the key set' }
  - interval: 30s
    input_series:
      - series: shardless_rule_errors_total{namespace="well", job="zone", instance="w"}
        values: 3x20
      - series: shardless_rule_errors_total{namespace="sick", job="zone", instance="a"}
        values: 3x17 4x2
    alert_rule_test:
      - alertname: ShardlessRuleErrors
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: sick }
            exp_annotations: { summary: "The game's rules are throwing" }
  - interval: 30s
    input_series:
      - series: shardless_dead_letters{namespace="well", job="zone", instance="w"}
        values: 3x20
      - series: shardless_dead_letters{namespace="sick", job="zone", instance="a"}
        values: 3x17 4x2
    alert_rule_test:
      - alertname: ShardlessDeadLetters
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: sick }
            exp_annotations: { summary: 'Messages could be neither delivered nor returned' }
  - interval: 30s
    input_series:
      - series: shardless_dropped_outputs{namespace="well", job="zone", instance="w"}
        values: 3x20
      - series: shardless_dropped_outputs{namespace="sick", job="zone", instance="a"}
        values: 3x17 4x2
    alert_rule_test:
      - alertname: ShardlessOutputsDropped
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: sick }
            exp_annotations: { summary: 'Outputs were dropped before the back end consumed them' }
  - interval: 30s
    input_series:
      - series: shardless_zone_overflows_total{namespace="well", job="zone", instance="w", queue="mail"}
        values: 2x20
      - series: shardless_zone_overflows_total{namespace="sick", job="zone", instance="a", queue="mail"}
        values: 0+1x20
    alert_rule_test:
      - alertname: ShardlessZoneQueueFull
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: sick, queue: mail }
            exp_annotations: { summary: "A zone's mail queue keeps filling up" }

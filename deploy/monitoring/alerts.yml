# Each alert has a paragraph in docs/monitoring.md, under its name, and a test in alerts.test.yml.
# A Pushgateway serves a process's last figures for ever. So the alerts on gauges leave out its own job, and what was
# last pushed over 45 s ago.
groups:
  - name: shardless
    rules:
      - alert: ShardlessDown
        expr: up{job=~".*(zone|gateway).*", job!~"(?i).*push.?gateway.*"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: 'Prometheus cannot reach {{ $labels.instance }}'
      - alert: ShardlessMetricsMissing
        # A world that was seen within the hour and is gone, or else no world at all.
        expr: >-
          count by (namespace) (last_over_time(shardless_ready{job!~"(?i).*push.?gateway.*"}[1h]))
          unless count by (namespace) (shardless_ready{job!~"(?i).*push.?gateway.*"} unless on (namespace, job, instance) (time() - push_time_seconds > 45))
          or on () absent(shardless_ready{job!~"(?i).*push.?gateway.*"} unless on (namespace, job, instance) (time() - push_time_seconds > 45))
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: 'No zone or gateway reports any metrics'
      - alert: ShardlessRegionsUnowned
        expr: >-
          max by (namespace) (shardless_world_regions{job!~"(?i).*push.?gateway.*"} unless on (namespace, job, instance) (time() - push_time_seconds > 45))
          - sum by (namespace) (shardless_regions{job!~"(?i).*push.?gateway.*"} unless on (namespace, job, instance) (time() - push_time_seconds > 45))
          > 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: 'Part of the world has no zone'
      - alert: ShardlessUnready
        expr: (shardless_ready{job!~"(?i).*push.?gateway.*"} unless on (namespace, job, instance) (time() - push_time_seconds > 45)) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} is not ready'
      - alert: ShardlessLinkMissing
        expr: max by (namespace) (shardless_failing_zone_links{job!~"(?i).*push.?gateway.*"} unless on (namespace, job, instance) (time() - push_time_seconds > 45)) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: 'A gateway cannot reach a zone that its players need'
      - alert: ShardlessTickOverloaded
        expr: rate(shardless_tick_duration_seconds_sum[1m]) > 0.5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} works for more than half of each tick'
      - alert: ShardlessTicksSkipped
        expr: rate(shardless_skipped_ticks_total[2m]) > 0.5
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} is skipping ticks'
      - alert: ShardlessBordersLate
        expr: rate(shardless_border_late_ticks_total[1m]) / rate(shardless_tick_duration_seconds_count[1m]) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} gets its neighbours' summaries late"
      - alert: ShardlessCommitsSlow
        expr: histogram_quantile(0.99, sum by (namespace, le) (rate(shardless_commit_duration_seconds_bucket[1m]))) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Commits take more than 50 ms'
      - alert: ShardlessReplicasSlow
        expr: histogram_quantile(0.99, sum by (namespace, le) (rate(shardless_replica_wait_seconds_bucket[1m]))) > 0.05
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: 'Replicas take more than 50 ms to confirm a write'
      - alert: ShardlessQueueStuck
        expr: max by (namespace, partition) (shardless_partition_queue_age_seconds{job!~"(?i).*push.?gateway.*"} unless on (namespace, job, instance) (time() - push_time_seconds > 45)) > 5
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: 'What partition {{ $labels.partition }} has for the others is not getting through'
      - alert: ShardlessQueueBroken
        expr: max by (namespace, partition) (shardless_partition_broken_queues{job!~"(?i).*push.?gateway.*"} unless on (namespace, job, instance) (time() - push_time_seconds > 45)) > 0
        labels: { severity: critical }
        annotations:
          summary: 'A shard has lost confirmed writes, and a queue of partition {{ $labels.partition }} has stopped'
      - alert: ShardlessGatewayBusy
        expr: (rate(process_cpu_seconds_total[1m]) and on (job, instance) shardless_clients{job!~"(?i).*push.?gateway.*"}) > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} uses most of its core'
      - alert: ShardlessAckLagHigh
        expr: histogram_quantile(0.5, rate(shardless_ack_lag_seconds_bucket[1m])) > 0.25
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Half of the clients of {{ $labels.instance }} lag by more than 250 ms'
      - alert: ShardlessFullSnapshots
        expr: sum by (namespace) (rate(shardless_snapshots_total{kind="full"}[1m])) / sum by (namespace) (rate(shardless_snapshots_total[1m])) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'More than 5% of snapshots are full'
      - alert: ShardlessRefusals
        expr: sum by (namespace, reason) (rate(shardless_refusals_total{reason!~"rejected|kicked|replaced|shutdown"}[1m])) > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Gateways keep refusing clients as {{ $labels.reason }}'
      - alert: ShardlessStoreErrors
        expr: sum by (namespace) (rate(shardless_store_errors_total[5m])) > 0
        for: 6m
        labels: { severity: critical }
        annotations:
          summary: "Gateways' calls to Redis keep failing"
      - alert: ShardlessKeySetUnreachable
        expr: sum by (namespace) (rate(shardless_key_set_failures_total[1m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Gateways cannot fetch the key set'
      - alert: ShardlessRuleErrors
        expr: sum by (namespace) (increase(shardless_rule_errors_total[5m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "The game's rules are throwing"
      - alert: ShardlessDeadLetters
        expr: max by (namespace) (delta(shardless_dead_letters[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: 'Messages could be neither delivered nor returned'
      - alert: ShardlessOutputsDropped
        expr: max by (namespace) (delta(shardless_dropped_outputs[15m])) > 0
        labels: { severity: critical }
        annotations:
          summary: 'Outputs were dropped before the back end consumed them'
      - alert: ShardlessZoneQueueFull
        expr: sum by (namespace, queue) (rate(shardless_zone_overflows_total[1m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A zone's {{ $labels.queue }} queue keeps filling up"

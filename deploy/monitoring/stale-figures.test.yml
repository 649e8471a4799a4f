# Run with: promtool test rules stale-figures.test.yml
rule_files: [alerts.yml]
evaluation_interval: 30s
tests:
  # Figures left in a Pushgateway, scraped with honor_labels and without, beside a world that is well.
  - interval: 30s
    input_series:
      - series: shardless_ready{job="zone", instance="z"}
        values: 1x20
      - series: shardless_world_regions{job="zone", instance="z"}
        values: 16x20
      - series: shardless_regions{job="zone", instance="z"}
        values: 16x20
      - series: shardless_failing_zone_links{job="gateway", instance="g"}
        values: 0x20
      - series: up{job="pushgateway", instance="p"}
        values: 0x20
      - series: push_time_seconds{job="zone", instance="gone"}
        values: 0x20
      - series: process_cpu_seconds_total{job="pushgateway", instance="p"}
        values: 0+30x20
      - series: shardless_clients{job="pushgateway", instance="p"}
        values: 5x20
      - series: shardless_ready{job="zone", instance="gone"}
        values: 0x20
      - series: shardless_world_regions{job="zone", instance="gone"}
        values: 64x20
      - series: shardless_regions{job="zone", instance="gone"}
        values: 4x20
      - series: shardless_failing_zone_links{job="zone", instance="gone"}
        values: 1x20
      - series: shardless_ready{job="pushgateway", instance="p"}
        values: 0x20
      - series: shardless_world_regions{job="pushgateway", instance="p"}
        values: 64x20
      - series: shardless_regions{job="pushgateway", instance="p"}
        values: 4x20
      - series: shardless_failing_zone_links{job="pushgateway", instance="p"}
        values: 1x20
    promql_expr_test:
      - { expr: ALERTS, eval_time: 10m, exp_samples: [] }
  # Nothing has ever been scraped.
  - interval: 30s
    input_series:
      - series: up{job="prometheus", instance="p"}
        values: 1x20
    alert_rule_test:
      - alertname: ShardlessMetricsMissing
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: 'No zone or gateway reports any metrics' }
  # Only what was left remains.
  - interval: 30s
    input_series:
      - series: shardless_ready{job="zone", instance="gone"}
        values: 1x20
      - series: push_time_seconds{job="zone", instance="gone"}
        values: 0x20
    alert_rule_test:
      - alertname: ShardlessMetricsMissing
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: 'No zone or gateway reports any metrics' }
  # A process that goes on pushing counts.
  - interval: 30s
    input_series:
      - series: shardless_ready{job="zone", instance="a"}
        values: 0x20
      - series: push_time_seconds{job="zone", instance="a"}
        values: 0+30x20
    alert_rule_test:
      - alertname: ShardlessUnready
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, job: zone, instance: a }
            exp_annotations: { summary: 'a is not ready' }

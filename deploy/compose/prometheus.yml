global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

# A service's name resolves to all of its replicas.
scrape_configs:
  - job_name: zone
    dns_sd_configs:
      - { names: [zone], type: A, port: 7701, refresh_interval: 5s }
  - job_name: gateway
    dns_sd_configs:
      - { names: [gateway], type: A, port: 7701, refresh_interval: 5s }

apiVersion: 1
providers:
  - name: shardless
    type: file
    options:
      path: /etc/grafana/dashboards

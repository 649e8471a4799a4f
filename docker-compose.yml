# A whole cluster on one machine. See docs/deploy.md.
name: shardless

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: unless-stopped
  logging:
    driver: local

x-game: &game
  <<: *confined
  build:
    context: ${GAME:-.}
    args: [BASE, UWS]

x-member: &member
  <<: *game
  volumes: [secrets:/run/shardless:ro]
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:7701/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 5s
    timeout: 5s
    start_period: 60s

x-world: &world
  SHARDLESS_REDIS: ${WORLD_REDIS:-redis://redis:6379}
  # `depends_on` orders only the first start, and not the one after a reboot.
  SHARDLESS_WAIT_FOR_REDIS: 'true'
  SHARDLESS_WORLD:
  SHARDLESS_LOG_LEVEL:
  SHARDLESS_CLUSTER_SECRET_FILE: /run/shardless/cluster
  SHARDLESS_OTHER_CLUSTER_SECRET:

x-tokens: &tokens
  SHARDLESS_TOKEN_SECRET:
  SHARDLESS_TOKEN_ISSUER:
  SHARDLESS_TOKEN_AUDIENCE:

x-shard: &shard
  <<: *confined
  profiles: [cluster]
  image: redis:8.0
  user: redis
  command: [redis-server, /etc/redis/shard.conf]
  stop_grace_period: 60s

services:
  # Makes the cluster's secret on the first start. It runs as root, who owns a new volume.
  secrets:
    <<: *game
    restart: 'no'
    user: '0:0'
    network_mode: none
    entrypoint: [node, /make-secret.mjs]
    command: [/run/shardless/cluster]
    volumes:
      - secrets:/run/shardless
      - ./deploy/compose/make-secret.mjs:/make-secret.mjs:ro

  redis:
    <<: *confined
    image: redis:8.0
    user: redis
    command: >-
      redis-server --dir /data --appendonly yes --appendfsync always --maxmemory-policy noeviction --protected-mode no
    volumes: [world:/data]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      start_period: 5m
    stop_grace_period: 60s

  # A Redis Cluster of three primaries and three replicas, for WORLD_REDIS=redis://shard-1:6379.
  shard-1:
    <<: *shard
    volumes: [shard-1:/data, ./deploy/compose/shard.conf:/etc/redis/shard.conf:ro]
  shard-2:
    <<: *shard
    volumes: [shard-2:/data, ./deploy/compose/shard.conf:/etc/redis/shard.conf:ro]
  shard-3:
    <<: *shard
    volumes: [shard-3:/data, ./deploy/compose/shard.conf:/etc/redis/shard.conf:ro]
  shard-4:
    <<: *shard
    volumes: [shard-4:/data, ./deploy/compose/shard.conf:/etc/redis/shard.conf:ro]
  shard-5:
    <<: *shard
    volumes: [shard-5:/data, ./deploy/compose/shard.conf:/etc/redis/shard.conf:ro]
  shard-6:
    <<: *shard
    volumes: [shard-6:/data, ./deploy/compose/shard.conf:/etc/redis/shard.conf:ro]
  shard-keeper:
    <<: *shard
    command: [bash, /keep-shards.sh, shard-1, shard-2, shard-3, shard-4, shard-5, shard-6]
    volumes: [./deploy/compose/keep-shards.sh:/keep-shards.sh:ro]

  zone:
    <<: *member
    command: [zone, game.ts]
    environment:
      <<: *world
      SHARDLESS_PORT: 7702
      SHARDLESS_UPGRADE: 'true'
      SHARDLESS_PARTITIONS:
      SHARDLESS_GRACE_SECONDS:
      SHARDLESS_RULE_TIMEOUT_MS:
      SHARDLESS_MAX_INSTANCES:
      SHARDLESS_INSPECTOR_SECRET:
      SHARDLESS_INSPECTOR_ACTIONS:
    depends_on:
      secrets: { condition: service_completed_successfully }
      redis: { condition: service_healthy }
    deploy:
      replicas: 2
    # A zone takes up to 10 s to hand its regions over.
    stop_grace_period: 20s

  gateway:
    <<: *member
    command: [gateway, --client, client]
    environment:
      <<: [*world, *tokens]
      SHARDLESS_GUESTS: ${SHARDLESS_GUESTS:-true}
      SHARDLESS_TRUST_PROXY: ${SHARDLESS_TRUST_PROXY:-1}
      SHARDLESS_DRAIN_SECONDS: 20
      SHARDLESS_OTHER_TOKEN_SECRET:
      SHARDLESS_JWKS:
      SHARDLESS_ORIGINS:
      SHARDLESS_MAX_CLIENTS:
      SHARDLESS_MAX_PER_ADDRESS:
    depends_on:
      zone: { condition: service_healthy }
    deploy:
      replicas: 2
    stop_grace_period: 30s

  proxy:
    <<: *confined
    image: haproxy:3.0
    user: haproxy
    command: [haproxy, -W, -db, -f, /etc/haproxy/haproxy.cfg]
    volumes: [./deploy/compose/haproxy.cfg:/etc/haproxy/haproxy.cfg:ro]
    ports:
      - ${GAME_PORT:-7700}:7700
      - 127.0.0.1:${INSPECTOR_PORT:-7701}:7701
    healthcheck:
      # The image has no HTTP client.
      test:
        - CMD
        - bash
        - -c
        - exec 3<>/dev/tcp/127.0.0.1/7700 && printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3 && grep -q ' 200 ' <&3
      interval: 2s
      start_period: 60s
    depends_on:
      gateway: { condition: service_healthy }
    # The image's own signal waits for every player to leave.
    stop_signal: SIGTERM

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    user: nobody
    entrypoint: [prometheus]
    command: [--config.file=/etc/prometheus/prometheus.yml, --storage.tsdb.path=/prometheus]
    volumes:
      - metrics:/prometheus
      - ./deploy/compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
    ports: ['127.0.0.1:${PROMETHEUS_PORT:-9090}:9090']

  # It has no accounts: whoever reaches it may look, and nobody may change it.
  grafana:
    <<: *confined
    image: grafana/grafana:12.3.1
    environment:
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: 'true'
      GF_AUTH_DISABLE_LOGIN_FORM: 'true'
      GF_AUTH_BASIC_ENABLED: 'false'
      GF_AUTH_ANONYMOUS_ENABLED: 'true'
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_ANALYTICS_REPORTING_ENABLED: 'false'
      GF_PLUGINS_PREINSTALL_DISABLED: 'true'
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/shardless.json
    tmpfs: [/tmp]
    volumes:
      - grafana:/var/lib/grafana
      - ./deploy/compose/grafana/datasources.yml:/etc/grafana/provisioning/datasources/shardless.yml:ro
      - ./deploy/compose/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/shardless.yml:ro
      - ./deploy/monitoring/dashboard.json:/etc/grafana/dashboards/shardless.json:ro
    ports: ['127.0.0.1:${GRAFANA_PORT:-3000}:3000']

  bots:
    <<: *game
    profiles: [bots]
    restart: 'no'
    command: [bots, 'ws://proxy:7700']
    environment:
      <<: *tokens
      SHARDLESS_COUNT: ${BOTS:-100}
    depends_on:
      proxy: { condition: service_healthy }

volumes:
  secrets:
  world:
  shard-1:
  shard-2:
  shard-3:
  shard-4:
  shard-5:
  shard-6:
  metrics:
  grafana:

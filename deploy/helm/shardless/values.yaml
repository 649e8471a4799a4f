# One image runs every role. None is published: build it, and push it where the cluster can pull it.
image:
  repository: shardless
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
  # The names of Secrets.
  pullSecrets: []

game:
  # Paths in the image. With an empty `client`, gateways serve no page.
  module: game.ts
  client: client

# Lets several worlds share one Redis.
world: default
logLevel: info
# '::' on an IPv6 cluster.
bindAddress: 0.0.0.0

# An upgrade that changes the game's schema is a live patch. With this, every old zone stops before a new one starts instead.
schemaChange: false
# Pass it to an upgrade to a release of Shardless with a later store format. Every old gateway then stops first too.
formatChange: false

secrets:
  # A Secret of your own. Without it the chart makes one, and keeps it across upgrades. Its keys are `cluster`,
  # `token` (unless gateway.jwks is set), `inspector` (if zone.inspector is on) and `redis` (if Redis is bundled).
  existing: ''
  # Of `cluster` and `token`: those that are being rotated. The Secret's `other-cluster` or `other-token` then does too.
  rotating: []

linkTls:
  # A Secret with tls.crt, tls.key and ca.crt. With it, gateways link to zones over TLS.
  secret: ''
  # The name in that certificate. Zones are dialled by their pods' addresses, so it need not resolve.
  name: ''

zone:
  replicas: 2
  # How long an avatar stays after its socket has gone.
  graceSeconds: 10
  # Serves /inspector/ on the admin port, with the `inspector` secret as its password.
  # To let it send messages, put SHARDLESS_INSPECTOR_ACTIONS in `env`.
  inspector: false
  # A process uses one core. A CPU limit would throttle it in the middle of a tick.
  resources:
    requests: { cpu: 500m, memory: 256Mi }
    limits: { memory: 1Gi }
  autoscaling:
    enabled: false
    minReplicas: 2
    # More zones than regions would idle.
    maxReplicas: 8
    # Of the CPU request.
    cpuPercent: 100
  disruptionBudget:
    enabled: true
    maxUnavailable: 1
  # These go into the pod as they are. Any flag can be set in `env`, by its SHARDLESS_ variable.
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

gateway:
  replicas: 2
  # Admits clients that have no token, as the demo's page is.
  guests: false
  # Checks tokens against this key set, in place of the `token` secret. It needs the issuer and the audience.
  jwks: ''
  tokenIssuer: ''
  tokenAudience: ''
  # The origins whose pages may connect. Default: any.
  origins: []
  # Default: the gateway's own.
  maxClients: null
  maxPerAddress: null
  # How many addresses proxies append to X-Forwarded-For. Default: 2 with Google's ingress, 1 with another, else 0.
  trustProxy: null
  # How long a stopping gateway serves on, while the Service and the ingress learn that it is going.
  preStopSeconds: 5
  # How long it may then take to send its clients to the others.
  drainSeconds: 20
  # A Secret with tls.crt and tls.key. With it, gateways serve wss:// themselves.
  tlsSecret: ''
  service:
    type: ClusterIP
    port: 7700
    annotations: {}
  # Area affinity. Gateways are then a StatefulSet, and each has a Service of its own, and a path in the ingress.
  areas:
    enabled: false
    # Where players reach one gateway, with $(POD_NAME). Default: that path on ingress.host.
    url: ''
  # It takes a port of the node. So a node holds one gateway, and the namespace must have the privileged level.
  udp:
    enabled: false
    port: 7711
    # What clients are told. It may use $(NODE_IP), $(NODE_NAME) and the variables of `env`.
    address: $(NODE_IP)
  resources:
    requests: { cpu: 600m, memory: 256Mi }
    limits: { memory: 1Gi }
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 16
    # A new gateway takes only new connections, so it must come early.
    cpuPercent: 80
  disruptionBudget:
    enabled: true
    maxUnavailable: 1
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

redis:
  # For a Redis of your own, set one of these: a URL with no password, or a Secret whose `url` key holds the URL.
  url: ''
  urlSecret: ''
  # For a Redis Cluster, whose URL is that of any node: how many partitions a new world gets.
  partitions: null
  # Otherwise the chart runs one, with no replica.
  image: redis:8.0
  appendfsync: always
  # Kubernetes lets no upgrade change these two.
  storage: 8Gi
  storageClass: ''
  # Well below the memory limit: a full Redis refuses commits, and rewriting its log can double its size.
  maxmemory: 900mb
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 2Gi }
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

ingress:
  enabled: false
  # Google's are gce and gce-internal.
  className: ''
  host: ''
  # A Secret with the host's certificate.
  tlsSecret: ''
  annotations: {}

# Admits anyone to the players' ports, gateways to zones, and both to the bundled Redis. It leaves egress alone.
networkPolicy:
  enabled: true
  # The peers that may reach the admin ports.
  monitoring:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }
  # Other peers that may reach the bundled Redis, such as your back end.
  redisClients: []

monitoring:
  # For the Prometheus Operator.
  serviceMonitor: false
  interval: 15s
  # For the ServiceMonitor and the PrometheusRule, so that your Prometheus selects them.
  labels: {}
  # Makes a PrometheusRule: --set-file monitoring.alerts=deploy/monitoring/alerts.yml
  alerts: ''
  # Makes a ConfigMap for Grafana's sidecar: --set-file monitoring.dashboard=deploy/monitoring/dashboard.json
  dashboard: ''

# A Job, which runs at each install or upgrade that enables it.
bots:
  enabled: false
  # In each pod.
  count: 100
  pods: 1
  seconds: 60
  # Default: the gateways' Service.
  url: ''
  # More flags, such as [--max-errors, '0'].
  args: []
  resources:
    requests: { cpu: 500m, memory: 256Mi }
    limits: { memory: 1Gi }
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

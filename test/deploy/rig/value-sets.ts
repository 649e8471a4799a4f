const placement = {
  podAnnotations: { note: 'a' },
  nodeSelector: { pool: 'game' },
  tolerations: [{ key: 'game', operator: 'Exists' }],
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: 'fast', operator: 'Exists' }] }],
      },
    },
  },
};

const member = {
  ...placement,
  autoscaling: { enabled: true },
  disruptionBudget: { maxUnavailable: '25%' },
  env: [{ name: 'NODE_EXTRA_CA_CERTS', value: '/ca/ca.crt' }],
  volumes: [{ name: 'ca', configMap: { name: 'ca' } }],
  volumeMounts: [{ name: 'ca', mountPath: '/ca' }],
};

/** Between them, these take every branch of the templates but UDP's. */
export const VALUE_SETS = {
  defaults: {},
  everything: {
    image: { repository: 'games/mine', tag: '7', pullSecrets: ['registry'] },
    linkTls: { secret: 'link', name: 'zones' },
    zone: { ...member, inspector: true },
    gateway: {
      ...member,
      tokenIssuer: 'login',
      tokenAudience: 'game',
      origins: ['https://a.example', 'https://b.example'],
      maxClients: 1_000_000,
      maxPerAddress: 8,
      tlsSecret: 'players',
      service: { type: 'LoadBalancer', port: 443, annotations: { note: 'a' } },
    },
    redis: { ...placement, storageClass: 'fast' },
    ingress: { enabled: true, className: 'edge', host: 'a.example', tlsSecret: 'edge', annotations: { note: 'a' } },
    networkPolicy: { redisClients: [{ podSelector: { matchLabels: { app: 'shop' } } }] },
    monitoring: { serviceMonitor: true, labels: { release: 'prometheus' } },
    bots: { ...placement, enabled: true, url: 'wss://a.example', args: ['--max-errors', '0'] },
  },
  external: {
    schemaChange: true,
    game: { client: '' },
    secrets: { existing: 'mine' },
    redis: { urlSecret: 'redis', partitions: 6 },
    gateway: {
      jwks: 'https://a.example/keys',
      tokenIssuer: 'login',
      tokenAudience: 'game',
      guests: true,
      preStopSeconds: 0,
      trustProxy: 2,
    },
    networkPolicy: { monitoring: [] },
    bots: { enabled: true },
  },
  areas: {
    gateway: { areas: { enabled: true }, autoscaling: { enabled: true, maxReplicas: 3 } },
    ingress: { enabled: true, host: 'a.example', tlsSecret: 'edge' },
  },
  bare: {
    redis: { url: 'redis://elsewhere:6379' },
    zone: { disruptionBudget: { enabled: false } },
    gateway: { disruptionBudget: { enabled: false } },
    ingress: { enabled: true, host: 'a.example' },
    networkPolicy: { enabled: false },
  },
};

export const WITH_UDP = { gateway: { udp: { enabled: true } } };

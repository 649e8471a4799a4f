const forbid = (name, from, to) => ({ name, severity: 'error', from: { path: from }, to });

module.exports = {
  forbidden: [
    forbid('lib-stays-below', '^lib/', { path: '^(services|tools|examples|bench)/' }),
    forbid('services-stay-below-tools', '^services/', { path: '^(tools|examples|bench)/' }),
    forbid('zone-ignores-gateway', '^services/zone/', { path: '^services/gateway/' }),
    forbid('gateway-ignores-zone', '^services/gateway/', { path: '^services/zone/' }),
    forbid('browser-code-needs-no-node', '^lib/(schema|model|replication|protocol|client)/', { dependencyTypes: ['core'] }),
    forbid('no-cycles', '', { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
};

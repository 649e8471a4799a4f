const forbid = (name, from, to) => ({ name, severity: 'error', from: { path: from }, to });

const OURS = '(?:lib|services|tools)';
const BROWSER_CODE = '^lib/(schema|model|replication|protocol|client)/';

module.exports = {
  forbidden: [
    forbid('lib-stays-below', '^lib/', { path: '^(services|tools|examples|bench)/' }),
    forbid('services-stay-below-tools', '^services/', { path: '^(tools|examples|bench)/' }),
    forbid('zone-ignores-other-services', '^services/zone/', { path: '^services/(gateway|host)/' }),
    forbid('gateway-ignores-other-services', '^services/gateway/', { path: '^services/(zone|host)/' }),
    forbid('browser-code-needs-no-node', BROWSER_CODE, { dependencyTypes: ['core'] }),
    forbid('browser-code-needs-no-server-library', BROWSER_CODE, {
      path: 'node_modules/(valibot|ipaddr\\.js)/',
      reachable: true,
    }),
    forbid('no-cycles', '', { circular: true }),
    { ...forbid('no-folder-cycles', `^${OURS}/`, { circular: true }), scope: 'folder' },
    // The rule above counts a folder as part of its parent, so it can't see these.
    forbid('no-import-from-parent', `^(${OURS}/.+)/[^/]+/[^/]+$`, { path: '^$1/[^/]+$' }),
    forbid('no-import-from-grandparent', `^(${OURS}/.+)/[^/]+/[^/]+/[^/]+$`, { path: '^$1/[^/]+$' }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    // Type-only imports count too.
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
};

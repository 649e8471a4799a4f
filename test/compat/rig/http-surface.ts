import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PATIENCE_MS } from '../../support/node-process.ts';
import { outputOf, scratchFolder, startCommand, textOf, type Build } from './builds.ts';
import { shippedText } from './package-surface.ts';
import { TOKEN_SECRET, type Service, type World } from './world.ts';

export const INSPECTOR_SECRET = 'the inspector secret of the compatibility suite';

export type Services = Record<'zone' | 'gateway' | 'dev', Service>;

/** The released demo under each command that serves, set up by variables alone, with a player on each gateway. */
export async function serveDemo(world: World, build: Build): Promise<Services> {
  const secretFile = join(scratchFolder(build), 'token');
  writeFileSync(secretFile, TOKEN_SECRET);
  const secrets = { SHARDLESS_TOKEN_SECRET_FILE: secretFile, SHARDLESS_INSPECTOR_SECRET: INSPECTOR_SECRET };
  const serve = (command: string[], env: object) =>
    world.launch((port, adminPort) =>
      startCommand(build, command, {
        ...secrets,
        ...env,
        SHARDLESS_PORT: `${port}`,
        SHARDLESS_ADMIN_PORT: `${adminPort}`,
      }),
    );
  const store = { SHARDLESS_REDIS: world.redis, SHARDLESS_WORLD: world.name };
  const [zone, dev] = await Promise.all([serve(['zone', 'demo/game.ts'], store), serve(['dev', 'demo/game.ts'], {})]);
  const gateway = await serve(['gateway'], { ...store, SHARDLESS_CLIENT: 'demo/client' });
  const token = (await outputOf(startCommand(build, ['token', 'ann'], secrets))).trim();
  for (const { url } of [gateway, dev]) await world.connect(build, url, { token }, 'demo/schema');
  return { zone, gateway, dev };
}

/** Tries each path that is quoted in a release's code and manual: alone, and then below each one that answered. */
export async function findRoutes(release: Build, services: Services) {
  const quoted = shippedText(release).matchAll(/(?<=['"`])\/[\w.-]*(?:\/[\w.-]*)*(?=['"`])/g);
  const paths = [...new Set([...quoted].map(([path]) => path))].filter((path) => !/\/\/|\.\./.test(path));
  const parents = new Set((await routesOf(services, paths)).map(({ path }) => path.replace(/\/$/, '')));
  return routesOf(services, [...new Set(['', ...parents].flatMap((parent) => paths.map((path) => parent + path)))]);
}

function get(url: string, headers = {}): Promise<Response> {
  return fetch(url, { headers, redirect: 'manual', signal: AbortSignal.timeout(PATIENCE_MS) });
}

/** Those of `paths` that answer, on each port, with their status and type. */
export async function routesOf(services: Services, paths: string[]) {
  const ports = Object.entries(services).flatMap(([role, { admin, port }]) => [
    [`${role} admin`, admin],
    ...(role === 'zone' ? [] : [[`${role} players`, `http://127.0.0.1:${port}`]]),
  ]);
  const authorization = `Basic ${btoa(`user:${INSPECTOR_SECRET}`)}`;
  const routes: { path: string; answer: string }[] = [];
  for (const [name, origin] of ports) {
    for (const path of paths) {
      const response = await get(origin + path, { authorization });
      await response.arrayBuffer();
      const type = response.headers.get('content-type')?.split(';')[0] ?? response.headers.get('location');
      if (response.status !== 404) routes.push({ path, answer: `${name} ${path} ${response.status} ${type}` });
    }
  }
  return routes;
}

/** The `label="value"` pairs that a release's dashboard and alerts select by. */
export function selectorsOf(release: Build): Set<string> {
  const queries = ['dashboard.json', 'alerts.yml'].map((file) => textOf(release, `deploy/monitoring/${file}`));
  const matchers = queries
    .join('\n')
    .replaceAll('\\"', '"')
    .matchAll(/(\w+)(?:=~?|![=~])"([^"]*)"/g);
  return new Set([...matchers].flatMap(([, label, values]) => values.split('|').map((value) => `${label}="${value}"`)));
}

/** Each metric's type, the names of its labels, and those of their values that are in `selectors`. */
export async function metricsOf(services: Services, selectors: Set<string>): Promise<string[]> {
  const found = new Set<string>();
  for (const [role, { admin }] of Object.entries(services)) {
    const text = await (await get(`${admin}/metrics`)).text();
    for (const [, name, type] of text.matchAll(/^# TYPE (\w+) (\w+)/gm)) found.add(`${role} ${name} ${type}`);
    for (const [, name, labels] of text.matchAll(/^(\w+)\{(.*)\} /gm)) {
      for (const [pair, label] of labels.matchAll(/(\w+)="[^"]*"/g)) {
        found.add(`${role} ${name}{${label}}`);
        if (selectors.has(pair)) found.add(`${role} ${name}{${pair}}`);
      }
    }
  }
  return [...found];
}

import { describe, expect, test } from 'vitest';
import { PAIRS, manifestOf, type Build } from './rig/builds.ts';
import { chartDefaults, chartValues, composeNames } from './rig/deploy-surface.ts';
import { findRoutes, metricsOf, routesOf, selectorsOf, serveDemo } from './rig/http-surface.ts';
import * as surface from './rig/package-surface.ts';
import { eventually } from './rig/party.ts';
import { World } from './rig/world.ts';

/** The lists come from the release. Each has a sample or two, so that a reader that finds too little fails. */
function expectKept(released: string[], present: string[], ...samples: string[]): void {
  for (const sample of samples) expect(released).toContain(sample);
  expect(
    released.filter((name) => !present.includes(name)),
    'released names that are gone',
  ).toEqual([]);
}

describe.each(PAIRS)('today still has what $version had', ({ release, today }) => {
  const kept = (what: string, list: (build: Build) => string[] | Promise<string[]>, ...samples: string[]) =>
    test(what, async () => expectKept(await list(release), await list(today), ...samples));

  kept('executables', (build) => Object.keys(manifestOf(build).bin), 'shardless');
  kept('entry points', surface.entryPointsOf, 'shardless/testing');
  kept('exported values', surface.valuesOf, 'shardless/server openWorld function');
  kept(
    'declarations and their members',
    surface.declarationsOf,
    'shardless value t.int',
    'shardless/client type Client.command',
    'shardless/server type GatewayOptions.guests',
  );
  kept('commands and flags', surface.commandsOf, '--version', 'gateway --guests', 'zone --admin-port <value>');
  kept("the chart's defaults", chartDefaults, 'gateway.udp.port');
  kept("the chart's values", chartValues, '.zone.autoscaling.enabled: boolean', '.logLevel = warn');
  kept(
    "Compose's variables, services and volumes",
    composeNames,
    'docker-compose.yml: GAME_PORT in proxy',
    'docker-compose.yml: SHARDLESS_WORLD in zone',
    'deploy/compose/udp.yml: PUBLIC_ADDRESS in gateway',
  );

  test('environment variables', async () => {
    const misspelt = 'SHARDLESS_MISSPELT';
    const names = [...(await surface.possibleVariables(release)), misspelt];
    const [released, present] = await Promise.all(
      [release, today].map((each) => surface.variablesKnownTo(each, names)),
    );
    expect([...released, ...present]).not.toContain(misspelt);
    expectKept(released, present, 'SHARDLESS_MAX_P99', 'SHARDLESS_CLUSTER_SECRET_FILE');
  });

  test('routes', async (context) => {
    const [old, fresh] = await Promise.all(
      [release, today].map(async (each) => serveDemo(await World.create(context), each)),
    );
    const released = await findRoutes(release, old);
    const present = await routesOf(fresh, [...new Set(released.map(({ path }) => path))]);
    expectKept(
      released.map(({ answer }) => answer),
      present.map(({ answer }) => answer),
      'gateway admin /healthz 200 text/plain',
      'gateway players / 200 text/html',
      'zone admin /inspector/world 200 application/json',
    );
  });

  test('metrics and their labels', async (context) => {
    const [old, fresh] = await Promise.all(
      [release, today].map(async (each) => serveDemo(await World.create(context), each)),
    );
    const selectors = selectorsOf(release);
    // A label shows only once it has been counted.
    await eventually(async () =>
      expectKept(
        await metricsOf(old, selectors),
        await metricsOf(fresh, selectors),
        'zone shardless_tick_duration_seconds histogram',
        'zone shardless_tick_phase_seconds_total{phase}',
        'gateway shardless_snapshots_total{kind="full"}',
      ),
    );
  });
});

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { textOf, type Build } from './builds.ts';

const CHART = 'deploy/helm/shardless';
const OVERRIDES = 'deploy/compose';

const isMap = (value: unknown): boolean => typeof value === 'object' && value !== null && !Array.isArray(value);

/** The path of each value that has a default. */
export function chartDefaults(build: Build): string[] {
  const paths = (values: object, prefix: string): string[] =>
    Object.entries(values).flatMap(([key, value]) => [
      prefix + key,
      ...(isMap(value) ? paths(value, `${prefix}${key}.`) : []),
    ]);
  return paths(parse(textOf(build, `${CHART}/values.yaml`)), '');
}

/** Each value that the chart's schema admits, with each of its types and choices. */
export function chartValues(build: Build): string[] {
  const schema = JSON.parse(textOf(build, `${CHART}/values.schema.json`));
  const describe = (given, path: string): string[] => {
    const referred = given.$ref
      ?.split('/')
      .slice(1)
      .reduce((node, key) => node[key], schema);
    const { type = [], enum: choices = [], properties = {}, items } = { ...referred, ...given };
    const types = [type].flat().flatMap((name) => (name === 'number' ? [name, 'integer'] : name));
    return [
      ...types.map((name) => `${path}: ${name}`),
      ...choices.map((choice) => `${path} = ${choice}`),
      ...Object.entries(properties).flatMap(([key, each]) => describe(each, `${path}.${key}`)),
      ...(items ? describe(items, `${path}[]`) : []),
    ];
  };
  return describe(schema, '');
}

/** What each Compose file takes from the user's environment, and its services and volumes, which hold the world. */
export function composeNames(build: Build): string[] {
  const overrides = readdirSync(join(build.root, OVERRIDES)).filter((name) => name.endsWith('.yml'));
  return ['docker-compose.yml', ...overrides.map((name) => `${OVERRIDES}/${name}`)].flatMap((file) => {
    const { services = {}, volumes = {} } = parse(textOf(build, file), { merge: true });
    const names = Object.entries(services).flatMap(([name, service]) => {
      const interpolated = [...JSON.stringify(service).matchAll(/\$\{?(\w+)/g)].map(([, variable]) => variable);
      const variables = [...interpolated, ...passedOn(service.environment), ...passedOn(service.build?.args)];
      return [`service ${name}`, ...variables.map((variable) => `${variable} in ${name}`)];
    });
    return [...names, ...Object.keys(volumes).map((name) => `volume ${name}`)].map((name) => `${file}: ${name}`);
  });
}

/** A name with no value takes the user's. */
function passedOn(settings: string[] | Record<string, unknown> = []): string[] {
  if (Array.isArray(settings)) return settings.filter((setting) => !setting.includes('='));
  return Object.keys(settings).filter((name) => settings[name] === null);
}

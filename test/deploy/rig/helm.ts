import { inject } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { run } from './programs.ts';

export const CHART = 'deploy/helm/shardless';
export const MONITORING_FILES = [
  '--set-file=monitoring.alerts=deploy/monitoring/alerts.yml',
  '--set-file=monitoring.dashboard=deploy/monitoring/dashboard.json',
];

/** Helm with these values. It knows no cluster unless `args` names one. */
export function helm(args: string[], values = {}): Promise<string> {
  return run(['helm', ...args, '--values', '-'], { env: { HOME: inject('scratch') }, input: JSON.stringify(values) });
}

export async function render(values = {}, flags: string[] = [], release = 'shardless') {
  const text = await helm(['template', release, CHART, ...flags], values);
  return parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
}

export function find(objects, kind: string, name: string) {
  return objects.find((object) => object.kind === kind && object.metadata.name === name);
}

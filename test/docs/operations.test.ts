import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { buildDashboard } from '../../deploy/monitoring/dashboard.ts';
import { createProgram } from '../../tools/cli/program.ts';

const read = (name) => readFileSync(new URL(`../../${name}`, import.meta.url), 'utf8');

test('dashboard.json is what `npm run dashboard` writes', () => {
  expect(JSON.parse(read('deploy/monitoring/dashboard.json'))).toEqual(JSON.parse(JSON.stringify(buildDashboard())));
});

test('each alert has a test and a paragraph in the runbook', () => {
  const alerts = parse(read('deploy/monitoring/alerts.yml')).groups[0].rules.map(({ alert }) => alert);
  const { tests } = parse(read('deploy/monitoring/alerts.test.yml'));
  expect(tests.map((each) => each.alert_rule_test[0].alertname)).toEqual(alerts);
  expect([...read('docs/monitoring.md').matchAll(/^\*\*(Shardless\w+)/gm)].map(([, name]) => name)).toEqual(alerts);
});

test('the docs name every flag', () => {
  const flags = createProgram().commands.flatMap(({ options }) => options.map(({ long }) => long));
  const text = read('docs/operations.md') + read('docs/security.md');
  expect(flags.filter((flag) => !new RegExp(`\`${flag}[ \`]`).test(text))).toEqual([]);
});

test('the docs name every metric, and no other', () => {
  const sources = ['services', 'tools'].flatMap((folder) =>
    readdirSync(new URL(`../../${folder}`, import.meta.url), { recursive: true })
      .filter((name) => name.endsWith('.ts'))
      .map((name) => `${folder}/${name}`),
  );
  const made = sources.flatMap((file) => [
    ...read(file).matchAll(/\.(?:counter|counterBy|gauge|histogram)\(\s*'(\w+)'|'shardless_(\w+)'/g),
  ]);
  const rows = read('docs/monitoring.md').matchAll(/^\| (`.*?) \|/gm);
  const listed = [...rows].flatMap(([, cell]) => [...cell.matchAll(/`(\w+)/g)].map(([, name]) => name));
  expect(listed.sort()).toEqual([...new Set(made.map(([, name, whole]) => name ?? whole))].sort());
});

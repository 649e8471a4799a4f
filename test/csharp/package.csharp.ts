import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { build, dotnet } from '../../bench/csharp/dotnet.ts';
import { packageJson } from '../../lib/runtime/package-root.ts';
import { filesOfSdk, metaOf, SDK } from '../../scripts/unity-meta.js';
import { Cluster } from '../support/cluster.ts';

const read = (name) => readFileSync(join(SDK, name), 'utf8');

test('the C# is formatted, and the benchmark builds', () => {
  dotnet('format', 'sdk/csharp', '--verify-no-changes');
  dotnet(
    'format',
    'whitespace',
    '--folder',
    '--verify-no-changes',
    '--include',
    'bench/csharp/',
    'examples/csharp/',
    'test/csharp/',
  );
  build('bench/csharp');
});

test('it packs for NuGet with the version of the npm package, and installs as the manual says', async (context) => {
  const cluster = await Cluster.create(context, { url: '' });
  dotnet('pack', 'sdk/csharp', '--output', join(cluster.dir, 'packages'));
  expect(readdirSync(join(cluster.dir, 'packages'))).toEqual([`Shardless.${packageJson().version}.nupkg`]);
  const [, reference] = /```xml\n([^]*?)```/.exec(read('../../docs/csharp.md'));
  const settings = '<TargetFramework>net8.0</TargetFramework><RestorePackagesPath>.cache</RestorePackagesPath>';
  await cluster.write('nuget.config', read('../../nuget.config'));
  await cluster.write('Use.cs', 'public class Use { public Shardless.Client Client = new("localhost"); }');
  build(
    await cluster.write(
      'Installed.csproj',
      `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>${settings}</PropertyGroup>${reference}</Project>`,
    ),
  );
});

test('it is a Unity package of that version, in which each file and folder has its .meta', () => {
  const files = filesOfSdk();
  const assets = files.filter((name) => !name.endsWith('.meta'));
  expect(files.filter((name) => name.endsWith('.meta')).sort()).toEqual(assets.map((name) => `${name}.meta`).sort());
  for (const name of assets) expect(read(`${name}.meta`)).toBe(metaOf(name));
  expect(JSON.parse(read('package.json')).version).toBe(packageJson().version);
});

test('the npm package carries all of it', () => {
  const listing = execFileSync('npm', ['pack', '--dry-run', '--json', '--ignore-scripts'], { encoding: 'utf8' });
  const packed = JSON.parse(listing.slice(listing.search(/^\[/m)))[0].files.map(({ path }) => path);
  const files = filesOfSdk().filter((name) => name.includes('.'));
  expect(files.filter((name) => !packed.includes(`sdk/csharp/${name}`))).toEqual([]);
});

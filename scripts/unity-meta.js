// Unity ignores whatever has no .meta file in a package from git. Run this after adding or removing a file of the C# SDK.
import { createHash } from 'node:crypto';
import { readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const SDK = fileURLToPath(new URL('../sdk/csharp', import.meta.url));

const IMPORTERS = { '.asmdef': 'AssemblyDefinition', '.cs': 'Mono', '.json': 'PackageManifest', '.md': 'TextScript' };

export const filesOfSdk = () =>
  readdirSync(SDK, { recursive: true })
    .map((name) => name.replaceAll('\\', '/'))
    .filter((name) => !/^(bin|obj)\b/.test(name));

export function metaOf(name) {
  const guid = createHash('md5').update(`shardless/${name}`).digest('hex');
  const folder = statSync(join(SDK, name)).isDirectory() ? 'folderAsset: yes\n' : '';
  const importer = IMPORTERS[extname(name)] ?? 'Default';
  const version = importer === 'Mono' ? '  serializedVersion: 2\n' : '';
  return `fileFormatVersion: 2\nguid: ${guid}\n${folder}${importer}Importer:\n  externalObjects: {}\n${version}  userData:\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const name of filesOfSdk()) if (name.endsWith('.meta')) rmSync(join(SDK, name));
  for (const name of filesOfSdk()) writeFileSync(join(SDK, `${name}.meta`), metaOf(name));
}

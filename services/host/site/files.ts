import { readFile, readdir } from 'node:fs/promises';
import { basename, extname, join, resolve } from 'node:path';
import { build } from 'esbuild';

/** What a browser can't run as it is. One of these is served only as a bundle, where a page names it. */
export const SOURCE = /\.([cm]?ts|[jt]sx)$/i;
export const SCRIPT = /\.([cm]?[jt]s|[jt]sx)$/i;
/** Keys, settings, logs, Redis's files and editors' backups. */
const PRIVATE = /(\.(pem|key|p12|pfx|env|log|rdb|aof|bak|orig)|~)$/i;
const OF_SERVER = /\bdefineGame\b|["']shardless\/(server|testing)["']/;

export function isHidden(name: string): boolean {
  return name.startsWith('.') || name === 'node_modules';
}

export function mayBeServed(file: string): boolean {
  if (isHidden(basename(file)) || extname(file) === '' || PRIVATE.test(file) || SOURCE.test(file)) return false;
  return !Object.entries(process.env).some(
    ([name, path]) => /^SHARDLESS_.*_FILE$/.test(name) && resolve(path!.trim()) === file,
  );
}

/** All that is below a folder and not hidden. It follows no symbolic link, which could lead out. */
export async function listFiles(folder: string): Promise<{ folders: string[]; files: string[] }> {
  const [folders, files] = [[folder], [] as string[]];
  for (const each of folders) {
    for (const entry of await readdir(each, { withFileTypes: true })) {
      if (isHidden(entry.name)) continue;
      if (entry.isDirectory()) folders.push(join(each, entry.name));
      else if (entry.isFile()) files.push(join(each, entry.name));
    }
  }
  return { folders, files };
}

/** The scripts among these that define a game or embed a server, and those that they import. */
export async function serverScripts(files: readonly string[], folder: string): Promise<Set<string>> {
  const found = new Set<string>();
  for (const file of files) {
    if (!SCRIPT.test(file) || !OF_SERVER.test(await readFile(file, 'utf8'))) continue;
    found.add(file);
    const { metafile } = await build({
      entryPoints: [file],
      absWorkingDir: folder,
      outdir: folder,
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
      write: false,
      metafile: true,
      logLevel: 'silent',
      // While it does not compile, any script may be one of its rules.
    }).catch(() => ({ metafile: undefined }));
    for (const input of metafile ? Object.keys(metafile.inputs) : files) found.add(resolve(folder, input));
  }
  return new Set([...found].filter((file) => SCRIPT.test(file)));
}

import { statSync } from 'node:fs';
import { readFile, readdir, realpath } from 'node:fs/promises';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { SetupError } from '../../../lib/runtime/errors.ts';
import type { Page } from '../../gateway/transport/transport.ts';
import { compileError } from './compile-error.ts';
import { isInstalled, sourceFiles, sourceText } from './source-text.ts';

const SCRIPT = /<script\b[^>]*\bsrc=["']?(?![a-z]+:|\/\/)([^"'\s>]+\.[jt]sx?)["'\s>]/gi;
const SCRIPT_TYPE = 'text/javascript; charset=utf-8';
const READ_AS_UTF8 = /utf-8$|json$/;
/** Only these are served, so that a stray source file or key in the folder is not. */
const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.gif': 'image/gif',
  '.webp': 'image/webp',
  '.ico': 'image/x-icon',
  '.mp3': 'audio/mpeg',
  '.ogg': 'audio/ogg',
  '.wav': 'audio/wav',
  '.woff2': 'font/woff2',
  '.ttf': 'font/ttf',
  '.glb': 'model/gltf-binary',
  '.gltf': 'model/gltf+json',
  '.wasm': 'application/wasm',
};

/** A folder with an index.html, made ready to serve from memory. Each script that it names is bundled. */
export interface Site {
  page(path: string): Page | undefined;
  /** Where the files are that it was made from, and where a new one would be served from. */
  readonly folders: readonly string[];
  /** Whether a file that was changed, added or removed calls for a new build. */
  dependsOn(file: string): boolean;
}

export async function buildSite(given: string, { minify = false } = {}): Promise<Site> {
  const folder = await realpath(given).catch(() => resolve(given));
  const index = join(folder, 'index.html');
  const bytes = await readFile(index).catch(() => {
    throw new SetupError(`There is no index.html in ${folder}. --client names the folder that holds it.`);
  });
  const html = sourceText(index, bytes);
  const pages = new Map<string, Page>();
  const served = await addAssets(pages, folder, '');
  const sources: string[] = [];
  pages.set('/index.html', { contentType: TYPES['.html'], body: html });
  for (const [, source] of html.matchAll(SCRIPT)) {
    const path = `/${source.replace(/^\.?\//, '')}`;
    const { code, inputs } = await bundle(join(folder, path), folder, minify);
    pages.set(path, { contentType: SCRIPT_TYPE, body: code });
    sources.push(...inputs);
  }
  return {
    page: (path) => pages.get(path === '/' ? '/index.html' : decoded(path)),
    folders: [...served, ...sources.map((file) => dirname(file))],
    dependsOn: (file) =>
      sources.includes(file) || served.includes(file) || (served.includes(dirname(file)) && isAssetOrFolder(file)),
  };
}

function isAssetOrFolder(file: string): boolean {
  if (isHidden(basename(file))) return false;
  return typeOf(file) !== undefined || statSync(file, { throwIfNoEntry: false })?.isDirectory() === true;
}

function isHidden(name: string): boolean {
  return name.startsWith('.') || name === 'node_modules';
}

function typeOf(file: string): string | undefined {
  return TYPES[extname(file).toLowerCase()];
}

function decoded(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

/** Returns the folders that it went through. */
async function addAssets(pages: Map<string, Page>, folder: string, prefix: string): Promise<string[]> {
  const folders = [folder];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const [file, path] = [join(folder, entry.name), `${prefix}/${entry.name}`];
    const contentType = typeOf(file);
    if (isHidden(entry.name)) continue;
    if (entry.isDirectory()) folders.push(...(await addAssets(pages, file, path)));
    else if (entry.isFile() && contentType) {
      const body = await readFile(file);
      pages.set(path, { contentType, body: READ_AS_UTF8.test(contentType) ? sourceText(file, body) : body });
    }
  }
  return folders;
}

async function bundle(entry: string, folder: string, minify: boolean): Promise<{ code: string; inputs: string[] }> {
  // The page gets the SDK of the running package, so the two always speak the same protocol.
  const own = (name: string): string =>
    fileURLToPath(new URL(`../../../lib/${name}/index${extname(fileURLToPath(import.meta.url))}`, import.meta.url));
  const { outputFiles, metafile } = await build({
    entryPoints: [entry],
    absWorkingDir: folder,
    alias: { 'shardless/client': own('client'), shardless: own('schema') },
    bundle: true,
    format: 'esm',
    target: 'es2022',
    minify,
    sourcemap: minify ? false : 'inline',
    write: false,
    metafile: true,
    logLevel: 'silent',
    plugins: [sourceFiles()],
  }).catch((failure: unknown) => {
    throw compileError(failure, folder);
  });
  const inputs = Object.keys(metafile.inputs).map((name) => resolve(folder, name));
  return { code: outputFiles[0].text, inputs: inputs.filter((file) => !isInstalled(file)) };
}

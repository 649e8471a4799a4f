import { readFile, readdir, realpath } from 'node:fs/promises';
import { extname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { SetupError } from '../../lib/runtime/errors.ts';
import type { Page } from '../../services/gateway/transport/transport.ts';
import { compileError } from './compile-error.ts';

const SCRIPT = /<script\b[^>]*\bsrc=["']?(?![a-z]+:|\/\/)([^"'\s>]+\.[jt]sx?)["'\s>]/gi;
const SCRIPT_TYPE = 'text/javascript; charset=utf-8';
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
  /** The files that it was made from. */
  readonly files: readonly string[];
}

export async function buildSite(given: string, { minify = false } = {}): Promise<Site> {
  const folder = await realpath(given).catch(() => resolve(given));
  const html = await readFile(join(folder, 'index.html'), 'utf8').catch(() => {
    throw new SetupError(`There is no index.html in ${folder}. --client names the folder that holds it.`);
  });
  const pages = new Map<string, Page>();
  const files = await addAssets(pages, folder, '');
  pages.set('/index.html', { contentType: TYPES['.html'], body: html });
  for (const [, source] of html.matchAll(SCRIPT)) {
    const path = `/${source.replace(/^\.?\//, '')}`;
    const { code, inputs } = await bundle(join(folder, path), folder, minify);
    pages.set(path, { contentType: SCRIPT_TYPE, body: code });
    files.push(...inputs);
  }
  return { files, page: (path) => pages.get(path === '/' ? '/index.html' : decoded(path)) };
}

function decoded(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

async function addAssets(pages: Map<string, Page>, folder: string, prefix: string): Promise<string[]> {
  const files: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const [file, path] = [join(folder, entry.name), `${prefix}/${entry.name}`];
    const contentType = TYPES[extname(entry.name).toLowerCase()];
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    if (entry.isDirectory()) files.push(...(await addAssets(pages, file, path)));
    else if (entry.isFile() && contentType) {
      pages.set(path, { contentType, body: await readFile(file) });
      files.push(file);
    }
  }
  return files;
}

async function bundle(entry: string, folder: string, minify: boolean): Promise<{ code: string; inputs: string[] }> {
  // The page gets the SDK of the running package, so the two always speak the same protocol.
  const own = (name: string): string =>
    fileURLToPath(new URL(`../../lib/${name}/index${extname(fileURLToPath(import.meta.url))}`, import.meta.url));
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
  }).catch((failure: unknown) => {
    throw compileError(failure, folder);
  });
  const inputs = Object.keys(metafile.inputs).map((name) => resolve(folder, name));
  return { code: outputFiles[0].text, inputs: inputs.filter((file) => !/[\\/]node_modules[\\/]/.test(file)) };
}

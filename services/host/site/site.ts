import { existsSync, statSync } from 'node:fs';
import { readFile, realpath } from 'node:fs/promises';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { contentType } from 'mime-types';
import { messageOf, SetupError } from '../../../lib/runtime/errors.ts';
import type { Page } from '../../gateway/transport/transport.ts';
import { bundlePage, sitePath } from './bundle-page.ts';
import { isHidden, listFiles, mayBeServed, SCRIPT, serverScripts, SOURCE } from './files.ts';
import { decoded, type Entry, nativeGraph, scriptsOfPage, workersIn } from './scripts.ts';
import { sourceText } from './source-text.ts';

const INDEX = '/index.html';
const READ_AS_UTF8 = /\.(html|css|json|gltf)$/i;

/** A folder with an index.html, made ready to serve from memory. A script is bundled if a browser could not run it. */
export interface Site {
  page(path: string): Page | undefined;
  /** Where the files are that it was made from, and where a new one would be served from. */
  readonly folders: readonly string[];
  /** Whether a file that was changed, added or removed calls for a new build. */
  dependsOn(file: string): boolean;
}

export async function buildSite(given: string, { minify = false } = {}): Promise<Site> {
  const folder = await realpath(given).catch(() => resolve(given));
  if (!statSync(join(folder, INDEX), { throwIfNoEntry: false })?.isFile())
    throw new SetupError(`There is no index.html in ${folder}. --client names the folder that holds it.`);
  const { folders, files } = await listFiles(folder);
  const pages = new Map<string, Page>();
  for (const file of new Set([join(folder, INDEX), ...files.filter(mayBeServed)])) {
    const bytes = await readFile(file);
    pages.set(sitePath(folder, file), pageOf(file, READ_AS_UTF8.test(file) ? sourceText(file, bytes) : bytes));
  }
  const scripts = new PageScripts(folder, pages, minify);
  for (const [path, { body }] of pages) if (/\.html$/i.test(path)) await scripts.addPage(path, body as string);
  for (const file of await serverScripts(files, folder)) {
    for (const each of [file, `${file}.map`])
      if (!scripts.native.has(sitePath(folder, file))) pages.delete(sitePath(folder, each));
  }
  for (const [path, page] of scripts.built) pages.set(path, page);
  const { sources } = scripts;
  return {
    page: (path) => pages.get(decoded(path.replace(/\/$/, INDEX))),
    folders: [...folders, ...sources.map((file) => dirname(file))],
    dependsOn: (file) =>
      sources.includes(file) || folders.includes(file) || (folders.includes(dirname(file)) && isAssetOrFolder(file)),
  };
}

function pageOf(name: string, body: Page['body']): Page {
  return { contentType: contentType(extname(name)) || 'application/octet-stream', body };
}

function isAssetOrFolder(file: string): boolean {
  return (
    mayBeServed(file) ||
    (!isHidden(basename(file)) && statSync(file, { throwIfNoEntry: false })?.isDirectory() === true)
  );
}

/** Follows the scripts that pages name, and the workers that those start. */
class PageScripts {
  /** By path: those that are served as they are, and what bundling has made. */
  readonly native = new Set<string>();
  readonly built = new Map<string, Page>();
  /** The files that were bundled. */
  readonly sources: string[] = [];

  constructor(
    private readonly folder: string,
    private readonly files: ReadonlyMap<string, Page>,
    private readonly minify: boolean,
  ) {}

  async addPage(page: string, html: string): Promise<void> {
    const { entries, mapped } = await scriptsOfPage(html, page);
    const seen = new Set<string>();
    for (const entry of entries) {
      if (seen.has(entry.path) || !this.isOwn(entry)) continue;
      seen.add(entry.path);
      try {
        for (const [path, code] of await this.add(entry, mapped)) entries.push(...workersIn(code, path, page));
      } catch (error) {
        if (page === INDEX) throw error;
        // Some other page, which may be of no use, must not keep the game from starting.
        const problem = this.minify ? `${entry.path} does not compile` : messageOf(error);
        if (!this.files.has(entry.path))
          this.built.set(entry.path, pageOf('script.js', `throw new Error(${JSON.stringify(problem)});`));
      }
    }
  }

  /** A plain script that is missing is left to get its 404. */
  private isOwn({ path, isModule }: Entry): boolean {
    const file = join(this.folder, path);
    return SCRIPT.test(path) && !path.split('/').includes('..') && (isModule || SOURCE.test(path) || existsSync(file));
  }

  /** Returns the code that it is made of, by path. */
  private async add(entry: Entry, mapped: readonly string[]): Promise<[string, string][]> {
    const codeAt = (path: string): string | undefined => this.files.get(path)?.body.toString();
    if (!entry.isModule && entry.path.includes('/node_modules/') && !SOURCE.test(entry.path)) {
      this.built.set(entry.path, pageOf(entry.path, await readFile(join(this.folder, entry.path))));
      return [];
    }
    const graph = await nativeGraph(entry, mapped, codeAt);
    for (const path of graph ?? []) this.native.add(path);
    if (graph) return graph.map((path) => [path, codeAt(path)!]);

    const { code, assets, inputs } = await bundlePage(join(this.folder, entry.path), this.folder, this.minify, mapped);
    this.built.set(entry.path, pageOf('script.js', code));
    for (const [path, bytes] of assets) this.built.set(path, pageOf(path, bytes));
    this.sources.push(...inputs);
    const own = inputs.filter((file) => SCRIPT.test(file) && !sitePath(this.folder, file).startsWith('/..'));
    return Promise.all(own.map(async (file) => [sitePath(this.folder, file), await readFile(file, 'utf8')]));
  }
}

import { isBuiltin } from 'node:module';
import { build, type Metafile } from 'esbuild';
import { DomUtils, parseDocument } from 'htmlparser2';
import { SOURCE } from './files.ts';

const ORIGIN = 'http://site';
const WORKER = /\bnew (?:Shared)?Worker\(\s*(new URL\(\s*)?["'`]([^"'`$]+)["'`]([^;]{0,80}?["']module["'])?/g;
const UNIVERSAL = /\btypeof (exports|module|define|require)\b/;

/** A script that a page or another script starts. */
export interface Entry {
  /** On the site, from its root. */
  path: string;
  isModule: boolean;
}

/** Where an address in the file at `from` leads, unless that is to another site. */
export function pathOf(address: string, from: string): string | undefined {
  const base = ORIGIN + from.split('/').map(encodeURIComponent).join('/');
  const url = URL.canParse(address, base) ? new URL(address, base) : undefined;
  return url?.origin === ORIGIN ? decoded(url.pathname) : undefined;
}

export function decoded(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

/** `mapped` are the names that the page's import map gives to the browser to find. One that ends in a slash is a prefix. */
export async function scriptsOfPage(html: string, from: string): Promise<{ entries: Entry[]; mapped: string[] }> {
  const entries: Entry[] = [];
  const mapped: string[] = [];
  const isScript = ({ name }: { name: string }): boolean => name === 'script';
  for (const script of DomUtils.findAll(isScript, parseDocument(html).children)) {
    const [{ src, type }, text] = [script.attribs, DomUtils.textContent(script)];
    if (type === 'importmap') mapped.push(...namesIn(text));
    const imports = type === 'module' && !src ? ((await parse(text))?.imports ?? []) : [];
    const imported = imports.filter(({ kind, path }) => kind === 'import-statement' && !isBare(path));
    for (const address of src ? [src] : imported.map(({ path }) => path)) {
      const path = pathOf(address, from);
      if (path) entries.push({ path, isModule: type === 'module' });
    }
  }
  return { entries, mapped };
}

/** The SDK and what is in node_modules, which is not served, are left to the bundler. A broken map is the browser's to report. */
function namesIn(importMap: string): string[] {
  try {
    const { imports = {}, scopes = {} } = JSON.parse(importMap) as { imports?: object; scopes?: object };
    return [imports, ...(Object.values(scopes) as object[])]
      .flatMap((names) => Object.entries(names) as [string, string][])
      .filter(([name, address]) => !/^shardless(\/|$)/.test(name) && !address.includes('node_modules/'))
      .map(([name]) => name);
  } catch {
    return [];
  }
}

export function isMapped(address: string, mapped: readonly string[]): boolean {
  return mapped.some((name) => (name.endsWith('/') ? address.startsWith(name) : address === name));
}

function isBare(address: string): boolean {
  return !/^(\.{0,2}\/|[a-z]+:)/.test(address);
}

/** Undefined if it is no valid module. */
async function parse(contents: string): Promise<Metafile['inputs'][string] | undefined> {
  const settings = { bundle: true, external: ['*'], format: 'esm' as const, write: false, metafile: true as const };
  const parsed = await build({ ...settings, stdin: { contents }, logLevel: 'silent' }).catch(() => undefined);
  return parsed && Object.values(parsed.metafile.inputs)[0];
}

/** A plain address is relative to the page, and one in `new URL` to the script. */
export function workersIn(code: string, script: string, page: string): Entry[] {
  return Array.from(code.matchAll(WORKER)).flatMap(([, isOfScript, address, module]) => {
    const path = pathOf(address, isOfScript ? script : page);
    return path ? { path, isModule: module !== undefined } : [];
  });
}

/** The paths of a script and of all that it imports, if a browser can run them as they are. */
export async function nativeGraph(
  { path, isModule }: Entry,
  mapped: readonly string[],
  codeAt: (path: string) => string | undefined,
): Promise<string[] | undefined> {
  const graph = new Set([path]);
  for (const each of graph) {
    const contents = SOURCE.test(each) ? undefined : codeAt(each);
    if (contents === undefined) return undefined;
    const parsed = await parse(contents);
    // A classic script may be in sloppy mode, which no module can be.
    if (!parsed) return isModule ? undefined : [path];
    if (!isModule && each === path && parsed.format === 'esm') return undefined;
    for (const { path: address, kind, with: attributes } of parsed.imports) {
      const imported = isBare(address) || attributes?.type ? undefined : pathOf(address, each);
      // A script that also runs in a desktop shell asks for Node's modules only there.
      const isGuarded = UNIVERSAL.test(contents) || isBuiltin(address);
      if (kind === 'require-call' ? !isGuarded : isBare(address) && !isMapped(address, mapped)) return undefined;
      if (kind === 'require-call' || imported === undefined) continue;
      if (!/\.m?js$/i.test(imported)) return undefined;
      graph.add(imported);
    }
  }
  return [...graph];
}

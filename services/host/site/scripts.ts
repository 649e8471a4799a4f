import { build } from 'esbuild';
import { Parser } from 'htmlparser2';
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

export function scriptsOfPage(html: string, from: string): { entries: Entry[]; hasImportMap: boolean } {
  const page = { entries: [] as Entry[], hasImportMap: false };
  new Parser({
    onopentag(name, { src, type }) {
      const path = name === 'script' && src ? pathOf(src, from) : undefined;
      if (path) page.entries.push({ path, isModule: type === 'module' });
      page.hasImportMap ||= name === 'script' && type === 'importmap';
    },
  }).end(html);
  return page;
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
  hasImportMap: boolean,
  codeAt: (path: string) => string | undefined,
): Promise<string[] | undefined> {
  const graph = new Set([path]);
  for (const each of graph) {
    const contents = SOURCE.test(each) ? undefined : codeAt(each);
    if (contents === undefined) return undefined;
    const settings = { bundle: true, external: ['*'], format: 'esm' as const, write: false, metafile: true as const };
    const parsed = await build({ ...settings, stdin: { contents }, logLevel: 'silent' }).catch(() => undefined);
    // A classic script may be in sloppy mode, which no module can be.
    if (!parsed) return isModule ? undefined : [path];
    const [{ format, imports }] = Object.values(parsed.metafile.inputs);
    if (!isModule && each === path && format === 'esm') return undefined;
    for (const { path: address, kind, with: attributes } of imports) {
      const isBare = !/^(\.{0,2}\/|[a-z]+:)/.test(address);
      const imported = isBare || attributes?.type ? undefined : pathOf(address, each);
      if (
        kind === 'require-call'
          ? !UNIVERSAL.test(contents)
          : isBare && (!hasImportMap || /^shardless(\/|$)/.test(address))
      )
        return undefined;
      if (kind === 'require-call' || imported === undefined) continue;
      if (!/\.m?js$/i.test(imported)) return undefined;
      graph.add(imported);
    }
  }
  return [...graph];
}

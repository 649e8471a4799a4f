import { readFile } from 'node:fs/promises';
import { existsSync } from 'node:fs';
import { dirname, extname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type Plugin } from 'esbuild';
import { compileError } from './compile-error.ts';
import { isMapped } from './scripts.ts';
import { isInstalled, sourceFiles } from './source-text.ts';

export interface PageBundle {
  code: string;
  /** What it imports as addresses, such as pictures, by their paths on the site. */
  assets: Map<string, Uint8Array>;
  /** The user's files that it was made from. */
  inputs: string[];
}

export const sitePath = (folder: string, file: string): string => `/${relative(folder, file).replaceAll('\\', '/')}`;

/** One script with all that it imports. It adds its style sheets to the page itself. */
export async function bundlePage(
  entry: string,
  folder: string,
  minify: boolean,
  mapped: readonly string[],
): Promise<PageBundle> {
  // The page gets the SDK of the running package, so the two always speak the same protocol.
  const own = (name: string): string =>
    fileURLToPath(new URL(`../../../lib/${name}/index${extname(fileURLToPath(import.meta.url))}`, import.meta.url));
  const keepAddress = async (path: string, source: string): Promise<string> =>
    path === entry || isInstalled(path)
      ? source
      : source.replaceAll(
          'import.meta.url',
          `new URL(\`${encodeURI(sitePath(dirname(entry), path)).replace('/', './')}\`, $&).href`,
        );
  const { outputFiles, metafile } = await build({
    entryPoints: { script: entry },
    absWorkingDir: folder,
    // Never written: it anchors the assets' paths.
    outdir: folder,
    assetNames: '_bundled/[name]-[hash]',
    publicPath: '/',
    alias: { 'shardless/client': own('client'), shardless: own('schema') },
    bundle: true,
    format: 'esm',
    target: 'es2022',
    minify,
    sourcemap: minify ? false : 'inline',
    write: false,
    metafile: true,
    logLevel: 'silent',
    plugins: [sourceFiles(keepAddress), webAddresses(folder, mapped)],
  }).catch((failure: unknown) => {
    throw compileError(failure, folder);
  });
  const assets = new Map(outputFiles.map(({ path, contents }) => [sitePath(folder, path), contents]));
  const [script, style] = ['/script.js', '/script.css'].map((path) => {
    const text = new TextDecoder().decode(assets.get(path));
    assets.delete(path);
    return text;
  });
  const element = `Object.assign(document.createElement('style'), { textContent: ${JSON.stringify(style)} })`;
  const inputs = Object.keys(metafile.inputs).map((name) =>
    resolve(folder, name.replace(/( with \{.*\}|\?[^/]*)$/, '')),
  );
  return {
    code: (style && `globalThis.document?.head.append(${element});`) + script,
    assets,
    inputs: inputs.filter((file) => !isInstalled(file)),
  };
}

/** An import may be left to the import map, or start at the site's root, and one of anything but code gives its address. */
function webAddresses(folder: string, mapped: readonly string[]): Plugin {
  return {
    name: 'shardless-addresses',
    setup(build) {
      build.onResolve({ filter: /^[^./]/ }, ({ path }) => (isMapped(path, mapped) ? { external: true } : undefined));
      build.onResolve({ filter: /^\/[^/]/ }, ({ path, kind }) => {
        if (kind === 'url-token') return { external: true };
        const isOfSite = kind !== 'entry-point' && existsSync(join(folder, path.split('?')[0]));
        return isOfSite ? build.resolve(`.${path}`, { kind, resolveDir: folder }) : undefined;
      });
      build.onLoad({ filter: /\.\w+$/, namespace: 'file' }, async ({ path, with: { type } }) =>
        type ? undefined : { contents: await readFile(path), loader: 'file' },
      );
    },
  };
}

import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import type { Loader, Plugin } from 'esbuild';
import { messageOf, SetupError } from '../../../lib/runtime/errors.ts';

const UTF8 = new TextDecoder('utf-8', { fatal: true });
const LOADERS: Record<string, Loader> = {
  '.js': 'js',
  '.mjs': 'js',
  '.cjs': 'js',
  '.jsx': 'jsx',
  '.ts': 'ts',
  '.mts': 'ts',
  '.cts': 'ts',
  '.tsx': 'tsx',
  '.json': 'json',
  '.txt': 'text',
  '.css': 'default',
};

export function sourceText(path: string, bytes: Uint8Array): string {
  try {
    return UTF8.decode(bytes);
  } catch {
    throw new SetupError(`${path} is not UTF-8 text. Save it again with the encoding UTF-8.`);
  }
}

export function isInstalled(path: string): boolean {
  return /[\\/]node_modules[\\/]/.test(path);
}

export type RewriteScript = (path: string, source: string, loader: Loader) => Promise<string>;

/** Reads source files for esbuild, which takes any bytes for UTF-8 and knows extensions only in lower case. */
export function sourceFiles(rewrite?: RewriteScript): Plugin {
  return {
    name: 'shardless-sources',
    setup(build) {
      build.onLoad({ filter: /^/, namespace: 'file' }, async ({ path, with: { type } }) => {
        const loader = LOADERS[extname(path).toLowerCase()];
        if (!loader || (type !== undefined && type !== 'json')) return undefined;
        const bytes = await readFile(path);
        let source: string;
        try {
          // The user can't mend a package, whose stray bytes are as a rule in a comment.
          source = isInstalled(path) ? bytes.toString() : sourceText(path, bytes);
        } catch (error) {
          return { errors: [{ text: messageOf(error) }] };
        }
        return { contents: rewrite && /^[jt]sx?$/.test(loader) ? await rewrite(path, source, loader) : source, loader };
      });
    },
  };
}

import { createRequire } from 'node:module';
import { dirname } from 'node:path';

const require = createRequire(import.meta.url);

/** The folder of this package's package.json, whether it runs from source or from dist/. */
export const PACKAGE_ROOT = dirname(require.resolve('shardless/package.json'));

export function packageJson(): { version: string; devDependencies: Record<string, string> } {
  return require('shardless/package.json') as ReturnType<typeof packageJson>;
}

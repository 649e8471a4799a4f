import { build, transform, type Loader, type Metafile, type Plugin } from 'esbuild';
import { sourceFiles } from '../../services/host/site/source-text.ts';
import { handOver, VIRTUAL } from './bundle-plugins.ts';
import { locate } from './locate.ts';

const NAMESPACE = `${VIRTUAL}location`;
const TABLE = `${VIRTUAL}bundled`;
const HERE = '__shardlessHere';
/** Each is as long as the word that it stands for, so no column moves. */
const STAND_INS: Record<string, string> = { require: '$requir', import: '$impor' };
const MAY_NEED_LOCATION = /import\s*[.(]|__dirname|__filename|\brequire\b/;

/**
 * Gives each file its own `import.meta`, `__dirname`, `__filename`, `require` and `import()`, which bundling would merge.
 * `bundled` has the files that a computed name must find in the bundle, and not run a second time, by absolute path.
 */
export function fileLocations(bundled: Metafile['inputs'], onComputed?: () => void): Plugin {
  async function rewrite(path: string, source: string, loader: Loader): Promise<string> {
    if (!MAY_NEED_LOCATION.test(source)) return source;
    const { commonJs, code } = await markComputed(path, source, loader);
    if (code !== source) onComputed?.();
    else if (!/import\s*\.\s*meta|__dirname|__filename|require\s*\.\s*resolve/.test(source)) return source;
    const names = `{ ${HERE}, ${Object.values(STAND_INS).join(', ')} }`;
    // An import is hoisted, so it can go last, where it moves no line or column. But it makes a file an ES module.
    if (commonJs) return `var ${names} = require('${NAMESPACE}');${code.replace(/^#!/, '//')}`;
    return `${code}\n;import ${names} from '${NAMESPACE}';`;
  }

  return {
    name: NAMESPACE,
    setup(build) {
      build.initialOptions.define = {
        'import.meta': HERE,
        __dirname: `${HERE}.dirname`,
        __filename: `${HERE}.filename`,
        'require.resolve': `${HERE}.require.resolve`,
      };
      void sourceFiles(rewrite).setup(build);
      build.onResolve({ filter: new RegExp(`^${NAMESPACE}$`) }, ({ importer }) => ({
        path: importer,
        namespace: NAMESPACE,
      }));
      build.onLoad({ filter: /^/, namespace: NAMESPACE }, async ({ path }) => ({
        contents: `${await handOver(NAMESPACE, { locate })}
          import bundled from '${TABLE}';
          export const ${HERE} = locate(${JSON.stringify(path)}, bundled, (...request) => import(request[0], request[1]));
          export const { require: ${STAND_INS.require}, import: ${STAND_INS.import} } = ${HERE};`,
      }));
      build.onResolve({ filter: new RegExp(`^${TABLE}$`) }, () => ({ path: 'files', namespace: TABLE }));
      build.onLoad({ filter: /^/, namespace: TABLE }, () => ({
        contents: tableOf(bundled),
        resolveDir: build.initialOptions.absWorkingDir,
      }));
    },
  };
}

/** A function, since a declaration is there before the files that it names have run. See `Bundled`. */
function tableOf(bundled: Metafile['inputs']): string {
  const rows = Object.entries(bundled)
    .filter(([path]) => /\.([cm]?[jt]sx?|json|node)$/i.test(path))
    .map(([path, { format }]) => {
      const name = JSON.stringify(path);
      return `${name}: { import: () => import(${name}), ${format === 'esm' ? '' : `require: () => require(${name})`} }`;
    });
  return `export default function bundled(path) { return { ${rows.join(', ')} }[path]; }`;
}

/** Asks esbuild where it can't follow a `require` or an `import()`, and puts the stand-ins there. */
async function markComputed(
  path: string,
  source: string,
  loader: Loader,
): Promise<{ code: string; commonJs: boolean }> {
  const ids = ['unsupported-require-call', 'indirect-require', 'unsupported-dynamic-import'];
  const result = await build({
    stdin: { contents: source, loader, sourcefile: path },
    bundle: true,
    external: ['*'],
    format: 'esm',
    platform: 'node',
    write: false,
    metafile: true,
    tsconfigRaw: { compilerOptions: { experimentalDecorators: true } },
    logLevel: 'silent',
    logOverride: Object.fromEntries(ids.map((id) => [id, 'warning'])),
    // The real build reports what is wrong with the file.
  }).catch(() => undefined);
  // Lines are the even entries, and end wherever esbuild ends them. Its columns count bytes.
  const parts = source.split(/(\r\n|[\n\r\u2028\u2029])/);
  const places = (result?.warnings ?? []).flatMap(({ id, location }) =>
    ids.includes(id) && location ? [location] : [],
  );
  for (const { line, column } of places.sort((a, b) => b.column - a.column)) {
    const index = 2 * (line - 1);
    const start = Buffer.from(parts[index]).subarray(0, column).toString();
    // esbuild takes `module.require` for `require`.
    const before = start.replace(/\bmodule\s*\.\s*$/, (prefix) => ' '.repeat(prefix.length));
    const after = parts[index].slice(start.length);
    const marked = after.replace(/^(require|import)/, (word) => STAND_INS[word]);
    // In `{ require }` the word is a key too. Only there does this parse.
    parts[index] = `${before}require:${marked}`;
    const isKey =
      /^require\s*([,}]|\/[/*]|$)/.test(after) && (await transform(parts.join(''), { loader }).catch(() => false));
    if (!isKey) parts[index] = before + marked;
  }
  return { code: parts.join(''), commonJs: Object.values(result?.metafile.inputs ?? {})[0]?.format === 'cjs' };
}

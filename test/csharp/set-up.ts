import { execFileSync } from 'node:child_process';
import { build } from '../../bench/csharp/dotnet.ts';

const codegen = (game, out, namespace) =>
  execFileSync(process.execPath, [
    'dist/tools/cli/main.js',
    'codegen',
    game,
    '--lang',
    'csharp',
    '--out',
    out,
    '--namespace',
    namespace,
  ]);

export default function setUp() {
  codegen('test/csharp/town-game.ts', '.cache/csharp/generated', 'Town');
  codegen('examples/demo/game.ts', 'examples/csharp/Generated', 'Demo');
  build('test/csharp/checks');
}

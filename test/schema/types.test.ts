import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { expect, test } from 'vitest';

const root = fileURLToPath(new URL('../..', import.meta.url));

// An expected error that does not occur is itself reported, so the fixtures test both ways.
test('the fixtures in test/types compile, but for the lines that must not', () => {
  const { config } = ts.readConfigFile(`${root}tsconfig.json`, ts.sys.readFile);
  const { options, fileNames } = ts.parseJsonConfigFileContent({ ...config, include: ['test/types'] }, ts.sys, root);
  const program = ts.createProgram(fileNames, { ...options, noEmit: true });
  const diagnostics = fileNames
    .map((name) => program.getSourceFile(name))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]);
  expect(fileNames.length).toBeGreaterThanOrEqual(5);
  expect(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options))).toBe('');
});

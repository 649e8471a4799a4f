import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

const source = ['lib', 'services', 'tools', 'examples', 'bench'].map((folder) => `${folder}/**/*.ts`);

export default typescript.config(
  { ignores: ['dist', '.cache', '{proto,lib}/**/generated'] },
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: source,
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-floating-promises': [
        'error',
        { allowForKnownSafeCalls: [{ from: 'package', package: 'node:test', name: 'test' }] },
      ],
      '@typescript-eslint/no-misused-promises': 'error',
      eqeqeq: 'error',
    },
  },
  // A game's rules take their types from its schema.
  { files: ['examples/**/*.ts'], rules: { '@typescript-eslint/explicit-function-return-type': 'off' } },
);

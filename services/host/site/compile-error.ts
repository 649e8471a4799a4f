import { resolve } from 'node:path';
import type { BuildFailure, Message } from 'esbuild';
import { SetupError } from '../../../lib/runtime/errors.ts';

export class CompileError extends SetupError {}

/** Turns what esbuild threw into a message that points at the user's line. */
export function compileError(failure: unknown, folder: string): unknown {
  const [first, ...others] = (failure as Partial<BuildFailure>).errors ?? [];
  if (!first) return failure;
  const more = others.length > 0 ? `\n(and ${others.length} more)` : '';
  return new CompileError(describe(first, folder) + more, { cause: failure });
}

function describe({ text, location }: Message, folder: string): string {
  const problem = text.replaceAll('shardless-package:', '');
  if (!location) return problem;
  const line = location.lineText.replace(/^\uFEFF/, '');
  // esbuild counts columns in bytes, and editors in characters.
  const before = Buffer.from(location.lineText)
    .subarray(0, location.column)
    .toString()
    .replace(/^\uFEFF/, '');
  const place = `${resolve(folder, location.file)}:${location.line}:${before.length + 1}`;
  return `${place}: ${problem}\n  ${line}\n  ${before.replace(/[^\t]/g, ' ')}^`;
}

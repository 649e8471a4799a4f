import { createRequire } from 'node:module';
import { dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';

/** Ends the name of a game's bundle. A frame that still shows it after source mapping is the bundler's glue. */
export const BUNDLE_SUFFIX = '.shardless.mjs';

/** The repository, or dist/. Its examples are games, so they count as the user's. */
const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const OWN_FOLDERS = [
  ...['lib', 'services', 'tools', 'proto', 'node_modules'].map((name) => join(ROOT, name) + sep),
  // Commander calls every command, and a package manager may have put it anywhere.
  dirname(createRequire(import.meta.url).resolve('commander')) + sep,
];

export interface Frame {
  /** The line of the stack trace. */
  text: string;
  file: string;
  line: number;
}

// A path may hold parentheses, so a frame without a function name is tried first.
const LOCATION = /^\s+at (?:async )?(?:|.*? \()((?:file:\/\/|\/|[A-Za-z]:\\|\\\\).*):(\d+):\d+\)?$/;

/** The frames that lie in files outside this package. Node's internals have no file. */
export function userFrames(error: unknown): Frame[] {
  return stackLines(error).flatMap((text) => {
    const match = LOCATION.exec(text);
    if (!match) return [];
    const file = match[1].startsWith('file:') ? fileURLToPath(match[1]) : match[1];
    const ours = file.endsWith(BUNDLE_SUFFIX) || OWN_FOLDERS.some((folder) => file.startsWith(folder));
    return ours ? [] : [{ text, file, line: Number(match[2]) }];
  });
}

/** An error's name and message, and those of its frames that are outside this package and Node. */
export function userStack(error: unknown): string {
  return [headline(error), ...userFrames(error).map(({ text }) => text)].join('\n');
}

export function headline(error: unknown): string {
  if (error instanceof Error) return `${error.name}: ${error.message}`;
  return typeof error === 'string' ? error : inspect(error);
}

function stackLines(error: unknown): string[] {
  return error instanceof Error ? String(error.stack).split('\n') : [];
}

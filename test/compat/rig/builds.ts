import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inject } from 'vitest';
import { NodeProcess, type Exit } from '../../support/node-process.ts';

/** A built Shardless. The suite reaches it only through the `bin` and `exports` of its package.json. */
export interface Build {
  name: string;
  root: string;
  /** A studio's project that has this build installed. */
  project: string;
}

export interface Pair {
  version: string;
  release: Build;
  today: Build;
}

declare module 'vitest' {
  interface ProvidedContext {
    pairs: Pair[];
  }
}

export const PAIRS = inject('pairs');

/** Ends a command that hangs. Generous, because only a failing test waits it out. */
const COMMAND_MS = 90_000;

export const textOf = ({ root }: Build, path: string): string => readFileSync(join(root, path), 'utf8');
export const manifestOf = (build: Build) => JSON.parse(textOf(build, 'package.json'));

/** An empty folder, which goes when the suite ends. */
export const scratchFolder = ({ project }: Build): string => mkdtempSync(join(project, '..', 'scratch-'));

/** Imports a module of the build's project, such as 'schema'. */
export const load = ({ project }: Build, name: string) =>
  import(pathToFileURL(join(project, 'out', `${name}.js`)).href);

export function startCommand(build: Build, args: string[], env?: NodeJS.ProcessEnv): NodeProcess {
  return new NodeProcess([join(build.root, manifestOf(build).bin.shardless), ...args], { cwd: build.project, env });
}

/** Starts one of the studio's programs, such as 'back-end'. */
export function startProgram({ project }: Build, name: string, args: string[]): NodeProcess {
  return new NodeProcess([join('out', `${name}.js`), ...args], { cwd: project });
}

export async function ended(child: NodeProcess): Promise<Exit> {
  const timer = setTimeout(() => child.signal('SIGKILL'), COMMAND_MS);
  const exit = await child.exited.finally(() => clearTimeout(timer));
  if (exit.signal) throw new Error(`The process hung, or died of ${exit.signal}:\n${exit.stdout}${exit.stderr}`);
  return exit;
}

/** The output of a process that must succeed. */
export async function outputOf(child: NodeProcess): Promise<string> {
  const { code, stdout, stderr } = await ended(child);
  if (code !== 0) throw new Error(`The process exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

/** The same for any other program. */
export function runTool(cwd: string, command: string, ...args: string[]): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(command, args, { cwd, timeout: COMMAND_MS }, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    );
  });
}

/** Stops a process with SIGTERM, which must end it cleanly. */
export async function stopCleanly(child: NodeProcess): Promise<void> {
  child.signal('SIGTERM');
  await outputOf(child);
}

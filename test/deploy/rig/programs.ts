import { spawn } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));
export const CACHE = join(ROOT, '.cache');

const PATH = [join(CACHE, 'deploy/bin'), process.env.PATH, '/usr/sbin'].join(delimiter);

interface Options {
  cwd?: string;
  /** In place of this process's own variables. */
  env?: NodeJS.ProcessEnv;
  input?: string;
}

/** A child that dies with this process, however that ends. */
export class Program {
  stdout = '';
  stderr = '';
  running = true;
  /** Resolves with the exit code. */
  readonly exited: Promise<number | null>;
  private readonly child;

  constructor(command: string[], { cwd = ROOT, env = process.env, input = '' }: Options = {}) {
    this.child = spawn('setpriv', ['--pdeathsig', 'KILL', ...command], { cwd, env: { ...env, PATH } });
    this.child.stdin.on('error', () => {}).end(input);
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.exited = new Promise((resolve, reject) => {
      this.child.once('error', reject).once('close', (code) => {
        this.running = false;
        resolve(code);
      });
    });
  }

  get pid(): number {
    return this.child.pid;
  }

  /** The end of what it has said. */
  get lastWords(): string {
    return `${this.stdout.slice(-3000)}${this.stderr.slice(-3000)}`;
  }

  /** Resolves with its output if it succeeds. */
  async success(what = 'A program'): Promise<string> {
    const code = await this.exited;
    if (code !== 0) throw new Error(`${what} ended with ${code}:\n${this.lastWords}`);
    return this.stdout;
  }

  signal(signal: NodeJS.Signals): void {
    this.child.kill(signal);
  }

  async kill(): Promise<void> {
    this.signal('SIGKILL');
    await this.exited;
  }
}

export function run(command: string[], options?: Options): Promise<string> {
  return new Program(command, options).success(command[0]);
}

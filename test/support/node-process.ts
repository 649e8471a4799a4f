import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { createInterface } from 'node:readline';
import { waitFor } from './wait.ts';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- Each message has its own fields.
export type LogLine = { msg: string; level: string } & Record<string, any>;

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

/** Generous, because only a failing test waits it out. */
export const PATIENCE_MS = 30_000;

const running = new Set<NodeProcess>();
process.once('exit', () => running.forEach((each) => each.signal('SIGKILL')));

/** A child on the same Node as the tests. It inherits none of the developer's own SHARDLESS_ variables. */
export class NodeProcess {
  stdout = '';
  stderr = '';
  /** The lines of stdout that are JSON logs. */
  readonly logs: LogLine[] = [];
  /** Resolves once all of the output has been read. */
  readonly exited: Promise<Exit>;
  private readonly child: ChildProcessWithoutNullStreams;

  constructor(args: string[], { cwd, env }: { cwd: string; env?: NodeJS.ProcessEnv }) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('SHARDLESS_'));
    this.child = spawn(process.execPath, args, { cwd, env: { ...Object.fromEntries(inherited), ...env } });
    running.add(this);
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    createInterface(this.child.stdout).on('line', (line) => {
      this.stdout += `${line}\n`;
      if (line.startsWith('{"level"') && line.endsWith('}')) this.logs.push(JSON.parse(line));
    });
    this.exited = new Promise((resolve, reject) => {
      this.child.once('error', reject).once('close', (code, signal) => {
        running.delete(this);
        resolve({ code, signal, stdout: this.stdout, stderr: this.stderr });
      });
    });
  }

  get pid(): number {
    return this.child.pid!;
  }

  /** Does nothing once the process has ended, so a reused pid is never hit. */
  signal(signal: NodeJS.Signals): void {
    this.child.kill(signal);
  }

  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<Exit> {
    this.signal(signal);
    return this.exited;
  }

  logged(msg: string): LogLine[] {
    return this.logs.filter((line) => line.msg === msg);
  }

  waitForLog(msg: string): Promise<LogLine> {
    return this.until(() => this.logged(msg)[0], `the log line "${msg}"`);
  }

  waitForOutput(pattern: RegExp): Promise<RegExpExecArray> {
    return this.until(() => pattern.exec(this.stdout), `output that matches ${pattern}`);
  }

  /** Fails as soon as the process ends, and shows what it said. */
  private async until<Value>(find: () => Value, what: string): Promise<NonNullable<Value>> {
    await waitFor(() => find() || !running.has(this), what, PATIENCE_MS).catch(() => {});
    const found = find();
    if (found) return found;
    const how = running.has(this) ? `ran for ${PATIENCE_MS} ms` : 'ended';
    throw new Error(`The process ${how} without ${what}:\n${this.stdout.slice(-2000)}${this.stderr.slice(-2000)}`);
  }
}

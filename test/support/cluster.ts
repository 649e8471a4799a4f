import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { TestContext } from 'vitest';
import { NodeProcess, PATIENCE_MS } from './node-process.ts';
import { startRedis, uniqueWorld } from './redis.ts';
import { waitFor } from './wait.ts';

const CLI = fileURLToPath(new URL('../../dist/tools/cli/main.js', import.meta.url));

export interface LaunchOptions {
  args?: string[];
  env?: NodeJS.ProcessEnv;
}

export type Service = NodeProcess & { id: string; adminPort: number };
export type ZoneProcess = Service & { address: string };
export type GatewayProcess = Service & { url: string };

/** The built command, run as real processes on free ports, in a folder and a world of their own. */
export class Cluster {
  readonly world = uniqueWorld();
  private readonly processes: NodeProcess[] = [];

  private constructor(
    /** Each process's working folder. */
    readonly dir: string,
    public redisUrl: string,
  ) {}

  /**
   * All is cleaned up when the test ends, however it ends. Pass a `redis` to share one between tests, or one from
   * `startOwnRedis` to harm it. The caller stops that one.
   */
  static async create(context: Pick<TestContext, 'onTestFinished'>, redis?: { url: string }): Promise<Cluster> {
    const own = redis ? undefined : await startRedis();
    const cluster = new Cluster(await realpath(await mkdtemp(join(tmpdir(), 'shardless-'))), (redis ?? own!).url);
    context.onTestFinished(async () => {
      await Promise.all(cluster.processes.map((each) => each.stop('SIGKILL')));
      await own?.stop();
      await rm(cluster.dir, { recursive: true, force: true });
    });
    return cluster;
  }

  get worldFlags(): string[] {
    return ['--redis', this.redisUrl, '--world', this.world];
  }

  /** Writes a file in the cluster's folder, and returns its path. */
  async write(name: string, text: string): Promise<string> {
    await writeFile(join(this.dir, name), text);
    return join(this.dir, name);
  }

  node(args: string[], env?: NodeJS.ProcessEnv): NodeProcess {
    const started = new NodeProcess(args, { cwd: this.dir, env });
    this.processes.push(started);
    return started;
  }

  /** Runs `shardless` with exactly these arguments. */
  run(args: string[], env?: NodeJS.ProcessEnv): NodeProcess {
    return this.node([CLI, ...args], env);
  }

  /** Resolves when the zone runs its share of the regions. */
  async startZone(game: string, options: LaunchOptions = {}): Promise<ZoneProcess> {
    const zone = this.serve(['zone', game], options);
    const { id, address, adminPort } = await zone.waitForLog('zone ready');
    return Object.assign(zone, { id, address, adminPort });
  }

  /** Admits guests. Resolves when it listens, which may be before it is ready. */
  async startGateway(options: LaunchOptions = {}): Promise<GatewayProcess> {
    const gateway = this.serve(['gateway', '--guests', '--port', '0'], options);
    const { id, url, adminPort } = await gateway.waitForLog('gateway listening');
    return Object.assign(gateway, { id, url, adminPort });
  }

  /** What `shardless status --json` says. */
  async status() {
    const { code, stdout, stderr } = await this.run(['status', '--json', ...this.worldFlags]).exited;
    if (code !== 0) throw new Error(stderr);
    return JSON.parse(stdout);
  }

  private serve(command: string[], { args = [], env }: LaunchOptions): NodeProcess {
    return this.run([...command, ...this.worldFlags, '--log-format', 'json', '--log-level', 'debug', ...args], env);
  }
}

type Admin = { adminPort: number };

export async function adminPage({ adminPort }: Admin, path: string): Promise<{ status: number; text: string }> {
  const response = await fetch(`http://127.0.0.1:${adminPort}${path}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
  return { status: response.status, text: await response.text() };
}

export async function untilReady(...services: Admin[]): Promise<void> {
  for (const service of services) {
    await waitFor(async () => (await adminPage(service, '/readyz')).status === 200, '/readyz', PATIENCE_MS);
  }
}

/**
 * Sums a metric over services and labels, or over one series, such as `shardless_snapshots_total{kind="full"}`.
 * A name that a service does not have throws, so that a misspelt one can't pass for zero.
 */
export async function metric(services: Admin | Admin[], series: string): Promise<number> {
  const name = series.replace(/(_sum|_count|_bucket)?(\{.*)?$/, '');
  let sum = 0;
  for (const service of [services].flat()) {
    const { text } = await adminPage(service, '/metrics');
    if (!text.includes(`# TYPE ${name} `)) throw new Error(`There is no metric ${name}`);
    for (const line of text.split('\n')) {
      if (line.startsWith(`${series} `) || line.startsWith(`${series}{`)) sum += Number(line.split(' ').at(-1));
    }
  }
  return sum;
}

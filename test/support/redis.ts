import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePort } from './ports.ts';
import { binaryOnPath, unpackedBinary, type RedisBinary } from './redis-binary.ts';

export interface TestRedis {
  url: string;
  stop(): Promise<void>;
}

export interface OwnRedisOptions {
  /** Writes every change to disk before answering. Without it, a restart loses all but what SAVE wrote. */
  aof?: boolean;
  /** Required of clients, and part of `url`. */
  password?: string;
  /** More arguments, such as `['--replicaof', '127.0.0.1', '6379']`. */
  args?: string[];
  /** Runs a Sentinel with these lines of configuration. */
  sentinel?: string[];
  /** Speaks only TLS, with these PEM files. */
  tls?: { cert: string; key: string };
}

export interface OwnRedis extends TestRedis {
  port: number;
  dir: string;
  /** SIGKILL. The port and the files are kept for `restart`. */
  kill(): Promise<void>;
  /** SIGSTOP. Sockets stay open and nothing answers. */
  pause(): void;
  resume(): void;
  /** Kills it if it is running, then starts it on the same port and files, with `changes` to its options. */
  restart(changes?: OwnRedisOptions): Promise<void>;
}

const IMAGE = 'redis:7';
const running = new Set<ChildProcess>();
let binary: Promise<RedisBinary> | undefined;

process.once('exit', () => running.forEach((child) => child.kill('SIGKILL')));

/** A name that no other test uses, even on a shared Redis. */
export function uniqueWorld(): string {
  return `test-${randomUUID()}`;
}

/** Some Redis, perhaps shared with others: use `uniqueWorld()`, and leave the server itself alone. */
export async function startRedis(): Promise<TestRedis> {
  if (process.env.REDIS_URL) return { url: process.env.REDIS_URL, stop: async () => {} };
  if (!(await binaryOnPath()) && (await dockerAnswers())) return startContainer();
  return startOwnRedis();
}

/** The one on the PATH, or else a build that it downloads once. */
export function findRedisBinary(): Promise<RedisBinary> {
  return (binary ??= binaryOnPath().then((onPath) => onPath ?? unpackedBinary()));
}

/** A Redis process on loopback that the test may do anything to. */
export async function startOwnRedis(initial: OwnRedisOptions = {}): Promise<OwnRedis> {
  const found = await findRedisBinary();
  const dir = await mkdtemp(join(tmpdir(), 'shardless-redis-'));
  let options = initial;
  let port = 0;
  let child: ChildProcess | undefined;
  // Another worker can take a free port before Redis binds it.
  for (let attempt = 1; !child; attempt++) {
    port = await freePort();
    child = await launch(found, dir, port, options).catch(async (error: Error) => {
      if (attempt < 3 && error.message.includes('Address already in use')) return undefined;
      await rm(dir, { recursive: true, force: true });
      throw error;
    });
  }
  const kill = async (): Promise<void> => {
    if (child && running.has(child) && child.kill('SIGKILL')) await once(child, 'exit');
  };
  return {
    port,
    dir,
    get url() {
      const credentials = options.password ? `:${encodeURIComponent(options.password)}@` : '';
      return `${options.tls ? 'rediss' : 'redis'}://${credentials}127.0.0.1:${port}`;
    },
    kill,
    pause: () => void child?.kill('SIGSTOP'),
    resume: () => void child?.kill('SIGCONT'),
    async restart(changes) {
      await kill();
      options = { ...options, ...changes };
      child = await launch(found, dir, port, options);
    },
    async stop() {
      await kill();
      await rm(dir, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}

async function launch(found: RedisBinary, dir: string, port: number, options: OwnRedisOptions): Promise<ChildProcess> {
  const { aof, password, sentinel, tls } = options;
  const args = ['--bind', '127.0.0.1', '--dir', dir, '--port', tls ? '0' : `${port}`];
  if (sentinel) {
    const file = join(dir, 'sentinel.conf');
    await writeFile(file, `${sentinel.join('\n')}\n`);
    args.unshift(file, '--sentinel');
  } else {
    args.push('--save', '', '--appendonly', aof ? 'yes' : 'no', '--appendfsync', 'always');
  }
  if (password) args.push('--requirepass', password);
  if (tls) {
    args.push('--tls-port', `${port}`, '--tls-cert-file', tls.cert, '--tls-key-file', tls.key);
    args.push('--tls-ca-cert-file', tls.cert, '--tls-auth-clients', 'no', '--tls-replication', 'yes');
  }
  const child = spawn(found.command, [...args, ...(options.args ?? [])], { env: found.env });
  running.add(child);
  child.once('exit', () => running.delete(child));
  return new Promise((resolve, reject) => {
    let output = '';
    const read = (chunk: Buffer): void => {
      output = (output + chunk).slice(-4000);
      if (/Ready to accept connections|Sentinel ID is/i.test(output)) resolve(child);
    };
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    child.once('error', reject);
    child.once('close', () => reject(new Error(`redis-server did not start:\n${output}`)));
  });
}

function dockerAnswers(): Promise<boolean> {
  return promisify(execFile)('docker', ['info'], { timeout: 10_000 }).then(
    () => true,
    () => false,
  );
}

async function startContainer(): Promise<TestRedis> {
  const { GenericContainer, Wait } = await import('testcontainers');
  const container = await new GenericContainer(IMAGE)
    .withExposedPorts(6379)
    .withWaitStrategy(Wait.forLogMessage('Ready to accept connections'))
    .start();
  return {
    url: `redis://${container.getHost()}:${container.getMappedPort(6379)}`,
    stop: async () => void (await container.stop()),
  };
}

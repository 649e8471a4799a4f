import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Redis } from 'ioredis';
import { Cluster } from '../../test/support/cluster.ts';
import type { NodeProcess } from '../../test/support/node-process.ts';
import { startOwnRedis, type OwnRedis } from '../../test/support/redis.ts';
import { waitFor } from '../../test/support/wait.ts';

const JIFFY_MICROS = 10_000;
/** Makes a process collect its garbage and report its memory when it gets SIGUSR2. */
export const MEMORY_HOOK = `--expose-gc --import=data:text/javascript,${encodeURIComponent(
  "process.on('SIGUSR2',()=>{gc();gc();console.log('memory',JSON.stringify(process.memoryUsage()))})",
)}`;

/** For a Redis whose append-only file is measured, and so must only grow. */
export const NO_REWRITES = ['--auto-aof-rewrite-percentage', '0'];

export const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

export interface Site {
  cluster: Cluster;
  server: OwnRedis;
  redis: Redis;
}

/** Gives `run` a Redis of its own, with an append-only file, and ends every process afterwards. */
export async function withSite<Result>(run: (site: Site) => Promise<Result>, args: string[] = []): Promise<Result> {
  const server = await startOwnRedis({ aof: true, args: ['--appendfsync', 'everysec', ...args] });
  const redis = new Redis(server.url);
  let cleanUp = async (): Promise<void> => {};
  try {
    const context = { onTestFinished: (close: unknown) => void (cleanUp = close as typeof cleanUp) };
    return await run({ cluster: await Cluster.create(context, server), server, redis });
  } finally {
    redis.disconnect();
    await cleanUp();
    await server.stop();
  }
}

/** User and system time. It needs Linux. */
export function cpuMicros(pids: number[]): number {
  const fields = pids.map((pid) => readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' '));
  return fields.reduce((sum, each) => sum + (Number(each[11]) + Number(each[12])) * JIFFY_MICROS, 0);
}

/** One number of Redis's INFO. */
export async function infoOf(redis: Redis, name: string): Promise<number> {
  return Number(new RegExp(`^${name}:(\\d+)`, 'm').exec(await redis.info())![1]);
}

/** Signals a process, and returns the rest of the line that it prints after `word`. */
export async function ask(child: NodeProcess, word: string): Promise<string> {
  const lines = (): string[] => child.stdout.split('\n').filter((line) => line.startsWith(`${word} `));
  const before = lines().length;
  child.signal('SIGUSR2');
  await waitFor(() => lines().length > before, word);
  return lines()
    .at(-1)!
    .slice(word.length + 1);
}

/** For a process that has the `MEMORY_HOOK`. `live` includes typed arrays. */
export async function memoryOf(child: NodeProcess): Promise<{ live: number; resident: number }> {
  const { heapUsed, external, rss } = JSON.parse(await ask(child, 'memory')) as NodeJS.MemoryUsage;
  return { live: heapUsed + external, resident: rss };
}

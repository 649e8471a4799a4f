import { Counter, Gauge, type Registry } from 'prom-client';
import { RedisTraffic } from '../../lib/redis/traffic.ts';

/** The usual CPU and memory metrics. prom-client's own set starts observers that can't be stopped again. */
export function watchProcess(registry: Registry, isReady: () => boolean): void {
  const registers = [registry];
  new Counter({
    name: 'process_cpu_seconds_total',
    help: 'User and system CPU time spent.',
    registers,
    collect() {
      const { user, system } = process.cpuUsage();
      this.reset();
      this.inc((user + system) / 1e6);
    },
  });
  const gauge = (name: string, help: string, read: () => number): Gauge =>
    new Gauge({
      name,
      help,
      registers,
      collect() {
        this.set(read());
      },
    });
  gauge('process_resident_memory_bytes', 'Resident memory.', () => process.memoryUsage.rss());
  gauge('nodejs_heap_size_used_bytes', 'Heap in use.', () => process.memoryUsage().heapUsed);
  gauge('shardless_ready', '1 while /readyz answers 200.', () => Number(isReady()));
}

export function watchRedis(registry: Registry): RedisTraffic {
  const bytes = new Counter({
    name: 'shardless_redis_bytes_total',
    help: 'Bytes exchanged with Redis.',
    labelNames: ['connection', 'direction'],
    registers: [registry],
    collect: () => traffic.flush(),
  });
  const traffic: RedisTraffic = new RedisTraffic((connection, direction, count) =>
    bytes.inc({ connection, direction }, count),
  );
  return traffic;
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { TestContext } from 'vitest';
import { PATIENCE_MS, type NodeProcess } from '../../support/node-process.ts';
import { freePort } from '../../support/ports.ts';
import { startRedis, uniqueWorld } from '../../support/redis.ts';
import { load, startCommand, type Build } from './builds.ts';
import { complaintsOf, failureOf, refusalIn, resultOf } from './refusal.ts';

export type Service = NodeProcess & { port: number; url: string; admin: string };

export const TOKEN_SECRET = 'the token secret of the compatibility suite';
const CLUSTER_SECRET = 'the cluster secret of the compatibility suite';
/** A process that names another release may only be waiting for it. It has refused once it stays unready this long. */
const REFUSAL_MS = 10_000;
const POLL_MS = 50;
const PORT_ATTEMPTS = 3;

/** One world in a real Redis, on which the processes of any build can run. All of it ends with the test. */
export class World {
  readonly name = uniqueWorld();
  /** All that have been started, ready or not. */
  readonly services: Service[] = [];
  private readonly closers: (() => unknown)[] = [];

  private constructor(readonly redis: string) {}

  static async create({ onTestFinished }: TestContext): Promise<World> {
    const redis = await startRedis();
    const world = new World(redis.url);
    onTestFinished(async () => {
      for (const close of world.closers.toReversed()) await close();
      await redis.stop();
    });
    return world;
  }

  get flags(): string[] {
    return ['--redis', this.redis, '--world', this.name];
  }

  atEnd(close: () => unknown): void {
    this.closers.push(close);
  }

  zone(build: Build, game = 'game.ts', args: string[] = []): Promise<Service> {
    return this.serve(build, ['zone', game, ...args]);
  }

  gateway(build: Build): Promise<Service> {
    return this.serve(build, ['gateway', '--guests']);
  }

  status(build: Build) {
    return resultOf(startCommand(build, ['status', '--json', ...this.flags]));
  }

  async backEnd(build: Build) {
    const [{ openWorld }, { schema }] = await Promise.all([load(build, 'shardless'), load(build, 'schema')]);
    const logger = Object.fromEntries(['debug', 'info', 'warn', 'error'].map((level) => [level, () => {}]));
    const backEnd = await openWorld(schema, { redis: this.redis, world: this.name, logger });
    this.atEnd(() => backEnd.close());
    return backEnd;
  }

  /** Connects with the build's SDK, and with the schema of the studio's game unless another is named. */
  async connect(build: Build, url: string | string[], options: object, schemaModule = 'schema') {
    const [{ connect }, { schema }] = await Promise.all([load(build, 'shardless'), load(build, schemaModule)]);
    const client = await connect(url, { schema, timeoutMs: PATIENCE_MS, ...options });
    this.atEnd(() => client.close());
    return client;
  }

  /** Resolves once the process that `start` makes is ready. If it refuses by name, it is stopped and that is thrown. */
  async launch(start: (port: number, adminPort: number) => NodeProcess): Promise<Service> {
    for (let attempt = 1; ; attempt++) {
      const [port, adminPort] = await Promise.all([freePort(), freePort()]);
      const addresses = { port, url: `ws://127.0.0.1:${port}`, admin: `http://127.0.0.1:${adminPort}` };
      const service = Object.assign(start(port, adminPort), addresses);
      this.services.push(service);
      this.atEnd(() => service.stop('SIGKILL'));
      try {
        await untilReady(service);
        return service;
      } catch (error) {
        await service.stop('SIGKILL');
        // Another process can take a free port before this one binds it.
        if (attempt === PORT_ATTEMPTS || !/in use/.test(service.stderr)) throw error;
      }
    }
  }

  private serve(build: Build, command: string[]): Promise<Service> {
    const env = { SHARDLESS_TOKEN_SECRET: TOKEN_SECRET, SHARDLESS_CLUSTER_SECRET: CLUSTER_SECRET };
    return this.launch((port, adminPort) =>
      startCommand(build, [...command, ...this.flags, '--port', `${port}`, '--admin-port', `${adminPort}`], env),
    );
  }
}

async function untilReady(service: Service): Promise<void> {
  let hasEnded = false;
  void service.exited.then(() => (hasEnded = true));
  const started = performance.now();
  for (let namedSince = Infinity; ; await sleep(POLL_MS)) {
    if (hasEnded) throw await failureOf(service);
    const reason = await fetch(`${service.admin}/readyz`, { signal: AbortSignal.timeout(PATIENCE_MS) }).then(
      async (response) => (response.ok ? null : await response.text()),
      () => undefined,
    );
    if (reason === null) return;
    const now = performance.now();
    const refusal = reason === undefined ? undefined : refusalIn(`${reason}\n${complaintsOf(service)}`);
    namedSince = refusal ? Math.min(namedSince, now) : Infinity;
    if (now - namedSince > REFUSAL_MS) throw refusal;
    if (!refusal && now - started > PATIENCE_MS) {
      const said = `/readyz: ${reason ?? 'no answer'}\n${service.stdout.slice(-2000)}${service.stderr}`;
      throw new Error(`The process neither became ready nor refused by name.\n${said}`);
    }
  }
}

/** The secret with which a named player logs in as a guest. */
export const guest = (name: string): string => `the secret of the guest ${name}`;

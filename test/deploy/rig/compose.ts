import { chownSync, existsSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';
import { Container, type Mount } from './container.ts';
import { Network } from './network.ts';
import { run } from './programs.ts';

export const UDP = ['docker-compose.yml', 'deploy/compose/udp.yml'];

export const AFFINITY = ['docker-compose.yml', 'deploy/compose/affinity.yml'];

/** The services as Compose itself resolves them, with no variables but these. */
export async function composeServices(env = {}, files = ['docker-compose.yml']) {
  const flags = [...files.flatMap((file) => ['-f', file]), '--env-file', '/dev/null', '--profile', '*'];
  return JSON.parse(await run(['docker-compose', ...flags, 'config', '--format', 'json'], { env })).services;
}

/** Runs Compose's services from their own commands, variables, users, volumes and health checks. */
export class Compose {
  private readonly containers = new Map<string, Container[]>();

  private constructor(
    readonly network: Network,
    private readonly services,
  ) {}

  static async create(env?: object, files?: string[]): Promise<Compose> {
    return new Compose(await Network.create(), await composeServices(env, files));
  }

  replicas(name: string): Container[] {
    return (this.containers.get(name) ?? []).filter(({ running }) => running);
  }

  /** Starts what a service depends on, and then its missing replicas. Resolves when they are healthy. */
  async up(name: string, scale = this.services[name].deploy?.replicas ?? 1): Promise<Container[]> {
    await this.upDependencies(name);
    const missing = Array.from({ length: scale - this.replicas(name).length });
    const test = this.services[name].healthcheck?.test;
    await Promise.all(
      missing.map(async () => {
        const container = await this.start(name);
        if (test)
          await container.until(() => container.exec(...(test[0] === 'CMD' ? [] : ['sh', '-c']), ...test.slice(1)));
      }),
    );
    return this.replicas(name);
  }

  /** Starts one container, whatever else runs. `flags` follow its own command. */
  async start(name: string, flags: string[] = []): Promise<Container> {
    const service = this.services[name];
    const image = service.build ? inject('image') : inject('standIn');
    const spec = {
      image,
      entrypoint: service.entrypoint ?? undefined,
      args: [...service.command, ...flags],
      env: Object.fromEntries(Object.entries(service.environment ?? {}).filter(([, value]) => value !== null)),
      user: service.user,
      mounts: (service.volumes ?? []).map((volume) => this.mount(volume, image.root)),
    };
    const container =
      service.network_mode === 'none'
        ? new Container(this.network, await this.network.isolate(), spec)
        : await Container.start(this.network, [name, ...(service.networks.default?.aliases ?? [])], spec);
    this.containers.set(name, [...this.replicas(name), container]);
    for (const { protocol, published, target } of service.ports ?? [])
      if (protocol === 'udp') await this.network.publishUdp(published, container.host, target);
    return container;
  }

  /** Resolves with the exit code. */
  stop(name: string, container = this.replicas(name)[0]): Promise<number | null> {
    const { stop_grace_period = '10s', stop_signal } = this.services[name];
    return container.stop(secondsOf(stop_grace_period), stop_signal);
  }

  private async upDependencies(name: string): Promise<void> {
    for (const [needed, { condition }] of Object.entries(this.services[name].depends_on ?? {})) {
      if (condition === 'service_completed_successfully') await (await this.start(needed)).success(needed);
      else if (this.replicas(needed).length === 0) await this.up(needed);
    }
  }

  private mount({ type, source, target, read_only }, root: string): Mount {
    if (type === 'bind') return { source, target, readOnly: read_only };
    const folder = join(this.network.folder, source);
    if (!existsSync(folder)) {
      mkdirSync(folder);
      // A new volume takes the owner that its folder has in the image.
      const { uid, gid } = statSync(join(root, target), { throwIfNoEntry: false }) ?? { uid: 0, gid: 0 };
      chownSync(folder, uid, gid);
    }
    return { source: folder, target, readOnly: read_only };
  }
}

export function secondsOf(duration: string): number {
  const [, minutes = 0, seconds] = /^(?:(\d+)m)?(\d+)s$/.exec(duration);
  return 60 * Number(minutes) + Number(seconds);
}

import { join } from 'node:path';
import type { Image } from './container.ts';
import { debian } from './debian.ts';
import { CACHE, run } from './programs.ts';

const BASE = 'localhost/node24-debian13';
const CERTIFICATES = '/usr/local/share/host-certificates.pem';

/** Buildah with all of its storage in one folder, so that removing the folder leaves nothing behind. */
export class Buildah {
  constructor(private readonly folder: string) {}

  /** What stands in for node:24-trixie-slim. It installs packages from where this machine does. */
  async makeBase(): Promise<void> {
    const draft = await this.call('from', 'scratch');
    await this.call('copy', draft, await debian(), '/');
    await this.call('copy', draft, join(CACHE, 'node24'), '/usr/local');
    await this.call('copy', draft, '/etc/ssl/certs/ca-certificates.crt', CERTIFICATES);
    const variables = [
      'PATH=/usr/local/bin:/usr/sbin:/usr/bin',
      `NODE_EXTRA_CA_CERTS=${CERTIFICATES}`,
      `npm_config_registry=${(await run(['npm', 'config', 'get', 'registry'])).trim()}`,
    ];
    await this.call('config', ...variables.flatMap((variable) => ['--env', variable]), draft);
    await this.call('commit', '--rm', draft, BASE);
  }

  /** `uws` is the build argument, which is empty unless a test has a stand-in. */
  async build(context: string, { uws = '', flags = [] as string[] } = {}): Promise<Image> {
    const tag = `localhost/${crypto.randomUUID()}`;
    const settings = ['--build-arg', `BASE=${BASE}`, '--build-arg', `UWS=${uws}`, ...flags];
    await this.call('build', '--isolation', 'chroot', '--pull-never', ...settings, '--tag', tag, context);
    const { OCIv1 } = JSON.parse(await this.call('inspect', '--type', 'image', tag));
    const root = await this.call('mount', await this.call('from', '--pull-never', tag));
    return { root, config: OCIv1.config };
  }

  private async call(...args: string[]): Promise<string> {
    const storage = ['--root', join(this.folder, 'images'), '--runroot', join(this.folder, 'run')];
    const env = { ...process.env, TMPDIR: this.folder };
    return (await run(['buildah', '--storage-driver', 'vfs', ...storage, ...args], { env })).trim();
  }
}

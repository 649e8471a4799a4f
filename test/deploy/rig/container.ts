import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { waitFor } from '../../support/wait.ts';
import type { Host, Network } from './network.ts';
import { Program } from './programs.ts';

export interface Image {
  /** Its unpacked file system. */
  root: string;
  config: { Env: string[]; WorkingDir: string; User: string; Entrypoint?: string[]; Cmd?: string[] };
}

export interface Mount {
  source: string;
  target: string;
  readOnly?: boolean;
}

export interface ContainerSpec {
  image: Image;
  entrypoint?: string[];
  args?: string[];
  env?: Record<string, string>;
  /** A name, or UID:GID. */
  user?: string;
  mounts?: Mount[];
}

const READY_MS = 90_000;
const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** A command run as an engine would run it: as process 1, on a read-only root, and with no capabilities. */
export class Container extends Program {
  constructor(
    private readonly network: Network,
    readonly host: Host,
    readonly spec: ContainerSpec,
  ) {
    const namespaces = ['unshare', '--mount', '--pid', '--fork', '--kill-child'];
    super([...host.enter, ...namespaces, 'sh', '-ec', script(network, spec)]);
    network.own(this);
  }

  /** Starts one on a new host, which has these names in DNS for as long as it runs. */
  static async start(network: Network, names: string[], spec: ContainerSpec): Promise<Container> {
    const container = new Container(network, await network.join(names), spec);
    void container.exited.then(container.host.leave);
    return container;
  }

  /** Runs another command with the same address, files and variables. */
  exec(...command: string[]): Promise<string> {
    return new Container(this.network, this.host, { ...this.spec, entrypoint: command, args: [] }).success(command[0]);
  }

  get(port: number, path: string, ...flags: string[]): Promise<string> {
    return this.network.get(`http://${this.host.address}:${port}${path}`, ...flags);
  }

  /** Waits until `probe` resolves, and fails as soon as the container ends. */
  async until(probe: () => Promise<unknown>): Promise<void> {
    const passes = () => new Promise((resolve) => setTimeout(resolve, 200)).then(probe).then(() => true);
    await waitFor(() => !this.running || passes(), 'a container to turn ready', READY_MS);
    if (!this.running) throw new Error(`A container ended before it was ready:\n${this.lastWords}`);
  }

  /** Signals process 1, and kills it if it outlasts the grace period. Resolves with its exit code. */
  async stop(graceSeconds: number, signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> {
    if (!this.running) return this.exited;
    const first = Number(readFileSync(`/proc/${this.pid}/task/${this.pid}/children`, 'utf8'));
    if (first > 0) process.kill(first, signal);
    const timer = setTimeout(() => this.signal('SIGKILL'), 1000 * graceSeconds);
    return this.exited.finally(() => clearTimeout(timer));
  }
}

function script(network: Network, { image, entrypoint, args, env = {}, user, mounts = [] }: ContainerSpec): string {
  const { root, config } = image;
  const [uid, gid] = idsOf(root, user ?? config.User);
  const engineMounts = [
    { source: network.resolvConf, target: '/etc/resolv.conf', readOnly: true },
    { source: '/dev/null', target: '/dev/null' },
    { source: '/dev/urandom', target: '/dev/urandom' },
  ];
  const binds = [...engineMounts, ...mounts].map((mount) => bind(root, mount));
  const confine = ['--clear-groups', '--bounding-set=-all', '--no-new-privs', '--pdeathsig=KILL'];
  return [
    ['mount', '--bind', '-o', 'ro', root, root],
    ['mount', '-t', 'proc', 'proc', join(root, 'proc')],
    ...binds,
    [
      ...['exec', 'chroot', root, 'setpriv', `--reuid=${uid}`, `--regid=${gid}`, ...confine],
      ...['env', '-i', '-C', config.WorkingDir, ...config.Env, ...Object.entries(env).map((pair) => pair.join('='))],
      ...(entrypoint ?? config.Entrypoint ?? []),
      ...(args ?? (entrypoint ? [] : (config.Cmd ?? []))),
    ],
  ]
    .map((words) => words.map(quote).join(' '))
    .join('\n');
}

function bind(root: string, { source, target, readOnly }: Mount): string[] {
  const point = join(root, target);
  if (!existsSync(point)) {
    mkdirSync(dirname(point), { recursive: true });
    if (statSync(source).isDirectory()) mkdirSync(point);
    else writeFileSync(point, '');
  }
  return ['mount', '--bind', '-o', readOnly ? 'ro' : 'rw', source, point];
}

function idsOf(root: string, user: string): string[] {
  if (/^\d+:\d+$/.test(user)) return user.split(':');
  const accounts = readFileSync(join(root, 'etc/passwd'), 'utf8').split('\n');
  const account = accounts.find((line) => line.startsWith(`${user}:`));
  if (!account) throw new Error(`The image has no user "${user}".`);
  return account.split(':').slice(2, 4);
}

import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

export const SERVER = '10.77.0.1';
const CLIENT = '10.77.0.2';

/** Runs this script again in a network namespace of its own, unless that has been done, so no rule touches the machine. */
export function enterOwnNamespace(): void {
  if (process.env.OWN_NAMESPACE) return void execFileSync('ip', ['link', 'set', 'lo', 'up']);
  const flags = process.getuid() === 0 ? ['--net'] : ['--net', '--map-root-user'];
  const { status, error } = spawnSync(
    'unshare',
    [...flags, process.execPath, ...process.execArgv, ...process.argv.slice(1)],
    {
      stdio: 'inherit',
      env: { ...process.env, OWN_NAMESPACE: '1' },
    },
  );
  if (error) console.error(`This needs Linux, with unshare, nsenter, ip, tc and nft: ${error.message}`);
  process.exit(status ?? 1);
}

/** A second host, whose one process runs `players.ts`, at the far end of a veth pair. */
export class FarHost {
  private constructor(private readonly child) {}

  static async start(context): Promise<FarHost> {
    const script = fileURLToPath(new URL('players.ts', import.meta.url));
    const child = spawn('unshare', ['--net', process.execPath, ...process.execArgv, script], {
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
      serialization: 'advanced',
    });
    context.onTestFinished(() => child.kill('SIGKILL'));
    await once(child, 'message');
    const host = new FarHost(child);
    host.here(`ip link add name near type veth peer name far netns ${child.pid}`);
    host.here(`ip address add ${SERVER}/24 dev near && ip link set near up`);
    host.there(`ip address add ${CLIENT}/24 dev far && ip link set far up`);
    return host;
  }

  /** Calls one of the functions in `players.ts`. */
  async ask(name: string, ...args) {
    this.child.send({ name, args });
    const [{ value, error }] = await once(this.child, 'message');
    if (error) throw new Error(error);
    return value;
  }

  /** Drops the packets that match an nftables expression, both ways. They are dropped on arrival, so no sender is told. */
  drop(match?: string): void {
    for (const [run, device] of [
      [(line) => this.here(line), 'near'],
      [(line) => this.there(line), 'far'],
    ]) {
      const chain = `chain in { type filter hook input priority 0; ${match ? `iifname ${device} ${match} drop;` : ''} }`;
      run(`nft 'flush ruleset; table ip trouble { ${chain}; }'`);
    }
  }

  /** Limits what goes to the far host, behind a queue that holds ten seconds of it. */
  cap(bytesPerSecond?: number): void {
    if (bytesPerSecond === undefined) this.here('tc qdisc del dev near root');
    else this.here(`tc qdisc replace dev near root tbf rate ${bytesPerSecond}bps burst 1600 latency 10s`);
  }

  private here(line: string): void {
    execFileSync('sh', ['-c', line]);
  }

  private there(line: string): void {
    execFileSync('nsenter', [`--net=/proc/${this.child.pid}/ns/net`, 'sh', '-c', line]);
  }
}

import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inject, onTestFinished } from 'vitest';
import { waitFor } from '../../support/wait.ts';
import { Program, run } from './programs.ts';

export const HUB_ADDRESS = '10.77.0.1';

export interface Host {
  address: string;
  /** Put before a command, it runs that command on this host. */
  enter: string[];
  leave(): void;
}

/**
 * What a container engine gives its containers: an address each on one bridge, and DNS that answers a name with all
 * who bear it. It has no way out to the machine's own network, and it ends with the test.
 */
export class Network {
  private readonly programs: Program[] = [];
  private readonly records = new Map<string, string[]>();
  private lastHost = 1;
  private hub: Program;
  private dns: Program;
  private publishing = Promise.resolve();

  private constructor(readonly folder: string) {}

  static async create(): Promise<Network> {
    const network = new Network(await mkdtemp(join(inject('scratch'), 'network-')));
    onTestFinished(async ({ task }) => {
      const running = network.programs.filter((each) => each.running);
      if (task.result?.state === 'fail') console.error(running.map((each) => each.lastWords).join(''));
      await Promise.all(running.map((each) => each.kill()));
      await network.publishing;
    });
    await network.open();
    return network;
  }

  get resolvConf(): string {
    return join(this.folder, 'resolv.conf');
  }

  own<Owned extends Program>(program: Owned): Owned {
    this.programs.push(program);
    return program;
  }

  async join(names: string[]): Promise<Host> {
    const number = ++this.lastHost;
    const address = HUB_ADDRESS.replace(/\d+$/, String(number));
    const holder = await this.namespace();
    await ip(this.hub, [
      `link add port${number} type veth peer name eth0 netns ${holder.pid}`,
      `link set port${number} master bridge0 up`,
    ]);
    await ip(holder, [`address add ${address}/24 dev eth0`, 'link set eth0 up']);
    this.records.set(address, names);
    await this.publish();
    const leave = () => {
      this.records.delete(address);
      void this.publish();
    };
    return { address, enter: enter(holder), leave };
  }

  /** A host whose only interface is loopback. */
  async isolate(): Promise<Host> {
    return { address: '127.0.0.1', enter: enter(await this.namespace()), leave() {} };
  }

  /** Publishes a host's UDP port on the hub's address, by the address translation that an engine uses. */
  async publishUdp(published: string, { address }: Host, target: number): Promise<void> {
    const rules = `table ip published${published} {
      chain destination { type nat hook prerouting priority -100; ip daddr ${HUB_ADDRESS} udp dport ${published} dnat to ${address}:${target}; }
      chain source { type nat hook postrouting priority 100; ct status dnat masquerade; }
    }`;
    await run([...enter(this.hub), 'sh', '-ec', 'echo 1 >/proc/sys/net/ipv4/ip_forward; nft -f -'], { input: rules });
  }

  /** Asks from the hub. It rejects unless the answer is a success. */
  get(url: string, ...flags: string[]): Promise<string> {
    return run([...enter(this.hub), 'curl', '-fsS', '--noproxy', '*', '--max-time', '10', ...flags, url]);
  }

  private async open(): Promise<void> {
    this.hub = await this.namespace();
    await ip(this.hub, [
      // Without an address of its own, a bridge changes it as ports come.
      'link add bridge0 address 02:00:00:00:00:01 type bridge',
      `address add ${HUB_ADDRESS}/24 dev bridge0`,
      'link set bridge0 up',
    ]);
    await writeFile(this.resolvConf, `nameserver ${HUB_ADDRESS}\n`);
    await writeFile(join(this.folder, 'hosts'), '');
    const flags = ['--no-daemon', '--conf-file=/dev/null', '--no-resolv', '--no-hosts', '--local=/#/'];
    this.dns = this.own(new Program([...enter(this.hub), 'dnsmasq', ...flags, `--addn-hosts=${this.folder}/hosts`]));
    await waitFor(() => this.readings() > 0, 'dnsmasq to start');
  }

  private async namespace(): Promise<Program> {
    const holder = this.own(new Program(['unshare', '--net', 'sh', '-c', 'echo && exec sleep infinity']));
    await waitFor(() => holder.stdout, 'a network namespace');
    await ip(holder, ['link set lo up']);
    return holder;
  }

  private publish(): Promise<void> {
    return (this.publishing = this.publishing.then(async () => {
      const lines = [...this.records].map(([address, names]) => `${address} ${names.join(' ')}\n`);
      await writeFile(join(this.folder, 'hosts'), lines.join(''));
      const before = this.readings();
      this.dns.signal('SIGHUP');
      await waitFor(() => this.readings() > before || !this.dns.running, 'dnsmasq to read its hosts');
    }));
  }

  private readings(): number {
    return this.dns.stderr.split(`read ${this.folder}/hosts`).length - 1;
  }
}

const enter = (holder: Program) => ['nsenter', `--net=/proc/${holder.pid}/ns/net`];
const ip = (holder: Program, lines: string[]) =>
  run([...enter(holder), 'ip', '-batch', '-'], { input: `${lines.join('\n')}\n` });

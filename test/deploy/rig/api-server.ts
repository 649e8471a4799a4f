import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inject } from 'vitest';
import { freePort } from '../../support/ports.ts';
import { waitFor } from '../../support/wait.ts';
import { Program, run } from './programs.ts';

/** A real kube-apiserver and etcd on loopback. With no controller and no node, it checks objects and runs none. */
export class ApiServer {
  private readonly programs: Program[] = [];

  private constructor(private readonly folder: string) {}

  static async start(): Promise<ApiServer> {
    const server = new ApiServer(await mkdtemp(join(inject('scratch'), 'kubernetes-')));
    await server.launch();
    await waitFor(() => server.kubectl(['get', '--raw', '/readyz']), 'the API server', 120_000).catch(async (cause) => {
      await server.stop();
      throw new Error(server.programs.map((each) => each.lastWords).join('\n'), { cause });
    });
    return server;
  }

  get kubeconfig(): string {
    return `--kubeconfig=${join(this.folder, 'kubeconfig')}`;
  }

  /** Any warning is a failure. `objects` go to its stdin. */
  kubectl(args: string[], objects: object[] = []): Promise<string> {
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects });
    return run(['kubectl', this.kubeconfig, `--cache-dir=${this.folder}`, '--warnings-as-errors', ...args], { input });
  }

  /** Makes a namespace that enforces a pod security level, and returns the flag that names it. */
  async namespace(level: 'restricted' | 'privileged'): Promise<string> {
    const name = randomUUID();
    const labels = { 'pod-security.kubernetes.io/enforce': level, 'pod-security.kubernetes.io/warn': level };
    await this.kubectl(
      ['create', '-f', '-'],
      [
        { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } },
        { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace: name } },
      ],
    );
    return `--namespace=${name}`;
  }

  async stop(): Promise<void> {
    await Promise.all(this.programs.map((each) => each.kill()));
  }

  private async launch(): Promise<void> {
    const file = (name) => join(this.folder, name);
    const [port, token] = [await freePort(), randomUUID()];
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    await writeFile(file('accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
    await writeFile(file('tokens.csv'), `${token},tester,1,system:masters\n`);
    const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority': file('apiserver.crt') };
    const kubeconfig = {
      clusters: [{ name: 'test', cluster }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    };
    await writeFile(file('kubeconfig'), JSON.stringify(kubeconfig), { mode: 0o600 });

    const etcd = `http://127.0.0.1:${await freePort()}`;
    const etcdFlags = [`--listen-client-urls=${etcd}`, `--advertise-client-urls=${etcd}`];
    this.programs.push(
      new Program(['etcd', `--data-dir=${file('etcd')}`, '--listen-peer-urls=http://127.0.0.1:0', ...etcdFlags]),
      new Program([
        'kube-apiserver',
        `--etcd-servers=${etcd}`,
        '--bind-address=127.0.0.1',
        '--advertise-address=127.0.0.1',
        '--endpoint-reconciler-type=none',
        `--secure-port=${port}`,
        `--cert-dir=${this.folder}`,
        `--token-auth-file=${file('tokens.csv')}`,
        '--service-cluster-ip-range=10.96.0.0/16',
        '--service-account-issuer=test',
        `--service-account-key-file=${file('accounts.key')}`,
        `--service-account-signing-key-file=${file('accounts.key')}`,
      ]),
    );
  }
}

import { chownSync, mkdtempSync, chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';
import { Container } from './container.ts';
import { find } from './helm.ts';
import type { Network } from './network.ts';

/** Runs the pod templates of rendered objects as a kubelet would, with their Secrets and their Services' names. */
export class Pods {
  constructor(
    private readonly network: Network,
    private readonly objects,
  ) {}

  /** Resolves when its init containers have ended and its readiness probe passes. */
  async start(kind: string, name: string): Promise<Container> {
    const { metadata, spec: pod } = find(this.objects, kind, name).spec.template;
    const selects = ({ selector }) => Object.entries(selector).every(([key, value]) => metadata.labels[key] === value);
    const services = this.objects.filter((object) => object.kind === 'Service' && selects(object.spec));
    const host = await this.network.join(services.map((service) => service.metadata.name));
    const launch = (container) => new Container(this.network, host, this.specOf(pod, container, host.address));
    for (const container of pod.initContainers ?? []) await launch(container).success(container.name);

    const [{ readinessProbe, ports }] = pod.containers;
    const container = launch(pod.containers[0]);
    const { exec, httpGet } = readinessProbe ?? {};
    const port = ports?.find((each) => each.name === httpGet?.port)?.containerPort;
    if (exec) await container.until(() => container.exec(...exec.command));
    if (httpGet) await container.until(() => container.get(port, httpGet.path));
    return container;
  }

  secret(name: string, key: string): string {
    return Buffer.from(find(this.objects, 'Secret', name).data[key], 'base64').toString();
  }

  private specOf(pod, { name, command, args, env: variables = [], volumeMounts = [] }, address: string) {
    const env = {};
    const expand = (text) => text.replace(/\$\((\w+)\)/g, (whole, variable) => env[variable] ?? whole);
    for (const { name, value, valueFrom: { secretKeyRef, fieldRef } = {} } of variables) {
      if (secretKeyRef) env[name] = this.secret(secretKeyRef.name, secretKeyRef.key);
      else env[name] = fieldRef ? { 'status.podIP': address }[fieldRef.fieldPath] : expand(value);
    }
    const { runAsUser, runAsGroup } = pod.securityContext;
    return {
      image: inject(name === 'redis' ? 'standIn' : 'image'),
      entrypoint: command?.map(expand),
      args: args?.map(expand),
      env,
      user: `${runAsUser}:${runAsGroup}`,
      mounts: volumeMounts.map(({ name, mountPath, readOnly }) => ({
        source: this.volume(pod, name),
        target: mountPath,
        readOnly,
      })),
    };
  }

  /** A Secret's files, or an empty folder for a claim. */
  private volume({ volumes = [], securityContext: { fsGroup } }, name: string): string {
    const folder = mkdtempSync(join(this.network.folder, `${name}-`));
    chownSync(folder, 0, fsGroup);
    chmodSync(folder, 0o770);
    const { secretName, defaultMode, items = [] } = volumes.find((volume) => volume.name === name)?.secret ?? {};
    for (const { key, path } of items) {
      writeFileSync(join(folder, path), this.secret(secretName, key), { mode: defaultMode });
      chownSync(join(folder, path), 0, fsGroup);
    }
    return folder;
  }
}

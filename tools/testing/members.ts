import { siteIdOf } from '../../lib/schema/spaces.ts';
import type { HostedRegion } from '../../services/zone/placement/hosted-region.ts';
import type { Zone } from '../../services/zone/zone.ts';
import type { Member } from './cluster.ts';
import { PEERS, type Peer } from './process.ts';

/** A zone or gateway of a test world, and the ways to trouble it. */
export class TestMember<Service extends { close(): Promise<void> } = { close(): Promise<void> }> {
  /** @internal */
  readonly member: Member<Service>;

  /** @internal */
  constructor(member: Member<Service>) {
    this.member = member;
  }

  get id(): string {
    return this.member.id;
  }

  get alive(): boolean {
    return this.member.process.alive;
  }

  /** As SIGKILL does. */
  kill(): void {
    this.member.process.kill();
  }

  /** As SIGTERM does. Pass the promise to `world.until`. */
  async stop(): Promise<void> {
    await this.member.service.close();
    this.kill();
  }

  /** As SIGSTOP does. */
  pause(): void {
    this.member.process.pause();
  }

  resume(): void {
    this.member.process.resume();
  }

  /** Cuts it off from the store, the bus, or its links to zones or gateways. Default: from all three. */
  cutOff(...peers: Peer[]): void {
    this.member.process.cutOff(peers.length > 0 ? peers : PEERS);
  }

  reconnect(): void {
    this.member.process.cut.clear();
  }

  /** The sum of a metric's samples whose labels match. For a histogram, ask for its `_sum` or `_count`. */
  async metric(name: string, labels: Record<string, string> = {}): Promise<number> {
    const metrics = await this.member.registry.getMetricsAsJSON();
    const metric = metrics.find((each) => [each.name, `${each.name}_sum`, `${each.name}_count`].includes(name));
    if (!metric) throw new Error(`${this.id} has no metric ${name}`);
    return metric.values
      .filter((sample) => ((sample as { metricName?: string }).metricName ?? metric.name) === name)
      .filter((sample) => Object.entries(labels).every(([label, value]) => sample.labels[label] === value))
      .reduce((sum, { value }) => sum + value, 0);
  }
}

export class TestZone extends TestMember {
  /** @internal */
  declare readonly member: Member<Zone>;

  /** The main space's regions that it runs, numbered row by row. */
  get regions(): number[] {
    return this.running.flatMap(({ index }) => (siteIdOf(index) === 0 ? index : [])).sort((a, b) => a - b);
  }

  /** The instances that it runs. */
  get instances(): { name: string; key: string }[] {
    return this.running.flatMap(({ region: { site }, hasEnded }) =>
      site.key === null || hasEnded ? [] : { name: site.name, key: site.key },
    );
  }

  private get running(): HostedRegion[] {
    return this.alive && !this.member.service.standing.isRetired
      ? [...this.member.service.parts.hosting.running.values()]
      : [];
  }
}

import { Membership } from '../../../lib/cluster/membership.ts';
import type { WorldClock } from '../../../lib/cluster/world-clock.ts';
import type { Beat, BeatReply, ClusterState } from '../../../lib/store/store.ts';
import type { StoreAccess } from '../courier/access.ts';
import type { Auditors } from '../courier/auditor.ts';
import type { Troubles } from '../telemetry/troubles.ts';

/** A lease is given up when the zone has wanted nothing of its partition for this long. */
const IDLE_MS = 2000;

export interface LeaseOptions {
  access: StoreAccess;
  auditors: Auditors;
  troubles: Troubles;
  worldClock: WorldClock;
  describe(partition: number): Pick<Beat, 'schemaHash' | 'waits' | 'burden'>;
  /** Whether the zone should stay in a partition in which it runs nothing. */
  isHome(partition: number): boolean;
  /** Only for a partition that has the world's schema. */
  onState(partition: number, state: BeatReply): void;
}

interface Lease {
  readonly membership: Membership;
  state: BeatReply | null;
  wantedAt: number;
  isFencing: boolean;
}

/**
 * A zone's leases in the partitions beyond the first. A claim needs one in its region's partition, whose beats also
 * audit the region, ring its alarms, offer instances and relay what has been left in its queues.
 */
export class PartitionLeases {
  private readonly leases = new Map<number, Lease>();
  /** A lease must have gone before the next in its partition begins. */
  private readonly leaving = new Map<number, Promise<void>>();
  private world: ClusterState | null = null;
  private isClosed = false;

  constructor(private readonly options: LeaseOptions) {}

  /** Whether the zone could load a region of this partition. If not, it sees to that. */
  want(partition: number): boolean {
    if (partition === 0) return true;
    if (this.isClosed || this.leaving.has(partition)) return false;
    const lease = this.leases.get(partition) ?? this.open(partition);
    lease.wantedAt = this.options.access.clock.now();
    return this.isCurrent(lease);
  }

  /** Takes the state of partition 0. */
  observe(world: ClusterState): void {
    this.world = world;
    for (const [partition, lease] of this.leases) this.fenceIfBehind(partition, lease);
  }

  beatSoon(): void {
    for (const { membership } of this.leases.values()) membership.beatSoon();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const partition of this.leases.keys()) this.leave(partition);
    await Promise.all(this.leaving.values());
  }

  private open(partition: number): Lease {
    const { access, auditors, troubles, worldClock, describe } = this.options;
    const { store, clock, zoneId: id } = access;
    const membership = new Membership({
      id,
      store,
      clock,
      logger: troubles.logger,
      within: { partition, worldClock },
      describe: () => ({
        ...describe(partition),
        member: { id, role: 'zone', details: '' },
        audit: auditors.at(partition).next(),
      }),
      onState: (state) => this.hear(partition, lease, state),
    });
    const lease: Lease = { membership, state: null, wantedAt: clock.now(), isFencing: false };
    this.leases.set(partition, lease);
    membership.start();
    return lease;
  }

  private hear(partition: number, lease: Lease, state: BeatReply): void {
    const { access, auditors, onState, isHome } = this.options;
    const auditor = auditors.at(partition);
    lease.state = state;
    auditor.settle(state);
    this.fenceIfBehind(partition, lease);
    if (this.isCurrent(lease)) onState(partition, state);
    if (!auditor.isEmpty || isHome(partition)) lease.wantedAt = access.clock.now();
    if (access.clock.now() > lease.wantedAt + IDLE_MS) this.leave(partition);
  }

  private isCurrent({ state }: Lease): boolean {
    const { world } = this;
    return state !== null && state.schemaHash === world?.schemaHash && state.era >= world.era;
  }

  private fenceIfBehind(partition: number, lease: Lease): void {
    if (lease.isFencing || !lease.state || lease.state.era >= (this.world?.era ?? 0)) return;
    const done = (): void => void (lease.isFencing = false);
    lease.isFencing = true;
    // If it fails, the next beat tries again.
    this.options.access.store.fence(partition).then(() => {
      lease.state = null;
      done();
      lease.membership.beatSoon();
    }, done);
  }

  private leave(partition: number): void {
    const { membership } = this.leases.get(partition)!;
    this.leases.delete(partition);
    this.options.troubles.queues.forget(partition);
    this.leaving.set(
      partition,
      membership.stop().then(() => void this.leaving.delete(partition)),
    );
  }
}

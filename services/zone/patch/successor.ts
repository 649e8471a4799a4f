import { type Waiting, waitingIn, zonesIn } from '../../../lib/cluster/members.ts';
import { type Patch, patchIn, shareOf } from '../../../lib/cluster/patch.ts';
import { SetupError } from '../../../lib/runtime/errors.ts';
import { instanceNamed, type Site } from '../../../lib/schema/spaces.ts';
import { type ClusterState, LIMITS, type RegionOwner } from '../../../lib/store/store.ts';
import type { Atlas } from '../../../lib/topology/atlas.ts';
import type { StoreAccess } from '../courier/access.ts';
import type { Acquisitions } from '../placement/acquisitions.ts';
import { conduct, isStill, type Terms } from './conductor.ts';
import { shareOut } from './shares.ts';

/** How often the old zones' instances are listed. */
const LIST_MS = 1000;
/** Long enough for the lease of a zone that waited with another patch, and has crashed, to run out. */
const CONFLICT_MS = LIMITS.leaseMs * 1.5;

/** A zone's part while it waits with another schema than the world's: it loads its share, and migrates it, ahead. */
export class Successor {
  private patch: Patch | null = null;
  private shares: number[] = [];
  private regions: number[] = [];
  private sharedOut: { from: readonly RegionOwner[]; shares: string } | null = null;
  /** The instances that it loads, and those of them that have been open since it first looked. */
  private instances = new Map<number, Site>();
  private owed: number[] | null = null;
  private listedAt = -Infinity;
  private listing = false;
  /** The standstill in which the old zones have stored everything, and the one for which it has hurried its readers. */
  private still: number | null = null;
  private hurried: number | null = null;
  private conducting = false;
  private conflictSince: number | null = null;
  private ended = false;

  constructor(
    readonly terms: Terms,
    private readonly access: StoreAccess,
    private readonly atlas: Atlas,
    private readonly acquisitions: Acquisitions,
    private readonly beatSoon: (urgent?: 'urgent') => void,
  ) {}

  get details(): Waiting {
    const { acquisitions, regions, owed, still, terms } = this;
    const isLoaded = owed !== null && acquisitions.areReady([...regions, ...owed]);
    const caughtUp =
      isLoaded && still !== null && still === this.hurried && acquisitions.areReady(this.instances.keys());
    return {
      hash: terms.record.hash,
      version: terms.version,
      loaded: isLoaded ? this.shares : [],
      caughtUp: caughtUp ? still : undefined,
    };
  }

  /** Why the zone is not ready. */
  get reason(): string {
    const { patch } = this;
    const held = patch?.holders.filter((holder) => holder !== null).length ?? 0;
    if (patch?.goesBack && !patch.now)
      return 'the zone waits to take the world back to an earlier schema. Run: shardless upgrade --now';
    return `the zone waits to patch the world${patch ? `, with ${held} of ${patch.holders.length} zones there` : ''}`;
  }

  /** Returns the instances that it has loaded. */
  end(): ReadonlyMap<number, Site> {
    this.ended = true;
    return this.instances;
  }

  /** Throws a SetupError if another patch was there first. */
  observe(state: ClusterState): void {
    const { access, terms } = this;
    const [first] = waitingIn(state);
    this.refuseIfSecond(first?.waitsWith);
    if (first?.id === access.zoneId) void this.conduct(state);
    const patch = patchIn(state);
    this.patch = patch?.hash === terms.record.hash ? patch : null;
    this.takeShares(state);
    this.still = this.patch && isStill(state) ? this.patch.stopUntil : null;
    const isDue = this.still !== null && this.still !== this.hurried;
    if (this.patch && (isDue || access.clock.now() >= this.listedAt + LIST_MS))
      void this.listInstances(this.patch, state);
    this.preload();
  }

  private takeShares({ regions }: ClusterState): void {
    const { patch, atlas } = this;
    const shares = patch?.holders.flatMap((holder, share) => (holder === this.access.zoneId ? share : [])) ?? [];
    const name = JSON.stringify([shares, patch?.zones]);
    if (name !== this.sharedOut?.shares)
      [this.shares, this.owed, this.listedAt, this.hurried] = [shares, null, -Infinity, null];
    else if (regions === this.sharedOut.from) return;
    this.sharedOut = { from: regions, shares: name };
    const plan = patch ? shareOut(atlas, patch, regions) : [];
    this.regions = atlas.regions.filter((_, place) => shares.includes(plan[place]));
  }

  private preload(): void {
    const wanted = [...this.regions, ...this.instances.keys()].map((region) => [region, 'preload'] as const);
    this.acquisitions.insists = this.still !== null;
    this.acquisitions.want(new Map(wanted), this.instances);
  }

  private async listInstances(patch: Patch, state: ClusterState): Promise<void> {
    if (this.listing) return;
    const { store, clock } = this.access;
    const { shares, still } = this;
    const instances = new Map<number, Site>();
    this.listing = true;
    try {
      for (const zone of zonesIn(state).filter(({ id }) => shares.includes(shareOf(patch, id)))) {
        const sites = (await store.listInstances(zone.id)).map(([id, name]) => instanceNamed(name, id));
        for (const site of sites) if (this.atlas.hasSpace(site.name)) instances.set(site.id!, site);
      }
    } catch {
      // The next beat tries again.
      return;
    } finally {
      this.listing = false;
    }
    if (this.ended || shares !== this.shares) return;
    const isNews = this.owed === null || still !== this.hurried;
    [this.instances, this.listedAt] = [instances, clock.now()];
    this.owed = (this.owed ?? [...instances.keys()]).filter((id) => instances.has(id));
    if (still !== null && still !== this.hurried) this.acquisitions.catchUp();
    this.hurried = still;
    this.preload();
    if (isNews || this.still !== still) this.beatSoon('urgent');
  }

  private async conduct(state: ClusterState): Promise<void> {
    if (this.conducting) return;
    this.conducting = true;
    // If the store does not answer, the next beat shows what has become of it.
    await conduct(this.access.store, this.atlas, this.terms, state).catch(() => {});
    this.conducting = false;
  }

  private refuseIfSecond(first: Waiting | undefined): void {
    const now = this.access.clock.now();
    this.conflictSince = first && first.hash !== this.terms.record.hash ? (this.conflictSince ?? now) : null;
    if (this.conflictSince === null || now - this.conflictSince < CONFLICT_MS) return;
    throw new SetupError(
      `Another patch is waiting already, with a different schema of version ${first!.version}. ` +
        'Let it finish, or stop its zones, which "shardless upgrade" lists.',
    );
  }
}

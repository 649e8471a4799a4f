import { takersAmong, zonesIn } from '../../../lib/cluster/members.ts';
import type { Plan } from '../../../lib/topology/placement.ts';
import { messageOf, SetupError } from '../../../lib/runtime/errors.ts';
import type { ClusterState } from '../../../lib/store/store.ts';
import type { Borders } from '../borders/borders.ts';
import { SILENT_TICKS } from '../borders/summary.ts';
import type { Environment } from '../environment.ts';
import { loadRegion } from './load-region.ts';
import { covers, Planner } from './planner.ts';
import type { Region } from './region.ts';

/** How long a region that the game could not load is left alone. */
const LOAD_RETRY_MS = 5000;
/** A whole world's regions would move in this many ticks. All at once, they would stall both zones for several. */
const HAND_OVER_TICKS = 64;

export interface OwnershipHost {
  currentTick(): number;
  beatSoon(): void;
  /** The game's own code failed while a region was loading. */
  onLoadError(error: SetupError): void;
}

/** Which regions this zone runs. It follows the cluster's plan, and makes that plan while it is the oldest zone. */
export class Ownership {
  /** The regions that run in this tick. They change only at `startTick`. */
  readonly running = new Map<number, Region>();
  /** A new plan for the next beat to store. */
  proposal: string | undefined;
  /** Set when the zone is stopping: it takes no region, and gives up those it has. */
  draining = false;
  private readonly loading = new Set<number>();
  private readonly loaded = new Map<number, Region>();
  /** Regions that have sent their last commit. */
  private readonly leaving = new Map<number, Region>();
  private readonly retryAt = new Map<number, number>();
  private readonly planner: Planner;
  private plan: Plan = [];
  private takers: string[] = [];
  /** Until the next are allowed. They outlast a tick, since a region with slow commits may be idle only in odd ones. */
  private handOversLeft = 0;

  constructor(
    private readonly environment: Environment,
    private readonly borders: Borders,
    private readonly host: OwnershipHost,
  ) {
    this.planner = new Planner(environment.grid);
  }

  /** Whether the plan allows for this zone, and the zone runs, and has stored, every region that the plan gives it. */
  get settled(): boolean {
    const { zoneId, grid } = this.environment;
    if (!covers(grid, this.takers, this.plan) || !this.takers.includes(zoneId)) return false;
    return this.plan.every(
      (zone, region) => zone !== zoneId || (this.running.get(region)?.committer.confirmed ?? 0) > 0,
    );
  }

  get empty(): boolean {
    return this.running.size + this.loading.size + this.loaded.size + this.leaving.size === 0;
  }

  observe(state: ClusterState): void {
    const { zoneId, grid, clock } = this.environment;
    const zones = zonesIn(state);
    const owners = new Map(state.regions.map((owner) => [owner.region, owner]));
    for (const region of this.held()) {
      if ((owners.get(region.index)?.epoch ?? 0) > region.epoch) region.stale = true;
    }
    this.plan = JSON.parse(state.plan ?? '[]') as Plan;
    this.takers = takersAmong(zones);
    this.proposal = undefined;
    if (zones[0]?.id === zoneId) {
      const plan = JSON.stringify(this.planner.next(zones, this.plan, clock.now()));
      if (plan !== state.plan) {
        this.proposal = plan;
        return this.host.beatSoon();
      }
    }
    if (this.draining) return;
    for (let region = 0; region < grid.count; region++) {
      const owner = owners.get(region)?.zoneId;
      // One that was handed to this zone is taken even if the plan has changed since: nobody else can take it.
      const due = owner === zoneId || (this.plan[region] === zoneId && !zones.some((zone) => zone.id === owner));
      if (due && !this.has(region) && clock.now() >= (this.retryAt.get(region) ?? -Infinity)) void this.load(region);
    }
  }

  /** Drops the regions that are lost or handed over, and starts those that have loaded. */
  startTick(tick: number): void {
    const { metrics, logger } = this.environment;
    let changed = false;
    // A zone that stays can take twice as long, which gives a new one time to warm up.
    if (this.draining || tick % 2 === 0) this.handOversLeft = Math.ceil(this.environment.grid.count / HAND_OVER_TICKS);
    for (const region of this.running.values()) {
      const moved = region.handedOver;
      if (!moved && !region.stale) continue;
      this.stop(region, tick);
      changed = true;
      metrics.regionChanges.inc({ change: moved ? 'moved' : 'lost' });
      if (!moved)
        logger.warn(
          { region: region.index },
          'standing down from a region: it has a newer epoch, or Redis has lost writes',
        );
    }
    for (const region of this.loaded.values()) {
      if (tick < region.firstTick) continue;
      this.loaded.delete(region.index);
      this.running.set(region.index, region);
      region.coldUntil = tick + SILENT_TICKS;
      changed = true;
      metrics.regionChanges.inc({ change: 'loaded' });
    }
    if (!changed) return;
    this.borders.connect(this.running, tick);
    metrics.regions.set(this.running.size);
    logger.info({ regions: [...this.running.keys()].sort((a, b) => a - b) }, `running ${this.running.size} regions`);
    this.host.beatSoon();
  }

  /** Commits a region at the end of its tick. If it belongs elsewhere, this is its last. */
  commit(region: Region, tick: number): void {
    const planned = this.plan[region.index] ?? null;
    const nextOwner = planned !== null && this.takers.includes(planned) ? planned : null;
    const leaves =
      nextOwner === null ? this.draining && this.takers.length === 0 : nextOwner !== this.environment.zoneId;
    const paced = nextOwner !== null && this.handOversLeft === 0;
    if (!leaves || paced || !region.committer.idle) return region.committer.commitIfDue(tick);
    if (nextOwner !== null) this.handOversLeft--;
    for (const { avatar } of region.avatars.values()) {
      avatar!.viewer?.link.departures.push({ seat: avatar!.viewer.seat, region: region.index });
    }
    region.handedOver = true;
    this.leaving.set(region.index, region);
    void region.committer.handOver(tick, nextOwner).then(() => this.leaving.delete(region.index));
  }

  /** Drops everything, without a commit. */
  abandon(): void {
    for (const region of this.held()) {
      region.stale = true;
      region.inbox.close();
      region.borders.close();
    }
    this.draining = true;
  }

  private held(): Region[] {
    return [...this.running.values(), ...this.loaded.values(), ...this.leaving.values()];
  }

  private has(region: number): boolean {
    return this.running.has(region) || this.loading.has(region) || this.loaded.has(region) || this.leaving.has(region);
  }

  private async load(index: number): Promise<void> {
    const { store, zoneId, clock, logger } = this.environment;
    this.loading.add(index);
    try {
      const stored = await store.claim(index, zoneId);
      if (!stored) return;
      const region = await loadRegion(this.environment, index, stored, () => this.host.currentTick());
      this.loaded.set(index, region);
      region.inbox.open();
    } catch (error) {
      if (error instanceof SetupError) {
        this.retryAt.set(index, clock.now() + LOAD_RETRY_MS);
        this.host.onLoadError(error);
      } else logger.warn({ region: index, cause: messageOf(error) }, 'could not claim a region, and will try again');
    } finally {
      this.loading.delete(index);
    }
  }

  private stop(region: Region, tick: number): void {
    this.running.delete(region.index);
    region.inbox.close();
    region.borders.close();
    for (const { avatar } of [...region.avatars.values(), ...region.publisher.handoffs.entities()])
      avatar?.viewer?.close();
    const holdings = region.publisher.published().map(({ holding }) => holding);
    this.borders.keep(region.index, holdings, tick);
  }
}

import { type LiveZone, takersAmong, zonesIn } from '../../../lib/cluster/members.ts';
import { instanceNamed, isInstance, type Site } from '../../../lib/schema/spaces.ts';
import { type BeatReply, LIMITS } from '../../../lib/store/store.ts';
import type { Atlas } from '../../../lib/topology/atlas.ts';
import type { Plan } from '../../../lib/topology/placement.ts';
import type { BorderWriter } from '../subscriptions/borders/border-writer.ts';
import type { Acquisitions, Wish } from './acquisitions.ts';
import type { HostedRegion } from './hosted-region.ts';
import type { Hosting } from './hosting.ts';
import type { InstanceMoves } from './instance-moves.ts';
import { Planner } from './planner.ts';
import { RegionMap } from './region-map.ts';

/** A whole world's regions would move in this many ticks. All at once, they would stall both zones for several. */
const HAND_OVER_TICKS = 64;
/** A large region's border is much work for both zones, so the next move waits a tick for each so many of its entities. */
const ENTITIES_PER_TICK = 10_000;

/** After a patch, the store offers a zone the instances that it has loaded within this time. */
const INHERITING_MS = 10_000;
/** Its regions then wait this long for one another. Their first tick is long, and would hold up the claims of the rest. */
const GATHERING_TICKS = 5;

/** Which regions this zone should run. It follows the cluster's plan, and makes that plan while it is the oldest zone. */
export class Ownership {
  /** A new plan for the next beat to store. */
  proposal: string | undefined;
  /** Set when the zone is stopping: it takes no region, and gives up those it has. */
  draining = false;
  /** After a patch, its regions run no rules until their players have been sent a view. Catching up would delay that. */
  isOpening = false;
  /** It can't wait any longer for the next owners to load them. */
  private hurried = false;
  private readonly map: RegionMap;
  private readonly planner: Planner;
  private takers: string[] = [];
  /** The regions that it should have and has not, and what they were worked out from. */
  private wanted = { regions: new Map<number, 'claim' | 'follow'>(), from: '' };
  private forecast = { plan: [] as Plan, from: '' };
  /** By region: who gets it with its next commit. */
  private readonly giving = new Map<number, string | null>();
  /** Until the next are allowed. They outlast a tick, since a region with slow commits may be idle only in odd ones. */
  private handOversLeft = 0;
  private restUntilTick = 0;
  private isSettled = false;
  /** The live zones, while it may take regions. */
  private zones: readonly LiveZone[] | null = null;
  /** By partition. */
  private readonly offers = new Map<number, BeatReply['offers']>();
  private own: { plan: Plan; regions: number[] } = { plan: [], regions: [] };
  private gatheringTicks = 0;
  /** Its regions take nothing in and run no rules, for a patch; and a tick has begun since. */
  private standstill: 'asked' | 'begun' | null = null;
  private inherited: { sites: ReadonlyMap<number, Site>; until: number } | null = null;

  constructor(
    private readonly zoneId: string,
    private readonly atlas: Atlas,
    private readonly hosting: Hosting,
    private readonly acquisitions: Acquisitions,
    private readonly borders: Pick<BorderWriter, 'retarget'>,
    readonly instances: InstanceMoves,
    private readonly beatSoon: (urgent?: 'urgent') => void,
  ) {
    this.map = new RegionMap(atlas, zoneId);
    this.planner = new Planner(atlas);
  }

  /** Whether the plan allows for this zone, and the zone runs, and has stored, every region that the plan gives it. */
  get settled(): boolean {
    const { zoneId, takers, hosting } = this;
    const { plan } = this.map;
    if (!this.planner.covers(takers, plan) || !takers.includes(zoneId)) return false;
    return (this.isSettled ||= plan.every(
      (zone, place) => zone !== zoneId || hosting.running.get(this.atlas.regions[place])?.isStored,
    ));
  }

  /** The regions that the plan gives it. The array stays the same while the plan does. */
  get planned(): readonly number[] {
    const { plan } = this.map;
    if (plan !== this.own.plan)
      this.own = { plan, regions: this.atlas.regions.filter((_, place) => plan[place] === this.zoneId) };
    return this.own.regions;
  }

  get empty(): boolean {
    return this.hosting.isEmpty && this.acquisitions.isEmpty;
  }

  get isStill(): boolean {
    return this.standstill === 'begun';
  }

  /** Whether it stands still, and the store has all that it has. */
  get isAtRest(): boolean {
    return this.isStill && this.acquisitions.isEmpty && this.hosting.isStored;
  }

  standStill(stands: boolean): void {
    this.standstill = stands ? 'asked' : null;
    if (stands) this.leave();
  }

  /** Takes no more regions, and gives none away, until it next observes the cluster. */
  leave(): void {
    this.proposal = undefined;
    this.zones = null;
    this.offers.clear();
    this.giving.clear();
    this.noteChange();
    this.acquisitions.want(new Map(), new Map());
  }

  /** Keeps the instances that it has loaded for a patch until they are its own. */
  inherit(sites: ReadonlyMap<number, Site>, now: number): void {
    this.inherited = { sites, until: now + INHERITING_MS };
    this.gatheringTicks = GATHERING_TICKS;
  }

  drain(): void {
    this.draining = true;
    this.noteChange();
    this.acquisitions.want(new Map(), new Map());
  }

  hurry(): void {
    this.hurried = true;
  }

  observe(state: BeatReply, now: number): void {
    const { map, hosting, planner } = this;
    const zones = zonesIn(state);
    const changed = map.observe(state);
    for (const region of changed) {
      const courier = hosting.courierOf(region);
      if (courier && (map.ownerOf(region)?.epoch ?? 0) > courier.epoch) courier.end();
    }
    if (changed.length > 0) this.noteChange();
    this.borders.retarget(map.othersOf, changed);
    this.hear(0, state);

    this.takers = takersAmong(zones);
    planner.observe(zones, map.plan);
    if (this.standstill) return;
    if (now > (this.inherited?.until ?? Infinity)) this.inherited = null;
    const gifts = JSON.stringify(this.instances.gifts);
    this.instances.observe(zones, this.draining, now);
    if (gifts !== JSON.stringify(this.instances.gifts)) this.beatSoon('urgent');
    this.chooseGifts(zones);
    const next = zones[0]?.id === this.zoneId ? planner.next(zones, map.plan, now) : map.plan;
    const text = next === map.plan ? state.plan : JSON.stringify(next);
    this.proposal = text === state.plan ? undefined : text!;
    if (this.proposal) this.beatSoon();
    this.zones = !this.proposal || this.inherited ? zones : null;
    if (this.zones) this.acquire(zones);
  }

  /** Takes the reply of its beat in a partition beyond the first. */
  observePartition(partition: number, state: BeatReply): void {
    this.hear(partition, state);
    if (this.zones) this.acquire(this.zones);
  }

  startTick(tick: number): void {
    const { hosting } = this;
    this.standstill &&= 'begun';
    // A zone that stays can take twice as long, which gives a new one time to warm up.
    if (this.draining || tick % 2 === 0) this.handOversLeft = Math.ceil(this.atlas.count / HAND_OVER_TICKS);
    for (const region of this.giving.keys()) hosting.wake(region);
    const gathers = this.gatheringTicks > 0 && this.gatheringTicks-- > 0;
    const hasChanged = hosting.startTick(tick, !(gathers && this.acquisitions.claimsSeamless));
    this.isOpening =
      (gathers && hasChanged) ||
      (this.isOpening && hosting.busy.some(({ isCold, index }) => isCold && !isInstance(index)));
    if (!hasChanged) return;
    this.noteChange();
    this.beatSoon();
  }

  /** Commits a region at the end of its tick. If another zone is ready for it, this is its last. */
  commit(hosted: HostedRegion, tick: number): void {
    if (this.isStill) return hosted.commitAll(tick);
    const nextOwner = this.giving.get(hosted.index);
    if (hosted.region.instance) return this.commitInstance(hosted, tick, nextOwner);
    const paced = nextOwner !== null && (this.handOversLeft === 0 || (tick < this.restUntilTick && !this.draining));
    if (nextOwner === undefined || paced || !hosted.courier.idle) return hosted.commitIfDue(tick);
    if (nextOwner !== null) this.handOversLeft--;
    this.restUntilTick = tick + Math.floor(hosted.region.entities.size / ENTITIES_PER_TICK);
    this.giving.delete(hosted.index);
    this.hosting.handOver(hosted, tick, nextOwner);
  }

  private hear(partition: number, { unread, offers }: BeatReply): void {
    for (const [region, end] of unread) this.hosting.courierOf(region)?.inbox.readUpTo(end);
    this.offers.set(partition, offers);
  }

  private commitInstance(hosted: HostedRegion, tick: number, nextOwner: string | null | undefined): void {
    if (this.hosting.endIfDue(hosted, tick)) return;
    if (nextOwner === undefined || !hosted.courier.idle) return hosted.commitIfDue(tick);
    this.giving.delete(hosted.index);
    this.hosting.handOver(hosted, tick, nextOwner);
    if (this.giving.size === 0) this.beatSoon('urgent');
  }

  /** The regions that the plan gives it, the instances that the store does, and those that other zones would. */
  private acquire(zones: readonly LiveZone[]): void {
    // An offer is good once. If it still stands, its partition's next beat says so.
    const offers = [...this.offers.values()].flat();
    const regions = this.wantedAmong(zones);
    const gifts = this.draining ? [] : this.instances.promised;
    const inherited = [...(this.inherited?.sites ?? [])].filter(([id]) => this.acquisitions.has(id));
    const sites = new Map([
      ...inherited,
      ...[...gifts, ...offers].map(([id, name]) => [id, instanceNamed(name, id)] as const),
    ]);
    const wanted =
      sites.size === 0
        ? regions
        : new Map<number, Wish>([
            ...(this.draining ? [] : inherited.map(([id]) => [id, 'preload'] as const)),
            ...gifts.map(([id]) => [id, 'follow'] as const),
            ...regions,
            ...offers.map(([id]) => [id, 'claim'] as const),
          ]);
    this.acquisitions.want(wanted, sites);
    for (const [partition, each] of this.offers)
      this.offers.set(
        partition,
        each.filter(([id]) => !this.acquisitions.has(id) && !this.hosting.has(id)),
      );
  }

  private noteChange(): void {
    this.wanted.from = '';
    this.isSettled = false;
  }

  private chooseGifts(zones: readonly LiveZone[]): void {
    const { giving, takers, zoneId } = this;
    const nextOf = (region: number): string | null =>
      isInstance(region) ? (this.instances.takerOf(region) ?? null) : this.map.plannedFor(region);
    giving.clear();
    for (const { id, ready = [] } of zones) {
      if (id === zoneId || !takers.includes(id)) continue;
      for (const region of ready) if (nextOf(region) === id && this.hosting.has(region)) giving.set(region, id);
    }
    if (!this.draining || !(this.hurried || takers.length === 0)) return;
    for (const region of this.hosting.running.keys()) {
      const planned = nextOf(region);
      if (planned !== zoneId) giving.set(region, takers.includes(planned!) ? planned : null);
      else if (takers.length === 0) giving.set(region, null);
    }
  }

  private wantedAmong(zones: readonly LiveZone[]): ReadonlyMap<number, 'claim' | 'follow'> {
    const { zoneId, map, hosting } = this;
    const live = zones.map(({ id }) => id);
    const sound = takersAmong(zones.filter(({ silentMs }) => silentMs < LIMITS.suspectMs));
    const from = JSON.stringify([live, sound]);
    if (from === this.wanted.from) return this.wanted.regions;

    const regions = new Map<number, 'claim' | 'follow'>();
    const heirs = this.forecastFor(sound);
    for (const [place, region] of this.atlas.regions.entries()) {
      const [owner, planned] = [map.ownerOf(region)?.zoneId ?? '', map.plan[place] ?? ''];
      // One that is on its way out may have to be taken back.
      if (hosting.courierOf(region)) continue;
      // One that was handed to this zone is taken even if the plan has changed, or the zone is stopping: nobody else can take it.
      if (owner === zoneId) regions.set(region, 'claim');
      else if (this.draining) continue;
      else if (planned === zoneId && !live.includes(owner)) regions.set(region, 'claim');
      else if (planned === zoneId || (!sound.includes(planned) && heirs[place] === zoneId))
        regions.set(region, 'follow');
    }
    this.wanted = { regions, from };
    return regions;
  }

  /** It is kept while the same zones are in doubt, since loads waver and a region that changed heirs would start again. */
  private forecastFor(sound: readonly string[]): Plan {
    const { plan } = this.map;
    const doubted = [...new Set(plan)].filter((zone) => !sound.includes(zone!));
    const from = JSON.stringify([sound, doubted]);
    if (from !== this.forecast.from) {
      this.forecast = { from, plan: doubted.length === 0 ? [] : this.planner.forecast(sound, plan) };
    }
    return this.forecast.plan;
  }
}

import { type LiveZone, takersAmong, type ZoneDetails } from '../../../lib/cluster/members.ts';
import { instanceName } from '../../../lib/schema/spaces.ts';
import { level, type Transfer } from '../../../lib/topology/levelling.ts';
import { Ranking } from '../../../lib/topology/ranking.ts';
import type { HostedRegion } from './hosted-region.ts';
import type { Hosting } from './hosting.ts';

/** Beyond this share of a tick, a zone's load counts as instances: so many for a whole tick. */
const LIGHT = 0.1;
const INSTANCES_PER_TICK = 2000;
/** Zones must have been uneven for this long, with nothing on its way, before instances move. */
const PATIENCE_MS = 4000;
/** How many a zone has others load at a time. */
const AT_A_TIME = 128;

/** A gift is still followed this long after its zone has stopped naming it: the offer may come from another shard. */
const PROMISE_MS = 500;

export function burdenOf(load: number): number {
  return Math.floor(INSTANCES_PER_TICK * Math.max(0, load - LIGHT));
}

function weightOf({ load, instances = {} }: ZoneDetails): number {
  return Object.values(instances).reduce((sum, count) => sum + count, burdenOf(load));
}

/**
 * Which of its instances a zone should hand to which other. No plan lists them: the store gives each new one to the
 * least busy zone, and a zone that is too busy or is stopping names takers in its beat.
 */
export class InstanceMoves {
  /** By instance. */
  private readonly takers = new Map<number, string>();
  private readonly promises = new Map<number, { name: string; until: number }>();
  private unevenSince: number | null = null;

  constructor(
    private readonly zoneId: string,
    private readonly hosting: Hosting,
    private readonly tickMs: number,
  ) {}

  get gifts(): NonNullable<ZoneDetails['gifts']> {
    const gifts: [number, string, string][] = [];
    for (const [id, zone] of this.takers) {
      const hosted = this.hosting.running.get(id);
      if (hosted && !hosted.hasEnded && gifts.push([id, instanceName(hosted.region.site), zone]) === AT_A_TIME) break;
    }
    return gifts;
  }

  /** The instances that other zones would hand to this one. */
  get promised(): [id: number, name: string][] {
    return Array.from(this.promises, ([id, { name }]) => [id, name]);
  }

  takerOf(id: number): string | undefined {
    return this.takers.get(id);
  }

  observe(zones: readonly LiveZone[], isDraining: boolean, now: number): void {
    const { takers, hosting, zoneId } = this;
    for (const [id, { until }] of this.promises) if (now > until || hosting.has(id)) this.promises.delete(id);
    for (const [id, name, taker] of zones.flatMap(({ gifts = [] }) => gifts))
      if (taker === zoneId) this.promises.set(id, { name, until: now + PROMISE_MS });
    const willing = new Set(takersAmong(zones));
    for (const [id, zone] of takers) if (!willing.has(zone) || !hosting.courierOf(id)) takers.delete(id);
    const weights = new Map(zones.flatMap((zone) => (willing.has(zone.id) ? [[zone.id, weightOf(zone)]] : [])));
    if (isDraining) return this.giveAll(weights);

    const isCalm =
      takers.size === 0 && zones.every(({ gifts, settling, draining }) => !gifts?.length && !settling && !draining);
    const transfers = isCalm ? level(weights).filter(({ from }) => from === zoneId) : [];
    this.unevenSince = transfers.length > 0 ? (this.unevenSince ?? now) : null;
    if (this.unevenSince === null || now - this.unevenSince < PATIENCE_MS) return;
    this.unevenSince = null;
    this.give(transfers, zones.find(({ id }) => id === zoneId)!.load > LIGHT);
  }

  private give(transfers: readonly Transfer[], isLoaded: boolean): void {
    const left = transfers.map(({ weight }) => weight);
    for (const { index, region } of this.unspoken()) {
      const weight = 1 + (isLoaded ? (INSTANCES_PER_TICK * this.hosting.loads.msOf(region)) / this.tickMs : 0);
      // One that weighs more than is left would only make its taker the busiest.
      const fitting = left.findIndex((each) => each >= weight);
      if (fitting < 0) continue;
      left[fitting] -= weight;
      this.takers.set(index, transfers[fitting].to);
    }
  }

  private giveAll(weights: Map<string, number>): void {
    weights.delete(this.zoneId);
    const [zones, loads] = [[...weights.keys()], new Ranking([...weights.values()])];
    for (const { index } of zones.length > 0 ? this.unspoken() : []) {
      this.takers.set(index, zones[loads.at(0)]);
      loads.add(loads.at(0), 1);
    }
  }

  private unspoken(): HostedRegion[] {
    return [...this.hosting.running.values()].filter(
      ({ index, region, hasEnded }) => region.instance?.state === 'open' && !hasEnded && !this.takers.has(index),
    );
  }
}

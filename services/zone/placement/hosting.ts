import type { Model } from '../../../lib/model/model.ts';
import type { Table } from '../../../lib/replication/table.ts';
import { Agenda } from '../../../lib/runtime/agenda.ts';
import { isInstance } from '../../../lib/schema/spaces.ts';
import type { Courier } from '../courier/courier.ts';
import type { Interiors } from '../handoff/interiors.ts';
import { Publisher } from '../handoff/publisher.ts';
import type { BorderReader } from '../subscriptions/borders/border-reader.ts';
import type { BorderWriter } from '../subscriptions/borders/border-writer.ts';
import type { GatewayLinks } from '../subscriptions/gateway-links.ts';
import type { Troubles } from '../telemetry/troubles.ts';
import { HostedRegion } from './hosted-region.ts';
import { RegionLoads } from './region-load.ts';
import type { LoadedRegion } from './region-loader.ts';

export interface HostingOptions {
  model: Model;

  table: Table;
  interiors: Interiors;
  links: GatewayLinks;
  reader: BorderReader;
  writer: BorderWriter;
  troubles: Troubles;
}

/** The regions that this zone has loaded, and which of them have something to do in a tick. An idle one is not visited. */
export class Hosting {
  /** They change only at `startTick`. */
  readonly running = new Map<number, HostedRegion>();
  /** Those that take part in this tick, in order. */
  busy: readonly HostedRegion[] = [];
  readonly loads = new RegionLoads();
  /** The last tick at which one started. */
  startedTick = -Infinity;
  private readonly waiting = new Map<number, LoadedRegion>();
  /** Those whose last commit is in flight. */
  private readonly leaving = new Map<number, HostedRegion>();
  private readonly agenda = new Agenda<HostedRegion>();

  constructor(private readonly options: HostingOptions) {}

  get isEmpty(): boolean {
    return this.running.size + this.waiting.size + this.leaving.size === 0;
  }

  /** Whether the store has all that its regions have done. */
  get isStored(): boolean {
    return this.leaving.size === 0 && [...this.running.values()].every((hosted) => hosted.isSaved);
  }

  has(region: number): boolean {
    return this.running.has(region) || this.waiting.has(region) || this.leaving.has(region);
  }

  /** The couriers of those that have not sent their last commit. */
  courierOf(region: number): Courier | undefined {
    const hosted = this.running.get(region);
    return hosted?.handedOver ? undefined : (hosted ?? this.waiting.get(region))?.courier;
  }

  add(loaded: LoadedRegion): void {
    const { index } = loaded.region;
    this.waiting.set(index, loaded);
    loaded.courier.open(() => this.wake(index));
  }

  /** Has a region take part in the next tick. */
  wake(region: number): void {
    const hosted = this.running.get(region);
    if (hosted) this.agenda.set(hosted, 0);
  }

  /** Drops the regions that are lost or handed over, and starts those that have loaded. True if any was of a seamless space. */
  startTick(tick: number, mayStart: boolean): boolean {
    const { agenda, running } = this;
    const { metrics, logger } = this.options.troubles;
    const busy: HostedRegion[] = [];
    this.options.interiors.step();
    let changed = false;
    for (let hosted; (hosted = agenda.takeDue(tick));) {
      if (hosted.hasEnded) this.stop(hosted);
      else busy.push(hosted);
      changed ||= hosted.hasEnded && !isInstance(hosted.index);
    }
    for (const [index, loaded] of this.waiting) {
      if ((tick < loaded.firstTick || !mayStart) && !loaded.courier.stale) continue;
      this.waiting.delete(index);
      if (loaded.courier.stale) this.options.interiors.discard(loaded.staged);
      else busy.push(this.start(loaded, tick));
      changed ||= !isInstance(index);
    }
    this.busy = busy.sort((a, b) => a.index - b.index);
    if (!changed) return false;
    const regions = [...running.keys()].filter((index) => !isInstance(index)).sort((a, b) => a - b);
    metrics.regions.set(regions.length);
    logger.info({ regions }, `running ${regions.length} regions`);
    return true;
  }

  handOver(hosted: HostedRegion, tick: number, nextOwner: string | null): void {
    this.leaving.set(hosted.index, hosted);
    void hosted.handOver(tick, nextOwner).then(() => this.leaving.delete(hosted.index));
  }

  /** Stores or deletes an instance, if its time has come. True if it has. */
  endIfDue(hosted: HostedRegion, tick: number): boolean {
    const ending = hosted.region.instance?.ending;
    if (!ending || !hosted.courier.idle || hosted.publisher.handoffs.size > 0) return false;
    const change = ending === 'stored' ? ending : 'closed';
    this.options.troubles.metrics.instanceChanges.inc({ space: hosted.region.site.name, change });
    this.leaving.set(hosted.index, hosted);
    void hosted.end(tick, ending).then(() => this.leaving.delete(hosted.index));
    return true;
  }

  /** Notes when each of this tick's regions is needed again. */
  endTick(): void {
    for (const hosted of this.busy) this.agenda.set(hosted, hosted.nextTick);
  }

  /** Drops everything, without a commit. That is no loss if the zone `isReplaced` by a patch. */
  abandon(isReplaced = false): void {
    for (const hosted of isReplaced ? this.running.values() : []) hosted.handedOver = true;
    for (const regions of [this.running, this.waiting, this.leaving]) {
      for (const { courier } of regions.values()) courier.end();
    }
  }

  private start(loaded: LoadedRegion, tick: number): HostedRegion {
    const { model, table, interiors, links, reader, writer, troubles } = this.options;
    const { index, epoch } = loaded.region;
    const border = writer.borderOf(index);
    const options = { model, table, audience: links, handoffs: troubles.metrics.handoffs };
    const publisher = new Publisher(loaded.region, loaded.staged.territory, border, options);
    const hosted = new HostedRegion(loaded, publisher, model.spec.version, links, tick);
    this.running.set(index, hosted);

    publisher.open(tick - 1, interiors.open(loaded.staged));
    if (isInstance(index)) return hosted;
    reader.noteStarted(index);
    writer.add(index, { epoch, border, shown: publisher });
    this.startedTick = tick;
    troubles.metrics.regionChanges.inc({ change: 'loaded' });
    return hosted;
  }

  private stop(hosted: HostedRegion): void {
    const { table, interiors, reader, writer, troubles } = this.options;
    const { index, handedOver } = hosted;
    this.running.delete(index);
    this.loads.forget(hosted.region);
    const copies = hosted.stop();
    interiors.retire(index, hosted.publisher.interiorCopies());
    if (!isInstance(index)) {
      writer.remove(index);
      reader.noteStopped(index, copies);
      troubles.metrics.regionChanges.inc({ change: handedOver ? 'moved' : 'lost' });
    } else {
      for (const copy of copies) table.release(copy, false);
      if (!handedOver) table.doubt(table.tick + 1);
      const change = !handedOver ? 'lost' : hosted.hasMoved && 'moved';
      if (change) troubles.metrics.instanceChanges.inc({ space: hosted.region.site.name, change });
    }
    if (handedOver) return;
    troubles.logger.warn(
      { region: index },
      'standing down from a region: it has a newer epoch, or Redis has lost writes',
    );
  }
}

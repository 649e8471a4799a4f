import type { Bus } from '../../../../lib/cluster/bus/bus.ts';
import { BitReader, WireError } from '../../../../lib/model/bits.ts';
import type { Model } from '../../../../lib/model/model.ts';
import type { EmittedEvent } from '../../../../lib/replication/nearby-event.ts';
import type { Table } from '../../../../lib/replication/table.ts';
import type { Cancel, Clock } from '../../../../lib/runtime/clock.ts';
import type { Atlas } from '../../../../lib/topology/atlas.ts';
import type { Troubles } from '../../telemetry/troubles.ts';
import { ForeignRegions } from './foreign-regions.ts';
import { IncomingSummaries } from './incoming.ts';
import { keyframeChannel, readSummaryHeader, summaryChannel, type SummaryHeader } from './message.ts';

const ASK_AGAIN_TICKS = 2;
/** A zone that is silent this long no longer speaks for its regions. Redis may have lost the claim that gave it them. */
const FORGOTTEN_TICKS = 10;
const FORGOTTEN_MS = 500;

export interface BorderOptions {
  zoneId: string;
  model: Model;
  atlas: Atlas;
  table: Table;
  bus: Bus;
  troubles: Troubles;
}

/** Brings other zones' summaries into the table, and knows whether this zone's regions have all that they need. */
export class BorderReader {
  private readonly foreign: ForeignRegions;
  private readonly own = new Set<number>();
  /** By zone. */
  private readonly peers = new Map<string, IncomingSummaries>();
  private readonly askedTicks = new Map<string, number>();
  /** The zones that this zone's regions need, and whether some border has none, as of a revision. */
  private needs = { revision: -1, peers: new Set<IncomingSummaries>(), unheard: false };
  /** The last tick whose summaries were waited for, and until when. */
  private deadline = { tick: -1, at: 0 };
  private onSummary: (() => void) | null = null;
  private readonly unsubscribe: Cancel;

  constructor(
    private readonly options: BorderOptions,
    private readonly clock: Clock,
    hear: (event: EmittedEvent) => void,
  ) {
    this.foreign = new ForeignRegions(options.model, options.table, (region) => this.own.has(region), hear);
    this.unsubscribe = options.bus.subscribe(summaryChannel(options.zoneId), (payload) => this.receive(payload));
  }

  noteStarted(region: number): void {
    this.own.add(region);
    this.foreign.choose(region);
  }

  /** `copies` are all that it showed. They are released once its next owner is heard. */
  noteStopped(region: number, copies: readonly number[]): void {
    this.own.delete(region);
    this.foreign.keep(region, copies);
    this.foreign.choose(region);
  }

  /**
   * Calls `done` when the neighbours' summaries of this tick are here, or after half a tick. `started` are the regions
   * whose first tick it is. Their neighbours are waited for even if they have yet to be heard from, and so is the
   * next owner of a region that is changing hands.
   */
  wait(tick: number, started: readonly number[], done: () => void): void {
    const { clock, options } = this;
    const waitMs = options.model.tickMs / 2;
    this.deadline = { tick, at: clock.now() + waitMs };
    const arrived = (): boolean => {
      const parting = [...this.peers.values()].some(({ isParting }) => isParting);
      if (parting || started.length + this.foreign.changingHands.length > 0) this.apply(tick);
      return (
        started.every((region) => this.hears(region)) &&
        this.foreign.changingHands.every((region) => this.isHeard(region)) &&
        ![...this.needed().peers].some((each) => each.awaits(tick))
      );
    };
    if (arrived()) return done();
    const finish = (): void => {
      cancel();
      this.onSummary = null;
      done();
    };
    const cancel = clock.after(waitMs, finish);
    this.onSummary = () => {
      if (arrived()) finish();
    };
  }

  /** Brings the ghosts up to a tick, as far as their summaries have come. */
  apply(tick: number): void {
    const patience = Math.max(FORGOTTEN_TICKS, this.options.model.ticksIn(FORGOTTEN_MS));
    for (const [id, peer] of this.peers) {
      peer.apply(tick);
      if (peer.silenceAt(tick) <= patience) continue;
      peer.close();
      this.peers.delete(id);
      this.askedTicks.delete(id);
    }
  }

  /** To be called once this zone's own regions have published the tick. */
  releaseLeftovers(tick: number): void {
    this.foreign.releaseLeftovers(tick, (region) => this.isHeard(region));
  }

  /** Whether every neighbour's summary of this tick has been applied. */
  isCurrent(tick: number): boolean {
    const { peers, unheard } = this.needed();
    return !unheard && [...peers].every(({ synced, appliedTick }) => synced && appliedTick >= tick);
  }

  /** Whether a region has the ghosts of each of its neighbours, as of `tick` or later. */
  hears(region: number, tick = -Infinity): boolean {
    return this.foreignNeighbours(region).every((from) => (this.peerFor(from, region)?.appliedTick ?? NaN) >= tick);
  }

  close(): void {
    this.unsubscribe();
  }

  private receive(payload: Uint8Array): void {
    const { model, atlas, table, bus, zoneId, troubles } = this.options;
    const source = new BitReader(payload);
    let header: SummaryHeader;
    try {
      header = readSummaryHeader(source);
    } catch (error) {
      if (!(error instanceof WireError)) throw error;
      return troubles.logger.warn({ cause: error.message }, 'a border summary could not be read');
    }
    const { from, tick } = header;
    const { deadline } = this;
    const peer = this.peers.get(from) ?? new IncomingSummaries(model, atlas, this.foreign, troubles, table.tick);
    this.peers.set(from, peer);
    peer.receive(header, source, tick > deadline.tick || (tick === deadline.tick && this.clock.now() <= deadline.at));
    if (peer.needsKeyframe && Math.abs(tick - (this.askedTicks.get(from) ?? -Infinity)) >= ASK_AGAIN_TICKS) {
      this.askedTicks.set(from, tick);
      bus.publish(keyframeChannel(from), Buffer.from(zoneId));
    }
    this.onSummary?.();
  }

  private needed(): BorderReader['needs'] {
    const { revision } = this.foreign;
    if (this.needs.revision === revision) return this.needs;
    const needs = (this.needs = { revision, peers: new Set<IncomingSummaries>(), unheard: false as boolean });
    for (const to of this.own) {
      for (const from of this.foreignNeighbours(to)) {
        const peer = this.peerFor(from, to);
        if (peer) needs.peers.add(peer);
        else needs.unheard = true;
      }
    }
    return needs;
  }

  /** Whether this zone's regions have all that they need of one. */
  private isHeard(from: number): boolean {
    const { own, options } = this;
    return own.has(from) || options.atlas.neighbours(from).every((to) => !own.has(to) || this.peerFor(from, to));
  }

  private foreignNeighbours(region: number): number[] {
    return this.options.atlas.neighbours(region).filter((each) => !this.own.has(each));
  }

  /** The zone that shows one region to another, if any does. */
  private peerFor(from: number, to: number): IncomingSummaries | undefined {
    const ghosts = this.foreign.believedOf(from);
    if (!ghosts || !(ghosts.audience & (1 << this.options.atlas.neighbours(from).indexOf(to)))) return undefined;
    for (const peer of this.peers.values()) if (peer.ghosts.get(from) === ghosts) return peer;
    return undefined;
  }
}

import { BitWriter } from '../../../../lib/model/bits.ts';
import type { Cancel } from '../../../../lib/runtime/clock.ts';
import { reachOf } from '../../../../lib/topology/territory.ts';
import type { BorderOptions } from './border-reader.ts';
import { FarBorder, type FarPeers } from './far-border.ts';
import { keyframeChannel, summaryChannel } from './message.ts';
import { type Export, OutgoingSummaries } from './outgoing.ts';
import { RegionBorder, type Shown } from './region-border.ts';

/** When a new plan redraws many borders, about this many copies are taken up in a tick. */
const COPIES_PER_TICK = 4000;

interface Member {
  readonly epoch: number;
  readonly border: RegionBorder;
  readonly shown: Shown;
}

/** Sends each other zone one summary a tick, of all that this zone's regions show to its regions. */
export class BorderWriter {
  /** By region. */
  private readonly members = new Map<number, Member>();
  /** By zone. */
  private readonly peers = new Map<string, OutgoingSummaries>();
  private zonesOf: (region: number) => readonly string[] = () => [];
  /** The regions whose exports may not be the right ones. */
  private readonly unconnected = new Set<number>();
  /** These have only just started, and can't wait. */
  private readonly started = new Set<number>();
  private readonly busyFar = new Set<FarBorder>();
  private ownersChanged = false;
  private tick = 0;
  private readonly out = new BitWriter();
  private readonly unsubscribe: Cancel;

  constructor(private readonly options: BorderOptions) {
    this.unsubscribe = options.bus.subscribe(keyframeChannel(options.zoneId), (payload) =>
      this.peers.get(Buffer.from(payload).toString())?.requestKeyframe(),
    );
  }

  /** A region's border, which sends nothing until it is added. */
  borderOf(region: number): RegionBorder {
    const { atlas, model, table } = this.options;
    const grid = atlas.gridOf(region);
    if (!grid) return new RegionBorder([], null);
    const peers: FarPeers = {
      zonesOf: (each) => this.zonesOf(each),
      exportTo: (zone) => this.peerOf(zone, this.tick).exportOf(region, this.members.get(region)!.epoch),
      noteBusy: (border) => void this.busyFar.add(border),
    };
    const reaches = grid.neighbours(region).map((each) => reachOf(grid, model, each));
    return new RegionBorder(reaches, table.farPlaces && new FarBorder(model, table, grid, peers));
  }

  add(region: number, member: Member): void {
    this.members.set(region, member);
    this.started.add(region);
  }

  remove(region: number): void {
    const border = this.members.get(region)?.border;
    border?.close();
    if (border?.far) this.busyFar.delete(border.far);
    this.members.delete(region);
  }

  /** Takes the other zones that have each region, or are to have it, and the regions for which that has changed. */
  retarget(zonesOf: (region: number) => readonly string[], changed: readonly number[]): void {
    this.zonesOf = zonesOf;
    this.ownersChanged ||= changed.length > 0;
    for (const region of changed) for (const each of this.options.atlas.neighbours(region)) this.unconnected.add(each);
  }

  /** To be called before the regions publish a tick. */
  connect(tick: number): void {
    this.tick = tick;
    if (this.ownersChanged) for (const { border } of this.members.values()) border.far?.retarget();
    this.ownersChanged = false;
    let left = COPIES_PER_TICK;
    for (const region of this.started) {
      const { border, shown } = this.members.get(region) ?? {};
      if (border?.far) shown!.forEachCopy((copy, at) => border.far!.place(copy, at));
      left -= this.connectOne(region, tick);
    }
    this.started.clear();
    for (const region of this.unconnected) if (left > 0) left -= this.connectOne(region, tick);
  }

  send(tick: number): void {
    const { bus, troubles } = this.options;
    for (const border of this.busyFar) {
      border.endTick();
      if (!border.isBusy) this.busyFar.delete(border);
    }
    for (const [zone, peer] of this.peers) {
      const summary = peer.write(this.out, tick);
      bus.publish(summaryChannel(zone), summary);
      troubles.metrics.borderBytes.inc(summary.length);
      if (peer.isOver) this.peers.delete(zone);
    }
  }

  close(): void {
    this.unsubscribe();
  }

  private connectOne(region: number, tick: number): number {
    const member = this.members.get(region);
    this.unconnected.delete(region);
    if (!member) return 0;
    const exports = new Map<string, Export>();
    const exportTo = (zone: string): Export =>
      exports.get(zone) ?? exports.set(zone, this.peerOf(zone, tick).exportOf(region, member.epoch)).get(zone)!;
    const bySide = this.options.atlas.neighbours(region).map((neighbour) => this.zonesOf(neighbour).map(exportTo));
    return member.border.connect(bySide, member.shown);
  }

  private peerOf(zone: string, tick: number): OutgoingSummaries {
    const { model, table, zoneId } = this.options;
    const peer = this.peers.get(zone) ?? new OutgoingSummaries(model, table, zoneId, tick);
    this.peers.set(zone, peer);
    return peer;
  }
}

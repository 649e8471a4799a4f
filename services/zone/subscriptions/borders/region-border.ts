import type { Point } from '../../../../lib/model/units.ts';
import type { EmittedEvent } from '../../../../lib/replication/nearby-event.ts';
import type { Area } from '../../../../lib/topology/area.ts';
import type { Neighbours } from '../../handoff/outlets.ts';
import type { FarBorder } from './far-border.ts';
import type { Export } from './outgoing.ts';

interface Side {
  readonly reach: Area;
  /** One for each other zone that has the neighbour, or is to have it. */
  exports: readonly Export[];
}

/** What a region has published, for `RegionBorder` to look through. */
export interface Shown {
  forEachCopy(visit: (copy: number, at: Point) => void): void;
}

/** Chooses which of a region's copies go to which zone: those within reach of a neighbour that the zone has. */
export class RegionBorder implements Neighbours {
  private readonly sides: readonly Side[];
  private exports: readonly Export[] = [];
  /** By copy: a bit for each side that it is held for. */
  private readonly held = new Map<number, number>();

  /** `reaches` has the reach of each of the region's neighbours, in the Atlas's order. */
  constructor(
    reaches: readonly Area[],
    readonly far: FarBorder | null,
  ) {
    this.sides = reaches.map((reach) => ({ reach, exports: [] }));
  }

  /** Takes each side's exports. Returns how many copies it had to hold anew. */
  connect(bySide: readonly (readonly Export[])[], shown: Shown): number {
    const { sides } = this;
    const same = ({ exports }: Side, i: number): boolean =>
      exports.length === bySide[i].length && exports.every((each) => bySide[i].includes(each));
    if (sides.every(same)) return 0;

    // Nothing is dropped before the next packet, so what is held again at once costs nothing.
    for (const copy of [...this.held.keys()]) this.holdFor(copy, 0, false);
    const before = this.exports;
    sides.forEach((side, i) => (side.exports = bySide[i]));
    this.exports = [...new Set(bySide.flat())];
    for (const each of new Set([...before, ...this.exports])) {
      each.setSides(bySide.reduce((bits, exports, i) => bits | (exports.includes(each) ? 1 << i : 0), 0));
    }
    if (this.exports.length > 0) shown.forEachCopy((copy, at) => this.holdFor(copy, this.sidesNear(at), false));
    return this.held.size;
  }

  close(): void {
    for (const each of this.exports) each.setSides(0);
    this.far?.close();
  }

  place(copy: number, at: Point, written: boolean): void {
    this.far?.place(copy, at);
    if (written) this.touchFar(copy);
    if (this.exports.length === 0) return;
    const sides = this.sidesNear(at);
    this.holdFor(copy, sides, false);
    if (written && sides !== 0) this.touchNear(copy);
  }

  touch(copy: number): void {
    this.touchNear(copy);
    this.touchFar(copy);
  }

  arrive(id: number, from: Point, to: Point): void {
    if (this.exports.length === 0) return;
    const [before, after] = [this.sidesNear(from), this.sidesNear(to)];
    for (const each of this.exports) if (each.audience & before && !(each.audience & after)) each.append('passed', id);
  }

  narrow(copy: number, destination: Point | null): void {
    this.holdFor(copy, destination ? (this.held.get(copy) ?? 0) & this.sidesNear(destination) : 0, false);
    this.far?.narrow(copy, destination);
  }

  remove(copy: number, despawned: boolean): void {
    this.holdFor(copy, 0, despawned);
    this.far?.remove(copy, despawned);
  }

  bury(id: number): void {
    for (const each of this.exports) each.append('buried', id);
  }

  tell(event: EmittedEvent, copy: number): void {
    const { id, unseen, tick } = event;
    const around = unseen ? this.sidesNear(unseen.track.fineAt(tick)) : 0;
    for (const each of this.exports) {
      // An entity that ended or went on as it arrived was never in the stream, but may have been seen in the tick before.
      if (each.writer.find(copy) || (unseen ? each.audience & around : each.mentions(id))) each.append('events', event);
    }
    for (const each of this.far?.exportsOf(copy) ?? []) if (!this.exports.includes(each)) each.append('events', event);
  }

  private touchNear(copy: number): void {
    for (const each of this.exports) if (each.writer.find(copy)) each.touch(copy);
  }

  private touchFar(copy: number): void {
    if (this.far && this.far.isFarSeen(copy)) for (const each of this.far.exportsOf(copy)) each.touch(copy);
  }

  private sidesNear(at: Point): number {
    const { sides } = this;
    let bits = 0;
    for (let i = 0; i < sides.length; i++)
      if (sides[i].exports.length > 0 && sides[i].reach.contains(at)) bits |= 1 << i;
    return bits;
  }

  private holdFor(copy: number, sides: number, despawned: boolean): void {
    const before = this.held.get(copy) ?? 0;
    if (sides === before) return;
    for (const each of this.exports) {
      const [was, is] = [(each.audience & before) !== 0, (each.audience & sides) !== 0];
      if (is && !was) each.hold(copy);
      else if (was && !is) each.release(copy, despawned);
    }
    if (sides === 0) this.held.delete(copy);
    else this.held.set(copy, sides);
  }
}

import type { Units } from '../model/units.ts';
import type { AnyEntity } from '../model/state.ts';
import type { Table } from './table.ts';
import { viewOf } from './version.ts';

/** Views are kept this long at most, so that those of idle entities don't pile up. */
const KEPT_TICKS = 256;

/** The table's entities as rules see them: frozen objects, made on demand and shared while they stay true. */
export class Views {
  private readonly bySlot = new Map<number, { view: AnyEntity; stamp: number; tick: number | null }>();
  private clearedTick = 0;

  constructor(private readonly table: Table) {}

  /** `units` are those of its space. */
  of(slot: number, units: Units): AnyEntity {
    const { table, bySlot } = this;
    const { tick } = table;
    if (tick - this.clearedTick > KEPT_TICKS) {
      bySlot.clear();
      this.clearedTick = tick;
    }
    const copy = table.shownCopyOf(slot);
    const stamp = table.copies.stamps[copy];
    const known = bySlot.get(slot);
    if (known?.stamp === stamp && (known.tick ?? tick) === tick) return known.view;

    const version = table.versionOf(copy);
    const view = Object.freeze(viewOf(version, tick, units));
    bySlot.set(slot, { view, stamp, tick: version.track.moving ? tick : null });
    return view;
  }
}

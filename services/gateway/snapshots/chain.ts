import type { IncrementHeader } from '../../../lib/protocol/increment.ts';
import type { Baseline } from '../../../lib/protocol/snapshot.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import type { LinkTable } from './link-table.ts';

/** In the log: the tick, the handle, the place in the view, and then 1 for an enter, or else -1, or -2 for a despawn. */
export const EDIT = { tick: 0, handle: 1, place: 2, type: 3, numbers: 4 } as const;
export const ENTERED = 1;
export const LEFT = -1;
export const DESPAWNED = -2;

/**
 * An unbroken run of increments to one client, which starts from a complete delta. It keeps no views. When it breaks,
 * those that the client may have are made again, from the log of its enters and leaves and the history of its link.
 */
export class Chain implements IncrementHeader {
  tick: number;
  inputAck: number;
  inputStride = 0;
  inputLead: number;
  hasOffset: boolean;
  owned: Values;
  /** The order of the skips between changes, which follows how many there were last time. */
  skipOrder = 0;
  /** The tick of the delta, and the newest that the client has ACKed since. */
  readonly firstTick: number;
  ackedTick: number;
  /** The edits since `ackedTick`, and where those of the latest frame start. */
  readonly log: number[] = [];
  latestEdits = 0;
  /** The owned fields that have been replaced since `ackedTick`, and when. */
  private readonly replaced: { tick: number; owned: Values }[] = [];

  constructor(
    readonly table: LinkTable,
    delta: Omit<IncrementHeader, 'inputStride'>,
  ) {
    this.tick = this.firstTick = this.ackedTick = delta.tick;
    this.inputAck = delta.inputAck;
    this.inputLead = delta.inputLead;
    this.hasOffset = delta.hasOffset;
    this.owned = delta.owned;
  }

  noteEdit(handle: number, place: number, type: number): void {
    // As an age, which stays a small integer.
    this.log.push(this.table.tick - this.firstTick, handle, place, type);
  }

  /** To be called before the increment that brings new ones. */
  noteOwned(): void {
    this.replaced.push({ tick: this.table.tick, owned: this.owned });
  }

  acknowledge(tick: number): void {
    const { log, replaced } = this;
    this.ackedTick = tick;
    let settled = 0;
    while (settled < log.length && this.firstTick + log[settled + EDIT.tick] <= tick) settled += EDIT.numbers;
    for (let i = settled; i < log.length; i++) log[i - settled] = log[i];
    for (; settled > 0; settled--) log.pop();
    while (replaced.length > 0 && replaced[0].tick <= tick) replaced.shift();
  }

  /** The views of some ticks from `ackedTick` on, which come newest first. `handles` are the view's present ones. */
  viewsAt(ticks: readonly number[], handles: readonly number[]): Baseline[] {
    const { log, table } = this;
    const members = handles.slice();
    let at = log.length - EDIT.numbers;
    return ticks.map((tick) => {
      for (; at >= 0 && this.firstTick + log[at + EDIT.tick] > tick; at -= EDIT.numbers) {
        if (log[at + EDIT.type] === ENTERED) members.splice(log[at + EDIT.place], 1);
        else members.splice(log[at + EDIT.place], 0, log[at + EDIT.handle]);
      }
      const owned = this.replaced.find((each) => each.tick > tick)?.owned ?? this.owned;
      return { tick, owned, versions: members.map((handle) => table.versionAt(handle, tick)) };
    });
  }
}

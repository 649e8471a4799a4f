import { type BitWriter, zigzag } from '../model/bits.ts';
import { writeRecordChanges } from '../model/editors.ts';
import type { Values } from '../schema/spec.ts';
import { sameValue, sameValues } from '../schema/values.ts';
import { ChangeReader, SELDOM_LEVEL } from './change-reader.ts';
import { ROW } from './coded-rows.ts';
import { levelAt, orderAt } from './coder.ts';
import { writeTrackChange } from './track-codec.ts';
import { toSteps, Track } from './track.ts';
import { CHANGED } from './version-codec.ts';

const LARGEST_RESIDUAL = 2 ** 20;

/** Writes what a `ChangeReader` reads. It is apart, so that the SDK does not carry it. */
export class ChangeWriter extends ChangeReader {
  private readonly expected = Track.scratch();

  /** False if no client could tell the difference, and nothing was written. The row's values must be up to date. */
  write(out: BitWriter, row: number, track: Track, values: Values, tick: number): boolean {
    const { rows, old } = this;
    const { shown } = rows.kindOf(row);
    const levels = rows.numbers[ROW.numbers * row + ROW.levels];
    const before = rows.values[row];
    const moved = !rows.trackOf(row, old).equals(track);
    const edited = !sameValues(before, values);
    if (!moved && !edited) return false;

    const isResidual = (moved || levels !== 0) && this.findResidual(row, track, tick, moved);
    if (isResidual && levels !== 0 && (!edited || this.onlyLevelledDiffer(row, before, values))) {
      out.bits(1, 1);
      this.writeResidual(out, levels);
      this.takeValues(row, values, out);
    } else if (isResidual) {
      out.bits(0, levels === 0 ? 2 : 3);
      this.writeResidual(out, levels);
      if (out.flag(edited)) writeRecordChanges(out, shown, before, values);
      this.takeValues(row, values, null);
    } else {
      if (levels !== 0) out.bits(0, 1);
      out.bits((moved ? CHANGED.track : 0) | (edited ? CHANGED.fields : 0), 2);
      if (moved) writeTrackChange(out, rows.model.units, old, track, tick);
      if (edited) writeRecordChanges(out, shown, before, values);
      if (moved) this.takeTrack(row, track);
      rows.setValues(row, values);
    }
    if (isResidual) this.takeResidual(row, tick);
    return true;
  }

  /** Whether some residual leads from `old` to `track`. No change is that of zero. */
  private findResidual(row: number, track: Track, tick: number, moved: boolean): boolean {
    const { old, residual } = this;
    const grain = this.rows.numbers[ROW.numbers * row + ROW.grain];
    residual.x = moved ? (toSteps(track.x) - toSteps(old.xAt(tick))) / grain : 0;
    residual.y = moved ? (toSteps(track.y) - toSteps(old.yAt(tick))) / grain : 0;
    residual.z = moved ? (toSteps(track.z) - toSteps(old.zAt(tick))) / grain : 0;
    if (!moved) return true;
    const size = Math.abs(residual.x) + Math.abs(residual.y) + Math.abs(residual.z);
    const whole = Number.isInteger(residual.x) && Number.isInteger(residual.y) && Number.isInteger(residual.z);
    return (
      whole && size > 0 && size < LARGEST_RESIDUAL && this.expected.correct(old, tick, residual, grain).equals(track)
    );
  }

  private onlyLevelledDiffer(row: number, before: Values, values: Values): boolean {
    const smooth = this.rows.smoothOf(row);
    const levels = this.rows.numbers[ROW.numbers * row + ROW.levels];
    let others = 0;
    for (let i = 0; i < values.length; i++) if (!sameValue(before[i], values[i])) others++;
    for (let i = 0; i < smooth.length; i++) {
      if (levelAt(levels, i + 1) !== 0 && before[smooth[i].index] !== values[smooth[i].index]) others--;
    }
    return others === 0;
  }

  private writeResidual(out: BitWriter, levels: number): void {
    const { x, y, z } = this.residual;
    const level = levelAt(levels, 0);
    if (level < SELDOM_LEVEL && !out.flag(x !== 0 || y !== 0 || z !== 0)) return;
    out.rice(zigzag(x), orderAt(level));
    out.rice(zigzag(y), orderAt(level));
    if (this.rows.model.units.elevated) out.rice(zigzag(z), orderAt(level));
  }
}

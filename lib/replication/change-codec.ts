import { unzigzag, zigzag, type BitReader, type BitWriter } from '../model/bits.ts';
import type { Values } from '../schema/spec.ts';
import { sameValue, sameValues } from '../schema/values.ts';
import { ROW, type CodedRows } from './coded-rows.ts';
import { adapted, levelAt, orderAt } from './coder.ts';
import { differenceOf, stepAfter } from './smooth-fields.ts';
import { readTrackChange, writeTrackChange } from './track-codec.ts';
import { toSteps, Track } from './track.ts';
import { CHANGED } from './version-codec.ts';

/** Below this level a position seldom has a residual, and one flag says whether it does. */
const SELDOM_LEVEL = 4;
const LARGEST_RESIDUAL = 2 ** 20;

/**
 * Codes an entity's change from one tick to the next, and brings its row up to date. A zone writes each once, and those
 * bits go unchanged down every link and to every client that is in step. It is one of:
 * - the usual one of a restless entity: a residual, and a difference for each smooth field that has a level;
 * - a residual and perhaps any other change of fields, with which a calm entity turns restless;
 * - a change as a delta has it. One of the track makes the entity calm.
 */
export class ChangeCodec {
  private readonly old = Track.scratch();
  private readonly expected = Track.scratch();
  private readonly residual = { x: 0, y: 0, z: 0 };

  constructor(private readonly rows: CodedRows) {}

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
      if (out.flag(edited)) shown.writeChanges(out, before, values);
      this.takeValues(row, values, null);
    } else {
      if (levels !== 0) out.bits(0, 1);
      out.bits((moved ? CHANGED.track : 0) | (edited ? CHANGED.fields : 0), 2);
      if (moved) writeTrackChange(out, rows.model.space, old, track, tick);
      if (edited) shown.writeChanges(out, before, values);
      if (moved) this.takeTrack(row, track);
      rows.setValues(row, values);
    }
    if (isResidual) this.takeResidual(row, tick);
    return true;
  }

  read(source: BitReader, row: number, tick: number): void {
    const { rows } = this;
    const { numbers } = rows;
    const levels = numbers[ROW.numbers * row + ROW.levels];
    rows.setTick(row, tick);
    if (levels !== 0 && source.flag()) {
      this.readResidual(source, levels);
      this.readDifferences(source, row, levels);
      return this.takeResidual(row, tick);
    }
    const { shown } = rows.kindOf(row);
    const changed = source.bits(2);
    if (changed === CHANGED.none) {
      this.readResidual(source, levels);
      const before = rows.valuesOf(row);
      this.takeValues(row, source.flag() ? shown.readChanges(source, before) : before, null);
      return this.takeResidual(row, tick);
    }
    if (changed & CHANGED.track) {
      this.takeTrack(row, readTrackChange(source, rows.model.space, rows.trackOf(row, this.old), tick));
    }
    if (changed & CHANGED.fields) rows.setValues(row, shown.readChanges(source, rows.valuesOf(row)));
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
    if (this.rows.model.space.elevated) out.rice(zigzag(z), orderAt(level));
  }

  private readResidual(source: BitReader, levels: number): void {
    const { residual } = this;
    const level = levelAt(levels, 0);
    const present = level >= SELDOM_LEVEL || source.flag();
    residual.x = present ? unzigzag(source.rice(orderAt(level))) : 0;
    residual.y = present ? unzigzag(source.rice(orderAt(level))) : 0;
    residual.z = present && this.rows.model.space.elevated ? unzigzag(source.rice(orderAt(level))) : 0;
  }

  private readDifferences(source: BitReader, row: number, before: number): void {
    const { numbers } = this.rows;
    const smooth = this.rows.smoothOf(row);
    const at = ROW.numbers * row;
    let levels = before;
    for (let i = 0; i < smooth.length; i++) {
      const level = levelAt(before, i + 1);
      if (level === 0) continue;
      const size = source.rice(orderAt(level));
      numbers[at + ROW.smooth + i] = stepAfter(smooth[i], numbers[at + ROW.smooth + i], unzigzag(size));
      levels = adapted(levels, i + 1, size);
    }
    numbers[at + ROW.levels] = levels;
  }

  /** Adapts the smooth fields' levels. With `out`, it writes the differences of those that had one. */
  private takeValues(row: number, values: Values, out: BitWriter | null): void {
    const { rows } = this;
    const { numbers } = rows;
    const smooth = rows.smoothOf(row);
    const before = rows.values[row];
    const at = ROW.numbers * row;
    let levels = numbers[at + ROW.levels];
    for (let i = 0; i < smooth.length; i++) {
      const field = smooth[i];
      const from = numbers[at + ROW.smooth + i];
      const step = values[field.index] === before[field.index] ? from : field.toStep(values[field.index] as number);
      const size = zigzag(differenceOf(field, from, step));
      const level = levelAt(levels, i + 1);
      if (out && level !== 0) out.rice(size, orderAt(level));
      levels = adapted(levels, i + 1, size);
      numbers[at + ROW.smooth + i] = step;
    }
    numbers[at + ROW.levels] = levels;
    rows.values[row] = values;
  }

  private takeResidual(row: number, tick: number): void {
    const { rows, residual, old } = this;
    const { numbers } = rows;
    const at = ROW.numbers * row;
    const sum = zigzag(residual.x) + zigzag(residual.y) + zigzag(residual.z);
    numbers[at + ROW.levels] = adapted(numbers[at + ROW.levels], 0, Math.ceil(sum / rows.model.space.axes.length));
    if (sum > 0)
      old.correct(rows.trackOf(row, old), tick, residual, numbers[at + ROW.grain]).store(numbers, at + ROW.track);
  }

  private takeTrack(row: number, track: Track): void {
    track.store(this.rows.numbers, ROW.numbers * row + ROW.track);
    this.rows.numbers[ROW.numbers * row + ROW.levels] = 0;
  }
}

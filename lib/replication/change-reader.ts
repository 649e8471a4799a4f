import { unzigzag, zigzag, type BitReader, type BitWriter } from '../model/bits.ts';
import type { Values } from '../schema/spec.ts';
import { ROW, type CodedRows } from './coded-rows.ts';
import { adapted, levelAt, orderAt } from './coder.ts';
import { differenceOf, stepAfter } from './smooth-fields.ts';
import { readTrackChange } from './track-codec.ts';
import { Track } from './track.ts';
import { CHANGED } from './version-codec.ts';

/** Below this level a position seldom has a residual, and one flag says whether it does. */
export const SELDOM_LEVEL = 4;

/**
 * Reads an entity's change from one tick to the next, and brings its row up to date. A zone writes each once, and those
 * bits go unchanged down every link and to every client that is in step. It is one of:
 * - the usual one of a restless entity: a residual, and a difference for each smooth field that has a level;
 * - a residual and perhaps any other change of fields, with which a calm entity turns restless;
 * - a change as a delta has it. One of the track makes the entity calm.
 */
export class ChangeReader {
  protected readonly old = Track.scratch();
  protected readonly residual = { x: 0, y: 0, z: 0 };

  constructor(protected readonly rows: CodedRows) {}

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
      this.takeTrack(row, readTrackChange(source, rows.model.units, rows.trackOf(row, this.old), tick));
    }
    if (changed & CHANGED.fields) rows.setValues(row, shown.readChanges(source, rows.valuesOf(row)));
  }

  private readResidual(source: BitReader, levels: number): void {
    const { residual } = this;
    const level = levelAt(levels, 0);
    const present = level >= SELDOM_LEVEL || source.flag();
    residual.x = present ? unzigzag(source.rice(orderAt(level))) : 0;
    residual.y = present ? unzigzag(source.rice(orderAt(level))) : 0;
    residual.z = present && this.rows.model.units.elevated ? unzigzag(source.rice(orderAt(level))) : 0;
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
  protected takeValues(row: number, values: Values, out: BitWriter | null): void {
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

  protected takeResidual(row: number, tick: number): void {
    const { rows, residual, old } = this;
    const { numbers } = rows;
    const at = ROW.numbers * row;
    const sum = zigzag(residual.x) + zigzag(residual.y) + zigzag(residual.z);
    numbers[at + ROW.levels] = adapted(numbers[at + ROW.levels], 0, Math.ceil(sum / rows.model.units.axes.length));
    if (sum > 0)
      old.correct(rows.trackOf(row, old), tick, residual, numbers[at + ROW.grain]).store(numbers, at + ROW.track);
  }

  protected takeTrack(row: number, track: Track): void {
    track.store(this.rows.numbers, ROW.numbers * row + ROW.track);
    this.rows.numbers[ROW.numbers * row + ROW.levels] = 0;
  }
}

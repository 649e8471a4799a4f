import type { KindModel, Model } from '../model/model.ts';
import { capacityFor, grown } from '../runtime/columns.ts';
import type { Value, Values } from '../schema/spec.ts';
import { coderOf, grainOf, levelsOf, type Coder } from './coder.ts';
import { smoothFieldsOf, type SmoothField } from './smooth-fields.ts';
import { Track } from './track.ts';
import { Version } from './version.ts';

/** A row is two cache lines. Its track takes seven numbers, and its smooth fields are in steps. */
export const ROW = { id: 0, kind: 1, tick: 2, track: 3, levels: 10, grain: 11, smooth: 12, numbers: 16 } as const;
const NO_VALUES: Values = [];

/** Entities as the two ends of a stream of changes have them, in columns. A residual change allocates nothing here. */
export class CodedRows {
  numbers = new Float64Array(ROW.numbers);
  /** The public fields. Of a smooth one, the step in `numbers` is the truth, and this may be out of date. */
  readonly values: Values[] = [];
  /** By kind. */
  readonly smooth: readonly (readonly SmoothField[])[];

  constructor(readonly model: Model) {
    this.smooth = model.kinds.list.map(smoothFieldsOf);
  }

  idOf(row: number): number {
    return this.numbers[ROW.numbers * row + ROW.id];
  }

  kindOf(row: number): KindModel {
    return this.model.kinds.list[this.numbers[ROW.numbers * row + ROW.kind]];
  }

  smoothOf(row: number): readonly SmoothField[] {
    return this.smooth[this.numbers[ROW.numbers * row + ROW.kind]];
  }

  /** When its owner published it. */
  tickOf(row: number): number {
    return this.numbers[ROW.numbers * row + ROW.tick];
  }

  coderOf(row: number): Coder {
    return coderOf(this.numbers[ROW.numbers * row + ROW.levels], this.numbers[ROW.numbers * row + ROW.grain]);
  }

  trackOf(row: number, into: Track): Track {
    return into.load(this.numbers, ROW.numbers * row + ROW.track);
  }

  valuesOf(row: number): Values {
    const smooth = this.smoothOf(row);
    const base = this.values[row];
    let values: Value[] | null = null;
    for (let i = 0; i < smooth.length; i++) {
      const value = smooth[i].toValue(this.numbers[ROW.numbers * row + ROW.smooth + i]);
      if (value !== base[smooth[i].index]) (values ??= base.slice())[smooth[i].index] = value;
    }
    return values ? (this.values[row] = values) : base;
  }

  versionOf(row: number): Version {
    return new Version(
      this.idOf(row),
      this.kindOf(row),
      this.tickOf(row),
      this.trackOf(row, Track.scratch()),
      this.valuesOf(row),
    );
  }

  /** A row may be one more than the last. */
  set(row: number, { id, kind, tick, track, values }: Version, coder: Coder): void {
    this.reserve(row + 1);
    const { numbers } = this;
    const at = ROW.numbers * row;
    numbers[at + ROW.id] = id;
    numbers[at + ROW.kind] = kind.index;
    numbers[at + ROW.tick] = tick;
    numbers[at + ROW.levels] = levelsOf(coder);
    numbers[at + ROW.grain] = grainOf(coder);
    track.store(numbers, at + ROW.track);
    this.setValues(row, values);
  }

  setValues(row: number, values: Values): void {
    const smooth = this.smoothOf(row);
    for (let i = 0; i < smooth.length; i++) {
      this.numbers[ROW.numbers * row + ROW.smooth + i] = smooth[i].toStep(values[smooth[i].index] as number);
    }
    this.values[row] = values;
  }

  setTick(row: number, tick: number): void {
    this.numbers[ROW.numbers * row + ROW.tick] = tick;
  }

  release(row: number): void {
    this.values[row] = NO_VALUES;
  }

  reserve(rows: number): void {
    if (ROW.numbers * rows > this.numbers.length) this.numbers = grown(this.numbers, ROW.numbers * capacityFor(rows));
    while (this.values.length < rows) this.values.push(NO_VALUES);
  }
}

/** The row must have been reserved. */
export function copyRow(into: CodedRows, row: number, from: CodedRows, fromRow: number): void {
  const [to, source] = [into.numbers, from.numbers];
  for (let i = 0; i < ROW.numbers; i++) to[ROW.numbers * row + i] = source[ROW.numbers * fromRow + i];
  into.values[row] = from.values[fromRow];
}

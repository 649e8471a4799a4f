import type { SchemaSpec, SpaceSpec, WorldSpec } from '../schema/spec.ts';
import { clamp, refuse } from '../schema/values.ts';
import { bitLength } from './bits.ts';

/** A zone holds positions in fine units, 256 to the world's precision. */
export const FINE_PER_STEP = 256;
/** Tracks count in track units, 32 to the precision. */
export const TRACK_PER_STEP = 32;
export const FINE_PER_TRACK = FINE_PER_STEP / TRACK_PER_STEP;

export interface Point {
  x: number;
  y: number;
  z: number;
}

/** One coordinate's range, and its conversions between world units and the integers used inside. */
export class Axis {
  /** A track's origin is this many bits of steps above `lowestStep`. A track can stray a step outside the world. */
  readonly stepBits: number;
  readonly lowestStep: number;
  private readonly finePerUnit: number;

  constructor(
    readonly name: 'x' | 'y' | 'z',
    readonly min: number,
    readonly max: number,
    precision: number,
  ) {
    this.finePerUnit = FINE_PER_STEP / precision;
    this.lowestStep = Math.floor(min / precision) - 2;
    this.stepBits = bitLength(Math.ceil(max / precision) + 2 - this.lowestStep);
  }

  /** Checks a coordinate that a game assigned, and clamps it to the world. */
  toFine(value: unknown, owner: string): number {
    if (!Number.isFinite(value)) refuse(`${owner}.${this.name}`, 'a finite number', value);
    return Math.round(clamp(value as number, this.min, this.max) * this.finePerUnit) + 0;
  }

  fromFine(fine: number): number {
    return clamp(fine / this.finePerUnit, this.min, this.max);
  }

  fromTrack(value: number): number {
    return this.fromFine(value * FINE_PER_TRACK);
  }
}

export class Units {
  readonly x: Axis;
  readonly y: Axis;
  /** Fixed at 0 in a world without elevation. */
  readonly z: Axis;
  readonly elevated: boolean;
  /** The axes that this world has. */
  readonly axes: readonly Axis[];
  readonly finePerUnit: number;
  /** A longer move in one tick, in fine units, is a teleport. A step of slack forgives rounding. */
  readonly longestStride: number;

  constructor({ width, height, precision, elevation, maxSpeed, tickRate }: WorldSpec) {
    this.x = new Axis('x', 0, width, precision);
    this.y = new Axis('y', 0, height, precision);
    this.z = new Axis('z', elevation?.[0] ?? 0, elevation?.[1] ?? 0, precision);
    this.elevated = elevation !== undefined;
    this.axes = this.elevated ? [this.x, this.y, this.z] : [this.x, this.y];
    this.finePerUnit = FINE_PER_STEP / precision;
    this.longestStride = (maxSpeed / tickRate) * this.finePerUnit + FINE_PER_STEP;
  }
}

/** Those of one space. With no name, those that hold a position in any space, which is what the wire has. */
export function unitsOf({ world, spaces = {} }: SchemaSpec, name?: string): Units {
  const all: SpaceSpec[] = [world, ...Object.values(spaces)];
  const some = name ? [spaces[name] ?? world] : all;
  const most = (of: (space: SpaceSpec) => number): number => Math.max(...some.map(of));
  return new Units({
    ...world,
    width: most(({ width }) => width),
    height: most(({ height }) => height),
    elevation: all.some(({ elevation }) => elevation)
      ? [0 - most(({ elevation }) => -(elevation?.[0] ?? 0)), most(({ elevation }) => elevation?.[1] ?? 0)]
      : undefined,
  });
}

export function worldPointOf({ x, y, z }: Point, units: Units): Point {
  return { x: units.x.fromFine(x), y: units.y.fromFine(y), z: units.z.fromFine(z) };
}

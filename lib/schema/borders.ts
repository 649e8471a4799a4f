import type { SchemaSpec } from './spec.ts';

/** Distances in world units that follow from a schema. */
export interface BorderWidths {
  /** How far an entity passes a border before it is handed off, so that walking along one does not flap. */
  margin: number;
  /** How far beyond its bounds a region needs to know of entities. */
  reach: number;
  /** In a narrower region, a viewer could see past its neighbour into the next. */
  narrowest: number;
}

export function bordersOf({ world, interest }: SchemaSpec): BorderWidths {
  const margin = interest.radius / 16;
  // The furthest that an entity's published position can be outside the region that publishes it.
  const overhang = margin + world.maxSpeed / world.tickRate + 2 * world.precision;
  const reach = interest.radius + interest.hysteresis + overhang;
  return { margin, reach, narrowest: reach + overhang };
}

/** A far-seen kind may be shown this many ticks late, beyond the ordinary radius. */
export const FAR_DELAY_TICKS = 3;

/** How far an entity of this kind is seen from. */
export function radiusOf({ interest }: SchemaSpec, kind: string): number {
  return interest.kinds?.[kind] ?? interest.radius;
}

/** How far beyond its bounds a region needs to know of a far-seen kind. 0 for any other. */
export function farReachOf(spec: SchemaSpec, kind: string): number {
  const beyond = radiusOf(spec, kind) - spec.interest.radius;
  const { maxSpeed, tickRate } = spec.world;
  return beyond > 0 ? bordersOf(spec).reach + beyond + (2 * FAR_DELAY_TICKS * maxSpeed) / tickRate : 0;
}

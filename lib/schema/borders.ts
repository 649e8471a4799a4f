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

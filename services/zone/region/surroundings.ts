import type { Site } from '../../../lib/schema/spaces.ts';

/** What a region knows of the world beyond it. */
export interface Surroundings {
  readonly region: number;
  readonly site: Site;
  /** The region that was last seen to publish an entity. */
  seenIn(id: number): number | undefined;
  /** The region that has a point of a seamless space, in world units. */
  regionAt(space: string, x: number, y: number): number;
}

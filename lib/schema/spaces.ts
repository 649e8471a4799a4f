import type { SpaceSpec } from './spec.ts';

// How spaces and their regions are numbered. It is part of the stored format.

export const MAIN_SPACE = 'world';
export const MAX_REGIONS = 4096;
/** Regions from this number on are instances. The store gives each number out once. This one itself names none. */
export const FIRST_INSTANCE = 2 ** 41;

/** A seamless space, or an instance by its key. */
export interface SpaceName {
  readonly name: string;
  readonly key: string | null;
}

/** The same, where an `id` means one life of that instance, and no later one. */
export interface Site extends SpaceName {
  readonly id?: number;
}

export const MAIN_SITE: Site = { name: MAIN_SPACE, key: null };

export const isInstance = (region: number): boolean => region >= FIRST_INSTANCE;

/** What all the regions of one seamless space share, or an instance's own number. The main space's is 0. */
export function siteIdOf(region: number): number {
  return isInstance(region) ? region : Math.floor(region / MAX_REGIONS) * MAX_REGIONS;
}

/** It follows from the name alone, by FNV-1a, so that spaces can be declared in any order. */
export function firstRegionOf(name: string): number {
  let hash = 0x811c9dc5;
  for (const byte of new TextEncoder().encode(name)) hash = Math.imul(hash ^ byte, 0x01000193);
  return name === MAIN_SPACE ? 0 : MAX_REGIONS * (1 + (hash >>> 4));
}

export function isSameSpace(a: SpaceName, b: SpaceName): boolean {
  return a.name === b.name && a.key === b.key;
}

/** By name, with the main one first. */
export function spacesOf({
  world,
  spaces,
}: {
  world: SpaceSpec;
  spaces?: Record<string, SpaceSpec>;
}): [string, SpaceSpec][] {
  return [[MAIN_SPACE, world], ...Object.entries(spaces ?? {})];
}

/** What the store calls an instance. */
export function instanceName({ name, key }: SpaceName): string {
  return JSON.stringify([name, key]);
}

export function instanceNamed(text: string, id: number): Site {
  const [name, key] = JSON.parse(text) as [string, string];
  return { id, name, key };
}

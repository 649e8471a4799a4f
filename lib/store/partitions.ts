import { crc32 } from 'node:zlib';
import { SetupError } from '../runtime/errors.ts';
import { isInstance, MAX_REGIONS } from '../schema/spaces.ts';
import type { Post } from './posts.ts';

/** An instance's name gives it a bucket, and so does its id. So it keeps its id when the partitions change. */
export const BUCKETS = 256;
export const MAX_PARTITIONS = BUCKETS;
/** Another seamless space is shared out in runs of this many regions. */
const RUN = 16;

/** How a world is split, as it is stored. */
export interface PartitionSpec {
  /** How many regions the main space has. */
  regions: number;
  /** Rises with each repartitioning, which copies to fresh tags. */
  generation: number;
  /** What each partition's keys have after the world's name. */
  tags: string[];
}

/** In a world's root, while it is being repartitioned, or once it has gone to another Redis. */
export interface Move {
  id: string;
  stage: 'leaving' | 'arriving' | 'gone';
  /** Names the Redis, without its password. */
  to: string;
  spec: PartitionSpec;
}

/** Says which partition has what. It is part of the stored format, and `prelude.lua` agrees with it. */
export class Partitions {
  static readonly SINGLE = new Partitions({ regions: 1, generation: 0, tags: [''] });
  readonly count: number;

  constructor(readonly spec: PartitionSpec) {
    this.count = spec.tags.length;
  }

  get all(): number[] {
    return this.spec.tags.map((_, partition) => partition);
  }

  ofRegion(region: number): number {
    const { count } = this;
    if (count === 1 || isInstance(region)) return (region % BUCKETS) % count;
    if (region < MAX_REGIONS) return Math.floor((region * count) / this.spec.regions);
    return (Math.floor(region / MAX_REGIONS) + Math.floor((region % MAX_REGIONS) / RUN)) % count;
  }

  /** An entity's home, where it was made and where whoever has lost it asks. */
  ofId(id: number): number {
    return id % this.count;
  }

  /** The home of a player, by its name in JSON. */
  ofName(name: string): number {
    return this.count === 1 ? 0 : crc32(name) % this.count;
  }

  ofPlayer(player: string): number {
    return this.ofName(JSON.stringify(player));
  }

  /** Where the way to a post's target starts. */
  ofTarget(to: Post['to']): number {
    if (to === null || typeof to === 'number') return this.ofId(to ?? 0);
    return 'region' in to ? this.ofRegion(to.region) : this.ofPlayer(to.player);
  }

  /** An answer is kept where the way to its target starts. See `ticketFor`. */
  ofTicket(ticket: string): number {
    const [, isRegion, number = 0] = /^(@)?(\d+):/.exec(ticket) ?? [];
    return isRegion ? this.ofRegion(Number(number)) : this.ofId(Number(number));
  }

  /** One of a partition's regions of the main space, which has `regions`. They take turns by `turn`. */
  regionIn(partition: number, regions: number, turn: number): number {
    const [first, end] = [partition, partition + 1].map((each) => Math.ceil((each * regions) / this.count));
    return first + (turn % (end - first));
  }
}

export function bucketOf(instanceName: string): number {
  return crc32(instanceName) % BUCKETS;
}

/** It starts with what gives its target's partition, however many there are. */
export function ticketFor(to: Post['to'], unique: string): string {
  if (to === null || typeof to === 'number') return `${to ?? 0}:${unique}`;
  return `${'region' in to ? `@${to.region}` : crc32(JSON.stringify(to.player))}:${unique}`;
}

export function checkPartitionCount(count: number, regions: number, name = '--partitions'): void {
  if (!Number.isInteger(count) || count < 1 || count > MAX_PARTITIONS)
    throw new SetupError(`${name} must be a whole number from 1 to ${MAX_PARTITIONS}, but it is ${count}.`);
  if (count > regions)
    throw new SetupError(`${name} is ${count}, but world.regions makes only ${regions}, and each partition needs one.`);
}

import pLimit from 'p-limit';
import { messageOf, SetupError } from '../../../lib/runtime/errors.ts';
import type { Logger } from '../../../lib/runtime/logger.ts';
import { isInstance, type Site } from '../../../lib/schema/spaces.ts';
import { clamp } from '../../../lib/schema/values.ts';
import { LIMITS } from '../../../lib/store/store.ts';
import type { StoreAccess } from '../courier/access.ts';
import { RegionReader } from '../courier/region-reader.ts';
import type { LoadedRegion, RegionLoader } from './region-loader.ts';

/** How long a region that the game could not load is left alone. */
const RETRY_MS = 5000;
/** How many regions are read at a time: those that others still own, and in all. */
const MOST_FOLLOWED = 128;
const MOST_READ = 384;
const LONG_PAGES = 3;

/** A preloaded region is read again this long after its last page, so that thousands don't keep the store busy. */
const PRELOAD_REST_MS = { least: 200, each: 2, most: LIMITS.readerMs / 2 };

/** To `preload` is to follow for a patch, which may be of any number of regions. */
export type Wish = 'claim' | 'follow' | 'preload';

export interface AcquisitionListener {
  /** Whether the zone has the region already. */
  has(region: number): boolean;
  /** Whether the zone has a lease in its partition. Asking gets it one, and keeps it. */
  mayLoad(region: number): boolean;
  onLoaded(loaded: LoadedRegion): void;
  /** A region that another zone owns could be taken over at once. */
  onReady(): void;
  /** The store did not answer, and so may have granted a claim. */
  onSilence(region: number): void;
  /** The game's own code failed, or what is stored is damaged. */
  onLoadError(error: SetupError, region: number): void;
}

/** The regions that this zone is loading: to claim them, or to be ready for when it may. */
export class Acquisitions {
  /** The old zones stand still for a patch, so its readers need not make way for theirs. */
  insists = false;
  private readonly readers = new Map<number, RegionReader>();
  /** The preloaded regions that have caught up, and so leave room for others. */
  private readonly resting = new Set<number>();
  private readonly retryAt = new Map<number, number>();
  private readonly inTurn = pLimit(LONG_PAGES);
  private wanted: ReadonlyMap<number, Wish> = new Map();
  /** For the instances among them. */
  private sites: ReadonlyMap<number, Site> = new Map();
  /** Those of them that this round has yet to try, claims first. */
  private queue: number[] = [];
  private closed = false;

  constructor(
    private readonly access: StoreAccess,
    private readonly loader: RegionLoader,
    private readonly logger: Logger,
    private readonly listener: AcquisitionListener,
  ) {}

  get isEmpty(): boolean {
    return this.readers.size === 0;
  }

  get isReading(): boolean {
    return [...this.readers.values()].some(({ ready }) => !ready);
  }

  /** Those that it could take over at once. */
  ready(): number[] {
    return [...this.readers].flatMap(([region, { ready, claims }]) =>
      ready && !claims && !this.preloads(region) ? region : [],
    );
  }

  get claimsSeamless(): boolean {
    return [...this.readers].some(([region, { claims }]) => claims && !isInstance(region));
  }

  has(region: number): boolean {
    return this.readers.has(region);
  }

  areReady(regions: Iterable<number>): boolean {
    return [...regions].every((region) => this.readers.get(region)?.ready);
  }

  /** None is ready again until it has read all that is stored by now. */
  catchUp(): void {
    this.resting.clear();
    for (const reader of this.readers.values()) reader.catchUp();
  }

  /** To be called with each beat, which also tries again what has failed. A claim that has begun is finished. */
  want(wanted: ReadonlyMap<number, Wish>, sites: ReadonlyMap<number, Site>): void {
    this.wanted = wanted;
    this.sites = sites;
    for (const [region, at] of this.retryAt) if (at <= this.access.clock.now()) this.retryAt.delete(region);
    for (const [region, reader] of this.readers) {
      if (this.listener.mayLoad(region) && wanted.get(region) === 'claim') reader.claim();
      else if (!wanted.has(region) && !reader.claims) reader.cancel();
    }
    const regions = [...wanted.keys()].reverse();
    this.queue = ['preload', 'follow', 'claim'].flatMap((how) =>
      regions.filter((region) => wanted.get(region) === how),
    );
    this.startMore();
  }

  close(): void {
    this.closed = true;
    this.queue = [];
    for (const reader of this.readers.values()) reader.cancel();
  }

  private preloads(region: number): boolean {
    return this.wanted.get(region) === 'preload';
  }

  private noteReady(region: number): void {
    if (this.preloads(region)) this.resting.add(region);
    this.startMore();
    if (!this.preloads(region) || this.resting.size === this.readers.size) this.listener.onReady();
  }

  private startMore(): void {
    const { queue, readers, wanted } = this;
    while (
      queue.length > 0 &&
      readers.size - this.resting.size < (wanted.get(queue.at(-1)!) === 'claim' ? MOST_READ : MOST_FOLLOWED)
    ) {
      const region = queue.pop()!;
      const resting = this.access.clock.now() < (this.retryAt.get(region) ?? -Infinity);
      if (resting || readers.has(region) || this.listener.has(region)) continue;
      if (this.listener.mayLoad(region)) void this.load(region);
    }
  }

  private async load(region: number): Promise<void> {
    const { access, listener } = this;
    const reader = new RegionReader(access, region, this.inTurn, {
      onReady: () => this.noteReady(region),
      preload: () => {
        const { least, each, most } = PRELOAD_REST_MS;
        return this.preloads(region)
          ? { insists: this.insists, restMs: clamp(each * this.readers.size, least, most) }
          : null;
      },
    });
    if (this.wanted.get(region) === 'claim') reader.claim();
    this.readers.set(region, reader);
    try {
      const loaded = await this.loader.load(region, this.sites.get(region), reader);
      if (loaded && this.closed) loaded.courier.end();
      else if (loaded) listener.onLoaded(loaded);
    } catch (error) {
      if (error instanceof SetupError) {
        this.retryAt.set(region, access.clock.now() + RETRY_MS);
        listener.onLoadError(error, region);
      } else {
        if (reader.claims) listener.onSilence(region);
        this.logger.warn({ region, cause: messageOf(error) }, 'could not load a region, and will try again');
      }
    }
    this.readers.delete(region);
    this.resting.delete(region);
    this.startMore();
  }
}

import pLimit from 'p-limit';
import { messageOf, SetupError } from '../../../lib/runtime/errors.ts';
import type { Logger } from '../../../lib/runtime/logger.ts';
import type { Site } from '../../../lib/schema/spaces.ts';
import type { StoreAccess } from '../courier/courier.ts';
import { RegionReader } from '../courier/region-reader.ts';
import type { LoadedRegion, RegionLoader } from './region-loader.ts';

/** How long a region that the game could not load is left alone. */
const RETRY_MS = 5000;
/** How many regions are read at a time: those that others still own, and in all. */
const MOST_FOLLOWED = 128;
const MOST_READ = 384;
const LONG_PAGES = 3;

export interface AcquisitionListener {
  /** Whether the zone has the region already. */
  has(region: number): boolean;
  onLoaded(loaded: LoadedRegion): void;
  /** A region that another zone owns could be taken over at once. */
  onReady(): void;
  /** The game's own code failed, or what is stored is damaged. */
  onLoadError(error: SetupError, region: number): void;
}

/** The regions that this zone is loading: to claim them, or to be ready for when it may. */
export class Acquisitions {
  private readonly readers = new Map<number, RegionReader>();
  private readonly retryAt = new Map<number, number>();
  private readonly inTurn = pLimit(LONG_PAGES);
  private wanted: ReadonlyMap<number, 'claim' | 'follow'> = new Map();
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
    return [...this.readers].flatMap(([region, { ready, claims }]) => (ready && !claims ? region : []));
  }

  /** To be called with each beat, which also tries again what has failed. A claim that has begun is finished. */
  want(wanted: ReadonlyMap<number, 'claim' | 'follow'>, sites: ReadonlyMap<number, Site>): void {
    this.wanted = wanted;
    this.sites = sites;
    for (const [region, at] of this.retryAt) if (at <= this.access.clock.now()) this.retryAt.delete(region);
    for (const [region, reader] of this.readers) {
      if (wanted.get(region) === 'claim') reader.claim();
      else if (!wanted.has(region) && !reader.claims) reader.cancel();
    }
    const regions = [...wanted.keys()].reverse();
    this.queue = ['follow', 'claim'].flatMap((how) => regions.filter((region) => wanted.get(region) === how));
    this.startMore();
  }

  close(): void {
    this.closed = true;
    this.queue = [];
    for (const reader of this.readers.values()) reader.cancel();
  }

  private startMore(): void {
    const { queue, readers, wanted } = this;
    while (queue.length > 0 && readers.size < (wanted.get(queue.at(-1)!) === 'claim' ? MOST_READ : MOST_FOLLOWED)) {
      const region = queue.pop()!;
      const resting = this.access.clock.now() < (this.retryAt.get(region) ?? -Infinity);
      if (!resting && !readers.has(region) && !this.listener.has(region)) void this.load(region);
    }
  }

  private async load(region: number): Promise<void> {
    const { access, listener } = this;
    const reader = new RegionReader(access, region, this.inTurn, () => listener.onReady());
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
      } else this.logger.warn({ region, cause: messageOf(error) }, 'could not load a region, and will try again');
    }
    this.readers.delete(region);
    this.startMore();
  }
}

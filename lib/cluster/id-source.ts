import type { Store } from '../store/store.ts';

export class IdsExhausted extends Error {
  constructor() {
    super('this process has run out of entity ids, and is waiting for more from the store');
  }
}

/** The ids at hand whose home is one partition. */
class Pool {
  readonly blocks: { next: number; end: number }[] = [];
  left = 0;
}

/** Ids reserved ahead, so that taking one needs no round trip. A partition makes only ids whose home it is. */
export class IdSource {
  private known: Pool[] = [];
  private fetching: Promise<void> | null = null;

  constructor(
    private readonly store: Store,
    private readonly blockSize: number,
  ) {}

  /** Fetches more in good time. It is apart from `take`, because a rule can be stopped in the middle of that. */
  topUp(): void {
    if (!this.fetching && this.least <= this.blockSize / 2) this.reserve(this.blockSize).catch(() => {});
  }

  /** For an entity whose spawn this region is to commit. */
  takeIn(region: number): number {
    return this.take(this.store.partitions.ofRegion(region));
  }

  private take(partition: number): number {
    const { pools } = this;
    const { blocks } = pools[partition];
    if (blocks.length === 0) throw new IdsExhausted();
    const id = blocks[0].next;
    pools[partition].left--;
    if ((blocks[0].next += pools.length) >= blocks[0].end) blocks.shift();
    return id;
  }

  /** Waits for an id, however many others are waiting too. */
  async next(partition = 0): Promise<number> {
    while (this.least === 0) await this.reserve(1);
    this.topUp();
    return this.take(partition);
  }

  /** Resolves when `count` ids are at hand for each partition. */
  async reserve(count: number): Promise<void> {
    while (this.least < count) await (this.fetching ??= this.fetch(Math.max(count - this.least, this.blockSize)));
  }

  private get pools(): Pool[] {
    const { count } = this.store.partitions;
    if (this.known.length !== count) this.known = Array.from({ length: count }, () => new Pool());
    return this.known;
  }

  private get least(): number {
    return Math.min(...this.pools.map(({ left }) => left));
  }

  private async fetch(each: number): Promise<void> {
    const { pools } = this;
    const { length: count } = pools;
    try {
      const first = await this.store.reserveIds(each * count);
      const least = Math.min(...pools.map(({ left }) => left));
      for (let next = first; next < first + count; next++) {
        const pool = pools[next % count];
        // One that is hardly used would only pile them up.
        if (pool.left >= least + each) continue;
        pool.blocks.push({ next, end: first + each * count });
        pool.left += each;
      }
    } finally {
      this.fetching = null;
    }
  }
}

import type { Store } from '../store/store.ts';

export class IdsExhausted extends Error {
  constructor() {
    super('this process has run out of entity ids, and is waiting for more from the store');
  }
}

/** Ids reserved ahead, so that taking one needs no round trip. */
export class IdSource {
  private readonly blocks: { next: number; end: number }[] = [];
  private left = 0;
  private fetching: Promise<void> | null = null;

  constructor(
    private readonly store: Store,
    private readonly blockSize: number,
  ) {}

  /** Fetches more in good time. It is apart from `take`, because a rule can be stopped in the middle of that. */
  topUp(): void {
    if (this.left <= this.blockSize / 2 && !this.fetching) this.reserve(this.blockSize).catch(() => {});
  }

  take(): number {
    const block = this.blocks[0];
    if (!block) throw new IdsExhausted();
    this.left--;
    if (block.next + 1 === block.end) this.blocks.shift();
    return block.next++;
  }

  /** Waits for an id, however many others are waiting too. */
  async next(): Promise<number> {
    while (this.left === 0) await this.reserve(1);
    this.topUp();
    return this.take();
  }

  /** Resolves when `count` ids are at hand. */
  async reserve(count: number): Promise<void> {
    while (this.left < count) await (this.fetching ??= this.fetch(Math.max(count - this.left, this.blockSize)));
  }

  private async fetch(count: number): Promise<void> {
    try {
      const next = await this.store.reserveIds(count);
      this.blocks.push({ next, end: next + count });
      this.left += count;
    } finally {
      this.fetching = null;
    }
  }
}

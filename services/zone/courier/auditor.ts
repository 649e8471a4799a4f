import { isInstance } from '../../../lib/schema/spaces.ts';
import type { Audit, BeatReply, Store } from '../../../lib/store/store.ts';

/** A region's standing with the store, and the way to end it. */
export interface Audited {
  standing(): Audit['regions'][number];
  end(): void;
}

/**
 * Has each beat check what the store has confirmed since the last one. So a region that has fallen idle still finds out
 * that Redis has lost its last commit, and one that stays idle costs nothing.
 */
export class Auditor {
  private readonly all = new Set<Audited>();
  private readonly unchecked = new Set<Audited>();
  /** By region: those that the beat in flight asks about. They stay if it fails. */
  private readonly checking = new Map<number, Audited>();
  /** The instances that the zone has let go of since the last beat left, and those that the beat in flight names. */
  private readonly dropped = new Set<number>();
  private readonly named = new Set<number>();
  private mark = 0;
  private lastMark = 0;

  get isEmpty(): boolean {
    return this.all.size + this.dropped.size + this.named.size === 0;
  }

  get instances(): number {
    return [...this.all].filter((each) => isInstance(each.standing().region)).length;
  }

  /** The store has confirmed a claim, a commit or a read. */
  note(region: Audited): void {
    this.all.add(region);
    this.unchecked.add(region);
    if (this.dropped.size + this.named.size === 0) return;
    for (const ids of [this.dropped, this.named]) ids.delete(region.standing().region);
  }

  forget(region: Audited): void {
    this.all.delete(region);
    this.unchecked.delete(region);
    this.doubt(region.standing().region);
  }

  /** The store may take this zone to run a region that it does not. */
  doubt(region: number): void {
    if (isInstance(region)) this.dropped.add(region);
  }

  /** For the beat that is about to leave. */
  next(): Audit {
    const { all, checking, lastMark } = this;
    for (const [index, region] of checking) if (!all.has(region)) checking.delete(index);
    for (const region of lastMark === 0 ? all : this.unchecked) checking.set(region.standing().region, region);
    this.unchecked.clear();
    for (const id of this.dropped) this.named.add(id);
    this.dropped.clear();
    return {
      mark: ++this.mark,
      lastMark,
      dropped: [...this.named],
      regions: Array.from(checking.values(), (region) => region.standing()),
    };
  }

  /** Takes that beat's reply. If it was not `intact`, the next beat asks about every region. */
  settle({ ended, intact }: Pick<BeatReply, 'ended' | 'intact'>): void {
    for (const index of ended) this.checking.get(index)?.end();
    this.checking.clear();
    this.named.clear();
    this.lastMark = intact ? this.mark : 0;
  }
}

/** One for each partition, since each may lose writes by itself. */
export class Auditors {
  private readonly all: Auditor[] = [];

  constructor(private readonly store: Pick<Store, 'partitions'>) {}

  at(partition: number): Auditor {
    return (this.all[partition] ??= new Auditor());
  }

  of(region: number): Auditor {
    return this.at(this.store.partitions.ofRegion(region));
  }
}

import type { Argument } from './codec.ts';
import type { ScriptName } from './script.ts';

type Run = <Reply>(partition: number, name: ScriptName, list?: Argument[], durable?: 'durable') => Promise<Reply>;
type Batch = [target: string, first: number, stampBefore: string, entries: string[]];

interface Source {
  /** By target. */
  readonly delivering: Map<string, Promise<void>>;
  taking: Promise<void> | null;
  /** Something may have been queued that the last take did not see. */
  again: boolean;
}

/**
 * Carries each partition's queues to their targets: take, deliver, trim. It remembers no position, so any process can
 * relay, and two at once do no harm. After an error it does nothing: a beat that finds an old entry starts it again.
 */
export class Relay {
  private readonly sources = new Map<number, Source>();

  constructor(private readonly run: Run) {}

  start(partition: number): void {
    const source = this.sources.get(partition) ?? { delivering: new Map(), taking: null, again: false };
    this.sources.set(partition, source);
    source.again = true;
    source.taking ??= this.take(partition, source);
  }

  /** Resolves when what a partition has queued by now has had one try. */
  async flush(partition: number): Promise<void> {
    for (let round = 0; round < 2; round++) {
      this.start(partition);
      const source = this.sources.get(partition)!;
      await source.taking;
      await Promise.all(source.delivering.values());
    }
  }

  private async take(partition: number, source: Source): Promise<void> {
    const { delivering } = source;
    source.again = false;
    try {
      const [era, batches] = await this.run<[string, Batch[]]>(
        partition,
        'take',
        [delivering.size, ...delivering.keys()],
        'durable',
      );
      for (const batch of batches) this.deliver(partition, source, era, batch);
    } catch {
      source.again = false;
    }
    source.taking = source.again ? this.take(partition, source) : null;
  }

  private deliver(partition: number, { delivering }: Source, era: string, batch: Batch): void {
    const [target, first, stampBefore, entries] = batch;
    const carry = async (): Promise<number> => {
      const list = [partition, era, first, stampBefore, entries.length, ...entries];
      const cursor = await this.run<[number, string] | 'early'>(Number(target), 'deliver', list, 'durable');
      return cursor === 'early' ? 0 : this.run<number>(partition, 'trim', [target, ...cursor]);
    };
    const done = carry()
      .catch(() => 0)
      .then((left) => {
        delivering.delete(target);
        if (left > 0) this.start(partition);
      });
    delivering.set(target, done);
  }
}

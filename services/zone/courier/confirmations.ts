import { sleep } from '../../../lib/runtime/clock.ts';
import type { StoreAccess } from './access.ts';
import { RETRY_MS } from './inbox.ts';

/** Holds back what players hear of one region's commits, until no failover of its shard can undo them. */
export class Confirmations {
  private waiting: ((isKept: boolean) => void)[] = [];
  private latest = 0;
  private isBusy = false;

  constructor(
    private readonly access: StoreAccess,
    private readonly region: number,
    private readonly courier: { readonly epoch: number; readonly stale: boolean },
  ) {}

  get idle(): boolean {
    return !this.isBusy;
  }

  /** False if the commit is lost. Those that come while one is asked about share the next question. */
  ask(sequence: number): Promise<boolean> {
    this.latest = sequence;
    return new Promise((resolve) => {
      this.waiting.push(resolve);
      if (!this.isBusy) void this.work();
    });
  }

  private async work(): Promise<void> {
    const { access, region, courier } = this;
    this.isBusy = true;
    while (this.waiting.length > 0) {
      const { length } = this.waiting;
      const isKept = await access.store.confirm(region, courier.epoch, this.latest).catch(() => null);
      if (isKept === null && !courier.stale) await sleep(access.clock, RETRY_MS);
      else for (const resolve of this.waiting.splice(0, length)) resolve(isKept === true);
    }
    this.isBusy = false;
  }
}

import type { Clock } from '../../../lib/runtime/clock.ts';
import type { Reply } from '../../../lib/cluster/link/link.ts';
import type { Store } from '../../../lib/store/store.ts';

const AGAIN_MS = 250;
/** A gateway that has not come by then is gone, or logs its player in again. */
const HOLD_MS = 3000;

/** Calls for the gateways that have a player here and no link, as after a login or a far teleport. */
export class Summons {
  /** By gateway. */
  private readonly calls = new Map<string, { at: number; replies: Reply[] }>();

  constructor(
    private readonly store: Pick<Store, 'summon'>,
    private readonly clock: Clock,
    private readonly zoneId: string,
  ) {}

  /** The `replies` are kept for it. */
  call(gateway: string, replies: readonly Reply[] = []): void {
    const { calls } = this;
    const now = this.clock.now();
    const call = calls.get(gateway) ?? { at: -Infinity, replies: [] };
    calls.set(gateway, call);
    call.replies.push(...replies);
    if (now < call.at + AGAIN_MS) return;
    call.at = now;
    for (const [other, { at }] of calls) if (now > at + HOLD_MS) calls.delete(other);
    this.store.summon(gateway, this.zoneId).catch(() => {});
  }

  /** The gateway has linked. Returns what was kept for it. */
  answer(gateway: string): Reply[] {
    const replies = this.calls.get(gateway)?.replies ?? [];
    this.calls.delete(gateway);
    return replies;
  }
}

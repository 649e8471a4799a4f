import type { InstanceState } from '../../../lib/store/store.ts';
import type { Courier } from '../courier/courier.ts';
import type { Publisher } from '../handoff/publisher.ts';
import type { Avatar } from '../region/avatar.ts';
import type { Draft, Region } from '../region/region.ts';
import type { Work } from '../rules/game-call.ts';
import { SILENT_TICKS } from '../subscriptions/borders/message.ts';
import type { GatewayLinks } from '../subscriptions/gateway-links.ts';
import type { ViewerHost } from '../subscriptions/viewer.ts';
import type { LoadedRegion } from './region-loader.ts';

/** A region that this zone runs, with its courier and its publisher. */
export class HostedRegion implements ViewerHost {
  readonly index: number;
  readonly region: Region;
  readonly courier: Courier;
  /** Until it has its neighbours' ghosts, or has waited long enough for them, its avatars get no frames. */
  isCold = true;
  /** It has sent its last commit. */
  handedOver = false;
  /** That was for another zone to go on with it. */
  hasMoved = false;
  private readonly storedBy: number;
  private stopped = false;

  constructor(
    loaded: LoadedRegion,
    readonly publisher: Publisher,
    private readonly schemaVersion: number,
    private readonly links: Pick<GatewayLinks, 'reply' | 'noteDeparture' | 'watches'>,
    readonly firstTick: number,
  ) {
    this.index = loaded.region.index;
    this.region = loaded.region;
    this.courier = loaded.courier;
    this.storedBy = loaded.storedBy;
  }

  /** Whether the store has it under this zone's schema. */
  get isStored(): boolean {
    return this.courier.confirmed >= this.storedBy;
  }

  get isSaved(): boolean {
    return (
      this.courier.stale || (this.courier.idle && this.courier.confirmations?.idle !== false && this.region.isSaved)
    );
  }

  get hasEnded(): boolean {
    return this.handedOver || this.courier.stale;
  }

  /** The first tick in which it has something to do, if nothing arrives: 0 for the next, or Infinity. */
  get nextTick(): number {
    const busy = this.hasEnded || this.isCold || this.publisher.busy;
    return busy || this.courier.inbox.entries.length > 0 ? 0 : this.region.nextTick;
  }

  /** True if that ends its being cold. */
  warmUp(tick: number, hasGhosts: boolean): boolean {
    this.isCold = !hasGhosts && tick < this.firstTick + SILENT_TICKS;
    return !this.isCold;
  }

  serves(avatar: Avatar): boolean {
    return !this.stopped && (avatar.parting === null || this.publisher.handoffs.owes(avatar));
  }

  *receive(tick: number): Work {
    const { inbox } = this.courier;
    inbox.noteTaken(yield* this.region.receive(tick, inbox.entries));
  }

  commitIfDue(tick: number): void {
    const draft = this.courier.idle ? this.region.takeCommit(tick) : null;
    if (draft) void this.send(draft);
  }

  /** Stores its moves too, whether or not that is due. */
  commitAll(tick: number): void {
    if (this.courier.idle && !this.region.isSaved) void this.send(this.region.takeAll(tick));
  }

  /** The last commit, which names the next owner. The courier must be idle, and the region must not run again. */
  handOver(tick: number, nextOwner: string | null): Promise<void> {
    for (const avatar of this.region.residents.avatars.values())
      this.links.noteDeparture(avatar, this.index, nextOwner ?? '');
    this.handedOver = this.hasMoved = true;
    return this.send(this.region.takeLastCommit(tick, this.publisher.takeMomenta(tick)), nextOwner);
  }

  /** The same for an instance that is to be stored or deleted. */
  end(tick: number, ending: InstanceState['ending']): Promise<void> {
    this.handedOver = true;
    return this.send(this.region.takeEnding(tick, ending), null);
  }

  /** Returns the copies that it leaves in the table, and that its neighbours may see. */
  stop(): number[] {
    const copies: number[] = [];
    this.stopped = true;
    this.publisher.forEachCopy((copy) => copies.push(copy));
    return copies;
  }

  private async send({ replies, moments, ...draft }: Draft, nextOwner?: string | null): Promise<void> {
    const { courier } = this;
    if (!(await courier.send({ ...draft, schemaVersion: this.schemaVersion, nextOwner }))) return;
    const isHeard = replies.length + moments.length > 0 || nextOwner !== undefined;
    if (isHeard && courier.confirmations && !(await courier.confirmations.ask(courier.confirmed))) return courier.end();
    this.links.reply(replies);
    this.links.watches.release(this, moments, nextOwner !== undefined);
  }
}

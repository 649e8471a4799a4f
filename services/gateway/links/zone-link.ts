import type { Downlink, LinkEnd, LinkHandler, Uplink } from '../../../lib/cluster/link/link.ts';
import { WireError } from '../../../lib/model/bits.ts';
import type { Clock } from '../../../lib/runtime/clock.ts';
import type { Tally } from '../metrics/tally.ts';
import type { Sessions } from '../sessions/session.ts';
import type { Subscriptions } from '../watches/subscriptions.ts';
import type { FrameReader } from './frame-reader.ts';
import type { UplinkQueue } from './uplink-queue.ts';

/** A zone that has not taken this many uplinks is not reading. Its link is closed, and dialled again. */
const MAX_BACKLOG = 200;

/** The gateway's end of one zone's link. */
export class ZoneLink {
  private end: LinkEnd<Uplink> | null = null;
  private heardAt = -Infinity;

  constructor(
    private readonly frames: FrameReader,
    private readonly sessions: Sessions,
    private readonly subscriptions: Subscriptions,
    private readonly clock: Clock,
    private readonly tally: Tally,
    private readonly onClosed: (reason: string) => void,
  ) {}

  get uplink(): UplinkQueue {
    return this.frames.uplink;
  }

  get live(): boolean {
    return this.frames.live;
  }

  /** Whether it has carried something since then, or would if a watched target changed. */
  isInUse(since: number): boolean {
    return this.heardAt > since || this.subscriptions.isAsking(this.uplink);
  }

  open(dial: (events: LinkHandler<Downlink>) => LinkEnd<Uplink>): this {
    this.end = dial({ message: (downlink) => this.receive(downlink), closed: (reason) => this.close(reason) });
    return this;
  }

  flush(): void {
    const { end } = this;
    this.frames.table.forget();
    if (!end || !this.uplink.flushTo(end) || end.backlog() <= MAX_BACKLOG) return;
    this.tally.metrics.overflows.inc({ queue: 'link' });
    this.close('the zone is not reading');
  }

  close(reason: string): void {
    const { end } = this;
    if (!end) return;
    this.end = null;
    end.close();
    for (const { attachment } of this.sessions.values()) attachment.forget(this.uplink);
    this.subscriptions.forget(this.uplink);
    this.onClosed(reason);
  }

  private receive({ frame, replies, watches }: Downlink): void {
    if (!this.end) return;
    const now = this.clock.now();
    if (this.live) this.heardAt = now;
    for (const reply of replies) this.sessions.get(reply.seat)?.reply(reply);
    if (!frame && watches.length === 0) return;
    try {
      for (const news of watches) this.subscriptions.hear(news);
      if (frame) this.frames.apply(frame, now);
    } catch (error) {
      if (!(error instanceof WireError)) throw error;
      this.close(`a frame could not be read: ${error.message}`);
    }
    this.tally.noteFrame(this.clock.now() - now);
  }
}

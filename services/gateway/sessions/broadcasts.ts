import { LIMITS, type LogPage } from '../../../lib/store/store.ts';
import { encodeEvent, type GameEvent } from '../../../lib/protocol/commands.ts';
import type { Environment } from '../environment.ts';
import { HeardEvent } from '../events/heard-events.ts';
import type { World } from '../snapshots/world.ts';

/** Follows the store's log of events for everyone, and passes each to every client. */
export class Broadcasts {
  private cursor: number | null = null;
  private reading = false;
  private behind = false;

  constructor(
    private readonly environment: Environment,
    private readonly world: () => World | undefined,
  ) {}

  async read(): Promise<void> {
    const { store, storeFailures } = this.environment;
    this.behind = true;
    if (this.reading) return;
    this.reading = true;
    while (this.behind) {
      this.behind = false;
      // If it fails, the next beat tries again.
      const page = await store
        .readLog('broadcasts', this.cursor)
        .catch((error: unknown) => void storeFailures.report('broadcasts', error));
      if (page) this.deliver(page);
    }
    this.reading = false;
  }

  private deliver({ start, entries }: LogPage): void {
    const { sessions, tally, logger } = this.environment;
    if (this.cursor !== null && start > this.cursor) {
      // They are promised to a client for as long as it stays connected.
      tally.metrics.missedBroadcasts.inc(start - this.cursor);
      for (const session of sessions.values()) session.close('overflow', 'its gateway missed events');
    }
    this.cursor = start + entries.length;
    this.behind ||= entries.length === LIMITS.readEntries;
    const model = this.world()?.model;
    if (!model) return;
    for (const [i, entry] of entries.entries()) {
      try {
        const event = JSON.parse(entry) as GameEvent;
        const message = encodeEvent(model, { ...event, number: start + i + 1, everyone: true });
        // One tick more, since an emitter that teleports or joins is shown only then.
        const heard = new HeardEvent(event.from, message, (event.tick ?? 0) + 1);
        for (const session of sessions.values()) {
          if (session.ticket)
            session.sendReliably(heard.stampedWith(session.snapshots.stampFor(heard.from, heard.tick)));
        }
      } catch (error) {
        logger.warn({ err: error }, 'an event from before a change of schema was dropped');
      }
    }
  }
}

import type { Counter } from 'prom-client';
import type { Model } from '../../../lib/model/model.ts';
import { encodeEvent, type GameEvent } from '../../../lib/protocol/commands.ts';
import type { Logger } from '../../../lib/runtime/logger.ts';
import { reviveRecord } from '../../../lib/schema/evolution.ts';
import type { BroadcastPage } from '../events/broadcast-log.ts';
import { HeardEvent } from '../events/heard-events.ts';
import type { Sessions } from './session.ts';

/** Passes the events for everyone to every client. */
export class Broadcasts {
  constructor(
    private readonly sessions: Sessions,
    private readonly missed: Counter,
    private readonly logger: Logger,
  ) {}

  /** There is no model, and no client, until the world has a schema. */
  deliver({ start, entries, missed }: BroadcastPage, model: Model | undefined): void {
    const { sessions } = this;
    if (missed > 0) {
      // They are promised to a client for as long as it stays connected.
      this.missed.inc(missed);
      for (const { connection } of sessions.values()) connection.close('overflow', 'its gateway missed events');
    }
    if (!model) return;
    for (const [i, entry] of entries.entries()) {
      try {
        const event = JSON.parse(entry) as GameEvent & { tick: number };
        // It may be of the schema before a patch, or of the one after.
        const { fields } = model.events.get(event.name);
        const payload = fields.named(reviveRecord(fields, event.payload));
        const message = encodeEvent(model, { ...event, payload, number: start + i + 1, everyone: true });
        // One tick more, since an emitter that teleports or joins is shown only then.
        const heard = new HeardEvent(typeof event.from === 'number' ? event.from : 0, message, event.tick + 1);
        for (const { welcomed, connection, snapshots } of sessions.values()) {
          if (welcomed) connection.sendReliably(heard.stampedWith(snapshots.stampFor(heard.from, heard.tick)));
        }
      } catch (error) {
        this.logger.warn({ err: error }, 'an event from before a change of schema was dropped');
      }
    }
  }
}

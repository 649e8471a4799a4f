import type { AcceptLink } from '../../../lib/cluster/link/link.ts';
import type { Model } from '../../../lib/model/model.ts';
import type { EmittedEvent } from '../../../lib/replication/nearby-event.ts';
import type { Table } from '../../../lib/replication/table.ts';
import { groupBy } from '../../../lib/runtime/arrays.ts';
import { messageOf } from '../../../lib/runtime/errors.ts';
import type { Audience } from '../handoff/outlets.ts';
import type { Avatar } from '../region/avatar.ts';
import type { AddressedReply } from '../region/outbox.ts';
import type { Steps } from '../rules/game-call.ts';
import type { Troubles } from '../telemetry/troubles.ts';
import { Detail } from './detail.ts';
import { Feed } from './feed.ts';
import { GatewayLink } from './gateway-link.ts';
import type { Interest } from './interest.ts';
import { Sights } from './sights.ts';
import type { Summons } from './summons.ts';
import { Viewer, type ViewerHost } from './viewer.ts';
import type { Watches } from './watches/watches.ts';

/** A link with this many messages waiting, either way, is closed. Its gateway dials again and gets a keyframe. */
const MAX_BACKLOG = 200;

/** Every gateway that has dialled this zone. */
export class GatewayLinks implements Audience {
  private readonly links = new Map<string, GatewayLink>();
  private readonly sights: Sights;
  private readonly feed: Feed;
  /** The nearby events since the last frame, from this zone's regions and from their neighbours. */
  private readonly events: EmittedEvent[] = [];

  constructor(
    private readonly model: Model,
    private readonly table: Table,
    private readonly interest: Interest,
    readonly watches: Watches,
    private readonly summons: Summons,
    private readonly troubles: Troubles,
  ) {
    this.sights = new Sights(table);
    this.feed = new Feed(model, table, new Detail(model, table));
  }

  readonly accept: AcceptLink = (gateway, end) => {
    this.drop(gateway);
    const link = new GatewayLink(end, this.model, this.table, this.interest, this.sights, this.feed);
    this.links.set(gateway, link);
    const replies = this.summons.answer(gateway);
    if (replies.length > 0) end.send({ frame: undefined, replies, watches: [] });
    return {
      message: (uplink) => {
        if (this.links.get(gateway) !== link) return;
        if (uplink.watches.length > 0) this.watches.request(end, uplink.watches);
        if (link.uplinks.push(uplink) > MAX_BACKLOG) this.overflow(gateway);
      },
      closed: () => {
        if (this.links.get(gateway) === link) this.drop(gateway);
      },
    };
  };

  has(gateway: string): boolean {
    return this.links.has(gateway);
  }

  /** Gives a viewer to each of these avatars that lacks one, or summons its gateway. */
  attach(host: ViewerHost, avatars: Iterable<Avatar>, tick: number): void {
    const { residents, effects } = host.region;
    for (const avatar of avatars) {
      const known = this.sights.viewerOf(avatar);
      if (known?.isWanted) continue;
      if (known) for (const link of this.links.values()) link.remove(known);
      const { record, parting, index } = avatar;
      const link = this.links.get(record.gateway);
      if (record.seat === 0 || !(parting || (residents.stays(index) && residents.hasStarted(index, tick)))) continue;
      if (!link && !parting) this.summons.call(record.gateway);
      link?.add(new Viewer(host, avatar));
      if (link && !parting && avatar.catchUp()) effects.replyAfterCommit(avatar);
    }
  }

  sightOf(avatar: Avatar): readonly number[] {
    return this.sights.of(avatar);
  }

  noteDeparture(avatar: Avatar, region: number, zone = ''): void {
    const viewer = this.sights.viewerOf(avatar);
    if (viewer?.isWanted) this.links.get(avatar.record.gateway)?.noteDeparture(viewer, region, zone);
  }

  tell(event: EmittedEvent): void {
    this.events.push(event);
  }

  takeUplinks(): void {
    for (const [gateway, link] of this.links) {
      try {
        link.takeUplinks();
      } catch (error) {
        this.troubles.logger.warn(
          { gateway, cause: messageOf(error) },
          "closing a gateway's link, which sent a bad message",
        );
        this.drop(gateway);
      }
    }
  }

  *sendFrames(tick: number): Steps {
    yield* this.interest.screen(() => [...this.sights.all()]);
    const events = this.events.splice(0);
    this.feed.advance(tick);
    for (const [gateway, link] of this.links) {
      if (link.end.backlog() > MAX_BACKLOG) this.overflow(gateway);
      else link.sendFrame(tick, events);
    }
    this.feed.recycle();
    yield* this.watches.sendNews(tick);
  }

  /** A reply for a gateway that is not here is dropped, and it asks again when it is. Nobody would repeat a dismissal. */
  reply(addressed: readonly AddressedReply[]): void {
    for (const [gateway, own] of groupBy(addressed, (each) => each.gateway)) {
      const [link, replies] = [this.links.get(gateway), own.map(({ reply }) => reply)];
      if (link) link.end.send({ frame: undefined, replies, watches: [] });
      else if (replies.some(({ closeCause }) => closeCause)) this.summons.call(gateway, replies);
    }
  }

  private overflow(gateway: string): void {
    this.troubles.metrics.overflows.inc({ queue: 'link' });
    this.troubles.logger.warn({ gateway }, "closing a gateway's link, which has fallen behind");
    this.drop(gateway);
  }

  private drop(gateway: string): void {
    const link = this.links.get(gateway);
    this.links.delete(gateway);
    if (link) this.watches.forget(link.end);
    link?.removeAll();
    link?.end.close();
  }
}

import type { AcceptLink, Reply } from '../../../lib/cluster/link/link.ts';
import { messageOf } from '../../../lib/runtime/errors.ts';
import type { Logger } from '../../../lib/runtime/logger.ts';
import type { Model } from '../../../lib/model/model.ts';
import type { ZoneMetrics } from '../metrics.ts';
import type { Region } from '../ownership/region.ts';
import type { Entity } from '../rules/entity.ts';
import type { Steps } from '../rules/game-call.ts';
import { GatewayLink } from './gateway-link.ts';
import type { Interest } from './interest.ts';
import type { SceneEvent } from './scene-event.ts';
import type { Scene } from './scene.ts';
import { Viewer } from './viewer.ts';

/** A link with this many messages waiting, either way, is closed. Its gateway dials again and gets a keyframe. */
const MAX_BACKLOG = 200;

export interface AddressedReply {
  gateway: string;
  reply: Reply;
}

/** Every gateway that has dialled this zone. */
export class GatewayLinks {
  private readonly links = new Map<string, GatewayLink>();

  constructor(
    private readonly model: Model,
    private readonly scene: Scene,
    private readonly interest: Interest,
    private readonly logger: Logger,
    private readonly metrics: ZoneMetrics,
  ) {}

  readonly accept: AcceptLink = (gateway, end) => {
    this.drop(gateway);
    const link = new GatewayLink(end, this.model, this.scene, this.interest);
    this.links.set(gateway, link);
    return {
      message: (uplink) => {
        if (this.links.get(gateway) === link && link.uplinks.push(uplink) > MAX_BACKLOG) this.overflow(gateway);
      },
      closed: () => {
        if (this.links.get(gateway) === link) this.drop(gateway);
      },
    };
  };

  has(gateway: string): boolean {
    return this.links.has(gateway);
  }

  /** Gives a viewer to each of a region's avatars that lacks one, and whose gateway is here. */
  attach(region: Region, tick: number, avatars: Iterable<Entity> = region.avatars.values()): void {
    for (const entity of avatars) {
      const avatar = entity.avatar!;
      if (avatar.viewer || avatar.record.seat === 0 || entity.firstTick > tick) continue;
      const link = this.links.get(avatar.record.gateway);
      if (!link) continue;
      link.add(new Viewer(link, region, entity, avatar));
      if (avatar.record.events.length > 0 && !entity.ended) region.replyAfterCommit(entity);
    }
  }

  takeUplinks(): void {
    for (const [gateway, link] of this.links) {
      try {
        link.takeUplinks();
      } catch (error) {
        this.logger.warn({ gateway, cause: messageOf(error) }, "closing a gateway's link, which sent a bad message");
        this.drop(gateway);
      }
    }
  }

  *sendFrames(tick: number, events: readonly SceneEvent[]): Steps {
    yield* this.interest.screen(() => [...this.links.values()].flatMap((link) => [...link.viewers.values()]));
    for (const [gateway, link] of this.links) {
      if (link.end.backlog() > MAX_BACKLOG) this.overflow(gateway);
      else link.sendFrame(tick, events);
    }
    this.scene.recycle();
  }

  /** A reply for a gateway that is not here is dropped. The gateway asks again when it is back. */
  reply(addressed: readonly AddressedReply[]): void {
    if (addressed.length === 0) return;
    for (const [id, { end }] of this.links) {
      const replies = addressed.filter(({ gateway }) => gateway === id).map(({ reply }) => reply);
      if (replies.length > 0) end.send({ frame: undefined, replies });
    }
  }

  private overflow(gateway: string): void {
    this.metrics.overflows.inc({ queue: 'link' });
    this.logger.warn({ gateway }, "closing a gateway's link, which has fallen behind");
    this.drop(gateway);
  }

  private drop(gateway: string): void {
    const link = this.links.get(gateway);
    this.links.delete(gateway);
    link?.removeAll();
    link?.end.close();
  }
}

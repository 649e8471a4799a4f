import type { Values } from '../../../lib/schema/spec.ts';
import type { Region } from '../ownership/region.ts';
import type { Avatar } from '../rules/avatar.ts';
import type { Entity } from '../rules/entity.ts';
import type { GatewayLink } from './gateway-link.ts';

/** A connected avatar, as one gateway link serves it. */
export class Viewer {
  /** Its interest set, as slots of the scene. */
  readonly members: number[] = [];
  readonly hidden = new Set<number>();
  readonly seat: number;
  /** The gateway has been sent its claim, and the link's stream holds its members. */
  claimed = false;
  closed = false;
  /** The entity's values when its owner-only fields were last looked at. */
  seenValues: Values | null = null;
  sentOwned: Values | null = null;

  constructor(
    readonly link: GatewayLink,
    readonly region: Region,
    readonly entity: Entity,
    readonly avatar: Avatar,
  ) {
    this.seat = avatar.record.seat;
  }

  close(): void {
    this.link.remove(this);
  }
}

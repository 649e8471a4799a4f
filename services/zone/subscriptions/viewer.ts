import type { Values } from '../../../lib/schema/spec.ts';
import type { Avatar } from '../region/avatar.ts';
import type { Region } from '../region/region.ts';

/** A region, as the viewers of its avatars see it. */
export interface ViewerHost {
  readonly region: Region;
  /** Whether an avatar's player should still get frames from here. */
  serves(avatar: Avatar): boolean;
}

/** A connected avatar, as one gateway link serves it. */
export class Viewer {
  /** Its interest set, as slots of the table. */
  readonly members: number[] = [];
  /** The slots in range that `visibleTo` has refused. */
  readonly hidden = new Set<number>();
  readonly seat: number;
  /** The gateway has been sent its claim, and the link's stream holds its members. */
  claimed = false;
  closed = false;
  /** The entity's values when its owner-only fields were last looked at. */
  seenValues: Values | null = null;
  sentOwned: Values | null = null;
  private readonly seating: number;

  constructor(
    readonly host: ViewerHost,
    readonly avatar: Avatar,
  ) {
    this.seat = avatar.record.seat;
    this.seating = avatar.seating;
  }

  /** False once its player has gone or connected anew, or another region has taken over. */
  get isWanted(): boolean {
    return this.avatar.seating === this.seating && this.host.serves(this.avatar);
  }
}

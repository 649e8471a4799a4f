import { siteIdOf } from '../../../lib/schema/spaces.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import type { Avatar } from '../region/avatar.ts';
import type { Region } from '../region/region.ts';
import { Ring } from './rings.ts';

/** A region, as the viewers of its avatars see it. */
export interface ViewerHost {
  readonly region: Region;
  /** Whether an avatar's player should still get frames from here. */
  serves(avatar: Avatar): boolean;
}

/** A connected avatar, as one gateway link serves it. */
export class Viewer extends Ring {
  /** The slots in range that `visibleTo` has refused. */
  hidden: Set<number> | null = null;
  /** The members that it gets in less detail, and at which level. */
  coarse: Map<number, number> | null = null;
  /** Those of its members that are of far-seen kinds. */
  far: Ring | null = null;
  /** Its region's `siteIdOf`. */
  readonly site: number;
  /** Its avatar's slot, when it was last looked up. */
  self = 0;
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
    super();
    this.seat = avatar.record.seat;
    this.site = siteIdOf(host.region.index);
    this.seating = avatar.seating;
  }

  /** False once its player has gone or connected anew, or another region has taken over. */
  get isWanted(): boolean {
    return this.avatar.seating === this.seating && this.host.serves(this.avatar);
  }
}

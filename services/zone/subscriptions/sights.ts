import { NO_SLOT, type Table } from '../../../lib/replication/table.ts';
import type { Avatar } from '../region/avatar.ts';
import type { Viewer } from './viewer.ts';

/** What each avatar sees: through its viewer, or as it was left by the last one, so that hysteresis goes on. */
export class Sights {
  private readonly viewers = new Map<Avatar, Viewer>();
  private readonly remembered = new WeakMap<Avatar, readonly number[]>();

  constructor(private readonly table: Table) {}

  viewerOf(avatar: Avatar): Viewer | undefined {
    return this.viewers.get(avatar);
  }

  all(): Iterable<Viewer> {
    return this.viewers.values();
  }

  /** As ids. */
  of(avatar: Avatar): readonly number[] {
    const viewer = this.viewers.get(avatar);
    return viewer?.members.map((slot) => this.table.idOf(slot)) ?? this.remembered.get(avatar) ?? avatar.lastSight;
  }

  add(viewer: Viewer): void {
    for (const id of this.of(viewer.avatar)) {
      const slot = this.table.find(id);
      if (slot !== NO_SLOT) viewer.members.push(slot);
    }
    this.viewers.set(viewer.avatar, viewer);
    viewer.avatar.noteServed(true);
  }

  remove({ avatar }: Viewer): void {
    this.remembered.set(avatar, this.of(avatar));
    this.viewers.delete(avatar);
    avatar.noteServed(false);
  }
}

import { bordersOf } from '../../../lib/schema/borders.ts';
import type { Track } from '../../../lib/replication/track.ts';
import { Area } from '../borders/outgoing.ts';
import { SILENT_TICKS } from '../borders/summary.ts';
import type { Environment } from '../environment.ts';
import type { Entity } from '../rules/entity.ts';
import type { Region } from './region.ts';
import { carryOf, encodeRow } from './rows.ts';

/** How long an entity stays in view when its new region does not publish it. It covers a failover there. */
const PATIENCE_MS = 5000;

interface Handoff {
  readonly entity: Entity;
  /** The tick in which it left. */
  readonly tick: number;
  /** The number of the commit that carries it. */
  readonly commit: number;
  /** It went somewhere within this region's reach, so its next version will come by. */
  readonly near: boolean;
  /** The tick at which to stop showing it, once that is known. */
  endTick: number;
}

/** Entities that have left a region, and that it goes on showing until their new owner does. */
export class Handoffs {
  /** Since the region was loaded. */
  count = 0;
  private pending: Handoff[] = [];
  private readonly reach: Area;

  constructor(
    private readonly environment: Environment,
    private readonly region: Region,
  ) {
    const { grid, model } = environment;
    this.reach = new Area(grid.bounds(region.index), bordersOf(model.spec).reach, model.space.finePerUnit);
  }

  entities(): Entity[] {
    return this.pending.map(({ entity }) => entity);
  }

  /** The avatars that left in a tick. This region still owes them that tick's frame. */
  avatarsOf(tick: number): Entity[] {
    return this.pending.filter((each) => each.tick === tick && each.entity.avatar).map(({ entity }) => entity);
  }

  /** Those that no new owner has been seen to publish. */
  unconfirmed(): Entity[] {
    return this.entities().filter(({ holding }) => holding!.body.newestTick <= holding!.version.tick);
  }

  /** Freezes an entity, and puts it in the outbox. `track` is null if it did not walk there. */
  start(entity: Entity, track: Track | null, tick: number): void {
    const { environment, region } = this;
    const { x, y } = environment.model.space;
    const { id, avatar } = entity;
    const target = environment.grid.at(x.fromFine(entity.x), y.fromFine(entity.y));
    region.remove(entity);
    if (avatar) region.committer.replyNow(entity, track ? tick : tick + 1);
    const row = encodeRow(environment, entity, carryOf(environment, entity, track, tick));
    region.outbox.contents.departures.push({ id, region: target, row });
    if (!entity.holding) return;
    this.count++;
    environment.metrics.handoffs.inc();
    avatar?.viewer?.link.departures.push({ seat: avatar.viewer.seat, region: target });
    const near = this.reach.contains(entity);
    this.pending.push({ entity, tick, commit: region.committer.sequence + 1, near, endTick: Infinity });
  }

  review(tick: number): void {
    if (this.pending.length > 0) this.pending = this.pending.filter((handoff) => this.goesOn(handoff, tick));
  }

  private goesOn(handoff: Handoff, tick: number): boolean {
    const { scene, model } = this.environment;
    const { entity, near } = handoff;
    const holding = entity.holding!;
    const echoed = holding.body.newestTick > holding.version.tick;
    if (echoed || this.region.committer.confirmed >= handoff.commit) {
      entity.avatar?.viewer?.close();
      this.region.borders.narrow(holding, entity);
      // After the echo it stays a little, for third parties to whom the new owner's summary comes late.
      const wait = echoed ? SILENT_TICKS : near ? model.ticksIn(PATIENCE_MS) : 0;
      handoff.endTick = Math.min(handoff.endTick, tick + wait);
    }
    if (tick >= handoff.endTick) {
      this.region.borders.remove(holding, holding.body.despawned);
      scene.release(holding, false);
      return false;
    }
    if (!echoed && holding.live && tick > handoff.tick + 1) {
      scene.update(holding, holding.version.stoppedAt(handoff.tick + 1), false);
    }
    return true;
  }
}

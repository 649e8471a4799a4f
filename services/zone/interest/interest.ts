import { empty } from '../../../lib/runtime/arrays.ts';
import type { AnyRule, AnyRules } from '../../../lib/schema/game.ts';
import type { Model } from '../../../lib/wire/model.ts';
import { FINE_PER_TRACK } from '../../../lib/wire/space.ts';
import type { RuleErrors } from '../rules/rule-errors.ts';
import type { Body, Scene } from './scene.ts';

/** Keeps interest sets, which are lists of the scene's slots. */
export class Interest {
  /** What the last `update` changed. */
  readonly entered: number[] = [];
  readonly left: number[] = [];
  private readonly enterRange: number;
  private readonly leaveRange: number;
  /** By kind. Null if the game hides nothing. */
  private readonly filters: (AnyRule | undefined)[] | null;
  /** By slot: the last update that found it a member. A double never wraps. */
  private stamps = new Float64Array(0);
  private stamp = 0;

  constructor(
    model: Model,
    rules: AnyRules,
    private readonly scene: Scene,
    private readonly errors: RuleErrors,
  ) {
    const { radius, hysteresis } = model.spec.interest;
    const scale = model.space.finePerUnit / FINE_PER_TRACK;
    this.enterRange = radius * scale;
    this.leaveRange = (radius + hysteresis) * scale;
    const filters = model.kinds.list.map((kind) => rules.entities?.[kind.name]?.visibleTo);
    this.filters = filters.some(Boolean) ? filters : null;
  }

  /** Keeps and stamps the members that are still near enough. Then whatever is in range and unstamped enters. */
  update(members: number[], viewer: Body): void {
    const { scene, entered, left } = this;
    if (this.stamps.length < scene.bodies.length) this.stamps = new Float64Array(2 * scene.bodies.length);
    const { stamps } = this;
    const { now } = scene.positions;
    const stamp = ++this.stamp;
    const x = now[2 * viewer.slot];
    const y = now[2 * viewer.slot + 1];
    const limit = this.leaveRange * this.leaveRange;
    const filtered = this.filters !== null;
    empty(entered);
    empty(left);

    for (let i = members.length - 1; i >= 0; i--) {
      const slot = members[i];
      const dx = now[2 * slot] - x;
      const dy = now[2 * slot + 1] - y;
      if (dx * dx + dy * dy <= limit && (!filtered || this.visible(slot, viewer))) stamps[slot] = stamp;
      else {
        left.push(slot);
        members[i] = members[members.length - 1];
        members.pop();
      }
    }

    const grid = scene.grid();
    const count = grid.query(x, y, this.enterRange);
    const { hits } = grid;
    for (let i = 0; i < count; i++) {
      const slot = hits[i];
      if (stamps[slot] === stamp || (filtered && !this.visible(slot, viewer))) continue;
      members.push(slot);
      entered.push(slot);
    }
  }

  private visible(slot: number, viewer: Body): boolean {
    const body = this.scene.bodies[slot];
    const { kind } = body.version;
    const filter = this.filters![kind.index];
    if (!filter || body === viewer) return true;
    try {
      return Boolean(filter(this.scene.viewOf(body), this.scene.viewOf(viewer)));
    } catch (error) {
      this.errors.report(error, `${kind.name}.visibleTo`, body.id);
      return false;
    }
  }
}

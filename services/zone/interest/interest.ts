import type { AnyRule, AnyRules } from '../../../lib/schema/game.ts';
import type { Model } from '../../../lib/wire/model.ts';
import { FINE_PER_TRACK } from '../../../lib/wire/space.ts';
import type { RuleErrors } from '../rules/rule-errors.ts';
import { RangeSets } from './range-sets.ts';
import type { Body, Scene } from './scene.ts';

/** Keeps interest sets, which are lists of the scene's slots. */
export class Interest {
  readonly sets: RangeSets;
  /** By kind. Null if the game hides nothing. */
  private readonly filters: (AnyRule | undefined)[] | null;

  constructor(
    model: Model,
    rules: AnyRules,
    private readonly scene: Scene,
    private readonly errors: RuleErrors,
  ) {
    const { radius, hysteresis } = model.spec.interest;
    const scale = model.space.finePerUnit / FINE_PER_TRACK;
    this.sets = new RangeSets(radius * scale, (radius + hysteresis) * scale);
    const filters = model.kinds.list.map((kind) => rules.entities?.[kind.name]?.visibleTo);
    this.filters = filters.some(Boolean) ? filters : null;
  }

  /** Drops the members that are too far or hidden, and adds whatever has come into range. */
  update(members: number[], viewer: Body): void {
    const { scene } = this;
    const { now } = scene.positions;
    const x = now[2 * viewer.slot];
    const y = now[2 * viewer.slot + 1];
    const isVisible = this.filters && ((slot: number): boolean => this.visible(slot, viewer));
    this.sets.update(members, x, y, scene.positions, scene.grid(), isVisible);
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

import type { Logger } from '../../../lib/runtime/logger.ts';
import type { LookBack } from '../../../lib/schema/rules.ts';
import { clamp, refuse } from '../../../lib/schema/values.ts';
import type { Model } from '../../../lib/model/model.ts';
import { FINE_PER_TRACK, TRACK_PER_STEP } from '../../../lib/model/space.ts';
import type { AnyEntity } from '../../../lib/model/state.ts';
import { viewOf } from '../../../lib/replication/version.ts';
import type { Body, Scene } from '../interest/scene.ts';
import type { Entity } from './entity.ts';

/**
 * What a rule can see of other entities. It is bounded by the interest radius around the place where the entity
 * began the tick, because that is all that every zone is sure to know.
 */
export class Senses {
  private readonly sight: number;
  private warned = false;

  constructor(
    private readonly model: Model,
    private readonly scene: Scene,
    private readonly logger: Logger,
  ) {
    this.sight = (model.spec.interest.radius * model.space.finePerUnit) / FINE_PER_TRACK;
  }

  /** The nearest tick that can be looked at. */
  withinReach(tick: number): number {
    return clamp(tick, this.scene.tick + 1 - this.scene.historyTicks, this.scene.tick);
  }

  get(self: Entity, id: number | null, options?: LookBack): AnyEntity | undefined {
    const body = id === null ? undefined : this.scene.shown(id);
    return body && this.see(self, body, this.tickOf(options));
  }

  nearby(self: Entity, radius: number, kindName?: string, options?: LookBack): AnyEntity[] {
    if (typeof radius !== 'number' || !(radius >= 0)) refuse('the radius of ctx.nearby', 'a number, 0 or more', radius);
    const { scene } = this;
    const { space, kinds, spec } = this.model;
    if (radius > spec.interest.radius && !this.warned) {
      this.warned = true;
      const problem = `a ${self.kind.name} called ctx.nearby(${radius}), which sees no further than interest.radius`;
      this.logger.warn({ radius, limit: spec.interest.radius }, `${problem}, ${spec.interest.radius}`);
    }
    const kind = kindName === undefined ? undefined : kinds.get(kindName);
    const tick = this.tickOf(options);
    const [x, y] = [space.x.fromFine(self.x), space.y.fromFine(self.y)];
    // Where they are now says little of where they were, so a look back considers everyone in sight.
    const around = tick === scene.tick ? self : self.last;
    const range = tick === scene.tick ? (radius * space.finePerUnit) / FINE_PER_TRACK + 2 * TRACK_PER_STEP : Infinity;
    const found: { view: AnyEntity; distance: number }[] = [];
    for (const body of scene.bodiesNear(around.x / FINE_PER_TRACK, around.y / FINE_PER_TRACK, range)) {
      if (body.id === self.id || (kind && body.version.kind !== kind)) continue;
      const view = this.see(self, body, tick);
      if (!view) continue;
      const distance = ((view.x as number) - x) ** 2 + ((view.y as number) - y) ** 2;
      if (distance <= radius * radius) found.push({ view, distance });
    }
    return found
      .sort((a, b) => a.distance - b.distance || (a.view.id as number) - (b.view.id as number))
      .map(({ view }) => view);
  }

  private tickOf(options: LookBack | undefined): number {
    const tick = options?.atTick ?? Infinity;
    if (typeof tick !== 'number' || Number.isNaN(tick)) refuse('atTick', 'a number', tick);
    return this.withinReach(tick);
  }

  private see(self: Entity, body: Body, tick: number): AnyEntity | undefined {
    if (!this.inSight(self, body, this.scene.tick)) return undefined;
    if (tick === this.scene.tick) return this.scene.viewOf(body);
    const version = body.versionAt(tick);
    return version && this.inSight(self, { version }, tick)
      ? Object.freeze(viewOf(version, tick, this.model.space))
      : undefined;
  }

  private inSight({ last }: Entity, { version: { track } }: Pick<Body, 'version'>, tick: number): boolean {
    const dx = track.xAt(tick) - last.x / FINE_PER_TRACK;
    const dy = track.yAt(tick) - last.y / FINE_PER_TRACK;
    return dx * dx + dy * dy <= this.sight * this.sight;
  }
}

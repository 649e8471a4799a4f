import type { AnyRule } from '../../../lib/schema/game.ts';
import type { AnyEntity } from '../../../lib/model/state.ts';
import type { GameCall } from '../rules/game-call.ts';

/** A call of `visibleTo`. One object serves for a whole pass. */
export class VisibilityCall implements GameCall {
  readonly recurring = true;
  visible = false;
  failure: { error: unknown } | null = null;
  private filter!: AnyRule;
  private entity!: AnyEntity;
  private viewer!: AnyEntity;

  get name(): string {
    return `${this.entity.kind as string}.visibleTo`;
  }

  get entityId(): number {
    return this.entity.id as number;
  }

  prepare(filter: AnyRule, entity: AnyEntity, viewer: AnyEntity): void {
    this.filter = filter;
    this.entity = entity;
    this.viewer = viewer;
    this.visible = false;
    this.failure = null;
  }

  run(): void {
    const { filter } = this;
    try {
      this.visible = Boolean(filter(this.entity, this.viewer));
    } catch (error) {
      this.fail(error);
    }
  }

  fail(error: unknown): void {
    this.failure = { error };
  }
}

import { empty } from '../../../lib/runtime/arrays.ts';
import type { AnyRule } from '../../../lib/schema/game.ts';
import type { Layout, Named } from '../../../lib/schema/layout.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import type { Point } from '../../../lib/model/space.ts';
import type { Environment } from '../environment.ts';
import type { Region } from '../ownership/region.ts';
import { createCtx, type CallState } from './ctx.ts';
import type { Entity } from './entity.ts';
import type { GameCall, Work } from './game-call.ts';

export type Verdict = 'done' | 'rejected' | 'failed';

export function refusePromise(returned: unknown): void {
  if (!(returned instanceof Promise)) return;
  // The rest of an async rule will fail, which must not take the process down.
  returned.catch(() => {});
  throw new Error('a rule must be synchronous, but it returned a promise');
}

/** One rule at a time, as a transaction: if it throws, rejects or is stopped, nothing that it did remains. */
export class Caller implements CallState, GameCall {
  tick = 0;
  region!: Region;
  entity!: Entity;
  rejection: string | null = null;
  readonly effects: (() => void)[] = [];
  letter: CallState['letter'] = null;
  params: Named | null = null;
  viewTick = Infinity;
  /** The last command's checked result. */
  result: Named | undefined;
  private readonly ctx: object;
  private ruleName = '';
  private rule!: AnyRule;
  private payload: Named | undefined;
  private resultFields: Layout | undefined;
  /** The entity before the call. */
  private readonly saved: Point & { values: Values } = { x: 0, y: 0, z: 0, values: [] };
  private failure: { error: unknown } | null = null;

  constructor(private readonly environment: Environment) {
    this.ctx = createCtx(environment, this);
  }

  get name(): string {
    return `${this.entity.kind.name}.${this.ruleName}`;
  }

  get entityId(): number {
    return this.entity.id;
  }

  get recurring(): boolean {
    return this.ruleName === 'tick';
  }

  /** Whether this rule has been stopped just now, and should not be called yet. */
  rests(entity: Entity, section: string, name?: string): boolean {
    const { suspects } = this.environment.watchdog;
    return suspects.any && suspects.rests(`${entity.kind.name}.${name ? `${section}.${name}` : section}`, entity.id);
  }

  /** A rule with a `payload` gets it before `ctx`. */
  *call(entity: Entity, name: string, rule: AnyRule, payload?: Named, result?: Layout): Work<Verdict> {
    yield this.begin(entity, name, rule, payload, result);
    return this.end();
  }

  begin(entity: Entity, name: string, rule: AnyRule, payload?: Named, result?: Layout): this {
    const { saved } = this;
    this.entity = entity;
    this.ruleName = name;
    this.rule = rule;
    this.payload = payload;
    this.resultFields = result;
    saved.x = entity.x;
    saved.y = entity.y;
    saved.z = entity.z;
    saved.values = entity.values;
    return this;
  }

  run(): void {
    const { entity, rule, payload, resultFields } = this;
    if (entity.before !== null) Object.assign(entity, this.saved);
    empty(this.effects);
    this.rejection = this.failure = null;
    entity.before = entity.values;
    try {
      const returned = payload ? rule(entity.self, payload, this.ctx) : rule(entity.self, this.ctx);
      refusePromise(returned);
      if (resultFields && this.rejection === null) this.result = resultFields.named(resultFields.accept(returned));
    } catch (error) {
      this.fail(error);
    }
  }

  fail(error: unknown): void {
    this.failure = { error };
  }

  end(): Verdict {
    const { entity, saved, region, effects, failure } = this;
    entity.before = null;
    if (failure) this.environment.errors.report(failure.error, this.name, entity.id);
    if (failure || this.rejection !== null) {
      Object.assign(entity, saved);
      return failure ? 'failed' : 'rejected';
    }
    if (entity.values !== saved.values) region.noteChange(entity);
    else if (entity.x !== saved.x || entity.y !== saved.y || entity.z !== saved.z) region.noteMove(entity);
    // A mere move waits for the periodic commit. Its effects don't, so it must go with them, or it would be made again.
    if (effects.length > 0 && entity.moved) region.noteChange(entity);
    for (const effect of effects) effect();
    return 'done';
  }
}

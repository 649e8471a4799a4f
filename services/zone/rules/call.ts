import type { AnyRule } from '../../../lib/schema/game.ts';
import type { Layout, Named } from '../../../lib/schema/layout.ts';
import type { Environment } from '../environment.ts';
import type { Region } from '../ownership/region.ts';
import { createCtx, type CallState } from './ctx.ts';
import type { Entity } from './entity.ts';

export type Verdict = 'done' | 'rejected' | 'failed';

export function refusePromise(returned: unknown): void {
  if (!(returned instanceof Promise)) return;
  // The rest of an async rule will fail, which must not take the process down.
  returned.catch(() => {});
  throw new Error('a rule must be synchronous, but it returned a promise');
}

/** Runs one rule at a time, as a transaction: if it throws or rejects, nothing that it did remains. */
export class Caller implements CallState {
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

  constructor(private readonly environment: Environment) {
    this.ctx = createCtx(environment, this);
  }

  /** `name` says which rule it is, should it throw. A rule with a `payload` gets it before `ctx`. */
  call(entity: Entity, name: string, rule: AnyRule, payload?: Named, result?: Layout): Verdict {
    const { x, y, z, values } = entity;
    this.entity = entity;
    this.rejection = null;
    entity.before = values;
    let verdict: Verdict = 'done';
    try {
      const returned = payload ? rule(entity.self, payload, this.ctx) : rule(entity.self, this.ctx);
      refusePromise(returned);
      if (this.rejection !== null) verdict = 'rejected';
      else if (result) this.result = result.named(result.accept(returned));
    } catch (error) {
      verdict = 'failed';
      this.environment.errors.report(error, `${entity.kind.name}.${name}`, entity.id);
    }
    entity.before = null;

    if (verdict !== 'done') Object.assign(entity, { x, y, z, values });
    else if (entity.values !== values) this.region.noteChange(entity);
    else if (entity.x !== x || entity.y !== y || entity.z !== z) this.region.noteMove(entity);
    if (this.effects.length > 0) {
      const effects = this.effects.splice(0);
      if (verdict !== 'done') return verdict;
      // A mere move waits for the periodic commit. Its effects don't, so it must go with them, or it would be made again.
      if (entity.moved) this.region.noteChange(entity);
      for (const effect of effects) effect();
    }
    return verdict;
  }
}

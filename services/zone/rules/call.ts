import type { Counter } from 'prom-client';
import type { Ask, Letter } from '../../../lib/cluster/entries.ts';
import type { Point } from '../../../lib/model/units.ts';
import type { AnyEntity } from '../../../lib/model/state.ts';
import { empty } from '../../../lib/runtime/arrays.ts';
import type { AnyRule } from '../../../lib/schema/game.ts';
import type { Layout, Named } from '../../../lib/schema/layout.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import { sameValues } from '../../../lib/schema/values.ts';
import type { RuleErrors } from '../telemetry/rule-errors.ts';
import type { CallState } from './call-state.ts';
import { ASKED } from './ctx.ts';
import type { GameCall, Work } from './game-call.ts';
import type { Scope, Teleport } from './scope.ts';
import type { Suspects } from './suspects.ts';

export type Verdict = 'done' | 'rejected' | 'failed';

/** What some rules get beside `self` and `ctx`. A rule with a `payload` gets it before `ctx`. */
export interface Occasion {
  payload?: Named;
  letter?: Letter;
  params?: Named;
  viewTick?: number;
  /** The fields of a command's result, or of a reply. */
  result?: Layout;
  /** Set if the rule may ask: what it handles, and the ask that has led to it. */
  asking?: { name: string; ask: Ask };
}

const PLAIN: Occasion = {};

export function refusePromise(returned: unknown): void {
  if (!(returned instanceof Promise)) return;
  // The rest of an async rule will fail, which must not take the process down.
  returned.catch(() => {});
  throw new Error('a rule must be synchronous, but it returned a promise');
}

/** One rule at a time, as a transaction: if it throws, rejects or is stopped, nothing that it did remains. */
export class Caller implements CallState, GameCall {
  tick = 0;
  scope!: Scope;
  index = 0;
  rejection: string | null = null;
  /** The last call's checked result or reply, unless it has `asked`. */
  result: Named | undefined;
  asked = false;
  despawns = false;
  teleports = false;
  destination: Teleport | null = null;
  closes = false;
  watches: readonly string[] | null = null;

  private readonly ctx: object;
  private readonly effects: (() => void)[] = [];
  private ruleName = '';
  private rule!: AnyRule;
  private self!: AnyEntity;
  private occasion = PLAIN;
  /** The entity before the call. */
  private readonly saved: Point & { values: Values } = { x: 0, y: 0, z: 0, values: [] };
  private failure: { error: unknown } | null = null;

  constructor(
    makeCtx: (call: CallState) => object,
    private readonly suspects: Suspects,
    private readonly errors: RuleErrors,
    private readonly overflows: Counter,
  ) {
    this.ctx = makeCtx(this);
  }

  get name(): string {
    return `${this.scope.entities.kindOf(this.index).name}.${this.ruleName}`;
  }

  get entityId(): number {
    return this.scope.entities.idOf(this.index);
  }

  get recurring(): boolean {
    return this.ruleName === 'tick';
  }

  get letter(): Letter | null {
    return this.occasion.letter ?? null;
  }

  get payload(): Named | null {
    return this.occasion.payload ?? null;
  }

  get asking(): Occasion['asking'] {
    return this.occasion.asking;
  }

  get params(): Named | null {
    return this.occasion.params ?? null;
  }

  get viewTick(): number {
    return this.occasion.viewTick ?? Infinity;
  }

  /** Says where and when the calls that follow take place. */
  enter(scope: Scope, tick: number): void {
    this.scope = scope;
    this.tick = tick;
  }

  /** Whether this rule has been stopped just now, and should not be called yet. */
  rests(index: number, section: string, name?: string): boolean {
    if (!this.suspects.any) return false;
    const { entities } = this.scope;
    return this.suspects.rests(
      `${entities.kindOf(index).name}.${name ? `${section}.${name}` : section}`,
      entities.idOf(index),
    );
  }

  *call(index: number, name: string, rule: AnyRule, occasion?: Occasion): Work<Verdict> {
    yield this.begin(index, name, rule, occasion);
    return this.end();
  }

  begin(index: number, name: string, rule: AnyRule, occasion = PLAIN): this {
    const { saved } = this;
    const { entities } = this.scope;
    const { positions, values } = entities.states;
    this.index = index;
    this.self = entities.selfOf(index);
    this.ruleName = name;
    this.rule = rule;
    this.occasion = occasion;
    saved.x = positions[3 * index];
    saved.y = positions[3 * index + 1];
    saved.z = positions[3 * index + 2];
    saved.values = values[index];
    return this;
  }

  run(): void {
    const { self, rule, index, saved } = this;
    const { payload, result } = this.occasion;
    const { states } = this.scope.entities;
    if (states.open === index) states.set(index, saved, saved.values);
    empty(this.effects);
    this.rejection = this.failure = this.watches = this.destination = null;
    this.asked = this.despawns = this.teleports = this.closes = false;
    states.units = this.scope.unitsOf(index);
    states.before = saved.values;
    states.open = index;
    try {
      const returned = payload ? rule(self, payload, this.ctx) : rule(self, this.ctx);
      refusePromise(returned);
      if (this.rejection !== null) return;
      if (this.asked && returned !== ASKED)
        throw new Error('a rule must return what ctx.ask gave it. To ignore the answer, use ctx.send');
      if (result && !this.asked) this.result = result.named(result.accept(returned));
    } catch (error) {
      this.fail(error);
    }
  }

  fail(error: unknown): void {
    this.failure = { error };
  }

  reject(reason: string): void {
    this.rejection = reason;
  }

  noteFull(queue: string): void {
    this.overflows.inc({ queue });
  }

  later(effect: () => void, must?: 'must'): void {
    if (!must && this.effects.length >= this.scope.room) {
      this.noteFull('outbox');
      throw new Error("the region's outbox is full: the store is out of reach, or the rules send too much");
    }
    this.effects.push(effect);
  }

  end(): Verdict {
    const { index, saved, scope, effects, failure } = this;
    const { states } = scope.entities;
    const { positions, values } = states;
    states.open = -1;
    if (failure) this.errors.report(failure.error, this.name, this.entityId);
    if (failure || this.rejection !== null) {
      this.occasion = PLAIN;
      states.set(index, saved, saved.values);
      return failure ? 'failed' : 'rejected';
    }

    const at = 3 * index;
    const moved =
      this.teleports || positions[at] !== saved.x || positions[at + 1] !== saved.y || positions[at + 2] !== saved.z;
    const kind = this.despawns ? scope.entities.kindOf(index) : null;
    // Before its effects, since those whom the defaults shut out must not hear of them.
    if (kind?.keyed) values[index] = kind.all.initial;
    const edited = this.despawns || !sameValues(values[index], saved.values);
    if (edited) scope.audit(index, saved.values, this, this.tick);
    else values[index] = saved.values;
    this.occasion = PLAIN;
    if (edited || moved || effects.length > 0)
      scope.noteCall(index, edited ? 'fields' : moved ? 'position' : 'nothing', effects.length > 0, this.tick);
    if (this.closes) scope.closeSpace();
    for (let i = 0; i < effects.length; i++) effects[i]();
    if (this.watches) scope.setWatches(index, this.watches);

    if (this.despawns) scope.despawn(index, this.tick);
    else if (this.teleports) scope.teleport(index, this.destination, this.tick);
    return 'done';
  }
}

import { acceptAddress, type Letter } from '../../../lib/cluster/entries.ts';
import type { Entities } from '../../../lib/model/entities.ts';
import type { Catalogue, PayloadModel } from '../../../lib/model/model.ts';
import { encodeEvent, MAX_REASON_LENGTH } from '../../../lib/protocol/commands.ts';
import type { Random } from '../../../lib/runtime/random.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import type { LookBack } from '../../../lib/schema/rules.ts';
import { refuse } from '../../../lib/schema/values.ts';
import type { Rulebook } from './rulebook.ts';
import type { Actor, Scope, Senses } from './scope.ts';

/** The call that is running. */
export interface CallState {
  readonly tick: number;
  readonly scope: Scope;
  readonly index: number;
  /** The message being handled, if any. */
  readonly letter: Letter | null;
  /** Set during `join`. */
  readonly params: Named | null;
  /** The running command's, or Infinity. */
  readonly viewTick: number;
  reject(reason: string): void;
  /** Puts something off until the call has succeeded. It throws if the region has no room for it, unless it `must` be. */
  later(effect: () => void, must?: 'must'): void;
}

/** Where a game's chance and its entities' ids come from. */
export interface Sources {
  random: Random;
  takeId(): number;
}

const REJECTION = Object.freeze({});
const AUDIENCES = ['self', 'nearby', 'everyone'];

/** The one `ctx` of a zone. It checks its arguments at once, and puts off what they ask for until the call succeeds. */
export function createCtx(call: CallState, rulebook: Rulebook, senses: Senses, sources: Sources): object {
  const { model } = rulebook;
  const v = model.spec.version;

  const running = (): Entities => {
    if (call.scope?.entities.states.open !== call.index)
      throw new Error('ctx works only while the rule that got it is running');
    return call.scope.entities;
  };
  const ownId = (): number => running().idOf(call.index);
  const actor = (what: string): Actor => {
    const entities = running();
    const found = call.scope.actorOf(call.index);
    if (found) return found;
    throw new Error(`only an avatar has ctx.${what}, and a ${entities.kindOf(call.index).name} is none`);
  };
  const checked = (section: Catalogue<PayloadModel>, name: string, payload: unknown): Named => {
    const { fields } = section.get(name);
    return fields.named(fields.accept(payload));
  };
  const reasonOf = (reason: unknown): string => String(reason).slice(0, MAX_REASON_LENGTH);

  return Object.freeze({
    dt: 1 / model.spec.world.tickRate,
    random: sources.random,

    get tick() {
      return call.tick;
    },
    get from() {
      return call.letter?.from;
    },
    get to() {
      return call.letter?.to;
    },
    get reason() {
      return call.letter?.returned;
    },
    get params() {
      return call.params ?? undefined;
    },
    get input() {
      return actor('input').input;
    },
    get player() {
      return actor('player').player;
    },
    get viewTick() {
      return senses.withinReach(call.viewTick === Infinity ? actor('viewTick').viewTick : call.viewTick);
    },

    reject(reason: string) {
      running();
      call.reject(reasonOf(reason ?? 'rejected'));
      return REJECTION;
    },

    // A joining avatar is nowhere yet: what its zone happens to see depends on how the world is shared out.
    get: (id: number | null, options?: LookBack) =>
      call.params ? undefined : senses.get(running(), call.index, id, options),
    nearby: (radius: number, kind?: string, options?: LookBack) =>
      call.params ? [] : senses.nearby(running(), call.index, radius, kind, options),

    send(to: unknown, name: string, payload: unknown, { afterTicks = 1 }: { afterTicks?: number } = {}) {
      if (!Number.isSafeInteger(afterTicks) || afterTicks < 0) refuse('afterTicks', 'a whole number', afterTicks);
      const due = call.tick + Math.max(1, afterTicks);
      const from = ownId();
      const letter = { v, name, payload: checked(model.messages, name, payload), from, to: acceptAddress(to), due };
      call.later(() => call.scope.send(letter, call.tick));
    },

    emit(name: string, payload: unknown, options: { to: string }) {
      const event = { from: ownId(), name, payload: checked(model.events, name, payload) };
      const to = options?.to;
      if (!AUDIENCES.includes(to)) refuse("an event's `to`", "'self', 'nearby' or 'everyone'", to);
      if (to === 'self') {
        actor("emit(…, { to: 'self' })");
        call.later(() => call.scope.tellPlayer(call.index, event, call.tick));
      } else if (to === 'nearby') {
        call.later(() => call.scope.emitNearby(call.index, encodeEvent(model, { ...event, number: 0 }), call.tick));
      } else call.later(() => call.scope.broadcast({ ...event, tick: call.tick }));
    },

    spawn(kind: string, fields: unknown) {
      running();
      const state = rulebook.spawn(sources.takeId(), kind, fields);
      call.later(() => call.scope.spawn(state, call.tick));
      return state.id;
    },

    despawn() {
      if (running().kindOf(call.index) === model.avatar) {
        throw new Error("an avatar can't despawn. To remove its player, use ctx.kick(reason)");
      }
      call.later(() => call.scope.despawn(call.index, call.tick), 'must');
    },

    output(name: string, payload: unknown) {
      const output = { v, from: ownId(), payload: checked(model.outputs, name, payload) };
      call.later(() => call.scope.output(name, output));
    },

    kick(reason: string) {
      actor('kick');
      if (call.params) throw new Error('to refuse a login in join, use ctx.reject(reason)');
      const kicked = reasonOf(reason ?? 'kicked');
      call.later(() => call.scope.kick(call.index, kicked), 'must');
    },
  });
}

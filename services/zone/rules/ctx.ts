import { acceptAddress, type Letter } from '../../../lib/cluster/entries.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import type { LookBack } from '../../../lib/schema/rules.ts';
import { refuse } from '../../../lib/schema/values.ts';
import { encodeEvent, MAX_REASON_LENGTH } from '../../../lib/protocol/commands.ts';
import type { Catalogue, PayloadModel } from '../../../lib/model/model.ts';
import type { Environment } from '../environment.ts';
import type { Region } from '../ownership/region.ts';
import type { Avatar } from './avatar.ts';
import type { Entity } from './entity.ts';
import { Senses } from './senses.ts';

/** The call that is running. */
export interface CallState {
  readonly tick: number;
  readonly region: Region;
  readonly entity: Entity;
  /** The message being handled, if any. */
  readonly letter: Letter | null;
  /** Set during `join`. */
  readonly params: Named | null;
  /** The running command's, or Infinity. */
  readonly viewTick: number;
  rejection: string | null;
  /** What to do if the call succeeds. An effect must not throw. */
  readonly effects: (() => void)[];
}

const REJECTION = Object.freeze({});
const AUDIENCES = ['self', 'nearby', 'everyone'];

/** The one `ctx` of a zone. It checks its arguments at once, and puts off what they ask for until the call succeeds. */
export function createCtx(environment: Environment, call: CallState): object {
  const { model, entities, ids, metrics } = environment;
  const senses = new Senses(model, environment.scene, environment.logger);
  const v = model.spec.version;

  const running = (): Entity => {
    if (!call.entity?.before) throw new Error('ctx works only while the rule that got it is running');
    return call.entity;
  };
  const avatar = (what: string): Avatar => {
    const entity = running();
    if (!entity.avatar) throw new Error(`only an avatar has ctx.${what}, and a ${entity.kind.name} is none`);
    return entity.avatar;
  };
  const later = (effect: (region: Region) => void): void => {
    if (call.region.outbox.size + call.effects.length >= call.region.outbox.limit) {
      metrics.overflows.inc({ queue: 'outbox' });
      throw new Error("the region's outbox is full: the store is out of reach, or the rules send too much");
    }
    call.effects.push(() => effect(call.region));
  };
  const checked = (section: Catalogue<PayloadModel>, name: string, payload: unknown): Named => {
    const { fields } = section.get(name);
    return fields.named(fields.accept(payload));
  };
  const reasonOf = (reason: unknown): string => String(reason).slice(0, MAX_REASON_LENGTH);

  return Object.freeze({
    dt: 1 / model.spec.world.tickRate,
    random: environment.random,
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
      return avatar('input').input;
    },
    get player() {
      return avatar('player').record.player;
    },
    get viewTick() {
      return senses.withinReach(call.viewTick === Infinity ? avatar('viewTick').inputs.viewTick : call.viewTick);
    },

    reject(reason: string) {
      running();
      call.rejection = reasonOf(reason ?? 'rejected');
      return REJECTION;
    },

    // A joining avatar is nowhere yet: what its zone happens to see depends on how the world is shared out.
    get: (id: number | null, options?: LookBack) => (call.params ? undefined : senses.get(running(), id, options)),
    nearby: (radius: number, kind?: string, options?: LookBack) =>
      call.params ? [] : senses.nearby(running(), radius, kind, options),

    send(to: unknown, name: string, payload: unknown, { afterTicks = 1 }: { afterTicks?: number } = {}) {
      if (!Number.isSafeInteger(afterTicks) || afterTicks < 0) refuse('afterTicks', 'a whole number', afterTicks);
      const due = call.tick + Math.max(1, afterTicks);
      const from = running().id;
      const letter = { v, name, payload: checked(model.messages, name, payload), from, to: acceptAddress(to), due };
      later((region) => region.mail.send(letter));
    },

    emit(name: string, payload: unknown, options: { to: string }) {
      const entity = running();
      const event = { from: entity.id, name, payload: checked(model.events, name, payload) };
      const to = options?.to;
      if (!AUDIENCES.includes(to)) refuse("an event's `to`", "'self', 'nearby' or 'everyone'", to);
      if (to === 'self') {
        avatar("emit(…, { to: 'self' })");
        later((region) => region.tellPlayer(entity, event, call.tick));
      } else if (to === 'nearby') {
        later((region) => region.events.add(entity, encodeEvent(model, { ...event, number: 0 }), call.tick));
      } else later((region) => region.outbox.append('broadcasts', JSON.stringify({ ...event, tick: call.tick })));
    },

    spawn(kind: string, fields: unknown) {
      running();
      const entity = entities.spawn(ids.take(), kind, fields);
      later((region) => region.spawn(entity, call.tick + 1));
      return entity.id;
    },

    despawn() {
      const entity = running();
      if (entity.avatar) throw new Error("an avatar can't despawn. To remove its player, use ctx.kick(reason)");
      call.effects.push(() => call.region.end(entity));
    },

    output(name: string, payload: unknown) {
      const output = { v, from: running().id, payload: checked(model.outputs, name, payload) };
      later((region) => region.outbox.append(`output:${name}`, JSON.stringify({ id: region.uniqueName(), ...output })));
    },

    kick(reason: string) {
      const { record } = avatar('kick');
      if (call.params) throw new Error('to refuse a login in join, use ctx.reject(reason)');
      const kicked = reasonOf(reason ?? 'kicked');
      call.effects.push(() => (record.kicked = kicked));
    },
  });
}

import { isAwaited, type Letter } from '../../../lib/cluster/entries.ts';
import { acceptOffline, acceptTarget, isNobody } from '../../../lib/cluster/targets.ts';
import { type Entities, isUnseen } from '../../../lib/model/entities.ts';
import { type Identity, isKeyAddress, nameOf } from '../../../lib/model/identity.ts';
import type { Catalogue, PayloadModel } from '../../../lib/model/model.ts';
import { encodeEvent, MAX_REASON_LENGTH } from '../../../lib/protocol/commands.ts';
import { MAX_PENDING_ASKS } from '../../../lib/protocol/protocol.ts';
import { MAX_WATCHES } from '../../../lib/protocol/watch.ts';
import type { Random } from '../../../lib/runtime/random.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import type { LookBack } from '../../../lib/schema/rules.ts';
import { refuse } from '../../../lib/schema/values.ts';
import type { CallState } from './call-state.ts';
import type { Rulebook } from './rulebook.ts';
import type { Actor, Senses } from './scope.ts';
import { Travel } from './travel.ts';

/** Where a game's chance and its entities' ids come from. */
export interface Sources {
  random: Random;
  takeId(region: number): number;
}

const REJECTION = Object.freeze({});
export const ASKED = Object.freeze({});
const AUDIENCES = ['self', 'nearby', 'watchers', 'everyone'];
/** The longest chain of asks. */
export const MAX_HOPS = 16;

/** The one `ctx` of a zone. It checks its arguments at once, and puts off what they ask for until the call succeeds. */
export function createCtx(call: CallState, rulebook: Rulebook, senses: Senses, sources: Sources): object {
  const { model } = rulebook;
  const v = model.spec.version;

  const travel = new Travel(call, rulebook.spaces);
  const running = (): Entities => {
    if (call.scope?.entities.states.open !== call.index)
      throw new Error('ctx works only while the rule that got it is running');
    return call.scope.entities;
  };
  const ownId = (): Identity => running().identityOf(call.index);
  /** False for a keyed entity, and for an avatar that is woken while it is logged out. */
  const isInWorld = (): boolean => !isUnseen(running().idOf(call.index));
  /** The same, where a keyed entity has no business. */
  const hasPlace = (what: string): boolean => {
    const { keyed, name } = running().kindOf(call.index);
    if (keyed) throw new Error(`a ${name} is keyed and has no place, so it has no ctx.${what}`);
    return isInWorld();
  };
  // One that is joining, or has left for another space, is nowhere yet: what its zone sees depends on how the world is shared out.
  const hasSenses = (what: string): boolean => hasPlace(what) && !call.params && !call.destination;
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

  const letterOf = (to: unknown, name: string, payload: unknown, afterTicks: number, offline: unknown): Letter => {
    const from = ownId();
    const { player } = call.scope.actorOf(call.index) ?? {};
    const message = { v, name, payload: checked(model.messages, name, payload), from, to: acceptTarget(model, to) };
    return {
      ...message,
      due: call.tick + Math.max(1, afterTicks),
      offline: acceptOffline(offline),
      player: player?.id,
    };
  };
  const refuseAsk = (queue: string, reason: string): void => {
    call.noteFull(queue);
    call.reject(reason);
  };
  const setWatch = (what: 'watch' | 'unwatch', given: unknown): void => {
    const known = actor(what).watches;
    const watches = call.watches ?? known;
    const target = acceptTarget(model, given, "a watch's");
    if (isNobody(target) || !isInWorld()) return;
    const name = nameOf(target!);
    if (watches.includes(name) === (what === 'watch')) return;
    if (what === 'watch' && watches.length >= MAX_WATCHES) {
      call.noteFull('watches');
      throw new Error(`an avatar watches at most ${MAX_WATCHES} targets. Unwatch another first`);
    }
    call.watches = what === 'watch' ? [...watches, name] : watches.filter((each) => each !== name);
  };

  return Object.freeze({
    dt: 1 / model.spec.world.tickRate,
    random: sources.random,

    get tick() {
      return call.tick;
    },
    get from() {
      return call.letter?.from;
    },
    get fromPlayer() {
      return call.letter?.player ?? null;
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

    get: (id: number | null, options?: LookBack) =>
      hasSenses('get') ? senses.get(call.scope, call.index, id, options) : undefined,
    nearby: (radius: number, kind?: string, options?: LookBack) =>
      hasSenses('nearby') ? senses.nearby(call.scope, call.index, radius, kind, options) : [],

    get space() {
      // It is read by whatever copies or logs a ctx, and so must not throw for a keyed entity.
      return running().kindOf(call.index).keyed ? undefined : travel.space;
    },
    teleport(x: unknown, y: unknown, space?: unknown) {
      hasPlace('teleport');
      travel.teleport(x, y, space);
    },
    closeSpace() {
      hasPlace('closeSpace');
      travel.closeSpace();
    },

    send(to: unknown, name: string, payload: unknown, { afterTicks = 1, offline = 'wait' } = {}) {
      if (!Number.isSafeInteger(afterTicks) || afterTicks < 0) refuse('afterTicks', 'a whole number', afterTicks);
      const letter = letterOf(to, name, payload, afterTicks, offline);
      call.later(() => call.scope.send(call.index, letter, call.tick));
    },

    ask(to: unknown, name: string, payload: unknown, { offline = 'return' } = {}) {
      const letter = letterOf(to, name, payload, 1, offline);
      if (!call.asking) throw new Error('only a command or a message handler can ask. Use ctx.send');
      if (call.asked) throw new Error('a rule can ask only once, since it must return that ask. Use ctx.send');
      const { hops, command, ticket, path } = call.asking.ask;
      if (hops >= MAX_HOPS) refuseAsk('hops', `a chain of asks has at most ${MAX_HOPS} hops`);
      if (command && hops === 0 && actor('ask').askCount >= MAX_PENDING_ASKS)
        refuseAsk('asks', `${MAX_PENDING_ASKS} asks are waiting for their answers`);
      letter.ask = {
        hops: hops + 1,
        command,
        ticket,
        path: isAwaited(call.asking.ask) ? [...path, { to: ownId(), name: call.asking.name }] : [],
      };
      call.asked = true;
      call.later(() => call.scope.send(call.index, letter, call.tick));
      return ASKED;
    },

    watch: (target: unknown) => setWatch('watch', target),
    unwatch: (target: unknown) => setWatch('unwatch', target),

    emit(name: string, payload: unknown, options: { to: string }) {
      const event = { from: ownId(), name, payload: checked(model.events, name, payload) };
      const to = options?.to;
      const encode = (): Uint8Array => encodeEvent(model, { ...event, number: 0 });
      if (!AUDIENCES.includes(to)) refuse("an event's `to`", "'self', 'nearby', 'watchers' or 'everyone'", to);
      if (to === 'self') {
        actor("emit(…, { to: 'self' })");
        if (isInWorld()) call.later(() => call.scope.tellPlayer(call.index, event, call.tick));
      } else if (to === 'nearby') {
        const hasLeft = call.destination !== null;
        if (hasPlace("emit(…, { to: 'nearby' })"))
          call.later(() =>
            call.scope.emitNearby(call.index, encode(), hasLeft && call.destination !== null, call.tick),
          );
      } else if (to === 'everyone') call.later(() => call.scope.broadcast({ ...event, tick: call.tick }));
      else if (isInWorld() || isKeyAddress(event.from))
        call.later(() =>
          call.scope.tellWatchers(call.index, encode(), call.despawns && isKeyAddress(event.from), call.tick),
        );
    },

    spawn(kind: string, fields: unknown, space?: unknown) {
      running();
      const site = travel.siteForSpawn(space);
      const state = rulebook.spawn(sources.takeId(call.scope.region), kind, fields, site.name);
      call.later(() => call.scope.spawn(state, call.tick, site));
      return state.id;
    },

    despawn() {
      if (running().kindOf(call.index) === model.avatar) {
        throw new Error("an avatar can't despawn. To remove its player, use ctx.kick(reason)");
      }
      call.despawns = true;
    },

    output(name: string, payload: unknown) {
      const output = {
        v,
        from: ownId(),
        player: call.scope.actorOf(call.index)?.player.id,
        payload: checked(model.outputs, name, payload),
      };
      call.later(() => call.scope.output(name, output, call.tick));
    },

    kick(reason: string) {
      actor('kick');
      if (call.params) throw new Error('to refuse a login in join, use ctx.reject(reason)');
      const kicked = reasonOf(reason ?? 'kicked');
      if (isInWorld()) call.later(() => call.scope.kick(call.index, kicked), 'must');
    },
  });
}

import { nextLap, type SessionEntry } from '../../../lib/cluster/entries.ts';
import type { Environment } from '../environment.ts';
import { Avatar, newRecord } from './avatar.ts';
import type { Caller } from './call.ts';
import type { Entity } from './entity.ts';
import type { Work } from './game-call.ts';

/** An avatar's comings and goings: first login, new connections, the grace period, kicks and logout. */
export class Sessions {
  constructor(
    private readonly environment: Environment,
    private readonly caller: Caller,
  ) {}

  /** Takes a login from the inbox of the region that the caller is in. */
  *admit(entry: SessionEntry): Work {
    const { region, tick } = this.caller;
    const entity = entry.create ? yield* this.join(entry) : region.entities.get(entry.id);
    if (!entity?.avatar) {
      if (entry.create) return;
      const laps = nextLap(entry.laps, region.index);
      if (laps) region.outbox.post({ kind: 'session', to: entry.id, body: JSON.stringify({ ...entry, laps }) });
      else region.outbox.close(entry, 'failed', 'the stored avatar is damaged');
      return;
    }
    const { avatar } = entity;
    const old = avatar.record;
    const cause = entry.session === old.session ? 'moved' : 'replaced';
    // Logins can overtake one another while they follow an avatar.
    if (entry.connection < old.connection) return region.outbox.close(entry, cause);
    if (old.gateway !== entry.gateway || old.seat !== entry.seat) region.outbox.close(old, cause);

    const player = { id: entry.player, claims: entry.claims };
    if (entry.session !== old.session) {
      yield* this.close(entity, avatar);
      avatar.beginSession(player, entry.session);
    }
    Object.assign(avatar.record, { player, connection: entry.connection, gateway: entry.gateway, seat: entry.seat });
    avatar.viewer?.close();
    avatar.since = tick;
    avatar.ticksUnseen = 0;
    region.noteChange(entity);
  }

  /** Before an avatar's rules. True if `open` must follow. */
  opens({ record, inputs }: Avatar): boolean {
    inputs.advance();
    return !record.open && record.seat !== 0 && record.kicked === undefined;
  }

  *open(entity: Entity, { record }: Avatar): Work {
    record.open = true;
    this.caller.region.noteChange(entity);
    if (entity.rules.connected) yield* this.caller.call(entity, 'connected', entity.rules.connected);
  }

  /** After an avatar's rules. True if `end` must follow. */
  ends(avatar: Avatar): boolean {
    avatar.ticksUnseen = avatar.viewer ? 0 : avatar.ticksUnseen + 1;
    return avatar.record.kicked !== undefined || avatar.ticksUnseen > this.environment.graceTicks;
  }

  *end(entity: Entity, avatar: Avatar): Work {
    yield* this.close(entity, avatar);
    this.caller.region.end(entity);
  }

  private *close(entity: Entity, { record }: Avatar): Work {
    if (!record.open) return;
    record.open = false;
    if (entity.rules.disconnected) yield* this.caller.call(entity, 'disconnected', entity.rules.disconnected);
  }

  private *join(entry: SessionEntry): Work<Entity | undefined> {
    const { caller } = this;
    const { model, rules, entities } = this.environment;
    const { width, height } = model.spec.world;
    const entity = entities.make(entry.id, model.avatar, model.avatar.all.initial, { x: width / 2, y: height / 2 });
    entity.avatar = new Avatar(model, newRecord({ id: entry.player, claims: entry.claims }, entry.session));
    // It is in the region during `join`, so that it can set itself a timer.
    caller.region.add(entity, caller.tick + 1);
    caller.params = entry.params;
    const verdict = rules.join ? yield* caller.call(entity, 'join', rules.join) : 'done';
    caller.params = null;
    if (verdict === 'done') return entity;
    caller.region.remove(entity);
    caller.region.outbox.refuse(entry);
    caller.region.outbox.close(
      entry,
      verdict,
      verdict === 'rejected' ? caller.rejection! : 'its join rule threw an error',
    );
    return undefined;
  }
}

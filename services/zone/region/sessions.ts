import { nextLap, type SessionEntry } from '../../../lib/cluster/entries.ts';
import { messageOf } from '../../../lib/runtime/errors.ts';
import { NO_INDEX } from '../../../lib/runtime/id-index.ts';
import { reviveRecord } from '../../../lib/schema/evolution.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import type { Caller } from '../rules/call.ts';
import type { Work } from '../rules/game-call.ts';
import type { Rulebook } from '../rules/rulebook.ts';
import { type Avatar, newRecord } from './avatar.ts';
import type { Changes } from './changes.ts';
import type { Exits } from './exits.ts';
import type { Outbox } from './outbox.ts';
import type { Residents } from './residents.ts';
import type { Sleep } from './sleep.ts';

/** An avatar's comings and goings: first login, new connections, the grace period, kicks and logout. */
export class Sessions {
  constructor(
    private readonly rulebook: Rulebook,
    private readonly caller: Caller,
    private readonly residents: Residents,
    private readonly changes: Changes,
    private readonly outbox: Outbox,
    private readonly exits: Exits,
    private readonly sleep: Sleep,
    /** How long an avatar stays after its socket has gone. */
    private readonly graceTicks: number,
  ) {}

  /** Takes a login from the inbox. */
  *admit(entry: SessionEntry, region: number): Work {
    const { outbox, residents } = this;
    const known = residents.find(entry.id);
    const avatar = entry.create && known === NO_INDEX ? yield* this.join(entry) : residents.avatars.get(known);
    if (!avatar) {
      if (entry.create) return;
      this.sleep.recall(entry.player);
      const laps = nextLap(entry.laps, region);
      if (laps) outbox.add('posts', { kind: 'session', to: entry.id, body: JSON.stringify({ ...entry, laps }) });
      else outbox.close(entry, 'failed', 'the stored avatar is damaged');
      return;
    }

    const old = avatar.record;
    const cause = entry.session === old.session ? 'moved' : 'replaced';
    // Logins can overtake one another while they follow an avatar.
    if (entry.connection < old.connection) return outbox.close(entry, cause);
    if (old.gateway !== entry.gateway || old.seat !== entry.seat) outbox.close(old, cause);
    if (entry.session !== old.session) yield* this.close(avatar);
    avatar.seat(entry, this.caller.tick);
    this.changes.noteSession(avatar);
  }

  /** Has a player's avatar put away, for a back end that is removing it. */
  evict(player: string): void {
    const avatar = this.residents.avatars.get(this.residents.find({ player }));
    if (!avatar) return this.sleep.recall(player);
    avatar.kick('the player has been removed');
    this.changes.noteSession(avatar);
  }

  /** Before an avatar's rules. True if `open` must follow. */
  opens({ record, inputs }: Avatar): boolean {
    inputs.advance();
    return !record.open && record.seat !== 0 && record.kicked === undefined;
  }

  *open(avatar: Avatar): Work {
    avatar.setOpen(true);
    yield* this.callRule(avatar, 'connected');
  }

  /** After an avatar's rules. True if `end` must follow. */
  ends(avatar: Avatar): boolean {
    return avatar.countUnseen() > this.graceTicks || avatar.record.kicked !== undefined;
  }

  *end(avatar: Avatar): Work {
    yield* this.close(avatar);
    this.exits.logOut(avatar, this.caller.tick);
  }

  private *close(avatar: Avatar): Work {
    if (!avatar.record.open) return;
    avatar.setOpen(false);
    yield* this.callRule(avatar, 'disconnected');
    if (avatar.watches.length > 0) avatar.setWatches([]);
  }

  private *callRule(avatar: Avatar, name: 'connected' | 'disconnected'): Work {
    const rule = this.rulebook.kinds[this.rulebook.model.avatar.index][name];
    if (rule) yield* this.caller.call(avatar.index, name, rule);
    this.changes.noteSession(avatar);
  }

  /** Its gateway has checked them, perhaps against the schema before a patch. */
  private paramsOf(entry: SessionEntry): Named | undefined {
    const { params } = this.rulebook.model;
    try {
      return params.named(reviveRecord(params, entry.params));
    } catch (error) {
      this.outbox.add('refused', { id: entry.id, player: entry.player });
      this.outbox.close(entry, 'params', messageOf(error));
      return undefined;
    }
  }

  private *join(entry: SessionEntry): Work<Avatar | undefined> {
    const { caller, residents, rulebook } = this;
    const { model, rules } = rulebook;
    const { width, height } = model.spec.world;
    const params = this.paramsOf(entry);
    if (!params) return undefined;
    const state = rulebook.place(entry.id, model.avatar, model.avatar.all.initial, { x: width / 2, y: height / 2 });
    // It is in the region during `join`, so that it can set itself a timer.
    const index = residents.create(state, caller.tick + 1);
    const avatar = residents.makeAvatar(
      index,
      newRecord({ id: entry.player, claims: entry.claims }, entry.session),
      caller.tick,
    );
    const verdict = rules.join ? yield* caller.call(index, 'join', rules.join, { params }) : 'done';
    if (verdict === 'done') return avatar;

    residents.remove(index);
    this.outbox.add('refused', { id: entry.id, player: entry.player });
    this.outbox.close(entry, verdict, verdict === 'rejected' ? caller.rejection! : 'its join rule threw an error');
    return undefined;
  }
}

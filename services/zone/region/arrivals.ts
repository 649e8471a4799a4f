import type { Letter, SessionEntry } from '../../../lib/cluster/entries.ts';
import { nameOf, type Target, targetNamed } from '../../../lib/model/identity.ts';
import type { EntityState } from '../../../lib/model/state.ts';
import { NEEDS_LATER_SCHEMA } from '../../../lib/protocol/close-causes.ts';
import { messageOf } from '../../../lib/runtime/errors.ts';
import { NO_INDEX } from '../../../lib/runtime/id-index.ts';
import { openEntry } from '../../../lib/store/entries.ts';
import { INSTANCE_ALARM } from '../../../lib/store/store.ts';
import type { Work } from '../rules/game-call.ts';
import type { Troubles } from '../telemetry/troubles.ts';
import type { Changes } from './changes.ts';
import type { Mail } from './mail.ts';
import type { Outbox } from './outbox.ts';
import type { Residents } from './residents.ts';
import type { Landing, Routes } from './routes.ts';
import type { Rows } from './rows.ts';
import type { Sessions } from './sessions.ts';
import type { Shelf } from './shelf.ts';
import type { Sleep } from './sleep.ts';
import { checkLetter, checkLogin, checkRow, parseStored, type Row, type WokenRecord } from './stored-shapes.ts';
import { NeedsLaterSchema } from './surplus.ts';
import type { Surroundings } from './surroundings.ts';
import type { Woken } from './woken.ts';

/** An entry of the inbox, checked. It has one of these. */
interface Arrival {
  row?: Row;
  /** Goes with `row`: an instance has not let it in. */
  turnedBack?: boolean;
  letter?: Letter;
  /** Goes with `letter`: the player whose avatar is put away. */
  offline?: string;
  undeliverable?: Letter;
  login?: SessionEntry;
  sleeper?: { index: number; row: string; closed?: boolean };
  alarm?: Target;
  /** The row of a key whose kind only a later schema has. */
  stray?: Row;
  evicted?: string;
}

/** Takes in what a region's inbox holds: entities, messages, logins and sleepers. */
export class Arrivals {
  /** Avatars that could not be loaded, and why. They went back to the store as they were. */
  private readonly unfit = new Map<number, string>();

  constructor(
    private readonly surroundings: Surroundings,
    private readonly routes: Routes,
    private readonly rows: Rows,
    private readonly residents: Residents,
    private readonly changes: Changes,
    private readonly mail: Mail,
    private readonly outbox: Outbox,
    private readonly sessions: Sessions,
    private readonly woken: Woken,
    private readonly sleep: Sleep,
    private readonly shelf: Shelf,
    private readonly troubles: Troubles,
  ) {}

  /** Takes entries in order, and returns how many. */
  *take(entries: readonly string[], tick: number): Work<number> {
    for (const [taken, text] of entries.entries()) {
      const entry = this.open(text);
      if (entry?.row) {
        // Its old owner's clock is ahead of ours, and has run this tick for it already.
        if ((entry.row.carry?.tick ?? -1) >= tick) return taken;
        this.adopt(entry.row, entry.turnedBack === true, text.slice(1), tick);
      } else if (entry?.letter) {
        const letter = this.mail.revive(entry.letter, tick);
        if (letter) this.mail.receive(letter, tick, entry.offline);
      } else if (entry?.undeliverable) this.mail.giveUp(entry.undeliverable, tick);
      else if (entry?.sleeper) this.sleep.fill(entry.sleeper.index, entry.sleeper.row, entry.sleeper.closed, tick);
      else if (entry?.stray) this.shelf.putAway(entry.stray, tick);
      else if (entry?.evicted) this.sessions.evict(entry.evicted);
      else if (entry?.alarm) {
        if (this.woken.wake(entry.alarm) === NO_INDEX && this.rows.isBehind)
          this.shelf.remind(nameOf(entry.alarm), tick);
      } else if (entry?.login && this.unfit.has(entry.login.id)) {
        this.outbox.close(entry.login, 'failed', this.unfit.get(entry.login.id));
      } else if (entry?.login) yield* this.sessions.admit(entry.login, this.surroundings.region);
    }
    return entries.length;
  }

  /** Adds the entity of a row that has its mail and session in it, or forgets one that `migrate` has deleted. */
  settle(row: Row, state: EntityState | null, tick: number): number {
    const { residents, outbox } = this;
    if (row.woken) return this.settleWoken(row, row.woken, state, tick);
    const record = state && this.rows.reviveAvatar(state.kind, row.avatar);
    const index = state ? residents.add(state) : NO_INDEX;
    if (state) {
      const carry = this.rows.usable(row.carry, tick);
      residents.noteNewcomer(index, { state, carry });
      if (record) residents.makeAvatar(index, record, tick, carry);
    } else {
      outbox.add('despawned', row.id);
      if (row.avatar) outbox.add('refused', { id: row.id, player: row.avatar.player.id });
    }
    for (const stored of row.mail ?? []) {
      const letter = this.mail.revive(stored, tick);
      if (letter && state) this.mail.boxes.add(index, letter);
      else if (letter) this.mail.receive(letter, tick);
    }
    return index;
  }

  /** Has the next commit write an entity's row and session. */
  save(index: number): void {
    const avatar = this.residents.avatars.get(index);
    this.changes.noteEdit(index);
    if (avatar) this.changes.noteSession(avatar);
  }

  /** The id of a woken resident that is not added must not be given out before its records have gone. */
  retire(id: number): void {
    this.woken.retire(id);
  }

  private settleWoken({ id }: Row, record: WokenRecord, state: EntityState | null, tick: number): number {
    const index = state ? this.residents.add(state) : NO_INDEX;
    if (state) this.woken.describe(index, record, tick);
    else {
      this.retire(id);
      this.outbox.add('sleeps', { name: record.name, row: '' });
    }
    return index;
  }

  /** What is damaged becomes a dead letter, so that the entries behind it can go on. */
  private open(text: string): Arrival | undefined {
    try {
      const entry = openEntry(text);
      if (entry.type === 'letter') return { letter: checkLetter(entry.value), offline: entry.offline };
      if (entry.type === 'undeliverable') return { undeliverable: checkLetter(entry.value) };
      if (entry.type === 'session') return { login: checkLogin(entry.value) };
      if (entry.type === 'eviction') return { evicted: entry.player };
      // An instance's own has done its work by waking it.
      if (entry.type === 'alarm') return entry.name === INSTANCE_ALARM ? {} : { alarm: targetNamed(entry.name) };
      if (entry.type === 'sleeper') {
        const index = this.residents.find(entry.id);
        if (this.woken.records.get(index)?.waking) return { sleeper: { index, row: entry.row, closed: entry.closed } };
        if (entry.row === '') return {};
        const stray = checkRow(parseStored(entry.row));
        if (this.rows.isBehind && stray.woken && !this.rows.model.kinds.find(stray.kind)) return { stray };
        throw new Error("a sleeper's row has come, and nothing waits for it");
      }
      const row = checkRow(entry.value);
      if (this.residents.find(row.id) === NO_INDEX) return { row, turnedBack: 'turnedBack' in entry };
      throw new Error(`the entity ${row.id} has arrived where it is already`);
    } catch (error) {
      this.troubles.logger.error(
        { region: this.surroundings.region },
        `an entry in the inbox is damaged: ${messageOf(error)}`,
      );
      this.outbox.bury({ name: '(damaged)', payload: { text: text.slice(1) }, returned: 'damaged' });
      return undefined;
    }
  }

  private adopt(row: Row, turnedBack: boolean, text: string, tick: number): void {
    const { outbox, troubles, routes } = this;
    const { id, avatar, carry, space } = row;
    if (turnedBack && !space?.spawned) {
      troubles.metrics.overflows.inc({ queue: 'instances' });
      troubles.tooManyInstances.raise({ space: space?.name, entity: id });
    }
    try {
      const landing = routes.landingOf(row, turnedBack);
      if (landing) this.land(row, landing, tick);
      else {
        outbox.bury({ ...row, mail: undefined, carry: undefined, returned: 'closed' });
        this.settle(row, null, tick);
      }
    } catch (error) {
      const isLater = error instanceof NeedsLaterSchema;
      if (!isLater) troubles.errors.report(error, `migrate of a ${row.kind}`, id);
      if (avatar) {
        if (isLater) this.shelf.count('avatar');
        this.unfit.set(id, isLater ? NEEDS_LATER_SCHEMA : 'the stored avatar could not be migrated');
        const { region, site } = this.surroundings;
        const anchor = site.key === null ? region : routes.anchorOf(site, row, avatar);
        outbox.add('logouts', { id, player: avatar.player.id, region: anchor, row: text });
      } else if (isLater) this.shelf.keep(id, text);
      else {
        outbox.add('despawned', id);
        outbox.add('appends', { log: 'dead', entry: text });
      }
    }
    // An instance may have had to be opened first.
    if (carry && !space?.key && tick > carry.tick + 1) {
      troubles.metrics.lateHandoffs.inc();
      troubles.logger.debug({ entity: id, left: carry.tick, tick }, 'late handoff');
    }
  }

  private land(row: Row, { at, bound }: Landing, tick: number): void {
    // What it saw and said was for the place that it has not come to.
    const carry =
      row.carry && (at !== row || bound)
        ? { ...row.carry, track: undefined, members: undefined, events: undefined }
        : row.carry;
    const landed = { ...row, x: at.x, y: at.y, z: at.z, carry };
    const index = this.settle(landed, this.rows.decode(landed, (bound ?? this.surroundings.site).name), tick);
    if (index === NO_INDEX) return;
    this.save(index);
    if (bound) this.residents.passThrough(index, bound);
  }
}

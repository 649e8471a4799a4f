import type { Letter } from '../../../lib/cluster/entries.ts';
import type { EntityState } from '../../../lib/model/state.ts';
import { IndexList } from '../../../lib/runtime/columns.ts';
import { messageOf, SetupError } from '../../../lib/runtime/errors.ts';
import { NO_INDEX } from '../../../lib/runtime/id-index.ts';
import { PureCall, type Work } from '../rules/game-call.ts';
import type { Rulebook } from '../rules/rulebook.ts';
import type { Arrivals } from './arrivals.ts';
import type { Changes } from './changes.ts';
import type { Mail } from './mail.ts';
import type { Residents } from './residents.ts';
import { parseKey, type Rows } from './rows.ts';
import type { Shelf } from './shelf.ts';
import { type AvatarRecord, checkAvatar, checkLetter, checkRow, parseStored, type Row } from './stored-shapes.ts';
import { NeedsLaterSchema } from './surplus.ts';
import type { Surroundings } from './surroundings.ts';

/** A row that is more than a line in the columns, and so waits for the region's first tick to be known. */
interface HeldRow {
  row: Row;
  /** Undefined until it is decoded. One with maps waits for them, since they may be on a later page. */
  state?: EntityState | null | 'shelved';
}

/** Fills a region from its stored records, which come in any order, and again whenever they change. */
export class Records {
  /** The indices whose entity has come or gone since `takeRenewed`. */
  private readonly renewed = new IndexList();
  private readonly held = new Map<number, HeldRow>();
  private readonly sessions = new Map<number, AvatarRecord>();
  /** By key: the letters that `migrate` deletes, or can't take. */
  private readonly unusable = new Map<string, Letter>();

  constructor(
    private readonly surroundings: Surroundings,
    private readonly rulebook: Rulebook,
    private readonly rows: Rows,
    private readonly residents: Residents,
    private readonly changes: Changes,
    private readonly mail: Mail,
    private readonly arrivals: Arrivals,
    private readonly shelf: Shelf,
  ) {}

  get count(): number {
    const { residents, held, sessions, mail, unusable, changes } = this;
    return residents.entities.size + held.size + sessions.size + mail.boxes.count + unusable.size + changes.maps.count;
  }

  get renewedCount(): number {
    return this.renewed.size;
  }

  takeRenewed(visit: (index: number) => void): void {
    for (const index of this.renewed.items) visit(index);
    this.renewed.clear();
  }

  ids(): number[] {
    const { entities } = this.residents;
    return [...Array.from(entities.indices(), (index) => entities.idOf(index)), ...this.held.keys()];
  }

  /** The tick after the last that the region's old owner is known to have run. */
  get firstTick(): number {
    return [...this.held.values()].reduce((first, { row }) => Math.max(first, (row.carry?.tick ?? -1) + 1), 0);
  }

  /** Takes keys and texts by turns, where null deletes. Throws a SetupError if one is damaged, or `migrate` fails. */
  *apply(records: readonly (string | null)[]): Work {
    for (let i = 0; i < records.length; i += 2) {
      const [key, text] = [records[i]!, records[i + 1]];
      const { id, part } = parseKey(key);
      if (part === 'map') {
        this.check(() => this.changes.maps.load(id, key, text), '');
        continue;
      }
      if (part === 'row') this.forget(id);
      else if (part === 'session') this.sessions.delete(id);
      else if (!this.unusable.delete(key)) this.mail.boxes.restore(id, part, null);
      if (text === null) continue;

      if (part === 'session') this.sessions.set(id, this.check(checkAvatar, text));
      else if (part === 'row') {
        const row = this.check(checkRow, text);
        if (row.id !== id) throw this.damaged(`The row ${key} holds the entity ${row.id}`);
        if (row.apart) {
          this.held.set(id, { row });
          continue;
        }
        const call = new PureCall('migrate', id, () => this.decode(row));
        if (this.rulebook.migrates(row.v)) yield call;
        else call.run();
        this.put(
          row,
          this.orRefuse(row, () => call.result()),
        );
      } else {
        const stored = this.check(checkLetter, text);
        const call = new PureCall('migrate', id, () => this.rows.reviveLetter(stored));
        if (this.rulebook.migrates(stored.v)) yield call;
        else call.run();
        const letter = call.failed ? null : call.result();
        if (letter) this.mail.boxes.restore(id, part, letter);
        else this.unusable.set(key, stored);
      }
    }
  }

  /** Throws what `finish` would for a row, and changes nothing. All the records must have come. */
  rehearse(): void {
    for (const held of this.held.values()) this.stateOf(held);
  }

  /** Adds what was held back. */
  finish(tick: number): void {
    const { changes, arrivals, mail } = this;

    const strays: Letter[] = [];

    for (const [id, held] of this.held) {
      const state = this.stateOf(held);
      const { row } = held;
      const avatar = row.avatar ?? this.sessions.get(id);
      this.sessions.delete(id);
      if (state === 'shelved') {
        this.shelve({ ...row, avatar }, tick);
        continue;
      }
      if (row.apart) changes.maps.adopt(id, this.isCurrent(row) ? (state?.values ?? null) : null);
      const index = this.orRefuse(row, () => arrivals.settle({ ...row, avatar }, state, tick));
      if (index !== NO_INDEX) this.noteRewrite(index, row);
      else {
        changes.dropRecordsOf(id);
        strays.push(...(mail.boxes.takeAllOf(id) ?? []));
      }
    }
    // Only now, or one could wake what has yet to be added.
    for (const letter of strays) mail.receive(letter, tick);
    const [stray] = this.sessions.keys();
    if (stray !== undefined) throw this.damaged(`The entity ${stray} has a session, but is no avatar`);

    for (const [key, stored] of this.unusable) {
      // It fails again, and is then filed as a dead letter.
      mail.revive(stored, tick);
      changes.dropRecord(key);
    }
    this.held.clear();
    this.unusable.clear();
  }

  private stateOf(held: HeldRow): EntityState | null | 'shelved' {
    const { row } = held;
    return this.orRefuse(row, () => {
      if (held.state === undefined) held.state = this.decode(this.changes.maps.assemble(row));
      const { state } = held;
      if (!state || state === 'shelved' || row.woken) return state;
      return orShelved(() => (this.rows.reviveAvatar(state.kind, row.avatar ?? this.sessions.get(row.id)), state));
    });
  }

  private decode(row: Row): EntityState | null | 'shelved' {
    return orShelved(() => this.rows.decode(row, this.surroundings.site.name));
  }

  private isCurrent(row: Row): boolean {
    return row.v >= this.rulebook.model.spec.version;
  }

  /** An entity stays among the records as it is. An avatar or a key goes where a login or a message will look for it. */
  private shelve(row: Row, tick: number): void {
    const { changes, shelf } = this;
    const { boxes } = this.mail;
    const { id } = row;
    const leaves = row.avatar ?? row.woken;
    const whole = leaves && row.apart ? changes.maps.assemble(row) : row;
    if (row.apart) changes.maps.adopt(id, null);
    if (!leaves) {
      boxes.forget(id);
      return shelf.keep(id);
    }
    shelf.putAway({ ...whole, mail: [...(row.mail ?? []), ...(boxes.takeAllOf(id) ?? [])] }, tick);
    changes.dropRecordsOf(id);
    if (row.woken) this.arrivals.retire(id);
  }

  private noteRewrite(index: number, row: Row): void {
    const { changes, residents } = this;
    const letters = this.mail.boxes.lettersOf(index);
    const isCurrent = this.isCurrent(row);
    // Format 1 kept the session and the mail in the row. If the mail is not all as it was, that can't wait.
    if (row.avatar || !isCurrent || (row.mail && row.mail.length !== letters.length)) this.arrivals.save(index);
    else if (row.mail) changes.noteUnparted(index, letters);
    // Or it would be held back at every later load.
    else if (row.carry && !residents.isRestless(index)) changes.noteOutdated(index);
  }

  private forget(id: number): void {
    const { entities } = this.residents;
    const index = entities.find(id);
    if (index === NO_INDEX) return void this.held.delete(id);
    this.renewed.add(index);
    entities.remove(index);
    entities.recycle();
  }

  private put(row: Row, state: EntityState | null | 'shelved'): void {
    const { model } = this.rulebook;
    if (
      !state ||
      state === 'shelved' ||
      state.kind === model.avatar ||
      row.avatar ||
      row.mail ||
      row.carry ||
      row.woken
    ) {
      this.held.set(row.id, { row, state });
      return;
    }
    const index = this.residents.add(state);
    this.renewed.add(index);
    if (!this.isCurrent(row)) this.changes.noteOutdated(index);
  }

  private check<Shape>(checker: (value: unknown) => Shape, text: string): Shape {
    try {
      return checker(parseStored(text));
    } catch (cause) {
      throw this.damaged(messageOf(cause));
    }
  }

  private damaged(problem: string): SetupError {
    return new SetupError(
      `Region ${this.surroundings.region} can't be loaded. ${problem}. Mend that row, or restore a backup.`,
    );
  }

  private orRefuse<Result>({ kind, id, v }: Row, step: () => Result): Result {
    try {
      return step();
    } catch (cause) {
      const problem = `The stored ${kind} ${id} of version ${v} can't be loaded: ${messageOf(cause)}.`;
      throw new SetupError(`${problem} Mend the game's migrate(row, from). Nothing stored was changed.`, { cause });
    }
  }
}

function orShelved<Result>(step: () => Result): Result | 'shelved' {
  try {
    return step();
  } catch (error) {
    if (error instanceof NeedsLaterSchema) return 'shelved';
    throw error;
  }
}

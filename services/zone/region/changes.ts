import type { Letter } from '../../../lib/cluster/entries.ts';
import { type Entities, isUnseen } from '../../../lib/model/entities.ts';
import { IndexList } from '../../../lib/runtime/columns.ts';
import type { Commit } from '../../../lib/store/store.ts';
import type { Avatar } from './avatar.ts';
import { MapRecords } from './map-records.ts';
import { letterKey, rowKey, type Rows, sessionKey } from './rows.ts';
import type { Carry, WokenRecord } from './stored-shapes.ts';

/** A letter that waits for an entity. */
export interface FiledLetter {
  readonly holder: number;
  /** Rises with each letter in a region. */
  readonly serial: number;
  readonly letter: Letter;
}

/** What has happened in a region since it was last published, and since its last commit. Entities go by index. */
export class Changes {
  /** For publishing: those that came, went, moved or were written, and of them those that were written. */
  readonly touched = new IndexList();
  readonly edited = new IndexList();

  /** Those that have called `teleport`. */
  readonly leapt = new IndexList();
  readonly maps = new MapRecords();

  /** For the next commit. A mere move waits for a periodic one. */
  private readonly rows = new IndexList();
  private readonly moved = new IndexList();
  private readonly outdated: number[] = [];
  private readonly sessions = new Set<Avatar>();
  private readonly letters = new Set<FiledLetter>();
  /** By index: the letters that are still stored inside their entity's row, as format 1 had them. */
  private readonly unparted = new Map<number, readonly FiledLetter[]>();
  private saved: string[] = [];
  private deleted: string[] = [];

  constructor(
    private readonly entities: Entities,
    private readonly codec: Rows,
    /** By index. */
    private readonly woken: ReadonlyMap<number, WokenRecord>,
  ) {}

  get isUnsaved(): boolean {
    return (
      this.rows.size +
        this.moved.size +
        this.sessions.size +
        this.letters.size +
        this.saved.length +
        this.deleted.length >
      0
    );
  }

  get hasOutdated(): boolean {
    return this.outdated.length > 0;
  }

  /** Has the next commit write some of those rows anew, if the zone has time for it in this tick. */
  rewriteSome(tick: number): boolean {
    const count = this.outdated.length > 0 ? this.codec.allowRewrites(this.outdated.length, tick) : 0;
    for (let left = count; left > 0; left--) this.rows.add(this.outdated.pop()!);
    return count > 0;
  }

  noteEdit(index: number): void {
    this.rows.add(index);
    if (isUnseen(this.entities.idOf(index))) return;
    this.touched.add(index);
    this.edited.add(index);
  }

  noteMove(index: number): void {
    if (!isUnseen(this.entities.idOf(index))) this.touched.add(index);
    this.moved.add(index);
  }

  /** Something else of an entity's will be stored. Its moves must go with that, or a call could be stored in part. */
  noteEffect(index: number): void {
    if (this.moved.has(index)) this.rows.add(index);
  }

  noteOutdated(index: number): void {
    this.outdated.push(index);
  }

  /** These letters have just been noted, but are in the entity's stored row. They are written when that is. */
  noteUnparted(index: number, letters: readonly FiledLetter[]): void {
    for (const filed of letters) this.letters.delete(filed);
    this.unparted.set(index, [...letters]);
    this.noteOutdated(index);
  }

  /** To be called before an entity's letters change. If its stored row holds them, the next commit parts the two. */
  part(index: number): void {
    const letters = this.unparted.size > 0 && this.unparted.get(index);
    if (!letters) return;
    this.unparted.delete(index);
    this.rows.add(index);
    for (const filed of letters) this.letters.add(filed);
  }

  noteSession(avatar: Avatar): void {
    this.sessions.add(avatar);
    this.noteEffect(avatar.index);
  }

  noteLetter(filed: FiledLetter): void {
    this.letters.add(filed);
  }

  /** One that came and went between two commits is never stored. */
  dropLetter(filed: FiledLetter): void {
    if (!this.letters.delete(filed)) this.dropRecord(letterKey(filed.holder, filed.serial));
  }

  dropEntity(index: number, avatar: Avatar | undefined): void {
    const id = this.entities.idOf(index);
    if (!isUnseen(id)) this.touched.add(index);
    this.dropRecord(rowKey(id));
    this.maps.drop(id, this.deleted);
    if (!avatar) return;
    this.sessions.delete(avatar);
    this.dropRecord(sessionKey(id));
  }

  /** Those of an entity that `migrate` has deleted. */
  dropRecordsOf(id: number): void {
    this.deleted.push(rowKey(id), sessionKey(id));
    this.maps.drop(id, this.deleted);
  }

  saveRecord(key: string, text: string): void {
    this.saved.push(key, text);
  }

  dropRecord(key: string): void {
    this.deleted.push(key);
  }

  notePublished(): void {
    this.touched.clear();
    this.edited.clear();
    this.leapt.clear();
  }

  /** The records to write and to delete. `carries` are for a region's last commit, by index. */
  take(withMoves: boolean, carries?: ReadonlyMap<number, Carry>): Pick<Commit, 'saved' | 'deleted'> {
    const { entities, rows, saved, deleted } = this;
    if (withMoves) for (const index of this.moved.items) rows.add(index);
    if (withMoves) this.moved.clear();
    for (const index of carries?.keys() ?? []) rows.add(index);

    for (const index of rows.items) {
      if (!entities.isPresent(index)) continue;
      this.part(index);
      const state = entities.stateOf(index);
      const apart = this.maps.save(state, saved, deleted);
      const woken = isUnseen(state.id) ? this.woken.get(index) : undefined;
      saved.push(rowKey(state.id), this.codec.encode(state, { carry: carries?.get(index), apart, woken }));
    }
    for (const { id, record } of this.sessions) saved.push(sessionKey(id), JSON.stringify(record));
    for (const { holder, serial, letter } of this.letters)
      saved.push(letterKey(holder, serial), JSON.stringify(letter));
    if (!withMoves && rows.size > 0) this.moved.retain((index) => !rows.has(index));
    rows.clear();
    this.sessions.clear();
    this.letters.clear();
    [this.saved, this.deleted] = [[], []];
    return { saved, deleted };
  }
}

import { isKeyAddress, nameOf, type Target, targetNamed } from '../../../lib/model/identity.ts';
import type { Model } from '../../../lib/model/model.ts';
import { Agenda } from '../../../lib/runtime/agenda.ts';
import { NO_INDEX } from '../../../lib/runtime/id-index.ts';
import type { Rulebook } from '../rules/rulebook.ts';
import type { Changes } from './changes.ts';
import { entryCount } from './map-records.ts';
import type { Outbox } from './outbox.ts';
import type { Residents } from './residents.ts';
import type { WokenRecord } from './stored-shapes.ts';

/** A keyed entity sleeps when it has been idle this long, and longer for each entry that waking would have to read. */
const IDLE_MS = 5000;
const IDLE_MS_PER_ENTRY = 10;
/** Lives follow the tick, so that none comes again in another epoch. */
const LIVES_PER_TICK = 65_536;

/**
 * The residents that nobody sees: keyed entities, and avatars that are logged out. Each is here only because something
 * has woken it. It starts as a blank that holds its mail, until the store has sent its row.
 */
export class Woken {
  /** By index: when to see whether it can go back to sleep. */
  readonly bedtimes = new Agenda<number>();
  private readonly byName = new Map<string, number>();
  private lastId = 0;
  private lastLife = 0;

  constructor(
    /** By index. */
    readonly records: Map<number, WokenRecord>,
    private readonly rulebook: Rulebook,
    private readonly residents: Residents,
    private readonly changes: Changes,
    private readonly outbox: Outbox,
  ) {}

  get model(): Model {
    return this.rulebook.model;
  }

  find(target: Target): number {
    return this.byName.size > 0 ? (this.byName.get(nameOf(target)) ?? NO_INDEX) : NO_INDEX;
  }

  /** Its index, or NO_INDEX if the schema no longer has its kind. */
  wake(target: Target): number {
    const known = this.find(target);
    const blank = known === NO_INDEX && this.rulebook.blank(this.lastId - 1, target);
    if (!blank) return known;
    const [index, name] = [this.residents.add(blank), nameOf(target)];
    this.describe(index, { name, waking: true }, 0);
    this.changes.noteEdit(index);
    this.outbox.add('wakes', { name, id: blank.id });
    return index;
  }

  /** Says what an unseen resident is. */
  describe(index: number, record: WokenRecord, tick: number): void {
    const { entities } = this.residents;
    const target = targetNamed(record.name);
    this.records.set(index, record);
    this.byName.set(record.name, index);
    this.lastId = Math.min(this.lastId, entities.idOf(index));
    entities.identify(index, isKeyAddress(target) ? target : (record.kept?.id ?? 0));
    if (!record.waking) this.noteUse(index, tick);
  }

  /** An id that is being deleted must not be given out before that is stored. */
  retire(id: number): void {
    this.lastId = Math.min(this.lastId, id);
  }

  noteUse(index: number, tick: number): void {
    const { entities } = this.residents;
    const kind = entities.kindOf(index);
    const entries = entryCount(kind.all, entities.states.values[index]);
    const idleTicks = kind.keyed ? this.model.ticksIn(IDLE_MS + entries * IDLE_MS_PER_ENTRY) : 0;
    this.bedtimes.set(index, tick + idleTicks);
  }

  /** A keyed entity's life begins with its first write. */
  noteWrite(index: number, tick: number): void {
    const record = this.records.get(index);
    if (record && !record.kept) record.life ??= this.lastLife = Math.max(this.lastLife + 1, tick * LIVES_PER_TICK);
  }

  remove(index: number): void {
    this.byName.delete(this.records.get(index)!.name);
    this.records.delete(index);
    this.bedtimes.set(index, Infinity);
    this.residents.remove(index);
  }
}

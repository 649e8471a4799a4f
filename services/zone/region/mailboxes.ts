import type { Letter } from '../../../lib/cluster/entries.ts';
import type { Entities } from '../../../lib/model/entities.ts';
import { Agenda } from '../../../lib/runtime/agenda.ts';
import type { IndexList } from '../../../lib/runtime/columns.ts';
import { NO_INDEX } from '../../../lib/runtime/id-index.ts';
import type { Changes, FiledLetter } from './changes.ts';

/**
 * The messages and timers that wait in a region, for each entity by the tick at which they are due. They are kept by
 * id, so that a region that is loading can file them before their entity's row has come.
 */
export class Mailboxes {
  /** How many letters it holds. */
  count = 0;
  private readonly byId = new Map<number, FiledLetter[]>();
  private readonly agenda = new Agenda<number>();
  /** The indices of those whose first letter is due. They are off the agenda until they have none. */
  private readonly due = new Set<number>();
  private serial = 0;

  constructor(
    private readonly entities: Entities,
    private readonly changes: Changes,
  ) {}

  /** The first tick at which some letter is due. */
  get nextTick(): number {
    return this.due.size > 0 ? 0 : this.agenda.nextTick;
  }

  lettersOf(index: number): readonly FiledLetter[] {
    return this.byId.get(this.entities.idOf(index)) ?? [];
  }

  add(index: number, letter: Letter): void {
    const filed = { holder: this.entities.idOf(index), serial: ++this.serial, letter };
    this.changes.part(index);
    this.changes.noteLetter(filed);
    this.insert(filed, this.isDue(index));
  }

  /** Stores a letter for an entity that is not loaded. */
  store(holder: number, letter: Letter): void {
    this.changes.noteLetter({ holder, serial: ++this.serial, letter });
  }

  /** Leaves the letters of such an entity where they are stored. */
  forget(holder: number): void {
    this.count -= this.byId.get(holder)?.length ?? 0;
    this.schedule(holder, []);
  }

  /** While the region loads: replaces one of its stored letters, or (null) forgets it. */
  restore(holder: number, serial: number, letter: Letter | null): void {
    const mailbox = this.byId.get(holder) ?? [];
    let place = serial > this.serial ? -1 : mailbox.length - 1;
    while (place >= 0 && mailbox[place].serial !== serial) place--;
    this.serial = Math.max(this.serial, serial);
    if (place >= 0) {
      mailbox.splice(place, 1);
      this.count--;
      this.schedule(holder, mailbox);
    }
    if (letter) this.insert({ holder, serial, letter }, false);
  }

  /** Adds to `awake` each entity whose mail has fallen due. The mail of one that is not here goes to `onStray`. */
  wake(tick: number, awake: IndexList, onStray: (letter: Letter) => void): void {
    for (let id; (id = this.agenda.takeDue(tick)) !== undefined;) {
      const index = this.entities.find(id);
      if (index === NO_INDEX) this.takeAllOf(id)?.forEach(onStray);
      else {
        this.due.add(index);
        awake.add(index);
      }
    }
  }

  isDue(index: number): boolean {
    return this.due.size > 0 && this.due.has(index);
  }

  takeFirst(index: number, tick: number): void {
    const id = this.entities.idOf(index);
    const mailbox = this.byId.get(id)!;
    this.changes.part(index);
    this.changes.dropLetter(mailbox.shift()!);
    this.count--;
    if (mailbox.length > 0 && mailbox[0].letter.due <= tick) return;
    this.due.delete(index);
    this.schedule(id, mailbox);
  }

  takeSome(index: number, isTaken: (letter: Letter) => boolean, tick: number): Letter[] {
    const id = this.entities.idOf(index);
    const mailbox = this.lettersOf(index);
    const taken = mailbox.filter(({ letter }) => isTaken(letter));
    const left = mailbox.filter(({ letter }) => !isTaken(letter));
    this.count -= taken.length;
    this.byId.set(id, left);
    for (const filed of taken) this.changes.dropLetter(filed);
    if (!this.isDue(index) || !(left[0]?.letter.due <= tick)) {
      this.due.delete(index);
      this.schedule(id, left);
    }
    return taken.map(({ letter }) => letter);
  }

  takeAll(index: number): Letter[] | undefined {
    this.due.delete(index);
    this.changes.part(index);
    return this.takeAllOf(this.entities.idOf(index));
  }

  takeAllOf(id: number): Letter[] | undefined {
    const mailbox = this.byId.get(id);
    if (!mailbox) return undefined;
    this.count -= mailbox.length;
    this.schedule(id, []);
    for (const filed of mailbox) this.changes.dropLetter(filed);
    return mailbox.map(({ letter }) => letter);
  }

  private insert(filed: FiledLetter, isDue: boolean): void {
    const { holder, serial, letter } = filed;
    const mailbox = this.byId.get(holder);
    let place = 0;
    for (let end = mailbox?.length ?? 0; place < end;) {
      const middle = (place + end) >>> 1;
      const other = mailbox![middle];
      if ((other.letter.due - letter.due || other.serial - serial) < 0) place = middle + 1;
      else end = middle;
    }
    if (mailbox) mailbox.splice(place, 0, filed);
    else this.byId.set(holder, [filed]);
    this.count++;
    if (place === 0 && !isDue) this.agenda.set(holder, letter.due);
  }

  private schedule(id: number, mailbox: readonly FiledLetter[]): void {
    if (mailbox.length === 0) this.byId.delete(id);
    this.agenda.set(id, mailbox.length > 0 ? mailbox[0].letter.due : Infinity);
  }
}

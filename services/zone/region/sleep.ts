import { offlineOf } from '../../../lib/cluster/entries.ts';
import { isKeyAddress, type KeyAddress, targetNamed } from '../../../lib/model/identity.ts';
import { NO_INDEX } from '../../../lib/runtime/id-index.ts';
import { LIMITS } from '../../../lib/store/store.ts';
import type { Troubles } from '../telemetry/troubles.ts';
import type { Changes } from './changes.ts';
import type { Mail } from './mail.ts';
import type { Moments } from './moments.ts';
import type { Outbox } from './outbox.ts';
import type { Residents } from './residents.ts';
import type { Rows } from './rows.ts';
import { SHELF_RETRY_MS } from './shelf.ts';
import { checkRow, parseStored, type Row } from './stored-shapes.ts';
import { NeedsLaterSchema } from './surplus.ts';
import type { Woken } from './woken.ts';

/** Of those that are due, this many go in one tick, so that no commit is huge. */
const SLEEPS_PER_TICK = 1000;

/** Moves the unseen between the store and their region. */
export class Sleep {
  constructor(
    private readonly region: number,
    private readonly rows: Rows,
    private readonly woken: Woken,
    private readonly residents: Residents,
    private readonly changes: Changes,
    private readonly mail: Mail,
    private readonly outbox: Outbox,
    private readonly moments: Moments,
    private readonly troubles: Troubles,
  ) {}

  /** Takes what the store has sent for a blank. `text` is empty if it has nothing. An avatar's instance may have `closed`. */
  fill(index: number, text: string, closed: boolean | undefined, tick: number): void {
    const { woken, mail, residents } = this;
    const { name } = woken.records.get(index)!;
    const kind = residents.entities.kindOf(index);
    const arrived = mail.boxes.takeAll(index) ?? [];
    if (text === '' && !kind.keyed) {
      // Its player has logged in meanwhile.
      woken.remove(index);
      for (const letter of arrived) mail.send(letter, tick);
      return;
    }
    try {
      if (text === '') woken.describe(index, { name }, tick);
      else this.restore(index, name, checkRow(parseStored(text)), closed, tick);
    } catch (error) {
      if (error instanceof NeedsLaterSchema) this.troubles.metrics.shelved.inc({ what: kind.keyed ? 'key' : 'avatar' });
      else this.troubles.errors.report(error, `migrate of a ${kind.name}`);
      this.refuse(index, text, tick);
      for (const letter of arrived) mail.giveBack(letter, 'failed', tick);
      return;
    }
    for (const letter of arrived) mail.boxes.add(index, letter);
    this.changes.noteEdit(index);
    if (this.moments.isWatched(index)) this.moments.watch(index);
    this.troubles.metrics.wakes.inc({ what: kind.keyed ? 'key' : 'avatar' });
  }

  /** After a tick's rules: puts away those that have been idle for long enough. */
  step(tick: number): void {
    const { woken, rows, mail } = this;
    // Sooner than this, its alarm would ring at once.
    const soon = tick + rows.model.ticksIn(2 * LIMITS.alarmLeadMs);
    for (let left = SLEEPS_PER_TICK, index; left > 0 && (index = woken.bedtimes.takeDue(tick)) !== undefined; left--) {
      const due = mail.boxes.lettersOf(index)[0]?.letter.due ?? Infinity;
      if (this.moments.isWatched(index)) woken.noteUse(index, tick);
      else if (due <= soon) woken.bedtimes.set(index, Math.max(due, tick + 1));
      else this.putAway(index);
    }
  }

  /** Gives an avatar back at once, because its player is logging in. */
  recall(player: string): void {
    const index = this.woken.find({ player });
    if (index !== NO_INDEX && this.woken.records.get(index)!.kept) this.putAway(index);
  }

  private restore(index: number, name: string, row: Row, closed: boolean | undefined, tick: number): void {
    const { rows, woken, mail } = this;
    const { entities } = this.residents;
    const letters = row.mail ?? [];
    const kept = row.avatar && {
      id: row.id,
      avatar: row.avatar,
      mail: letters.filter((letter) => !offlineOf(letter)),
      space: row.space,
      closed,
    };
    const record = { name, life: row.woken?.life, kept };
    const state = rows.decode({ ...row, woken: record });
    if (state?.kind !== entities.kindOf(index) || state.kind.keyed === !!kept)
      throw new Error(`the row of ${name} is of another kind`);
    entities.states.set(index, state, state.values);
    woken.describe(index, record, tick);
    for (const stored of kept ? letters.filter(offlineOf) : letters) {
      const letter = mail.revive(stored, tick);
      if (letter) mail.boxes.add(index, letter);
    }
  }

  /** The row goes back as it was. */
  private refuse(index: number, row: string, tick: number): void {
    const { outbox, region } = this;
    const { name } = this.woken.records.get(index)!;
    const target = targetNamed(name) as KeyAddress | { player: string };
    outbox.add('sleeps', { name, row: isKeyAddress(target) ? row : `${region} ${row}` });
    if (row.includes('"mail":[{'))
      outbox.add('alarms', { name, region, atMs: tick * this.rows.model.tickMs + SHELF_RETRY_MS });
    if (this.moments.isWatched(index)) this.moments.noteExit(index, { reason: 'lost' }, tick);
    this.woken.remove(index);
  }

  private putAway(index: number): void {
    const { outbox, region, rows } = this;
    const { name, life, kept } = this.woken.records.get(index)!;
    const state = this.residents.entities.stateOf(index);
    const mail = this.mail.boxes.takeAll(index);
    this.woken.remove(index);
    if (mail) outbox.add('alarms', { name, region, atMs: mail[0].due * rows.model.tickMs });
    if (kept) {
      const row = rows.encode(
        { ...state, id: kept.id },
        { space: kept.space, avatar: kept.avatar, mail: [...kept.mail, ...(mail ?? [])] },
      );
      outbox.add('sleeps', { name, row: `${region} ${row}` });
    } else {
      const isStored = mail || life !== undefined;
      outbox.add('sleeps', { name, row: isStored ? rows.encode(state, { mail, woken: { name, life } }) : '' });
    }
  }
}

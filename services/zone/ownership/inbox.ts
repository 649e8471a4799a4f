import type { SessionEntry } from '../../../lib/cluster/entries.ts';
import type { Cancel } from '../../../lib/runtime/clock.ts';
import { messageOf } from '../../../lib/runtime/errors.ts';
import { ENTRY, LIMITS } from '../../../lib/store/store.ts';
import type { Environment } from '../environment.ts';
import type { Work } from '../rules/game-call.ts';
import type { Sessions } from '../rules/sessions.ts';
import type { Region } from './region.ts';
import type { Row } from './rows.ts';
import { parseLetter, parseRow, parseSession } from './stored-shapes.ts';

/** The entities, messages and logins that the store holds for one region. A commit says how many have been taken. */
export class Inbox {
  /** See `InboxRead`. */
  lastMark = 0;
  private reads = 0;
  private entries: string[] = [];
  private reading = false;
  /** There may be entries that have not been read. */
  private behind = true;
  private stopListening: Cancel | null = null;
  /** Avatars that `migrate` could not bring up to date. They went back to the store as they were. */
  private readonly unfit = new Set<number>();

  constructor(
    private readonly environment: Environment,
    private readonly region: Region,
    /** The position of the first entry that has not been taken. */
    public cursor: number,
  ) {}

  open(): void {
    this.stopListening = this.environment.store.listen(`inbox:${this.region.index}`, () => this.readUpTo(Infinity));
    this.read();
  }

  close(): void {
    this.stopListening?.();
    this.stopListening = null;
  }

  /** Every commit reports the inbox's end, which makes up for a bell that was lost. */
  readUpTo(end: number): void {
    if (end > this.cursor + this.entries.length) this.behind = true;
    this.read();
  }

  /** Takes what has been read, in order. */
  *take(tick: number, sessions: Sessions): Work {
    let taken = 0;
    for (const entry of this.entries) {
      const text = entry.slice(1);
      if (entry[0] === ENTRY.entity) {
        const row = this.parse(parseRow, text);
        // Its old owner's clock is ahead of ours, and has run this tick for it already.
        if ((row?.carry?.tick ?? -1) >= tick) break;
        if (row) this.adopt(row, text, tick);
      } else if (entry[0] === ENTRY.letter) {
        const letter = this.parse(parseLetter, text);
        if (letter) this.region.receive(letter);
      } else {
        const login = this.parse(parseSession, text);
        if (login) yield* this.admit(login, sessions);
      }
      taken++;
    }
    this.cursor += taken;
    if (taken > 0) this.entries = this.entries.slice(taken);
    this.read();
  }

  /** What is damaged becomes a dead letter, so that the entries behind it can go on. */
  private parse<Entry>(parser: (text: string) => Entry, text: string): Entry | undefined {
    try {
      return parser(text);
    } catch (error) {
      this.environment.logger.error({ region: this.region.index }, messageOf(error));
      this.region.outbox.append('dead', JSON.stringify({ name: '(damaged)', payload: { text }, returned: 'damaged' }));
      return undefined;
    }
  }

  private *admit(entry: SessionEntry, sessions: Sessions): Work {
    if (this.unfit.has(entry.id)) this.region.outbox.close(entry, 'failed', 'the stored avatar could not be migrated');
    else yield* sessions.admit(entry);
  }

  private adopt(row: Row, text: string, tick: number): void {
    const { region, environment } = this;
    const { id, avatar, carry } = row;
    try {
      const entity = region.restore(row, tick);
      if (entity) region.noteChange(entity);
    } catch (error) {
      environment.errors.report(error, `migrate of a ${row.kind}`, id);
      if (avatar) {
        this.unfit.add(id);
        region.outbox.contents.logouts.push({ id, player: avatar.player.id, region: region.index, row: text });
      } else {
        region.outbox.contents.despawned.push(id);
        region.outbox.append('dead', text);
      }
    }
    if (carry && tick > carry.tick + 1) {
      environment.metrics.lateHandoffs.inc();
      environment.logger.debug({ entity: id, left: carry.tick, tick }, 'late handoff');
    }
  }

  private read(): void {
    if (!this.behind || this.reading || !this.stopListening || this.entries.length >= LIMITS.readEntries) return;
    const { index, epoch } = this.region;
    this.reading = true;
    this.behind = false;
    const [mark, cursor] = [++this.reads, this.cursor + this.entries.length];
    this.environment.store.readInbox({ region: index, epoch, cursor, mark, lastMark: this.lastMark }).then(
      (entries) => {
        this.reading = false;
        if (entries === 'stale') {
          this.region.stale = true;
          return;
        }
        if (entries.length > 0) this.lastMark = mark;
        this.entries = this.entries.concat(entries);
        this.behind ||= entries.length === LIMITS.readEntries;
        this.read();
      },
      () => {
        // The next tick tries again.
        this.reading = false;
        this.behind = true;
      },
    );
  }
}

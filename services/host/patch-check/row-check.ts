import { isBehind, type StoredSchemas } from '../../../lib/cluster/schema-record.ts';
import { targetNamed } from '../../../lib/model/identity.ts';
import { Model } from '../../../lib/model/model.ts';
import { systemClock } from '../../../lib/runtime/clock.ts';
import { messageOf } from '../../../lib/runtime/errors.ts';
import type { Game } from '../../../lib/schema/game.ts';
import { instanceNamed } from '../../../lib/schema/spaces.ts';
import { openEntry } from '../../../lib/store/entries.ts';
import type { Store } from '../../../lib/store/store.ts';
import { Atlas } from '../../../lib/topology/atlas.ts';
import { parseKey, Rows } from '../../zone/region/rows.ts';
import { checkLetter, checkRow, parseStored, type Row } from '../../zone/region/stored-shapes.ts';
import { NeedsLaterSchema } from '../../zone/region/surplus.ts';
import { Rulebook } from '../../zone/rules/rulebook.ts';
import { DEFAULT_RULE_TIMEOUT_MS, Watchdog } from '../../zone/rules/watchdog.ts';
import { readRow } from '../back-end/stored-rows.ts';

const MOST_EXAMPLES = 10;

export interface RowReport {
  /** Entities, keys and messages. */
  rows: number;
  /** Of those: the ones that `migrate` deletes, that only a later schema can hold, and that can't be taken. */
  deleted: number;
  shelved: number;
  failed: number;
  /** The first that failed. */
  examples: string[];
}

/** Tries a game on all that a world has stored, as its zones would load it. It writes nothing. */
export class RowCheck {
  readonly report: RowReport = { rows: 0, deleted: 0, shelved: 0, failed: 0, examples: [] };
  private readonly rows: Rows;

  constructor(
    private readonly store: Store,
    game: Game,
    private readonly schemas: StoredSchemas,
  ) {
    const watchdog = new Watchdog({
      limitMs: DEFAULT_RULE_TIMEOUT_MS,
      clock: systemClock,
      onStall: () => {},
      onStop: () => {},
    });
    this.rows = new Rows(new Rulebook(new Model(game.schema.spec), game.rules, watchdog));
    this.rows.isBehind = isBehind(schemas);
  }

  async run(): Promise<RowReport> {
    const { current, later = [] } = this.schemas;
    const atlases = [current, ...later].map((spec) => new Atlas(spec));
    const spaceOf = (region: number): string => atlases.flatMap((atlas) => atlas.gridOf(region)?.name ?? [])[0];
    for await (const page of this.pagesOf('regions'))
      for (const [region] of page) await this.checkRegion(region, spaceOf(Number(region)));
    for await (const page of this.pagesOf('instances')) {
      for (const [id, text] of page)
        await this.checkRegion(id, instanceNamed((JSON.parse(text) as { name: string }).name, 0).name);
    }
    for await (const page of this.pagesOf('keyed')) {
      for (const [name, text] of page)
        if (!text.startsWith('*')) this.checkRow(`the key ${name}`, () => parseStored(text));
    }
    for await (const page of this.pagesOf('avatars')) {
      const mailboxes = await this.store.readLists(page.map(([player]) => `mailbox:${player}` as const));
      for (const [i, [player, text]] of page.entries()) {
        const row = text.slice(text.indexOf(' ') + 1);
        if (!row.startsWith('*')) this.checkRow(`the avatar of ${player}`, () => parseStored(row));
        this.checkEntries(mailboxes[i]);
      }
    }
    return this.report;
  }

  private async *pagesOf(hash: Parameters<Store['scan']>[0]): AsyncGenerator<[string, string][]> {
    let cursor = '0';
    do {
      const [next, pairs] = await this.store.scan(hash, cursor);
      yield pairs.flatMap((field, i) => (i % 2 === 0 ? [[field, pairs[i + 1]] as [string, string]] : []));
      cursor = next;
    } while (cursor !== '0');
  }

  private async checkRegion(region: string, space: string): Promise<void> {
    for await (const page of this.pagesOf(`rows:${region}`)) {
      for (const [key, text] of page) {
        const { id, part } = parseKey(key);
        if (typeof part === 'number') this.checkLetter(() => parseStored(text));
        if (part !== 'row') continue;
        const stored = parseStored(text) as Row;
        const { apart, woken } = stored;
        const row = apart ? await readRow(this.store, this.rows.model, woken ? targetNamed(woken.name) : id) : stored;
        if (row && !woken?.waking) this.checkRow(woken ? woken.name : `the ${stored.kind} ${id}`, () => row, space);
      }
    }
    this.checkEntries((await this.store.readLists([`inbox:${region}`]))[0]);
  }

  private checkEntries(entries: readonly string[]): void {
    for (const text of entries) {
      if ('LRO'.includes(text[0])) this.checkLetter(() => (openEntry(text) as { value: unknown }).value);
      else if ('EB'.includes(text[0])) this.checkRow('an entity on its way', () => parseStored(text.slice(1)));
    }
  }

  private checkRow(what: string, read: () => unknown, space?: string): void {
    this.attempt(what, () => {
      const row = checkRow(read());
      for (const letter of [...(row.mail ?? []), ...(row.woken?.kept?.mail ?? [])]) this.checkLetter(() => letter);
      const state = this.rows.decode(row, row.space?.name ?? space);
      if (state && row.avatar) this.rows.reviveAvatar(state.kind, row.avatar);
      return state !== null;
    });
  }

  private checkLetter(read: () => unknown): void {
    let name = '';
    this.attempt(
      () => `the message ${name}`.trim(),
      () => {
        const stored = checkLetter(read());
        name = stored.name;
        const letter = this.rows.reviveLetter(stored);
        if (letter?.unknown) throw new NeedsLaterSchema();
        return letter !== null;
      },
    );
  }

  private attempt(what: string | (() => string), isKept: () => boolean): void {
    const { report } = this;
    report.rows++;
    try {
      if (!isKept()) report.deleted++;
    } catch (error) {
      if (error instanceof NeedsLaterSchema) report.shelved++;
      else if (++report.failed <= MOST_EXAMPLES)
        report.examples.push(`${typeof what === 'string' ? what : what()}: ${messageOf(error)}`);
    }
  }
}

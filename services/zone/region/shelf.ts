import type { Counter } from 'prom-client';
import { nameOf, type Target } from '../../../lib/model/identity.ts';
import { NEEDS_LATER_SCHEMA } from '../../../lib/protocol/close-causes.ts';
import type { Changes } from './changes.ts';
import type { Outbox } from './outbox.ts';
import type { Routes } from './routes.ts';
import { rowKey, storedSpace } from './rows.ts';
import type { Destination, Row } from './stored-shapes.ts';
import type { Surroundings } from './surroundings.ts';

/** How long what can't be loaded rests before its timers are tried again. */
export const SHELF_RETRY_MS = 60_000;

/** Keeps stored, and out of play, what only a schema that the world has gone back from can hold. */
export class Shelf {
  /** The entities that stay among the region's records. */
  private readonly ids = new Set<number>();

  constructor(
    private readonly surroundings: Surroundings,
    private readonly routes: Routes,
    private readonly changes: Changes,
    private readonly outbox: Outbox,
    private readonly tickMs: number,
    private readonly counter: Counter,
  ) {}

  get size(): number {
    return this.ids.size;
  }

  has(target: Target | null): boolean {
    return this.ids.size > 0 && this.ids.has(target as number);
  }

  count(what: 'entity' | 'avatar' | 'key' | 'message'): void {
    this.counter.inc({ what });
  }

  /** `text` is its row, if that has just arrived. */
  keep(id: number, text?: string): void {
    this.ids.add(id);
    this.count('entity');
    if (text) this.changes.saveRecord(rowKey(id), text);
  }

  /** Takes the row of an avatar or a keyed entity, with its maps, its mail and its session in it. */
  putAway({ woken, space, ...row }: Row, tick: number): void {
    const { outbox } = this;
    const { region, site } = this.surroundings;
    const mail = [...(woken?.kept?.mail ?? []), ...(row.mail ?? [])];
    const whole = { ...row, mail, apart: undefined, carry: undefined };
    const placed = (at: Destination | undefined, rest: object): string =>
      JSON.stringify({ space: storedSpace(at), ...whole, ...rest });
    const name = woken?.name ?? nameOf({ player: row.avatar!.player.id });
    const home = woken ? region : this.routes.anchorOf(site, row, row.avatar);
    this.count(woken && !woken.kept ? 'key' : 'avatar');
    if (mail.length > 0) this.remind(name, tick, home);
    if (woken?.kept) {
      const { id, avatar } = woken.kept;
      outbox.add('sleeps', { name, row: `${region} ${placed(woken.kept.space, { id, avatar })}` });
    } else if (woken) outbox.add('sleeps', { name, row: JSON.stringify({ ...whole, woken }) });
    else {
      const avatar = row.avatar!;
      outbox.close(avatar, 'failed', NEEDS_LATER_SCHEMA);
      outbox.add('logouts', {
        id: row.id,
        player: avatar.player.id,
        region: home,
        row: placed(space ?? site, { avatar: { ...avatar, seat: 0 } }),
      });
    }
  }

  /** Has a sleeper's timers tried again later. */
  remind(name: string, tick: number, region = this.surroundings.region): void {
    this.outbox.add('alarms', { name, region, atMs: tick * this.tickMs + SHELF_RETRY_MS });
  }
}

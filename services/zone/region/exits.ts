import { offlineOf } from '../../../lib/cluster/entries.ts';
import { nameOf } from '../../../lib/model/identity.ts';
import { worldPointOf } from '../../../lib/model/units.ts';
import { FIRST_INSTANCE, type Site } from '../../../lib/schema/spaces.ts';
import type { Avatar } from './avatar.ts';
import type { Mailboxes } from './mailboxes.ts';
import type { Moments } from './moments.ts';
import type { Outbox } from './outbox.ts';
import type { Residents } from './residents.ts';
import type { Routes } from './routes.ts';
import type { Rows } from './rows.ts';
import type { Carry, Destination, Row } from './stored-shapes.ts';

/** What an entity's publisher adds to its carry. */
export type Momentum = Pick<Carry, 'track' | 'leaps' | 'members' | 'events'>;

/** The ways out of a region for an entity that lives on. Its row then takes its mail and its session along. */
export class Exits {
  constructor(
    private readonly rows: Rows,
    private readonly residents: Residents,
    private readonly mailboxes: Mailboxes,
    private readonly outbox: Outbox,
    private readonly moments: Moments,
    private readonly site: Site,
    private readonly routes: Routes,
  ) {}

  carryOf(index: number, momentum: Momentum, tick: number): Carry {
    return this.rows.carry(tick, { ...momentum, ...this.residents.avatars.get(index)?.carried() });
  }

  /**
   * To a region of this space, or to the space that it is bound for. One that did not walk there has no track, and is shown
   * a tick later. Returns its next region, which is `FIRST_INSTANCE` if only the store can tell.
   */
  depart(index: number, to: number | Destination, momentum: Momentum, tick: number): number {
    const avatar = this.residents.avatars.get(index);
    if (avatar) this.outbox.replyNow(avatar, momentum.track ? tick : tick + 1);
    const state = this.residents.entities.stateOf(index);
    const way =
      typeof to === 'number'
        ? { region: to }
        : this.routes.wayTo(to, worldPointOf(state, this.rows.model.units), avatar?.record);
    const space = typeof to === 'number' ? this.site : to;
    const region = space.key === null ? way.region : FIRST_INSTANCE;
    const extras = {
      space,
      mail: this.mailboxes.takeAll(index),
      avatar: avatar?.record,
      carry: this.carryOf(index, momentum, tick),
    };
    this.moments.noteExit(index, { reason: 'moved', region }, tick);
    this.residents.remove(index, true);
    this.outbox.add('departures', { id: state.id, ...way, row: this.rows.encode(state, extras) });
    return region;
  }

  /** Keeps its row as a dead letter. */
  bury(index: number): void {
    const row = this.rows.encode(this.residents.entities.stateOf(index), { space: this.site });
    this.outbox.bury({ ...(JSON.parse(row) as Row), returned: 'closed' });
  }

  /** To the store, until its player's next login. */
  logOut(avatar: Avatar, tick: number): void {
    const { id, index, record, player } = avatar;
    this.outbox.replyNow(avatar, tick);
    this.outbox.close(record, record.kicked === undefined ? 'unavailable' : 'kicked', record.kicked);
    const state = this.residents.entities.stateOf(index);
    const mail = this.mailboxes.takeAll(index);
    const space = this.residents.bound.get(index) ?? this.site;
    const row = this.rows.encode(state, { space, mail, avatar: { ...record, seat: 0, events: [] } });
    const region = this.routes.anchorOf(space, worldPointOf(state, this.rows.model.units), record);
    const next = mail?.find(offlineOf);
    avatar.unseat();
    this.moments.noteExit(index, { reason: 'offline' }, tick);
    this.residents.remove(index);
    this.outbox.add('logouts', { id, region, player: player.id, row });
    if (next)
      this.outbox.add('alarms', {
        name: nameOf({ player: player.id }),
        region,
        atMs: next.due * this.rows.model.tickMs,
      });
  }
}

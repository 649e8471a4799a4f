import { offlineOf } from '../../../lib/cluster/entries.ts';
import { nameOf } from '../../../lib/model/identity.ts';
import type { Avatar } from './avatar.ts';
import type { Surroundings } from './mail.ts';
import type { Mailboxes } from './mailboxes.ts';
import type { Moments } from './moments.ts';
import type { Outbox } from './outbox.ts';
import type { Residents } from './residents.ts';
import type { Rows } from './rows.ts';
import type { Carry } from './stored-shapes.ts';

/** What an entity's publisher adds to its carry. */
export type Momentum = Pick<Carry, 'track' | 'members' | 'events'>;

/** The ways out of a region for an entity that lives on. Its row then takes its mail and its session along. */
export class Exits {
  constructor(
    private readonly rows: Rows,
    private readonly residents: Residents,
    private readonly mailboxes: Mailboxes,
    private readonly outbox: Outbox,
    private readonly moments: Moments,
    private readonly surroundings: Surroundings,
  ) {}

  carryOf(index: number, momentum: Momentum, tick: number): Carry {
    return this.rows.carry(tick, { ...momentum, ...this.residents.avatars.get(index)?.carried() });
  }

  /** To another region. One that did not walk there has no track, and is shown a tick later. */
  depart(index: number, region: number, momentum: Momentum, tick: number): void {
    const avatar = this.residents.avatars.get(index);
    if (avatar) this.outbox.replyNow(avatar, momentum.track ? tick : tick + 1);
    const state = this.residents.entities.stateOf(index);
    const extras = {
      mail: this.mailboxes.takeAll(index),
      avatar: avatar?.record,
      carry: this.carryOf(index, momentum, tick),
    };
    this.moments.noteExit(index, { reason: 'moved', region }, tick);
    this.residents.remove(index, true);
    this.outbox.add('departures', { id: state.id, region, row: this.rows.encode(state, extras) });
  }

  /** To the store, until its player's next login. */
  logOut(avatar: Avatar, tick: number): void {
    const { id, index, record, player } = avatar;
    this.outbox.replyNow(avatar, tick);
    this.outbox.close(record, record.kicked === undefined ? 'unavailable' : 'kicked', record.kicked);
    const state = this.residents.entities.stateOf(index);
    const mail = this.mailboxes.takeAll(index);
    const row = this.rows.encode(state, { mail, avatar: { ...record, seat: 0, events: [] } });
    const region = this.surroundings.regionAt(state);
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

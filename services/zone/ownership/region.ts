import type { Letter } from '../../../lib/cluster/entries.ts';
import type { LoadedRegion } from '../../../lib/store/store.ts';
import type { GameEvent } from '../../../lib/protocol/commands.ts';
import { OutgoingBorders } from '../borders/outgoing.ts';
import type { Environment } from '../environment.ts';
import type { Entity } from '../rules/entity.ts';
import { Mail } from '../rules/mail.ts';
import { Committer } from './committer.ts';
import { Inbox } from './inbox.ts';
import { Outbox } from './outbox.ts';
import { Publisher } from './publisher.ts';
import { RegionEvents } from './region-events.ts';
import { RegionLoad } from './region-load.ts';
import { decodeRow, encodeRow, reviveLetter, type Row } from './rows.ts';

/** One region under one epoch: its entities, and the parts that move them in, out and into the store. */
export class Region {
  readonly epoch: number;
  readonly entities = new Map<number, Entity>();
  /** By player. */
  readonly avatars = new Map<string, Entity>();
  /** Those that may have a rule to run: avatars, kinds with a `tick`, and any with mail. */
  readonly awake = new Set<Entity>();
  readonly events = new RegionEvents();
  readonly load = new RegionLoad();
  readonly outbox = new Outbox();
  readonly mail: Mail;
  readonly inbox: Inbox;
  readonly committer: Committer;
  readonly borders: OutgoingBorders;
  readonly publisher: Publisher;
  /** It does not run before this tick: its last owner ran the one before. */
  firstTick = 0;
  /** Until it has its neighbours' ghosts, or this tick comes, its avatars get no frames. Null once they do. */
  coldUntil: number | null = null;
  /** The store has refused its epoch. Nothing that it does counts any more. */
  stale = false;
  /** It has sent its last commit. */
  handedOver = false;
  private names = 0;

  constructor(
    private readonly environment: Environment,
    readonly index: number,
    loaded: LoadedRegion,
  ) {
    this.epoch = loaded.epoch;
    this.mail = new Mail(environment, this);
    this.inbox = new Inbox(environment, this, loaded.inboxCursor);
    this.committer = new Committer(environment, this);
    this.borders = new OutgoingBorders(environment, this);
    this.publisher = new Publisher(environment, this);
  }

  add(entity: Entity, firstTick: number): void {
    entity.firstTick = firstTick;
    this.entities.set(entity.id, entity);
    this.awake.add(entity);
    if (entity.avatar) this.avatars.set(entity.avatar.record.player.id, entity);
    this.publisher.watch(entity);
  }

  remove(entity: Entity): void {
    entity.ended = true;
    this.entities.delete(entity.id);
    this.awake.delete(entity);
    if (entity.avatar) this.avatars.delete(entity.avatar.record.player.id);
  }

  spawn(entity: Entity, firstTick: number): void {
    this.add(entity, firstTick);
    this.noteChange(entity);
    this.outbox.contents.spawned.push(entity.id);
  }

  /** Despawns an entity, or stores an avatar until its player's next login. */
  end(entity: Entity): void {
    if (entity.ended) return;
    const { id, avatar } = entity;
    const { grid, model, scene } = this.environment;
    this.remove(entity);
    this.publisher.watch(entity);
    if (!avatar) {
      this.outbox.contents.despawned.push(id);
      for (const letter of entity.mail ?? []) this.mail.giveBack(letter, 'missing', scene.tick + 2);
      return;
    }
    const { record } = avatar;
    this.committer.replyNow(entity, scene.tick + 1);
    this.outbox.close(record, record.kicked === undefined ? 'unavailable' : 'kicked', record.kicked);
    record.seat = 0;
    record.events = [];
    const region = grid.at(model.space.x.fromFine(entity.x), model.space.y.fromFine(entity.y));
    this.outbox.contents.logouts.push({
      id,
      region,
      player: record.player.id,
      row: encodeRow(this.environment, entity),
    });
  }

  /** Takes an entity from the store. Null if `migrate` deleted it. If `migrate` fails, it throws and changes nothing. */
  restore(row: Row, tick: number): Entity | null {
    const entity = decodeRow(this.environment, row, tick);
    if (entity) this.add(entity, tick);
    else {
      this.outbox.contents.despawned.push(row.id);
      if (row.avatar) this.outbox.refuse({ id: row.id, player: row.avatar.player.id });
    }
    for (const letter of row.mail ?? []) this.receive(letter, entity);
    if (entity && row.v !== this.environment.model.spec.version) this.noteChange(entity);
    return entity;
  }

  /** Takes a message from the store, where it may have waited through a change of schema. `holder` had it in its row. */
  receive(stored: Letter, holder: Entity | null = null): void {
    try {
      const letter = reviveLetter(this.environment, stored);
      if (letter && holder) (holder.mail ??= []).push(letter);
      else if (letter) this.mail.receive(letter);
    } catch (error) {
      this.environment.errors.report(error, `migrate of the message ${stored.name}`);
      this.mail.bury(stored);
    }
  }

  noteMove(entity: Entity): void {
    this.publisher.watch(entity);
    this.committer.noteMove(entity);
  }

  noteChange(entity: Entity): void {
    this.publisher.watch(entity);
    this.committer.noteChange(entity);
  }

  replyAfterCommit(entity: Entity): void {
    this.noteChange(entity);
    this.committer.noteReply(entity);
  }

  tellPlayer(entity: Entity, event: Omit<GameEvent, 'number'>, tick: number): void {
    const avatar = entity.avatar!;
    this.replyAfterCommit(entity);
    if (avatar.addEvent(event, tick)) return;
    this.environment.metrics.overflows.inc({ queue: 'events' });
    this.outbox.close(avatar.record, 'overflow');
    avatar.viewer?.close();
    avatar.record.seat = 0;
  }

  /** A name that nothing else in the world's life has. */
  uniqueName(): string {
    return `${this.index}-${this.epoch}-${++this.names}`;
  }
}

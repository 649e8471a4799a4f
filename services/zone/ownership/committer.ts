import { sleep } from '../../../lib/runtime/clock.ts';
import { messageOf } from '../../../lib/runtime/errors.ts';
import type { Commit, StoredRow } from '../../../lib/store/store.ts';
import type { Environment } from '../environment.ts';
import type { Entity } from '../rules/entity.ts';
import type { Region } from './region.ts';
import { carryOf, encodeRow } from './rows.ts';

/** A little under a second, so that a crash rolls back no more than that. */
const PERIOD_MS = 900;
const RETRY_MS = 100;
/** A commit that takes longer means that the store is in trouble. Handoffs then wait, and their entities play on. */
const STALLED_MS = 150;

/** Stores one region's state. One commit is in flight at a time, and is retried unchanged until the store decides. */
export class Committer {
  /** The number of the last commit that is stored. */
  confirmed = 0;
  /** The number of the last commit that was sent. */
  sequence = 0;
  private sentAt = 0;
  private tick = 0;
  private periodicTick = 0;
  private changed: Entity[] = [];
  private moved: Entity[] = [];
  private readonly replying = new Set<Entity>();

  constructor(
    private readonly environment: Environment,
    private readonly region: Region,
  ) {}

  get idle(): boolean {
    return this.confirmed === this.sequence;
  }

  get stalled(): boolean {
    return !this.idle && this.environment.clock.now() - this.sentAt > STALLED_MS;
  }

  noteMove(entity: Entity): void {
    if (!entity.moved) this.moved.push(entity);
    entity.moved = true;
  }

  noteChange(entity: Entity): void {
    if (!entity.changed) this.changed.push(entity);
    entity.changed = true;
  }

  noteReply(entity: Entity): void {
    this.replying.add(entity);
  }

  /** Puts an avatar's answers and events in the outbox. They are shown by the snapshot of `tick`. */
  replyNow(entity: Entity, tick: number): void {
    const avatar = entity.avatar!;
    if (!this.replying.delete(entity) || avatar.record.seat === 0) return;
    this.region.outbox.replies.push({ gateway: avatar.record.gateway, reply: avatar.takeReply(tick) });
  }

  /** To be called after each tick's publishing. */
  commitIfDue(tick: number): void {
    this.tick = tick;
    const periodic = tick >= this.periodicTick;
    if (!this.idle || !(periodic || this.region.outbox.size > 0 || this.replying.size > 0)) return;
    if (periodic) {
      // Each region has its own phase, so that a zone's regions don't all commit in one tick.
      const period = Math.max(1, Math.floor(PERIOD_MS / this.environment.model.tickMs));
      this.periodicTick = tick + period - ((tick + this.region.index) % period);
    }
    void this.send(this.takeRows(periodic, false));
  }

  /** The last commit, which names the next owner. The region must be idle, and must not run again. */
  handOver(tick: number, nextOwner: string | null): Promise<void> {
    this.tick = tick;
    for (const entity of this.region.entities.values()) {
      if (entity.avatar || entity.track?.moving) this.noteChange(entity);
    }
    return this.send(this.takeRows(true, true), nextOwner);
  }

  private takeRows(withMoved: boolean, withCarry: boolean): StoredRow[] {
    const { environment, tick } = this;
    const rows: StoredRow[] = [];
    const due = withMoved ? this.changed.concat(this.moved.filter((entity) => !entity.changed)) : this.changed;
    for (const entity of due) {
      if (entity.ended) continue;
      const carry = withCarry ? carryOf(environment, entity, entity.track, tick) : undefined;
      rows.push({ id: entity.id, row: encodeRow(environment, entity, carry) });
      entity.changed = false;
      if (withMoved) entity.moved = false;
    }
    this.changed = [];
    if (withMoved) this.moved = [];
    return rows;
  }

  private async send(saved: StoredRow[], nextOwner?: string | null): Promise<void> {
    const { region, environment } = this;
    const { clock, metrics, zoneId } = environment;
    for (const entity of this.replying) this.replyNow(entity, this.tick);
    const { contents, replies } = region.outbox.take();
    this.sentAt = clock.now();
    const outcome = await this.store({
      region: region.index,
      zoneId,
      epoch: region.epoch,
      sequence: ++this.sequence,
      schemaVersion: environment.model.spec.version,
      inboxCursor: region.inbox.cursor,
      lastMark: region.inbox.lastMark,
      saved,
      ...contents,
      nextOwner,
    });
    if (outcome === 'stale') {
      region.stale = true;
      return;
    }
    this.confirmed = this.sequence;
    metrics.commitDuration.observe((clock.now() - this.sentAt) / 1000);
    environment.links.reply(replies);
    if (nextOwner === undefined) region.inbox.readUpTo(outcome.inboxEnd);
  }

  private async store(commit: Commit): Promise<{ inboxEnd: number } | 'stale'> {
    const { store, clock, logger, metrics } = this.environment;
    for (let attempt = 1; !this.region.stale; attempt++) {
      try {
        return await store.commit(commit);
      } catch (error) {
        metrics.commitRetries.inc();
        if (attempt === 1)
          logger.warn({ region: commit.region, cause: messageOf(error) }, 'a commit failed, and will be retried');
        await sleep(clock, RETRY_MS);
      }
    }
    return 'stale';
  }
}

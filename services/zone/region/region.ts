import { Entities } from '../../../lib/model/entities.ts';
import { type Identity, isKeyAddress } from '../../../lib/model/identity.ts';
import type { Command } from '../../../lib/protocol/commands.ts';
import { NO_INDEX } from '../../../lib/runtime/id-index.ts';
import type { Site } from '../../../lib/schema/spaces.ts';
import { type Commit, INSTANCE_ALARM, type InstanceState } from '../../../lib/store/store.ts';
import type { Caller } from '../rules/call.ts';
import type { Work } from '../rules/game-call.ts';
import type { Rulebook } from '../rules/rulebook.ts';
import type { Troubles } from '../telemetry/troubles.ts';
import { Answers } from './answers.ts';
import { Arrivals } from './arrivals.ts';
import type { Avatar } from './avatar.ts';
import { Changes } from './changes.ts';
import { Closing } from './closing.ts';
import { Effects } from './effects.ts';
import { Exits, type Momentum } from './exits.ts';
import { Histories } from './histories.ts';
import { Instance } from './instance.ts';
import { Mail } from './mail.ts';
import { Mailboxes } from './mailboxes.ts';
import { type Moment, Moments } from './moments.ts';
import { type AddressedReply, Outbox, type Sendings } from './outbox.ts';
import { Records } from './records.ts';
import { Residents } from './residents.ts';
import { Routes } from './routes.ts';
import type { Rows } from './rows.ts';
import { Runner } from './runner.ts';
import { Sessions } from './sessions.ts';
import { Shelf } from './shelf.ts';
import { Sleep } from './sleep.ts';
import type { Carry, WokenRecord } from './stored-shapes.ts';
import type { Surroundings } from './surroundings.ts';
import { Woken } from './woken.ts';

/** A little under a second, so that a crash rolls back no more than that. */
const PERIOD_MS = 900;

/** What a region wants stored, all of it or none, and what may be told once it is. */
export type Draft = Sendings &
  Pick<Commit, 'saved' | 'deleted' | 'instance' | 'histories'> & { replies: AddressedReply[]; moments: Moment[] };

export interface RegionOptions {
  rulebook: Rulebook;
  rows: Rows;
  caller: Caller;
  troubles: Troubles;
  /** How long an avatar stays after its socket has gone. */
  graceTicks: number;
  unixAt(tick: number): number;
}

/**
 * Some entities under one epoch, as a state machine. It knows no geometry, socket or store. A step is `receive`, `run`,
 * a publisher's look at what has changed, and `takeCommit`. They are apart because every region of a zone must have run
 * its rules before any is published.
 */
export class Region {
  readonly index: number;
  readonly site: Site;
  /** Null in a seamless space. */
  readonly instance: Instance | null;
  epoch = 0;
  readonly entities: Entities;
  readonly residents: Residents;
  readonly changes: Changes;
  readonly effects: Effects;
  readonly exits: Exits;
  readonly records: Records;
  readonly woken: Woken;
  readonly moments: Moments;
  readonly shelf: Shelf;
  private readonly histories: Histories;

  private readonly outbox = new Outbox();
  private readonly mailboxes: Mailboxes;
  private readonly arrivals: Arrivals;
  private readonly runner: Runner;
  private readonly sleep: Sleep;
  private readonly closing: Closing;
  private readonly tickMs: number;
  private readonly caller: Caller;
  private readonly periodTicks: number;
  private periodicTick = Infinity;
  /** Its first ticks are its busiest, so rows of an earlier schema wait until this one. */
  private rewriteTick = 0;
  /** Something has been taken from the inbox, or the region's schema is not the stored one. */
  private owesCommit = false;
  /** Loading has changed something. That is stored at once, without the first tick's moves. */
  private isDue = false;

  constructor(surroundings: Surroundings, { rulebook, rows, caller, troubles, graceTicks, unixAt }: RegionOptions) {
    const { outbox } = this;
    const { model, spaces } = rulebook;
    const { metrics } = troubles;
    const site = (this.site = surroundings.site);
    const { instances } = spaces.get(site.name);
    const instance = (this.instance = instances ? new Instance(model, instances) : null);
    const routes = new Routes(model.spec, surroundings, instance);
    this.tickMs = model.tickMs;
    this.index = surroundings.region;
    this.caller = caller;
    this.periodTicks = Math.max(1, Math.floor(PERIOD_MS / rulebook.model.tickMs));

    const entities = (this.entities = new Entities(rulebook.model, rulebook.selfMakers));
    const wokenRecords = new Map<number, WokenRecord>();
    const changes = (this.changes = new Changes(entities, rows, wokenRecords));
    const residents = (this.residents = new Residents(rulebook, entities, changes));
    const woken = (this.woken = new Woken(wokenRecords, rulebook, residents, changes, outbox));
    const moments = (this.moments = new Moments(rulebook, entities, wokenRecords));
    const mailboxes = (this.mailboxes = new Mailboxes(entities, changes));
    const shelf = (this.shelf = new Shelf(surroundings, routes, changes, outbox, model.tickMs, metrics.shelved));
    this.histories = new Histories(model, entities, metrics.audited, unixAt);
    const mail = new Mail(surroundings, rows, residents, woken, mailboxes, outbox, shelf, troubles);
    const sleep = (this.sleep = new Sleep(
      this.index,
      rows,
      woken,
      residents,
      changes,
      mail,
      outbox,
      moments,
      troubles,
    ));
    this.effects = new Effects(
      residents,
      changes,
      mail,
      outbox,
      woken,
      moments,
      this.histories,
      { surroundings, spaces, routes, instance },
      metrics,
      () => `${this.index}-${this.epoch}`,
    );
    this.exits = new Exits(rows, residents, mailboxes, outbox, moments, site, routes);
    this.closing = new Closing(rulebook, caller, residents, this.effects, this.exits, routes);
    const sessions = new Sessions(rulebook, caller, residents, changes, outbox, this.exits, sleep, graceTicks);
    const answers = new Answers(rulebook.model, residents, this.effects, mail);
    this.arrivals = new Arrivals(
      surroundings,
      routes,
      rows,
      residents,
      changes,
      mail,
      outbox,
      sessions,
      woken,
      sleep,
      shelf,
      troubles,
    );
    this.runner = new Runner(
      rulebook,
      caller,
      residents,
      this.effects,
      mail,
      sessions,
      woken,
      answers,
      metrics.returned,
    );
    this.records = new Records(surroundings, rulebook, rows, residents, changes, mail, this.arrivals, shelf);
  }

  /** The first tick in which it has something to do, if nothing arrives: 0 for the next, or Infinity. */
  get nextTick(): number {
    const busy = this.residents.awake.size > 0 || this.changes.touched.size > 0 || this.hasUnsaved();
    return busy
      ? 0
      : Math.min(this.mailboxes.nextTick, this.woken.bedtimes.nextTick, this.instance?.nextTick ?? Infinity);
  }

  /** Whether its commits have taken all that it has done. Rows of an earlier schema may be left. */
  get isSaved(): boolean {
    const { instance, outbox, changes, moments } = this;
    return !(instance?.isUnsaved || this.owesCommit || outbox.isUrgent || changes.isUnsaved) && moments.isEmpty;
  }

  /** Ends the loading. `upgrading` says that the store has yet to learn that the region has this schema. */
  start(epoch: number, firstTick: number, upgrading: boolean): void {
    this.epoch = epoch;
    this.records.finish(firstTick);
    this.owesCommit = upgrading;
    this.rewriteTick = firstTick + 3 * this.periodTicks;
    this.isDue = !this.isSaved;
  }

  /** Takes entries of its inbox, in order, and returns how many. */
  *receive(tick: number, entries: readonly string[]): Work<number> {
    this.caller.enter(this.effects, tick);
    const taken = yield* this.arrivals.take(entries, tick);
    this.owesCommit ||= taken > 0;
    if (taken > 0) this.instance?.noteArrival();
    return taken;
  }

  *run(tick: number): Work {
    this.caller.enter(this.effects, tick);
    const { instance, residents } = this;
    const hadMail = (!instance || instance.state === 'open') && (yield* this.runner.run(tick));
    if (!instance) return this.sleep.step(tick);

    instance.review(tick, residents.avatars.size > 0, hadMail || this.moments.isAnyWatched, this.mailboxes.nextTick);
    if (instance.state === 'open') return;
    instance.noteClosing(tick, this.entities.size === 0);
    yield* this.closing.run(tick);
  }

  /** Has its commits bring an entity's moments, and wakes it if it is keyed. NO_INDEX if it is not here. */
  watch(identity: Identity): number {
    const index = isKeyAddress(identity) ? this.woken.wake(identity) : this.entities.find(identity);
    if (index !== NO_INDEX) this.moments.watch(index);
    return index;
  }

  unwatch(identity: Identity): void {
    this.moments.unwatch(isKeyAddress(identity) ? this.woken.find(identity) : this.entities.find(identity));
  }

  /** Takes all of a session's unanswered commands, and some of the asks that its client waits for. */
  offer(avatar: Avatar, commands: Command[], asks: readonly number[]): void {
    const owesAnswers = avatar.offer(commands);
    if (avatar.remind(asks) || owesAnswers) this.effects.replyAfterCommit(avatar);
  }

  /** Its socket has gone. */
  unseat(avatar: Avatar): void {
    avatar.unseat();
    this.changes.noteSession(avatar);
  }

  notePublished(): void {
    this.changes.notePublished();
    this.effects.notePublished();
    this.residents.notePublished();
  }

  /** Null unless one is due: at once for what others wait for, and within the period for anything else. */
  takeCommit(tick: number): Draft | null {
    const rewrites = tick >= this.rewriteTick && this.changes.rewriteSome(tick);
    if (this.isSaved) return null;
    // Each region has its own phase, so that a zone's regions don't all commit in one tick.
    const nextPeriod = (from: number): number => from + this.periodTicks - ((from + this.index) % this.periodTicks);
    if (this.periodicTick === Infinity) this.periodicTick = nextPeriod(tick - 1);
    const periodic = tick >= this.periodicTick;
    const closes = this.instance?.isUnsaved && this.instance.state !== 'open';
    if (!periodic && !closes && !this.outbox.isUrgent && !rewrites && !this.isDue && tick < this.moments.dueTick)
      return null;

    const draft = this.draft(tick, periodic);
    if (periodic || this.isSaved) this.periodicTick = Infinity;
    return draft;
  }

  takeAll(tick: number): Draft {
    return this.draft(tick, true);
  }

  /** The last commit. `momenta` has, by index, each entity that its next owner must take up in mid-stride. */
  takeLastCommit(tick: number, momenta: ReadonlyMap<number, Momentum>): Draft {
    const carries = new Map(
      Array.from(momenta, ([index, momentum]) => [index, this.exits.carryOf(index, momentum, tick)]),
    );
    for (const avatar of this.residents.avatars.values()) this.changes.noteSession(avatar);
    return this.draft(tick, true, carries);
  }

  /** An instance's last commit, after which no zone runs it. */
  takeEnding(tick: number, ending: InstanceState['ending']): Draft {
    const { nextTick } = this.mailboxes;
    if (nextTick < Infinity)
      this.outbox.add('alarms', { name: INSTANCE_ALARM, region: this.index, atMs: nextTick * this.tickMs });
    const draft = this.draft(tick, true);
    return { ...draft, instance: { ...draft.instance!, ending } };
  }

  private hasUnsaved(): boolean {
    return !this.isSaved || this.changes.hasOutdated;
  }

  private draft(tick: number, withMoves: boolean, carries?: ReadonlyMap<number, Carry>): Draft {
    this.owesCommit = this.isDue = false;
    return {
      ...this.changes.take(withMoves, carries),
      ...this.outbox.take(tick),
      moments: this.moments.take(tick),
      instance: this.instance?.take(),
      histories: this.histories.take(),
    };
  }
}

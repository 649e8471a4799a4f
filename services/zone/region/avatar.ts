import type { SessionEntry } from '../../../lib/cluster/entries.ts';
import type { Entities } from '../../../lib/model/entities.ts';
import type { Model } from '../../../lib/model/model.ts';
import {
  type Command,
  encodeAnswer,
  encodeEvent,
  type GameEvent,
  type Outcome,
} from '../../../lib/protocol/commands.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import type { Player } from '../../../lib/schema/rules.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import type { Reply } from '../../../proto/generated/link.ts';
import type { Actor } from '../rules/scope.ts';
import { InputQueue } from './input-queue.ts';
import type { AvatarRecord, Carry, Spot } from './stored-shapes.ts';

/** Events that the gateway has not acknowledged. Beyond it the oldest go, and the client is told to reconnect. */
const MAX_PENDING_EVENTS = 1024;

export function newRecord(player: Player, session: number): AvatarRecord {
  const nowhere = { connection: 0, gateway: '', seat: 0, open: false };
  return { player, session, ...nowhere, lastCommand: 0, outcomes: [], lastEvent: 0, events: [] };
}

/** What makes an entity a player's: its session, and the traffic of that session. */
export class Avatar implements Actor {
  readonly id: number;
  inputs: InputQueue;
  /** Commands that have not run, in order. */
  commands: Command[] = [];
  /** The interest set that it had under its last owner, so that hysteresis goes on. */
  readonly lastSight: readonly number[];
  /** Differs whenever its player has connected anew, or gone. */
  seating = 0;
  /** Null while it is in the region. */
  parting: { values: Values; settled: Float64Array; handedOff: boolean } | null = null;

  private stored: AvatarRecord;
  /** The commands whose answers go out after the next commit. */
  private readonly owed = new Set<number>();
  /** The same for the final answers of commands that asked, and for its watches. */
  private readonly owedLate = new Set<number>();
  private owesWatches = false;
  private servedSeating = -1;
  private ticksUnseen: number;
  private named: { values: Values; input: Named } | null = null;

  constructor(
    private readonly model: Model,
    private readonly entities: Entities,
    readonly index: number,
    record: AvatarRecord,
    /** The tick at which this region took it, or its latest connection. */
    public since: number,
    carry?: Carry,
  ) {
    this.id = entities.idOf(index);
    this.stored = record;
    this.inputs = new InputQueue(model);
    this.lastSight = carry?.members ?? [];
    this.ticksUnseen = carry?.ticksUnseen ?? 0;
    if (carry?.input) this.inputs.resume(carry.input);
  }

  get record(): Readonly<AvatarRecord> {
    return this.stored;
  }

  get player(): Player {
    return this.stored.player;
  }

  get input(): Named {
    const { values } = this.inputs;
    if (this.named?.values !== values) this.named = { values, input: Object.freeze(this.model.input.named(values)) };
    return this.named.input;
  }

  get askCount(): number {
    return this.stored.asks?.length ?? 0;
  }

  get watches(): readonly string[] {
    return this.stored.watches ?? [];
  }

  get viewTick(): number {
    return this.inputs.viewTick;
  }

  /** All of its fields. Its player is owed a frame or two after it has left. */
  get values(): Values {
    return this.parting ? this.parting.values : this.entities.states.values[this.index];
  }

  /** Its exact position when it was last published, on the axis 0, 1 or 2. */
  settledOn(axis: number): number {
    return this.parting ? this.parting.settled[axis] : this.entities.settled[3 * this.index + axis];
  }

  leave(handedOff: boolean): void {
    const settled = this.entities.settled.slice(3 * this.index, 3 * this.index + 3);
    this.parting = { values: this.values, settled, handedOff };
  }

  carried(): Pick<Carry, 'input' | 'ticksUnseen'> {
    return { input: this.inputs.progress(), ticksUnseen: this.ticksUnseen };
  }

  /** Takes a login. That of a new session starts everything afresh. */
  seat({ player: id, claims, session, connection, gateway, seat }: SessionEntry, tick: number): void {
    const player = { id, claims };
    if (session !== this.stored.session) {
      this.stored = { ...newRecord(player, session), home: this.stored.home };
      this.inputs = new InputQueue(this.model);
      this.commands = [];
      this.owed.clear();
      this.owedLate.clear();
    }
    Object.assign(this.stored, { player, connection, gateway, seat });
    this.seating++;
    this.since = tick;
    this.ticksUnseen = 0;
  }

  unseat(): void {
    this.stored.seat = 0;
    this.seating++;
  }

  /** Says whether a gateway is being sent its view. */
  noteServed(served: boolean): void {
    this.servedSeating = served ? this.seating : -1;
  }

  /** Once a tick. Returns for how many it has had no viewer. */
  countUnseen(): number {
    return (this.ticksUnseen = this.servedSeating === this.seating ? 0 : this.ticksUnseen + 1);
  }

  setHome(home: Spot | undefined): void {
    this.stored.home = home;
  }

  setOpen(open: boolean): void {
    this.stored.open = open;
  }

  setWatches(watches: readonly string[]): void {
    this.stored.watches = [...watches];
    this.owesWatches = true;
  }

  /** A gateway is served from here for the first time. True if it must be told what it may have missed. */
  catchUp(): boolean {
    const { events, asks = [], watches } = this.stored;
    for (const { number } of asks) this.owedLate.add(number);
    this.owesWatches = watches !== undefined;
    return events.length > 0 || this.owesWatches || asks.some(({ status }) => status !== 'pending');
  }

  kick(reason: string): void {
    this.stored.kicked = reason;
  }

  /** Takes all of the session's unanswered commands. True if some have run already, and are owed their answers. */
  offer(commands: Command[]): boolean {
    const { stored } = this;
    const oldest = commands.at(-1)?.oldest ?? 0;
    stored.outcomes = stored.outcomes.filter((outcome) => outcome.number >= oldest);
    for (const { settled } of commands) {
      if (settled) stored.asks = stored.asks?.filter(({ number }) => !settled.includes(number));
      for (const number of settled ?? []) this.owedLate.delete(number);
    }
    this.commands = commands.filter((command) => command.number > stored.lastCommand);
    for (const { number } of commands) if (number <= stored.lastCommand) this.owed.add(number);
    return this.commands.length < commands.length;
  }

  /** True if it can say more of some of these asks than that they are pending. */
  remind(numbers: readonly number[]): boolean {
    const answered = numbers.filter((number) => this.lateOutcomeOf(number).status !== 'pending');
    for (const number of answered) this.owedLate.add(number);
    return answered.length > 0;
  }

  conclude(outcome: Outcome): void {
    this.stored.lastCommand = outcome.number;
    this.stored.outcomes.push(outcome);
    this.owed.add(outcome.number);
    if (outcome.asked) (this.stored.asks ??= []).push(outcome);
  }

  answerAsk(outcome: Outcome): void {
    const { asks = [] } = this.stored;
    const place = asks.findIndex(({ number, status }) => number === outcome.number && status === 'pending');
    if (place < 0) return;
    asks[place] = outcome;
    this.owedLate.add(outcome.number);
  }

  /** False if an older event had to give way. */
  addEvent(event: Omit<GameEvent, 'number' | 'from'>, tick: number): boolean {
    const { stored } = this;
    // Following the tick keeps the numbers rising when the store loses writes.
    stored.lastEvent = Math.max(stored.lastEvent + 1, tick * MAX_PENDING_EVENTS);
    if (stored.events.push({ number: stored.lastEvent, ...event, from: this.id }) <= MAX_PENDING_EVENTS) return true;
    stored.events.shift();
    return false;
  }

  acknowledgeEvents(number: number): void {
    this.stored.events = this.stored.events.filter((event) => event.number > number);
  }

  /** What the client may be told once the present state is committed. A snapshot of `tick` shows that state. */
  takeReply(tick: number): Reply {
    const { model, stored } = this;
    const answers = [...this.owed]
      .sort((a, b) => a - b)
      .map((number) => {
        const outcome = stored.outcomes.find((each) => each.number === number);
        return { number, message: encodeAnswer(model, outcome ?? { number, status: 'unknown' }, tick) };
      });
    const lateAnswers = Array.from(this.owedLate, (number) => this.lateOutcomeOf(number))
      .filter(({ status }) => status !== 'pending')
      .map((outcome) => ({ number: outcome.number, message: encodeAnswer(model, outcome, tick) }));
    const watches = this.owesWatches ? { targets: [...this.watches] } : undefined;
    this.owed.clear();
    this.owedLate.clear();
    this.owesWatches = false;
    const events = stored.events.map((event) => ({ number: event.number, message: encodeEvent(model, event) }));
    return { seat: stored.seat, answers, lateAnswers, events, watches, tick, closeCause: '', closeReason: '' };
  }

  /** One that it does not have was lost with the store's latest writes. */
  private lateOutcomeOf(number: number): Outcome {
    return this.stored.asks?.find((each) => each.number === number) ?? { number, status: 'unknown', asked: true };
  }
}

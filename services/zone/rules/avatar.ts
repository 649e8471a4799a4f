import type { Reply } from '../../../lib/cluster/link/link.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import type { Player } from '../../../lib/schema/rules.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import { encodeAnswer, encodeEvent, type Command, type GameEvent, type Outcome } from '../../../lib/protocol/commands.ts';
import type { Model } from '../../../lib/model/model.ts';
import type { Viewer } from '../interest/viewer.ts';
import { InputQueue } from './input-queue.ts';

/** Events that the gateway has not acknowledged. Beyond it the oldest go, and the client is told to reconnect. */
export const MAX_PENDING_EVENTS = 1024;

/** The stored part of an avatar, beside its fields. */
export interface AvatarRecord {
  player: Player;
  session: number;
  connection: number;
  /** Where the player is connected. Seat 0 is nowhere. */
  gateway: string;
  seat: number;
  /** `connected` has run, and `disconnected` has not. */
  open: boolean;
  /** Why this session was ended, if a rule ended it. */
  kicked?: string;
  lastCommand: number;
  outcomes: Outcome[];
  lastEvent: number;
  events: GameEvent[];
}

export function newRecord(player: Player, session: number): AvatarRecord {
  const nowhere = { connection: 0, gateway: '', seat: 0, open: false };
  return { player, session, ...nowhere, lastCommand: 0, outcomes: [], lastEvent: 0, events: [] };
}

/** What makes an entity a player's: its session, and the traffic of that session. */
export class Avatar {
  inputs: InputQueue;
  /** Commands that have not run, in order. */
  commands: Command[] = [];
  /** The commands whose answers go out after the next commit. */
  readonly owed = new Set<number>();
  viewer: Viewer | null = null;
  /** The interest set that it had before it had this viewer, so that hysteresis goes on. */
  remembered: readonly number[] = [];
  /** The tick at which this region took it, or its latest connection. */
  since = 0;
  ticksUnseen = 0;
  private named: { values: Values; input: Named } | null = null;

  constructor(
    private readonly model: Model,
    public record: AvatarRecord,
  ) {
    this.inputs = new InputQueue(model);
  }

  get input(): Named {
    const { values } = this.inputs;
    if (this.named?.values !== values) this.named = { values, input: Object.freeze(this.model.input.named(values)) };
    return this.named.input;
  }

  beginSession(player: Player, session: number): void {
    this.record = newRecord(player, session);
    this.inputs = new InputQueue(this.model);
    this.commands = [];
    this.owed.clear();
  }

  /** Takes all of the session's unanswered commands. True if some have run already, and are owed their answers. */
  offer(commands: Command[]): boolean {
    const { record } = this;
    const oldest = commands.at(-1)?.oldest ?? 0;
    record.outcomes = record.outcomes.filter((outcome) => outcome.number >= oldest);
    this.commands = commands.filter((command) => command.number > record.lastCommand);
    for (const { number } of commands) if (number <= record.lastCommand) this.owed.add(number);
    return this.commands.length < commands.length;
  }

  conclude(outcome: Outcome): void {
    this.record.lastCommand = outcome.number;
    this.record.outcomes.push(outcome);
    this.owed.add(outcome.number);
  }

  /** False if an older event had to give way. */
  addEvent(event: Omit<GameEvent, 'number'>, tick: number): boolean {
    const { record } = this;
    // Following the tick keeps the numbers rising when the store loses writes.
    record.lastEvent = Math.max(record.lastEvent + 1, tick * MAX_PENDING_EVENTS);
    if (record.events.push({ number: record.lastEvent, ...event }) <= MAX_PENDING_EVENTS) return true;
    record.events.shift();
    return false;
  }

  acknowledgeEvents(number: number): void {
    this.record.events = this.record.events.filter((event) => event.number > number);
  }

  /** What the client may be told once the present state is committed. A snapshot of `tick` shows that state. */
  takeReply(tick: number): Reply {
    const { model, record } = this;
    const answers = [...this.owed]
      .sort((a, b) => a - b)
      .map((number) => {
        const outcome = record.outcomes.find((each) => each.number === number);
        return { number, message: encodeAnswer(model, outcome ?? { number, status: 'unknown' }, tick) };
      });
    this.owed.clear();
    const events = record.events.map((event) => ({ number: event.number, message: encodeEvent(model, event) }));
    return { seat: record.seat, answers, events, tick, closeCause: '', closeReason: '' };
  }
}

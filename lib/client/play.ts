import { BitWriter, WireError } from '../model/bits.ts';
import type { Model } from '../model/model.ts';
import { decodeAnswer, decodeEvent, type GameEvent } from '../protocol/commands.ts';
import { MAX_INPUTS } from '../protocol/inputs.ts';
import {
  decodeJson,
  decodeSignal,
  quietTicks,
  type SchemaChange,
  type SpaceChange,
  TO_CLIENT,
  TO_GATEWAY,
  type Welcome,
  type WorldSchema,
} from '../protocol/protocol.ts';
import { isSnapshot, NOTHING } from '../protocol/snapshot.ts';
import { MAX_DATAGRAM_BYTES } from '../protocol/udp.ts';
import { encodeUpdate, MAX_HELD_MS } from '../protocol/update.ts';
import type { Cancel, Clock } from '../runtime/clock.ts';
import { MAIN_SPACE } from '../schema/spaces.ts';
import { isRecord, type SchemaSpec } from '../schema/spec.ts';
import { Binding } from './binding.ts';
import { Cadence } from './cadence.ts';
import { Commands } from './commands.ts';
import type { Connection } from './connection.ts';
import type { Emitter } from './emitter.ts';
import { GameEvents } from './game-events.ts';
import { type Applied, History } from './history.ts';
import { Inputs, LEAST_REPEATED } from './inputs.ts';
import { Presentation } from './presentation.ts';
import { Replica, type ReplicaEvents } from './replica.ts';
import { Watched } from './watched.ts';

/** After a stall, the inputs of this long are made up for. The zone has guessed them meanwhile. */
const CATCH_UP_MS = 250;
/** A new gateway can be a few ticks behind the last. One that is further behind serves a world that was started afresh. */
const MAX_GATEWAY_LAG_MS = 1000;

const MAIN: SpaceChange = { name: MAIN_SPACE, key: null, id: 0, after: -1 };

export interface PlayEvents extends ReplicaEvents {
  snapshot(tick: number): void;
  schema(change: { outdated: boolean }): void;
}

/** A session's traffic once the schema is known: snapshots and events down, inputs, ACKs and commands up. */
export class Play {
  readonly model: Model;
  readonly replica: Replica;
  readonly inputs: Inputs;
  readonly commands: Commands;
  readonly presentation: Presentation;
  readonly gameEvents: GameEvents;
  readonly watched: Watched;
  readonly counts = { snapshots: 0, fullSnapshots: 0, lostSnapshots: 0, baselineAgeTicks: 0 };
  private readonly binding: Binding;
  private history: History;
  private readonly cadence: Cadence;
  private protocol = 1;
  /** What the last update said: its newest input, whether it predicts, and that the next may be a while. */
  private readonly said = { input: 0, predicting: false, quiet: false };
  private selfId = 0;
  /** That of the snapshots to come. */
  private space = MAIN;
  /** Snapshots shown on the present connection. */
  private shown = 0;
  /** One of them has held all of the avatar. */
  private resumed = false;
  private shownAt = 0;
  private updatedAt = 0;
  private inputChangedAt = -Infinity;
  private cancelTimer: Cancel | null = null;
  private readonly out = new BitWriter();

  constructor(
    told: WorldSchema,
    own: SchemaSpec | undefined,
    private readonly connection: Connection,
    private readonly clock: Clock,
    private readonly events: Emitter<PlayEvents>,
    private readonly onResumed: () => void,
  ) {
    const binding = (this.binding = new Binding(own));
    binding.bind(told);
    const model = (this.model = binding.model);
    this.replica = new Replica(model, events as Emitter<ReplicaEvents>);
    this.inputs = new Inputs(model);
    this.commands = new Commands(binding);
    this.presentation = new Presentation(model, clock, this.replica, this.inputs);
    this.gameEvents = new GameEvents(model, this.presentation.drawn);
    this.watched = new Watched(binding, (event) => this.receiveEvent(event));
    this.history = new History(binding.wire);
    this.cadence = new Cadence(model.tickMs);
  }

  /** A gateway has welcomed the client. */
  resume(welcome: Welcome): void {
    const { self: selfId, maxInputs, protocol = 1 } = welcome;
    this.protocol = protocol;
    this.inputs.maxPerUpdate = Math.max(MAX_INPUTS, Number.isInteger(maxInputs) ? maxInputs! : 0);
    this.selfId = selfId;
    if (this.restart(welcome)) this.events.emit('schema', { outdated: this.binding.outdated });
  }

  /** Begins a stream of snapshots. True if it has another schema than the last. */
  private restart(told: WorldSchema): boolean {
    const { binding, inputs } = this;
    const { input } = this.model;
    const isPatched = binding.bind(told);
    if (isPatched) {
      inputs.convertFrom(input);
      this.commands.rebind();
    }
    this.said.quiet = false;
    this.space = MAIN;
    this.history = new History(binding.wire, this.protocol);
    this.shown = 0;
    this.resumed = false;
    this.watched.reconnected();
    this.commands.reconnected((bytes) => this.connection.send(bytes));
    this.gameEvents.reconnected();
    return isPatched;
  }

  pause(): void {
    this.cancelTimer?.();
    this.cancelTimer = null;
  }

  receive(bytes: Uint8Array): void {
    const { history, binding } = this;
    const model = binding.wire;
    const { gaps } = history;
    if (isSnapshot(bytes)) {
      const applied = this.history.apply(bytes, this.inputs.latest);
      if (applied) this.show(binding.snapshot(applied, this.selfId));
    } else if (bytes[0] === TO_CLIENT.watch) this.watched.receive(bytes);
    else if (bytes[0] === TO_CLIENT.answer || bytes[0] === TO_CLIENT.asked) {
      this.commands.answer(decodeAnswer(bytes, model));
      this.commands.settle(this.replica.wholeTick);
    } else if (bytes[0] === TO_CLIENT.event) {
      this.receiveEvent(decodeEvent(bytes, model));
    } else if (bytes[0] === TO_CLIENT.schema) {
      const change = decodeJson(bytes) as unknown as SchemaChange;
      if (!isRecord(change.schema)) throw new WireError('a change of schema has none');
      this.connection.send(Uint8Array.of(TO_GATEWAY.schema));
      this.restart(change);
      this.history.probed = change.after;
      this.flushCommands();
      this.events.emit('schema', { outdated: binding.outdated });
    } else if (bytes[0] === TO_CLIENT.space) {
      this.space = decodeJson(bytes) as unknown as SpaceChange;
      history.changeSpace(this.space.after, this.selfId);
    } else if (bytes[0] === TO_CLIENT.probe) {
      history.noteProbe(decodeSignal(bytes));
      this.said.quiet = false;
    } else return;

    const now = this.clock.now();
    const firstGap = history.gaps > gaps && this.protocol > 1 && this.cadence.isLossless(now);
    if (history.gaps > gaps) this.cadence.noteGap(now);
    // The timer is late in a hidden tab, and does not run before the first snapshot.
    const late = now - this.updatedAt > (this.said.quiet ? quietTicks(model) + 1 : 2) * model.tickMs + 1;
    // At a slow tick rate, an ACK that waited for the timer could not say for how long.
    if (firstGap || late || (isSnapshot(bytes) && this.inputs.nextAt - now >= MAX_HELD_MS)) this.sendUpdate();
  }

  command(name: string, payload: unknown): Promise<unknown> {
    const { inputs } = this;
    // One that follows a change of input must find that change applied.
    const result = this.commands.add(
      name,
      payload,
      inputs.latest + (inputs.pending ? 1 : 0),
      this.presentation.viewTick,
    );
    if (this.connection.ready && this.said.quiet && this.said.input < inputs.latest) this.sendUpdate();
    this.flushCommands();
    return result;
  }

  private receiveEvent(event: GameEvent): void {
    const payload = this.binding.payload('events', event.name, event.payload);
    if (payload) this.gameEvents.receive({ ...event, payload });
  }

  private show(snapshot: Applied): void {
    const { replica, counts } = this;
    const first = this.shown === 0;
    if (first && snapshot.tick <= replica.tick) {
      if (replica.tick - snapshot.tick < this.model.ticksIn(MAX_GATEWAY_LAG_MS)) return;
      this.gameEvents.forget();
      this.watched.forget();
    }
    const lost = first ? 0 : snapshot.tick - replica.tick - 1;
    counts.snapshots++;
    counts.lostSnapshots += lost;
    if (snapshot.baselineTick === NOTHING.tick) counts.fullSnapshots++;
    else counts.baselineAgeTicks = snapshot.tick - snapshot.baselineTick;
    this.shown++;
    this.shownAt = this.clock.now();
    this.inputs.observe(snapshot, lost > 0, this.connection.roundTripMs);
    this.cadence.noteSnapshot(snapshot.tick, lost > 0, this.shownAt);
    // After a redirect the timer is still running.
    if (this.cancelTimer === null) {
      this.inputs.nextAt = this.shownAt;
      this.sendInputs();
    }
    replica.show(snapshot, this.selfId, this.space, first, () => this.presentation.snapshot(snapshot, this.selfId));
    const isWhole = replica.wholeTick === snapshot.tick;
    if (isWhole && !this.resumed) this.onResumed();
    this.resumed ||= isWhole;
    this.events.emit('snapshot', snapshot.tick);
    if (!isWhole) return;
    this.gameEvents.noteSnapshot(snapshot);
    this.commands.settle(snapshot.tick);
  }

  private sendInputs(): void {
    const { clock, inputs, model } = this;
    const now = clock.now();
    inputs.nextAt = Math.max(inputs.nextAt, now - Math.min(CATCH_UP_MS, (inputs.repeated - 1) * model.tickMs));
    const [{ changed }, { roundTripMs }] = [inputs, this.connection];
    const viewTick = Math.max(0, this.presentation.viewTick);
    // A change of input ends the zone's guesses, which snapshots show only a round trip later.
    if (this.protocol > 1 && now - this.inputChangedAt > roundTripMs + 2 * model.tickMs)
      inputs.overtakeGuesses(Math.ceil(roundTripMs / model.tickMs), viewTick);
    do {
      inputs.next(viewTick, globalThis.document?.hidden === true);
      inputs.nextAt += inputs.interval();
    } while (inputs.nextAt <= now);
    if (inputs.changed > changed) this.inputChangedAt = now;
    this.presentation.inputsChanged();
    const { said } = this;
    const hasNews = inputs.changed > said.input || this.presentation.predicting !== said.predicting;
    if (hasNews || !said.quiet || !this.mayBeQuiet(now) || inputs.latest - said.input >= quietTicks(model))
      this.sendUpdate();
    this.flushCommands();
    this.cancelTimer = clock.after(inputs.nextAt - now, () => this.sendInputs());
  }

  private sendUpdate(): void {
    const { history, inputs } = this;
    this.updatedAt = this.clock.now();
    const ack = { ticks: history.ackTicks(), heldMs: this.updatedAt - this.shownAt, probed: history.probed };
    const { predicting } = this.presentation;
    const [lossless, quiet] = [this.isLossless(this.updatedAt), this.mayBeQuiet(this.updatedAt)];
    Object.assign(this.said, { input: inputs.latest, predicting, quiet });
    if (lossless) history.noteAckArrives();
    const encode = (count: number): Uint8Array =>
      encodeUpdate(
        this.out,
        this.binding.wire,
        { ack, predicting, inputs: this.binding.inputs(inputs.unacknowledged.slice(-count)), lossless, quiet },
        this.protocol,
      );
    const bytes = encode(inputs.repeated);
    // Large inputs are repeated less, so that they can still go by UDP.
    this.connection.sendUpdate(bytes.length > MAX_DATAGRAM_BYTES ? encode(LEAST_REPEATED) : bytes);
  }

  private isLossless(now: number): boolean {
    return this.protocol > 1 && this.connection.isLossless && this.cadence.isLossless(now);
  }

  /** An input that has just changed is followed by one more, so that a late one is noticed. */
  private mayBeQuiet(now: number): boolean {
    return this.inputs.changed < this.inputs.latest && this.isLossless(now) && this.cadence.isCalm(now);
  }

  private flushCommands(): void {
    if (this.connection.ready)
      this.commands.flush(this.inputs.latest, this.clock.now(), (bytes) => this.connection.send(bytes));
  }
}

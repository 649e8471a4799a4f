import { PATIENCE, type Patience } from '../../../lib/cluster/link/input-rows.ts';
import { enqueueInputs, MAX_INPUTS, type NumberedInput } from '../../../lib/protocol/inputs.ts';
import { MAX_COMMANDS_IN_FLIGHT, MAX_PENDING_ASKS } from '../../../lib/protocol/protocol.ts';
import type { WatchUplink } from '../watches/subscription.ts';

const RESEND_COMMANDS_MS = 500;

/** The next uplink to one zone. */
export interface UplinkTarget extends WatchUplink {
  readonly zoneId: string;
  /** Those from `first` on. */
  addInputs(seat: number, inputs: readonly NumberedInput[], first: number, patience: Patience): void;
  addCommands(seat: number, commands: Uint8Array[], asks: number[]): void;
  addEventAck(seat: number, number: number): void;

  addEndedWatch(seat: number, target: string): void;
}

/** What one client has sent for its avatar. It is kept until the avatar has it, wherever the avatar goes meanwhile. */
export class Upstream {
  /** The zone to send to. */
  private route: UplinkTarget | null = null;
  private readonly inputs: NumberedInput[] = [];
  private newestInput = 0;
  private sentInput = 0;
  /** The last that the zone has applied. */
  private appliedInput = 0;
  private patience: Patience = PATIENCE.protocol1;
  /** Unanswered, in order, by number. */
  private readonly commands = new Map<number, Uint8Array>();
  private newestCommand = 0;
  private commandsDueAt = 0;
  /** The commands that have asked, and have no final answer. */
  private readonly asks = new Set<number>();
  private asksDue = false;
  private lastEvent = 0;
  private eventAckDue = false;

  constructor(
    private readonly seat: number,
    readonly maxInputs = MAX_INPUTS,
  ) {}

  /** Sends everything that is outstanding again, to this zone. */
  reroute(route: UplinkTarget | null): void {
    this.route = route;
    this.sentInput = 0;
    this.commandsDueAt = 0;
    this.asksDue = true;
  }

  /** Drops what is of the schema before a patch. The client sends it again. */
  restart(): void {
    this.route = null;
    this.commands.clear();
    this.inputs.length = this.newestCommand = this.newestInput = 0;
  }

  forget(route: UplinkTarget): void {
    if (this.route === route) this.route = null;
  }

  /** False if older ones had to give way. */
  addInputs(inputs: readonly NumberedInput[], patience: Patience): boolean {
    while (this.inputs.length > 0 && this.inputs[0].number <= this.appliedInput) this.inputs.shift();
    this.patience = patience;
    const fits = enqueueInputs(this.inputs, inputs, this.newestInput, this.maxInputs);
    this.newestInput = this.inputs.at(-1)?.number ?? this.newestInput;
    return fits;
  }

  noteApplied(number: number): void {
    this.appliedInput = number;
  }

  /** False if the client has too many unanswered. */
  addCommand(number: number, bytes: Uint8Array): boolean {
    if (number <= this.newestCommand) return true;
    this.newestCommand = number;
    this.commandsDueAt = 0;
    return this.commands.set(number, Uint8Array.from(bytes)).size <= MAX_COMMANDS_IN_FLIGHT;
  }

  /** False if the client has too many. `isReminder` says that it was made through another connection. */
  addAsk(number: number, isReminder: boolean): boolean {
    this.asksDue ||= isReminder;
    return this.asks.add(number).size <= 2 * MAX_PENDING_ASKS;
  }

  noteLateAnswer(number: number): void {
    this.asks.delete(number);
    this.commands.delete(number);
  }

  /** True the first time. */
  noteAnswer(number: number): boolean {
    return this.commands.delete(number);
  }

  /** True the first time. */
  noteEvent(number: number): boolean {
    this.eventAckDue = true;
    if (number <= this.lastEvent) return false;
    this.lastEvent = number;
    return true;
  }

  /** If this is lost, the avatar will name the target again. */
  endWatch(target: string): void {
    this.route?.addEndedWatch(this.seat, target);
  }

  /** Adds what is due to the route's next uplink. */
  flush(now: number): void {
    const { route, seat, inputs } = this;
    if (!route) return;
    if (this.sentInput < this.newestInput) {
      const first = inputs.findIndex(({ number }) => number > Math.max(this.sentInput, this.appliedInput));
      if (first >= 0) route.addInputs(seat, inputs, first, this.patience);
      this.sentInput = this.newestInput;
    }
    if ((this.commands.size > 0 && now >= this.commandsDueAt) || (this.asksDue && this.asks.size > 0)) {
      route.addCommands(seat, [...this.commands.values()], this.asksDue ? [...this.asks] : []);
      this.commandsDueAt = now + RESEND_COMMANDS_MS;
    }
    if (this.eventAckDue) route.addEventAck(seat, this.lastEvent);
    this.eventAckDue = this.asksDue = false;
  }
}

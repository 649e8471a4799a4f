import type { Connection } from '../../lib/client/connection.ts';
import { Emitter } from '../../lib/client/emitter.ts';
import { Play, type PlayEvents } from '../../lib/client/play.ts';
import { decodeJson, TO_CLIENT, type Welcome } from '../../lib/protocol/protocol.ts';
import type { SchemaSpec } from '../../lib/schema/spec.ts';

/** The JavaScript SDK, given the messages of another client. What it sends goes nowhere, and its timers never run. */
export class Follower {
  readonly events = new Emitter<PlayEvents>();
  play: Play | undefined;
  now = 0;

  /** One that is not `lossless` keeps every baseline that the other client may have ACKed. */
  constructor(
    private readonly own: SchemaSpec | undefined,
    private readonly lossless: boolean,
  ) {}

  receive(bytes: Uint8Array): void {
    if (bytes[0] !== TO_CLIENT.welcome) return this.play?.receive(bytes);
    const welcome = decodeJson(bytes) as unknown as Welcome;
    const ignore = (): void => {};
    const connection = { ready: true, isLossless: this.lossless, roundTripMs: 0, send: ignore, sendUpdate: ignore };
    const clock = { now: () => this.now, after: () => ignore };
    this.play ??= new Play(welcome, this.own, connection as unknown as Connection, clock, this.events, ignore);
    this.play.resume(welcome);
  }
}

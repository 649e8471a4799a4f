import type { ErrorCode } from '../protocol/close-causes.ts';
import { type Command, encodeCommand, type Outcome } from '../protocol/commands.ts';
import {
  encodeSignal,
  MAX_COMMANDS_IN_FLIGHT,
  MAX_MESSAGE_BYTES,
  MAX_PENDING_ASKS,
  MESSAGE_ALLOWANCE,
  messageCost,
  TO_GATEWAY,
} from '../protocol/protocol.ts';
import { Allowance } from '../runtime/allowance.ts';
import { messageOf } from '../runtime/errors.ts';
import type { RecordSpec } from '../schema/spec.ts';
import type { Binding } from './binding.ts';
import { ShardlessError } from './errors.ts';

type Encoded = Pick<Pending, 'command' | 'bytes' | 'fields'>;

interface Pending {
  command: Command;
  bytes: Uint8Array;
  /** Those of the schema that it is encoded for. */
  fields: RecordSpec;
  /** It has been sent at some time; on the present connection. */
  everSent: boolean;
  sent: boolean;
  answer?: Outcome & { tick: number };
  resolve(result: unknown): void;
  reject(error: ShardlessError): void;
}

/** A session's commands, each kept until it is answered and the client's view shows its effect. */
export class Commands {
  private pending: Pending[] = [];
  /** By number: those that have asked another entity, and so hold up no others. */
  private readonly asking = new Map<number, Pending>();
  /** Those of them whose answers have come since the last command. */
  private settled: number[] = [];
  private lastNumber = 0;
  private readonly allowance = new Allowance(MESSAGE_ALLOWANCE.perSecond / 2, MESSAGE_ALLOWANCE.burst / 2);

  constructor(private readonly binding: Binding) {}

  /** Throws a `ShardlessError` at once if the command is not taken. */
  add(name: string, payload: unknown, afterInput: number, viewTick: number): Promise<unknown> {
    const number = this.lastNumber + 1;
    const oldest = this.pending[0]?.command.number ?? number;
    if (number - oldest >= MAX_COMMANDS_IN_FLIGHT) {
      throw new ShardlessError('busy', `${MAX_COMMANDS_IN_FLIGHT} commands are waiting for their answers`);
    }
    let encoded: Encoded;
    try {
      const { commands, spec } = this.binding.model;
      encoded = this.encode(
        { number, oldest, afterInput, viewTick, settled: this.settled },
        commands.get(name).name,
        payload,
        spec.commands[name],
      );
    } catch (error) {
      throw new ShardlessError('invalid', messageOf(error));
    }
    this.lastNumber = number;
    this.settled = [];
    return new Promise((resolve, reject) =>
      this.pending.push({ ...encoded, everSent: false, sent: false, resolve, reject }),
    );
  }

  /** Sends, in order, those whose input has been sent, and no faster than a gateway takes them. */
  flush(latestInput: number, now: number, send: (bytes: Uint8Array) => void): void {
    for (const entry of this.pending) {
      if (entry.sent || entry.answer) continue;
      if (entry.command.afterInput > latestInput) return;
      if (!this.allowance.take(messageCost(entry.bytes.length), now)) return;
      entry.sent = entry.everSent = true;
      send(entry.bytes);
    }
  }

  /** Encodes those that wait for the world's new schema. One that it can't take may have run under the old. */
  rebind(): void {
    for (const entry of this.pending) {
      const { type, payload, number } = entry.command;
      try {
        Object.assign(entry, this.encode(entry.command, type.name, type.fields.named(payload), entry.fields));
      } catch (error) {
        entry.answer ??= {
          number,
          tick: 0,
          status: entry.everSent ? 'unknown' : ('invalid' as never),
          reason: messageOf(error),
        };
      }
    }
  }

  reconnected(send: (bytes: Uint8Array) => void): void {
    for (const { command, answer } of [...this.asking.values(), ...this.pending])
      if (answer?.status === 'pending') send(encodeSignal(TO_GATEWAY.remind, command.number));
    for (const entry of this.pending) entry.sent = false;
  }

  answer(answer: Outcome & { tick: number }): void {
    const entry = this.pending.find(({ command }) => command.number === answer.number);
    const name = (entry ?? this.asking.get(answer.number))?.command.type.name;
    if (name) answer.result = this.binding.payload('results', name, answer.result);
    if (answer.asked && answer.status !== 'pending') {
      const asker = entry ?? this.asking.get(answer.number);
      if (asker && (asker.answer?.status ?? 'pending') === 'pending') asker.answer = answer;
      if (!this.settled.includes(answer.number) && this.settled.length < MAX_PENDING_ASKS)
        this.settled.push(answer.number);
    } else if (entry) entry.answer ??= answer;
  }

  /** Settles, in order, the commands whose effect the snapshot of this tick shows. */
  settle(tick: number): void {
    while (this.pending.length > 0 && this.pending[0].answer && this.pending[0].answer.tick <= tick) {
      const entry = this.pending.shift()!;
      if (entry.answer!.asked) this.asking.set(entry.command.number, entry);
      else conclude(entry);
    }
    for (const [number, entry] of this.asking) {
      if (entry.answer!.status !== 'pending' && entry.answer!.tick <= tick && this.asking.delete(number))
        conclude(entry);
    }
  }

  /** The session is over. */
  abandon(error: ShardlessError): void {
    const entries = [...this.asking.values(), ...this.pending.splice(0)];
    this.asking.clear();
    for (const entry of entries) {
      if (entry.answer && entry.answer.status !== 'pending') conclude(entry);
      else entry.reject(entry.everSent ? new ShardlessError('unknown', `no answer came (${error.message})`) : error);
    }
  }

  private encode(head: Omit<Command, 'type' | 'payload'>, name: string, payload: unknown, ours: RecordSpec): Encoded {
    const { binding } = this;
    const command = { ...head, ...binding.command(name, payload, ours) };
    const bytes = encodeCommand(binding.wire, command);
    if (bytes.length > MAX_MESSAGE_BYTES) throw new Error(`${name} is over ${MAX_MESSAGE_BYTES} bytes`);
    return { command, bytes, fields: binding.wire.spec.commands[name] };
  }
}

function conclude({ answer, resolve, reject }: Pending): void {
  const { status, reason, result } = answer!;
  if (status === 'done') resolve(result);
  else reject(new ShardlessError(status as ErrorCode, reason || (status === 'unknown' ? 'its outcome was lost' : '')));
}

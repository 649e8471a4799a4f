import { messageOf } from '../runtime/errors.ts';
import { encodeCommand, type Command, type Outcome } from '../wire/commands.ts';
import type { Model } from '../wire/model.ts';
import { MAX_COMMANDS_IN_FLIGHT, MAX_MESSAGE_BYTES } from '../wire/protocol.ts';
import { ShardlessError } from './errors.ts';

interface Pending {
  command: Command;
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
  private lastNumber = 0;

  constructor(private readonly model: Model) {}

  /** Throws a `ShardlessError` at once if the command is not taken. */
  add(name: string, payload: unknown, afterInput: number, viewTick: number): Promise<unknown> {
    const number = this.lastNumber + 1;
    const oldest = this.pending[0]?.command.number ?? number;
    if (number - oldest >= MAX_COMMANDS_IN_FLIGHT) {
      throw new ShardlessError('busy', `${MAX_COMMANDS_IN_FLIGHT} commands are waiting for their answers`);
    }
    let command: Command;
    try {
      const type = this.model.commands.get(name);
      command = { number, oldest, afterInput, viewTick, type, payload: type.fields.accept(payload) };
      if (encodeCommand(this.model, command).length > MAX_MESSAGE_BYTES)
        throw new Error(`${name} is over ${MAX_MESSAGE_BYTES} bytes`);
    } catch (error) {
      throw new ShardlessError('invalid', messageOf(error));
    }
    this.lastNumber = number;
    return new Promise((resolve, reject) =>
      this.pending.push({ command, everSent: false, sent: false, resolve, reject }),
    );
  }

  /** Sends, in order, those whose input has been sent. */
  flush(latestInput: number, send: (bytes: Uint8Array) => void): void {
    for (const entry of this.pending) {
      if (entry.sent || entry.answer) continue;
      if (entry.command.afterInput > latestInput) return;
      entry.sent = entry.everSent = true;
      send(encodeCommand(this.model, entry.command));
    }
  }

  reconnected(): void {
    for (const entry of this.pending) entry.sent = false;
  }

  answer(answer: Outcome & { tick: number }): void {
    const entry = this.pending.find(({ command }) => command.number === answer.number);
    if (entry) entry.answer ??= answer;
  }

  /** Settles, in order, the commands whose effect the snapshot of this tick shows. */
  settle(tick: number): void {
    while (this.pending.length > 0 && this.pending[0].answer && this.pending[0].answer.tick <= tick) {
      conclude(this.pending.shift()!);
    }
  }

  /** The session is over. */
  abandon(error: ShardlessError): void {
    for (const entry of this.pending.splice(0)) {
      if (entry.answer) conclude(entry);
      else entry.reject(entry.everSent ? new ShardlessError('unknown', `no answer came (${error.message})`) : error);
    }
  }
}

function conclude({ answer, resolve, reject }: Pending): void {
  const { status, reason, result } = answer!;
  if (status === 'done') resolve(result);
  else reject(new ShardlessError(status, reason || 'its outcome was lost'));
}
